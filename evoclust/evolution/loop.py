"""Run generations over a toolbox."""

import random
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
from deap import algorithms, base, tools
from tqdm import tqdm

from evoclust.checkpoint import Run, open_run
from evoclust.core.clustering import Clustering
from evoclust.core.individual import Individual
from evoclust.core.toolbox import vary_and_repair
from evoclust.evolution.evaluation import Scorer

Callback = Callable[[list[Individual], tools.Logbook], bool | None]

_RANDOM_LOCK = threading.RLock()


@dataclass(frozen=True)
class Result:
    """What `evolve` found.

    Attributes:
        best: The fittest clustering. With several objectives, the member of `front` nearest
            to the ideal point once each objective is scaled to its range on the front.
        front: The distinct clusterings that no other one beats on every objective.
        population: The last generation.
        logbook: A DEAP logbook with a row per generation: `gen`, `nevals` (new evaluations),
            and the `best`, `mean` and `elite` (top half's mean) score, per objective if several.
        seed: The seed that repeats this run.
    """

    best: Clustering
    front: list[Clustering]
    population: list[Individual]
    logbook: tools.Logbook
    seed: int


def evolve(
    toolbox: base.Toolbox,
    population_size: int = 50,
    generations: int = 50,
    *,
    crossover_rate: float = 0.8,
    mutation_rate: float = 1.0,
    seed: int | None = None,
    tolerance: float | None = None,
    patience: int = 5,
    max_seconds: float | None = None,
    callbacks: Sequence[Callback] = (),
    progress: bool | None = None,
    checkpoint: str | PathLike[str] | None = None,
) -> Result:
    """Evolve a population: select parents, vary, repair, and keep the best of old and new.

    Args:
        toolbox: From `make_toolbox`. With several objectives the loop is NSGA-II.
        population_size: The number of individuals.
        generations: The most generations to run after the starting one.
        crossover_rate: The probability that a pair of parents is crossed.
        mutation_rate: The probability that a child is passed to `toolbox.mutate`.
        seed: One seed gives one result. The caller's random state is left alone.
        tolerance: Stop once the top half's mean score has moved no more than this...
        patience: ...over this many generations.
        max_seconds: Stop after the first generation that ends later than this.
        callbacks: Each is called with the population and the logbook after every generation,
            and may return True to stop.
        progress: Whether a run that takes over two seconds shows a bar; by default on terminals.
        checkpoint: A file to save the run to, and to resume from if it exists.
    """
    scheme = Scheme(population_size, crossover_rate, mutation_rate)
    check_count("generations", generations, 0)
    check_count("patience", patience, 1)
    deadline = time.monotonic() + (np.inf if max_seconds is None else max_seconds)
    score = Scorer(toolbox)
    hidden = None if progress is None else not progress

    with open_run(checkpoint, toolbox, vars(scheme), seed, generations) as run:
        remaining = range(len(run.logbook), generations + 1)
        for generation in tqdm(remaining, "evolving", delay=2, leave=False, disable=hidden):
            if _converged(run.logbook, tolerance, patience):
                break
            population, evaluations = scheme.step(
                toolbox, score, run.population, run.seed, generation
            )
            run.advance(population, [log_row(toolbox, generation, evaluations, gains(population))])
            stops = [callback(population, run.logbook) for callback in callbacks]
            if any(stops) or time.monotonic() > deadline:
                break
    return conclude(toolbox, run)


@dataclass(frozen=True)
class Scheme:
    """How one generation follows from the last."""

    population_size: int
    crossover_rate: float
    mutation_rate: float

    def __post_init__(self) -> None:
        check_count("population_size", self.population_size, 2)
        for name in ("crossover_rate", "mutation_rate"):
            if not 0 <= (rate := getattr(self, name)) <= 1:
                raise ValueError(f"{name} must be between 0 and 1, not {rate!r}")

    def step(
        self,
        toolbox: base.Toolbox,
        score: Scorer,
        population: list[Individual],
        seed: int | str,
        generation: int,
    ) -> tuple[list[Individual], int]:
        """Return the next population, or the first, and the number of evaluations that it took."""
        with seeded(seed, generation):
            if population:
                newcomers = _breed(toolbox, population, self.crossover_rate, self.mutation_rate)
            else:
                newcomers = toolbox.population(self.population_size)
        evaluations = score(newcomers)
        with seeded(seed, -generation - 1):
            return toolbox.survive(population + newcomers, self.population_size), evaluations


def conclude(toolbox: base.Toolbox, run: Run) -> Result:
    """Return what a run has found."""
    front = pareto_front(toolbox, run.population)
    return Result(_compromise(toolbox, front), front, run.population, run.logbook, run.seed)


@contextmanager
def seeded(seed: int | str, step: int) -> Iterator[None]:
    """Seed `random`, which DEAP's operators use, for one step, and then put it back."""
    with _RANDOM_LOCK:
        state = random.getstate()
        random.seed(f"{seed}/{step}")
        try:
            yield
        finally:
            random.setstate(state)


def pareto_front(toolbox: base.Toolbox, population: Sequence[Individual]) -> list[Clustering]:
    """Return the distinct undominated clusterings with their scores, best first objective first."""
    (undominated,) = tools.sortNondominated(population, len(population), first_front_only=True)
    names = [objective.name for objective in toolbox.objectives]
    front: dict[bytes, Clustering] = {}
    for individual in tools.selBest(undominated, len(undominated)):
        clustering = toolbox.decode(individual)
        scores = dict(zip(names, individual.fitness.values, strict=True))
        front.setdefault(clustering.digest, replace(clustering, scores=scores))
    return list(front.values())


def _compromise(toolbox: base.Toolbox, front: list[Clustering]) -> Clustering:
    signs = [objective.sign for objective in toolbox.objectives]
    gained = np.array([list(clustering.scores.values()) for clustering in front]) * signs
    spans = np.ptp(gained, axis=0)
    regrets = (gained.max(axis=0) - gained) / np.where(spans > 0, spans, 1)
    return front[int(np.linalg.norm(regrets, axis=1).argmin())]


def _breed(
    toolbox: base.Toolbox, population: list[Individual], crossover_rate: float, mutation_rate: float
) -> list[Individual]:
    parents = toolbox.select(population, len(population))
    # The toolbox repairs after each operator for DEAP's own loops; here once after both is enough.
    plain = base.Toolbox()
    plain.clone, plain.mate, plain.mutate = (
        toolbox.clone,
        _bare(toolbox.mate),
        _bare(toolbox.mutate),
    )
    offspring: list[Individual] = algorithms.varAnd(parents, plain, crossover_rate, mutation_rate)
    for child in offspring:
        if not child.fitness.valid:
            toolbox.repair(child)
    return offspring


def _bare(operator: Any) -> Any:
    return operator.args[0] if getattr(operator, "func", None) is vary_and_repair else operator


def gains(population: list[Individual]) -> list[tuple[float, ...]]:
    """Return each individual's scores, signed so that more is better."""
    return [individual.fitness.wvalues for individual in population]


def log_row(
    toolbox: base.Toolbox, generation: int, evaluations: int, gained: list[tuple[float, ...]]
) -> dict[str, Any]:
    """Return the logbook's row for a generation with these `gains`."""
    signs = [objective.sign for objective in toolbox.objectives]
    ranked = np.sort(gained, axis=0)
    top = ranked[len(ranked) // 2 :]
    scores = {"best": ranked[-1], "elite": top.mean(0), "mean": ranked.mean(0)}
    counts = {"gen": generation, "nevals": evaluations}
    return counts | {name: (score * signs).squeeze().tolist() for name, score in scores.items()}


def _converged(logbook: tools.Logbook, tolerance: float | None, patience: int) -> bool:
    if tolerance is None or len(logbook) <= patience:
        return False
    recent = [row["elite"] for row in logbook[-patience - 1 :]]
    return bool(np.ptp(recent, axis=0).max() <= tolerance)


def check_count(name: str, count: int, least: int) -> None:
    """Raise a ValueError unless `count` is a whole number of at least `least`."""
    if not isinstance(count, Integral) or count < least:
        raise ValueError(f"{name} must be a whole number from {least} up, not {count!r}")
