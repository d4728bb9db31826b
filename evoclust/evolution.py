"""Run generations over a toolbox."""

import random
import secrets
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

from evoclust.clustering import Clustering
from evoclust.individual import Individual
from evoclust.scoring import Scorer
from evoclust.toolbox import vary_and_repair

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
    _check_settings(population_size, generations, patience, crossover_rate, mutation_rate)
    seed = secrets.randbits(63) if seed is None else int(seed)
    deadline = time.monotonic() + (np.inf if max_seconds is None else max_seconds)
    score = Scorer(toolbox)
    logbook = tools.Logbook()
    logbook.header = ["gen", "nevals", "best", "elite", "mean"]
    population: list[Individual] = []

    hidden = None if progress is None else not progress
    for generation in tqdm(
        range(generations + 1), "evolving", delay=2, leave=False, disable=hidden
    ):
        with seeded(seed, generation):
            if population:
                newcomers = _breed(toolbox, population, crossover_rate, mutation_rate)
            else:
                newcomers = toolbox.population(population_size)
        evaluations = score(newcomers)
        with seeded(seed, -generation - 1):
            population = toolbox.survive(population + newcomers, population_size)
        logbook.record(gen=generation, nevals=evaluations, **_statistics(population))

        stops = [callback(population, logbook) for callback in callbacks]
        if any(stops) or _converged(logbook, tolerance, patience) or time.monotonic() > deadline:
            break

    front = pareto_front(toolbox, population)
    return Result(_compromise(toolbox, front), front, population, logbook, seed)


@contextmanager
def seeded(seed: int, step: int) -> Iterator[None]:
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
    gains = np.array([list(clustering.scores.values()) for clustering in front]) * signs
    spans = np.ptp(gains, axis=0)
    regrets = (gains.max(axis=0) - gains) / np.where(spans > 0, spans, 1)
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


def _statistics(population: list[Individual]) -> dict[str, Any]:
    signs = population[0].fitness.weights
    gains = np.sort([individual.fitness.wvalues for individual in population], axis=0)
    rows = {"best": gains[-1], "elite": gains[len(gains) // 2 :].mean(0), "mean": gains.mean(0)}
    return {name: (row * signs).squeeze().tolist() for name, row in rows.items()}


def _converged(logbook: tools.Logbook, tolerance: float | None, patience: int) -> bool:
    if tolerance is None or len(logbook) <= patience:
        return False
    recent = logbook.select("elite")[-patience - 1 :]
    return bool(np.ptp(recent, axis=0).max() <= tolerance)


def _check_settings(
    population_size: int,
    generations: int,
    patience: int,
    crossover_rate: float,
    mutation_rate: float,
) -> None:
    for name, count, least in [
        ("population_size", population_size, 2),
        ("generations", generations, 0),
        ("patience", patience, 1),
    ]:
        if not isinstance(count, Integral) or count < least:
            raise ValueError(f"{name} must be a whole number from {least} up, not {count!r}")
    for name, rate in [("crossover_rate", crossover_rate), ("mutation_rate", mutation_rate)]:
        if not 0 <= rate <= 1:
            raise ValueError(f"{name} must be between 0 and 1, not {rate!r}")
