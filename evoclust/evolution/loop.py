"""Run generations over a toolbox."""

import math
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np
from deap import algorithms, tools

from evoclust._support.checks import check_count
from evoclust._support.seeding import seeded
from evoclust.checkpoint import open_run
from evoclust.evolution.evaluation import Scorer, improve_all
from evoclust.evolution.run import Result as Result
from evoclust.evolution.run import Row
from evoclust.evolution.toolbox import Toolbox, local_search_put_off

Callback = Callable[[list[Any], tools.Logbook], bool | None]


def evolve(
    toolbox: Toolbox,
    population_size: int = 50,
    generations: int = 50,
    *,
    crossover_rate: float = 0.8,
    mutation_rate: float = 1.0,
    seed: int | None = None,
    tolerance: float | None = None,
    patience: int = 5,
    max_evaluations: int | None = None,
    max_seconds: float | None = None,
    until: Callable[[tools.Logbook], bool] | None = None,
    callbacks: Sequence[Callback] = (),
    progress: bool | None = None,
    checkpoint: str | PathLike[str] | None = None,
) -> Result:
    """Evolve a population: select parents, vary, repair, improve, and keep the best of all.

    The run ends at the first of its stops.

    Args:
        toolbox: From `make_toolbox`. With several objectives the loop is NSGA-II.
        population_size: The number of individuals.
        generations: The most generations to run after the starting one.
        crossover_rate: The probability that a pair of parents is crossed.
        mutation_rate: The probability that a child is passed to `toolbox.mutate`.
        seed: One seed gives one result. The caller's random state is left alone.
        tolerance: Stop once the top half's mean score has moved no more than this...
        patience: ...over this many generations.
        max_evaluations: Stop after the generation in which the logbook's `nevals` add up to this.
        max_seconds: Stop after the first generation that ends later than this.
        until: Stop once this is true of the logbook. A resumed run asks before it goes on.
        callbacks: Each is called with the population and the logbook after every generation,
            and may return True to stop.
        progress: Whether a run that takes over two seconds shows a bar; by default on terminals.
        checkpoint: A file to save the run to, and to resume from if it exists.

    Raises:
        InfeasibleError: If no clustering met the problem's constraints.
    """
    scheme = Scheme(population_size, crossover_rate, mutation_rate)
    check_count("generations", generations, 0)
    check_count("patience", patience, 1)
    if max_evaluations is not None:
        check_count("max_evaluations", max_evaluations, 1)
    deadline = time.monotonic() + (math.inf if max_seconds is None else max_seconds)

    with open_run(checkpoint, toolbox, vars(scheme), seed, generations) as run:
        budget = (max_evaluations or math.inf) - sum(run.logbook.select("nevals"))
        for generation in _shown(range(len(run.logbook), generations + 1), progress):
            is_done = until is not None and generation > 0 and until(run.logbook)
            if is_done or budget <= 0 or _converged(run.logbook, tolerance, patience):
                break
            step = scheme.step(toolbox, run.score, run.state.population, run.seed, generation)
            row = log_row(generation, step.evaluations, [one.fitness for one in step.population])
            run.advance(step.population, step.newcomers, [row])
            budget -= step.evaluations
            stops = [callback(step.population, run.logbook) for callback in callbacks]
            if any(stops) or time.monotonic() > deadline:
                break
    return run.conclude()


class Step(NamedTuple):
    """A generation: its survivors, all of its new individuals, and the evaluations they took."""

    population: list[Any]
    newcomers: list[Any]
    evaluations: int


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
        self, toolbox: Toolbox, score: Scorer, population: list[Any], seed: object, generation: int
    ) -> Step:
        """Return the generation after `population`, or the first if that is empty."""
        with seeded(seed, generation), local_search_put_off():
            if population:
                parents = toolbox.select(population, len(population))
                rates = self.crossover_rate, self.mutation_rate
                # Each tool is looked up once, and not once per child.
                used = {name: getattr(toolbox, name) for name in ("clone", "mate", "mutate")}
                newcomers = algorithms.varAnd(parents, SimpleNamespace(**used), *rates)
            else:
                newcomers = toolbox.population(self.population_size)
        if hasattr(toolbox, "improve"):
            newcomers = improve_all(toolbox, newcomers, seed, generation)
        evaluations = score(newcomers)
        with seeded(seed, generation, "survival"):
            survivors = toolbox.survive(population + newcomers, self.population_size)
        return Step(survivors, newcomers, evaluations)


def log_row(generation: int, evaluations: int, fitnesses: Sequence[Any]) -> Row:
    """Return the logbook's row for a generation with these DEAP fitnesses."""
    ranked = np.sort([fitness.wvalues for fitness in fitnesses], axis=0)
    top = ranked[len(ranked) // 2 :]
    scores = np.array([ranked[-1], top.sum(0) / len(top), ranked.sum(0) / len(ranked)])
    best, elite, mean = (scores / fitnesses[0].weights).squeeze().tolist()
    return {"gen": generation, "nevals": evaluations, "best": best, "elite": elite, "mean": mean}


def _shown(generations: range, progress: bool | None) -> Iterable[int]:
    if not (sys.stderr and sys.stderr.isatty() if progress is None else progress):
        return generations
    from tqdm import tqdm

    bar: Iterable[int] = tqdm(generations, "evolving", delay=2, leave=False)
    return bar


def _converged(logbook: tools.Logbook, tolerance: float | None, patience: int) -> bool:
    if tolerance is None or len(logbook) <= patience:
        return False
    recent = [row["elite"] for row in logbook[-patience - 1 :]]
    return bool(np.ptp(recent, axis=0).max() <= tolerance)
