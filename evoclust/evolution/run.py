"""The state of a run, and what it has found."""

import secrets
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from deap import tools

from evoclust.core.clustering import Clustering
from evoclust.evolution.evaluation import Scorer
from evoclust.evolution.front import update_archive
from evoclust.evolution.toolbox import Toolbox
from evoclust.operators.survival import keep_best

Row = dict[str, Any]


@dataclass(frozen=True)
class Result:
    """What `evolve` found.

    Attributes:
        best: The fittest clustering; with several objectives, the toolbox's `pick` from `front`.
        front: The distinct clusterings that nothing in the whole run beat on every objective,
            best first objective first.
        population: The last generation.
        logbook: A DEAP logbook with a row per generation: `gen`, `nevals` (new evaluations),
            and the `best`, `mean` and `elite` (top half's mean) score, per objective if several.
        seed: The seed that repeats this run.
        front_individuals: The individual that each member of `front` was decoded from.
    """

    best: Clustering
    front: list[Clustering]
    population: list[Any]
    logbook: tools.Logbook
    seed: int
    front_individuals: list[Any]

    @property
    def best_individual(self) -> Any:
        """The individual that `best` was decoded from."""
        return self.front_individuals[self.front.index(self.best)]


class InfeasibleError(ValueError):
    """No clustering of a run met the constraints. `result` holds the run, with the closest."""

    result: Result


class State(NamedTuple):
    """A finished generation. It is replaced whole, so that Ctrl-C cannot part its fields."""

    population: list[Any]
    archive: list[Any]  # an individual for each undominated score of the run
    n_rows: int


class Run:
    """A run as of its last finished generation."""

    def __init__(self, toolbox: Toolbox, seed: int | None) -> None:
        self.toolbox = toolbox
        self.seed = secrets.randbits(63) if seed is None else int(seed)
        self.score = Scorer(toolbox)
        self.state = State([], [], 0)
        self.logbook = tools.Logbook()
        self.logbook.header = ["gen", "nevals", "best", "elite", "mean"]
        # By `id`, with the individual, which keeps any other from taking that.
        self._decoded: dict[int, tuple[Any, Clustering]] = {}

    def advance(self, population: list[Any], newcomers: list[Any], rows: list[Row]) -> None:
        """Move on to `population`, by a generation per row, having scored the `newcomers`."""
        archive = update_archive(self.state.archive, newcomers)
        self.logbook.extend(rows)
        self.state = State(population, archive, len(self.logbook))
        known = self._decoded | self.score.latest
        self._decoded = {id(one): known[id(one)] for one in self._members() if id(one) in known}

    def front(self) -> tuple[list[Clustering], list[Any]]:
        """Return the distinct undominated clusterings with their scores, and their individuals."""
        members = self._members()
        names = self.toolbox.score_names(len(members[0].fitness.wvalues))
        distinct: dict[bytes, Any] = {}
        for individual in keep_best(members, len(members)):
            distinct.setdefault(self.score.identity(individual), individual)
        front: dict[bytes, tuple[Clustering, Any]] = {}
        for individual in distinct.values():
            if id(individual) not in self._decoded:
                self._decoded[id(individual)] = (
                    individual,
                    self.toolbox.evaluator.decode(individual),
                )
            _, clustering = self._decoded[id(individual)]
            scores = dict(zip(names, individual.fitness.values, strict=True))
            front.setdefault(clustering.digest, (replace(clustering, scores=scores), individual))
        return [pair[0] for pair in front.values()], [pair[1] for pair in front.values()]

    def _members(self) -> list[Any]:
        """Return the archive, and those of the population that tie with it."""
        population, archive, _ = self.state
        undominated = {one.fitness.wvalues for one in archive}
        return archive + [one for one in population if one.fitness.wvalues in undominated]

    def conclude(self) -> Result:
        """Return what the run has found, or raise an `InfeasibleError`."""
        front, individuals = self.front()
        problem = self.toolbox.problem
        is_choice = len(front) > 1 and len(front[0].scores) > 1
        best = self.toolbox.pick(front) if is_choice else front[0]
        result = Result(best, front, self.state.population, self.logbook, self.seed, individuals)
        if not problem.accepts(best):
            error = InfeasibleError(
                f"the search found no clustering that meets the constraints of "
                f"{type(problem).__name__}; its best has {best.n_clusters} clusters, "
                f"{best.noise_share:.1%} noise and a shortfall of {problem.shortfall(best):.3g}"
            )
            error.result = result
            raise error
        return result
