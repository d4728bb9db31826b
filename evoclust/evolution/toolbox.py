"""Register a problem, a fitness and operators in a DEAP toolbox."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from deap import base, tools

from evoclust.core.clustering import Clustering
from evoclust.core.individual import clone
from evoclust.core.objective import Objective
from evoclust.distributed.maps import as_map
from evoclust.evolution.front import best_by, nearest_to_ideal
from evoclust.fitness import FitnessLike, get_objective
from evoclust.operators.survival import (
    crowded_tournament,
    keep_best,
    keep_distinct,
    keep_undominated,
)
from evoclust.problems import Problem

Operator = Callable[..., Any]

_improving = ContextVar("improving", default=True)


@dataclass(frozen=True, eq=False)
class Evaluator:
    """Decodes a genome and scores it by each objective. Workers need no more of a toolbox."""

    problem: Problem
    objectives: tuple[Objective, ...]
    decoder: Callable[[Any], Clustering]

    def __call__(self, genome: Any) -> tuple[float, ...]:
        """Return one score per objective."""
        return self.score(self.decode(genome))

    def decode(self, genome: Any) -> Clustering:
        """Return a genome's clustering, checked against the relation."""
        clustering, size = self.decoder(genome), len(self.problem.relation)
        if not isinstance(clustering, Clustering):
            raise TypeError(
                f"{type(self.problem).__name__}.decode must return a Clustering, "
                f"not {type(clustering).__name__}"
            )
        if len(clustering.labels) != size:
            raise ValueError(
                f"{type(self.problem).__name__}.decode gave {len(clustering.labels)} labels "
                f"for {size} entities"
            )
        return clustering

    def score(self, clustering: Clustering) -> tuple[float, ...]:
        """Score a clustering; one that breaks a constraint loses to all that break none."""
        if shortfall := self.problem.shortfall(clustering):
            return tuple(objective.penalty(shortfall) for objective in self.objectives)
        # Scores are cached by labels and map, so a fitness must not see the parameters.
        seen = replace(clustering, parameters={}) if clustering.parameters else clustering
        return tuple([objective(self.problem.relation, seen) for objective in self.objectives])


class _Default:
    """A tool that is built from the others whenever it is asked for, until one is registered."""

    def __init__(self, build: Callable[[Any], Operator]) -> None:
        self._build, self.__doc__ = build, build.__doc__

    def __get__(self, toolbox: Any, _: object = None) -> Any:
        return self if toolbox is None else partial(self._build(toolbox))


class _Variation:
    """`mate` or `mutate`: the registered operator, followed by `Toolbox.finish` on each child."""

    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    def __get__(self, toolbox: Any, _: object = None) -> Any:
        if toolbox is None:
            return self
        return partial(_Finished(toolbox, vars(toolbox)[self._name]))

    def __set__(self, toolbox: Any, operator: Operator) -> None:
        vars(toolbox)[self._name] = operator

    def __delete__(self, toolbox: Any) -> None:
        del vars(toolbox)[self._name]


@dataclass(slots=True)
class _Finished:
    toolbox: "Toolbox"
    operator: Operator

    def __call__(self, *parents: Any, **options: Any) -> tuple[Any, ...]:
        children = self.operator(*parents, **options)
        if type(children) not in (tuple, list):
            raise TypeError(
                "a crossover or mutation must return its children in a tuple, as DEAP's do, "
                f"not {type(children).__name__}"
            )
        return tuple(map(self.toolbox.finish, children))


class Toolbox(base.Toolbox):  # type: ignore[misc]
    """A DEAP toolbox whose tools follow one another, so that whatever is registered is what runs.

    `population` calls the present `individual`, and `evaluate` the present `decode`. The children
    of any `mate` and `mutate` pass through the present `repair` and `improve`.
    """

    mate = _Variation()
    mutate = _Variation()

    def __init__(self, problem: Problem, objectives: tuple[Objective, ...]) -> None:
        super().__init__()
        self.problem = problem
        self.objectives = objectives
        self.register("clone", clone)
        self._vouched_for = None
        if type(problem).improve is not Problem.improve:
            self.register("improve", problem.improve)
            self._vouched_for = self.improve

    def register(self, alias: str, function: Any, *args: Any, **kargs: Any) -> None:
        """Register a tool, as in DEAP. A `map` may also be an executor or a Dask client."""
        if alias == "map":
            self.map = as_map(partial(function, *args, **kargs) if args or kargs else function)
        elif alias == "select" and function is tools.selTournamentDCD:
            super().register(alias, crowded_tournament, *args, **kargs)
        else:
            super().register(alias, function, *args, **kargs)

    @_Default
    def individual(self) -> Operator:
        """`individual()` returns a starting individual."""
        return self._sample

    @_Default
    def population(self) -> Operator:
        """`population(n)` returns a list of starting individuals."""
        return partial(tools.initRepeat, list, self.individual)

    @_Default
    def evaluate(self) -> Operator:
        """`evaluate(genome)` returns one score per objective."""
        return self.evaluator

    @property
    def evaluator(self) -> Evaluator:
        """The present `decode` with the objectives."""
        return Evaluator(self.problem, self.objectives, self.decode)

    @property
    def weights(self) -> tuple[float, ...]:
        """The objectives' directions, as DEAP's fitness weights."""
        return tuple(objective.sign for objective in self.objectives)

    @property
    def scores_clusterings(self) -> bool:
        """Whether `evaluate` is the default. One that was registered may read the genes."""
        return "evaluate" not in vars(self)

    @property
    def improves_on_threads(self) -> bool:
        """Whether `improve` is the default, and the problem vouches that it is thread-safe."""
        return self.problem.thread_safe and self.improve is self._vouched_for

    def score_names(self, count: int) -> list[str]:
        """Return the keys under which `count` scores are reported."""
        if self.scores_clusterings:
            return [objective.name for objective in self.objectives]
        return ["evaluate"] if count == 1 else [f"evaluate_{n + 1}" for n in range(count)]

    def from_genes(self, genes: Any) -> Any:
        """Return a finished individual with these genes, as `cma.Strategy.generate` needs."""
        return self.finish(self.problem.representation.individual(genes, self.weights))

    def finish(self, individual: Any) -> Any:
        """Make a new individual valid, and run the local search if there is one."""
        self.make_valid(individual)
        if _improving.get() and hasattr(self, "improve"):
            self.improve(individual)
            self.make_valid(individual)
        return individual

    def make_valid(self, genome: Any) -> None:
        """Hold a genome to its representation, and repair it."""
        self.problem.representation.confine(genome)
        self.repair(genome)

    def _sample(self) -> Any:
        genes = self.problem.sample()
        genes = genes if hasattr(genes, "__len__") else list(genes)
        try:
            self.problem.representation.check(genes)
        except ValueError as error:
            raise ValueError(
                f"{type(self.problem).__name__}.sample does not fit its "
                f"{type(self.problem.representation).__name__}: {error}"
            ) from None
        return self.from_genes(genes)


@contextmanager
def local_search_put_off() -> Iterator[None]:
    """Leave `improve` to the caller, who can run it once per child and spread it over workers."""
    token = _improving.set(False)
    try:
        yield
    finally:
        _improving.reset(token)


def make_toolbox(
    problem: Problem,
    fitness: FitnessLike | Sequence[FitnessLike] | None = None,
    *,
    mate: Operator | None = None,
    mutate: Operator | None = None,
    improve: Operator | None = None,
    select: Operator | None = None,
    survive: Operator | None = None,
    pick: FitnessLike = "valleys",
    map: Any = None,
) -> Toolbox:
    """Return a `deap.base.Toolbox` that runs in `evolve` and in DEAP's own algorithms.

    Args:
        problem: What is searched.
        fitness: A name, an `Objective` or a function to maximise; a list of them for a
            multi-objective run. By default the problem's own.
        mate: A DEAP crossover in place of the problem's.
        mutate: A DEAP mutation in place of the problem's.
        improve: A local search that changes a genome in place, in place of the problem's.
        select: A DEAP selection of parents; by default tournaments of two.
        survive: A DEAP selection that `evolve` applies to parents and children together; by
            default the best, or NSGA-II's for several objectives.
        pick: The fitness that chooses `Result.best` from the front of several objectives, or
            "ideal" for the member nearest to the ideal point.
        map: What spreads evaluation: a `map` function, a SCOOP pool, a Dask client or an
            executor. By default this process, or SCOOP's workers under `python -m scoop`.
    """
    toolbox = Toolbox(problem, _objectives(problem, fitness))
    several = len(toolbox.objectives) > 1
    if survive is None:
        survive = keep_undominated if several else keep_best
        if several or not problem.keeps_duplicates:
            survive = partial(keep_distinct, select=survive)
    tournament = crowded_tournament if several else partial(tools.selTournament, tournsize=2)

    toolbox.register("decode", problem.decode)
    toolbox.register("repair", problem.repair)
    toolbox.register("mate", mate or problem.mate)
    toolbox.register("mutate", mutate or problem.mutate)
    if improve:
        toolbox.register("improve", improve)
    toolbox.register("select", select or tournament)
    toolbox.register("survive", survive)
    if pick == "ideal" or not several:
        toolbox.register("pick", nearest_to_ideal, toolbox.weights)
    else:
        toolbox.register("pick", best_by, _objective(problem, pick), problem.relation)
    toolbox.register("map", map)
    return toolbox


def _objectives(
    problem: Problem, fitness: FitnessLike | Sequence[FitnessLike] | None
) -> tuple[Objective, ...]:
    chosen = problem.default_fitness if fitness is None else fitness
    listed = [chosen] if isinstance(chosen, str) or not isinstance(chosen, Sequence) else chosen
    if not listed:
        raise ValueError("the list of objectives is empty")
    objectives: dict[str, Objective] = {}
    for place, entry in enumerate(listed, start=1):
        objective = _objective(problem, entry)
        name = f"{objective.name}_{place}" if objective.name in objectives else objective.name
        objectives[name] = replace(objective, name=name)
    return tuple(objectives.values())


def _objective(problem: Problem, fitness: FitnessLike) -> Objective:
    objective = get_objective(fitness).with_terms(problem.adapt)
    if objective.needs_map and not problem.has_map:
        raise ValueError(
            f"the fitness {objective.name!r} scores a map, and {type(problem).__name__} draws none"
        )
    if objective.needs_features and problem.relation.features is None:
        raise ValueError(f"the fitness {objective.name!r} needs features, not a matrix")
    if objective.needs_coordinates and not problem.has_map and problem.relation.features is None:
        raise ValueError(f"the fitness {objective.name!r} needs features or a map, not a matrix")
    return objective
