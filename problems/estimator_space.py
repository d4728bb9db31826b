"""A search space of lists and SciPy distributions, read from genes between 0 and 1."""

import random
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from typing import Any

import numpy as np

_EDGE = 1e-6  # the quantiles 0 and 1 may lie at infinity, or outside the support
_STEP = 0.1
_REDRAW_RATE = 0.3
_TRIES = 10  # to find another value


class _Listed:
    def __init__(self, values: Sequence[Any]) -> None:
        self.values = list(values)

    def value(self, gene: float) -> Any:
        return self.values[self._place(gene)]

    def normal(self, gene: float) -> float:
        return (self._place(gene) + 0.5) / len(self.values)

    def _place(self, gene: float) -> int:
        return min(int(gene * len(self.values)), len(self.values) - 1)


class _Distributed:
    def __init__(self, distribution: Any) -> None:
        self.distribution = deepcopy(distribution)
        self.distribution.random_state = 0  # it is never used, but a checkpoint would compare it
        self.is_discrete = hasattr(distribution, "pmf")

    def value(self, gene: float) -> Any:
        value = self.distribution.ppf(min(max(gene, _EDGE), 1 - _EDGE))
        return int(value) if self.is_discrete else float(value)

    def normal(self, gene: float) -> float:
        if not self.is_discrete:
            return min(max(gene, _EDGE), 1 - _EDGE)
        value = self.value(gene)
        return float(self.distribution.cdf([value - 1, value]).mean())


class Space:
    """The first gene chooses one of the dictionaries, and each parameter of each has a gene."""

    def __init__(self, space: Mapping[str, Any] | Sequence[Mapping[str, Any]]) -> None:
        grids = [space] if isinstance(space, Mapping) else list(space)
        if not grids or not all(isinstance(grid, Mapping) for grid in grids):
            raise ValueError(f"the space must be a dictionary or a list of them, not {space!r}")
        self.choice = _Listed(range(len(grids)))
        self.parameters = [
            (number, name, _dimension(name, values))
            for number, grid in enumerate(grids)
            for name, values in grid.items()
        ]
        self.n_genes = 1 + len(self.parameters)

    def check_names(self, estimator: Any) -> None:
        """Raise a ValueError for a parameter that the estimator lacks."""
        known = estimator.get_params()
        names = [name for _, name, _ in self.parameters]
        for name in names:
            # A step of a pipeline that is itself searched brings parameters of its own.
            if name not in known and not any(name.startswith(f"{step}__") for step in names):
                raise ValueError(
                    f"{type(estimator).__name__} has no parameter {name!r}; "
                    f"it has {', '.join(known)}"
                )

    def setting(self, genome: Any) -> dict[str, Any]:
        """Return the parameters that a genome stands for."""
        return {name: one.value(genome[place]) for place, name, one in self._active(genome)}

    def normalise(self, genome: Any) -> None:
        """Move each gene to the middle of those with its value; unused ones go to 0.5."""
        normal = {place: one.normal(genome[place]) for place, _, one in self._active(genome)}
        normal[0] = self.choice.normal(genome[0])
        for place in range(self.n_genes):
            genome[place] = normal.get(place, 0.5)

    def change_one(self, genome: Any) -> None:
        """Move a gene a little, or draw it anew, so that its value changes if it can."""
        genes = [(0, self.choice), *((place, one) for place, _, one in self._active(genome))]
        for _ in range(_TRIES):
            place, dimension = random.choice(genes)
            redraws = isinstance(dimension, _Listed) or random.random() < _REDRAW_RATE
            gene = random.random() if redraws else random.gauss(genome[place], _STEP)
            if 0 <= gene <= 1 and dimension.normal(gene) != dimension.normal(genome[place]):
                genome[place] = gene
                return

    def _active(self, genome: Any) -> Iterator[tuple[int, str, _Listed | _Distributed]]:
        chosen = self.choice.value(genome[0])
        for place, (number, name, dimension) in enumerate(self.parameters, start=1):
            if number == chosen:
                yield place, name, dimension


def _dimension(name: str, values: Any) -> _Listed | _Distributed:
    if hasattr(values, "ppf"):
        return _Distributed(values)
    if isinstance(values, np.ndarray):
        values = values.tolist()
    if isinstance(values, str) or not isinstance(values, Sequence) or not values:
        raise ValueError(
            f"{name} needs a list with at least one value, or a SciPy distribution with a `ppf`, "
            f"not {values!r}"
        )
    return _Listed(values)
