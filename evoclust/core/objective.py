"""A named score with a direction, and weighted sums of such scores."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from evoclust.core.clustering import Clustering
from evoclust.relation import Relation

# Worse than any sensible score, yet finite: infinity breaks NSGA-II's crowding distances.
_UNKNOWN_WORST = 1e30


@dataclass(frozen=True)
class Objective:
    """Something to maximise or minimise.

    Objectives can be scaled, added and subtracted: `0.8 * dbcv - 0.01 * n_clusters`.

    Attributes:
        function: A pure `function(relation, clustering)`. One whose second parameter is named
            `labels` is called as scikit-learn's scores are, `function(X, labels)`.
        maximize: Whether larger values are better.
        name: The key in `Clustering.scores`; by default the function's name.
        worst: The bad end of the range, if it has one. Clusterings that break a constraint
            score beyond it, and so does a function that returns infinity on the bad side.
        needs_map: Whether the function reads `clustering.embedding`.
        needs_features: Whether the function reads `relation.features`.
        needs_coordinates: Whether it reads the embedding if there is one, and else the features.
        thread_safe: Whether several threads may run the function at once, which pays if it
            releases the GIL.
        revision: Any text that changes when the scores come to mean something else. A checkpoint
            of another revision is scored again.
    """

    function: Callable[..., Any]
    maximize: bool = True
    _: KW_ONLY
    name: str = ""
    worst: float | None = None
    needs_map: bool = False
    needs_features: bool = False
    needs_coordinates: bool = False
    thread_safe: bool = False
    revision: str = ""

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise TypeError(f"an Objective needs a function, not {self.function!r}")
        if not self.name:
            named = getattr(self.function, "func", self.function)  # look inside a partial
            name = getattr(named, "__name__", type(named).__name__)
            object.__setattr__(self, "name", "fitness" if name == "<lambda>" else name)
        parameters = inspect.signature(self.function).parameters
        if list(parameters)[1:2] == ["labels"]:
            score = _LabelsScore(self.function, "metric" in parameters, self.penalty(0))
            object.__setattr__(self, "function", score)
            object.__setattr__(self, "needs_features", not score.takes_metric)

    def __call__(self, relation: Relation, clustering: Clustering) -> float:
        """Score a clustering, and raise an error rather than return NaN."""
        try:
            value = float(self.function(relation, clustering))
        except Exception as error:
            error.add_note(f"in the fitness {self.name!r}, on {_describe(clustering)}")
            raise
        if math.isfinite(value):
            return value
        if value == -self.sign * math.inf:
            return self.penalty(0)
        raise ValueError(f"the fitness {self.name!r} gave {value} on {_describe(clustering)}")

    @property
    def sign(self) -> float:
        """The weight that DEAP expects: 1 to maximise, -1 to minimise."""
        return 1.0 if self.maximize else -1.0

    def penalty(self, shortfall: float) -> float:
        """Return a score that lies further beyond the worst as `shortfall` grows from 0."""
        worst = -self.sign * _UNKNOWN_WORST if self.worst is None else self.worst
        return worst - self.sign * shortfall * max(1.0, abs(worst))

    def with_terms(self, change: Callable[[Objective], Objective]) -> Objective:
        """Return `change(self)`, or this weighted sum with `change` applied to each term."""
        if not isinstance(self.function, _WeightedSum):
            return change(self)
        terms = tuple((weight, term.with_terms(change)) for weight, term in self.function.terms)
        revision = "".join(term.revision for _, term in terms)
        return replace(self, function=_WeightedSum(terms), revision=revision)

    def __mul__(self, weight: float) -> Objective:
        return replace(
            self,
            function=_WeightedSum(((weight, self),)),
            maximize=self.maximize == (weight >= 0),
            name=f"{weight:g} * " + (f"({self.name})" if " " in self.name else self.name),
            worst=None if self.worst is None else weight * self.worst,
        )

    __rmul__ = __mul__

    def __neg__(self) -> Objective:
        return self * -1

    def __add__(self, other: Objective) -> Objective:
        return self._combine("+", other)

    def __sub__(self, other: Objective) -> Objective:
        return self._combine("-", other)

    def _combine(self, operator: str, other: Objective) -> Objective:
        if not isinstance(other, Objective):
            raise TypeError(f"cannot combine an Objective with {other!r}")
        weight = 1.0 if operator == "+" else -1.0
        if self.sign != weight * other.sign:
            raise ValueError(
                f"'{self.name} {operator} {other.name}' would make {other.name} worse: "
                "add objectives of the same direction, and subtract those of the other"
            )
        worst = None
        if self.worst is not None and other.worst is not None:
            worst = self.worst + weight * other.worst
        return Objective(
            _WeightedSum(((1.0, self), (weight, other))),
            self.maximize,
            name=f"{self.name} {operator} {other.name}",
            worst=worst,
            needs_map=self.needs_map or other.needs_map,
            needs_features=self.needs_features or other.needs_features,
            needs_coordinates=self.needs_coordinates or other.needs_coordinates,
            thread_safe=self.thread_safe and other.thread_safe,
            revision=self.revision + other.revision,
        )


@dataclass(frozen=True)
class _WeightedSum:
    terms: tuple[tuple[float, Objective], ...]

    def __call__(self, relation: Relation, clustering: Clustering) -> float:
        return sum(weight * term(relation, clustering) for weight, term in self.terms)


@dataclass(frozen=True)
class _LabelsScore:
    """Calls a `(X, labels)` score, to which noise is one more label."""

    score: Callable[..., float]
    takes_metric: bool
    undefined: float

    def __call__(self, relation: Relation, clustering: Clustering) -> float:
        labels = clustering.labels
        if not 1 < len(np.unique(labels)) < len(labels):
            return self.undefined  # scikit-learn's scores refuse these, and searches meet them
        if relation.features is None:
            return self.score(relation.cached(_whole_matrix), labels, metric="precomputed")
        options = {"metric": relation.metric} if self.takes_metric else {}
        return self.score(relation.features, labels, **options)


def _whole_matrix(relation: Relation) -> Any:
    return relation.block(slice(None), slice(None))


def _describe(clustering: Clustering) -> str:
    return f"{clustering.n_clusters} clusters with {clustering.noise_share:.0%} noise"
