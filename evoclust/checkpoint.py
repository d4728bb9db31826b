"""Save a run as it goes, and resume it.

Each generation is seeded from the run's seed and its own number, so no generator state is kept.
"""

import json
import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from deap import base, tools

from evoclust._support.files import atomic_write
from evoclust.core.individual import Individual
from evoclust.distributed.fingerprint import Traits, differences, traits_of

_VERSION = 1
_OPERATORS = ("population", "mate", "mutate", "repair", "select", "survive")
_PARTS = {
    "data": "other data",
    "metric": "another metric",
    "problem": "other problem settings",
    "fitness": "another fitness",
    "evaluate": "another fitness",
    "operators": "other operators",
}
_SAVING_SHARE = 0.05  # of the running time, at most

Row = dict[str, Any]


class Snapshot(NamedTuple):
    """What a checkpoint file holds."""

    seed: int
    population: list[Individual]
    log: list[Row]
    settings: dict[str, float]
    traits: Traits


class Run:
    """A run as of its last finished generation."""

    def __init__(self, seed: int | None) -> None:
        self.seed = secrets.randbits(63) if seed is None else int(seed)
        self.population: list[Individual] = []
        self.logbook = tools.Logbook()
        self.logbook.header = ["gen", "nevals", "best", "elite", "mean"]

    def advance(self, population: list[Individual], rows: list[Row]) -> None:
        """Move on to `population`, by one generation per row."""
        self.population = population
        self.logbook.extend(rows)


@contextmanager
def open_run(
    path: str | PathLike[str] | None,
    toolbox: base.Toolbox,
    settings: Mapping[str, float],
    seed: int | None,
    generations: int,
) -> Iterator[Run]:
    """Start a run or resume the one in `path`, and save it there however the block ends."""
    if path is None:
        yield Run(seed)
        return
    run = _SavedRun(Path(path), toolbox, settings, seed)
    if run.path.exists():
        run.resume(seed, generations)
    elif not run.path.parent.is_dir():
        raise ValueError(f"the folder of the checkpoint {path} does not exist")
    try:
        yield run
    finally:
        run.save()


class _SavedRun(Run):
    def __init__(
        self, path: Path, toolbox: base.Toolbox, settings: Mapping[str, float], seed: int | None
    ) -> None:
        super().__init__(seed)
        self.path = path
        self._toolbox = toolbox
        self._settings = {name: float(value) for name, value in settings.items()}
        self._traits = _traits(toolbox)
        self._unsaved: tuple[list[Individual], int] | None = None
        self._next_save = 0.0

    def advance(self, population: list[Individual], rows: list[Row]) -> None:
        super().advance(population, rows)
        # One assignment, so that Ctrl-C cannot part a population from its generation.
        self._unsaved = population, len(self.logbook)
        if time.monotonic() >= self._next_save:
            self.save()

    def save(self) -> None:
        if self._unsaved is None:
            return
        start = time.monotonic()
        population, n_rows = self._unsaved
        # What the run itself changes, such as a counter or a cache, is not a setting.
        for path in differences(self._traits, _traits(self._toolbox)):
            del self._traits[path]
        log = self.logbook[:n_rows]
        write(self.path, Snapshot(self.seed, population, log, self._settings, self._traits))
        self._next_save = start + (time.monotonic() - start) / _SAVING_SHARE

    def resume(self, seed: int | None, generations: int) -> None:
        saved = read(self.path)
        if objection := self._objection(saved, seed, generations):
            raise ValueError(
                f"cannot resume from {self.path}: {objection}. "
                "Name another checkpoint, or delete this one to start afresh."
            )
        self.seed, self.population, self._traits = saved.seed, saved.population, saved.traits
        self.logbook.extend(saved.log)

    def _objection(self, saved: Snapshot, seed: int | None, generations: int) -> str | None:
        if changed := differences(saved.traits, self._traits):
            # The fitness and the operators refer to the problem, and the problem to the data.
            for part, other in _PARTS.items():
                if paths := [path for path in changed if path.partition(".")[0] == part]:
                    return f"it was made with {other} (see `{paths[0]}`)"
        for name in saved.settings | self._settings:
            old, new = saved.settings.get(name), self._settings.get(name)
            if old is None or new is None:
                return "only one of it and this run is an island model"
            if old != new:
                return f"it was made with {name}={old:g}, not {new:g}"
        if seed is not None and seed != saved.seed:
            return f"it was made with seed={saved.seed}, not {seed}"
        if len(saved.log) - 1 > generations:
            return f"it is at generation {len(saved.log) - 1}, past generations={generations}"
        if not _scores_hold(self._toolbox, saved.population):
            return "the fitness no longer gives the scores that it holds"
        return None


def _traits(toolbox: base.Toolbox) -> Traits:
    return traits_of(
        data=toolbox.problem.relation,
        metric=toolbox.problem.relation.metric,
        problem=toolbox.problem,
        fitness=toolbox.objectives,
        evaluate=toolbox.evaluate,
        operators={name: getattr(toolbox, name) for name in _OPERATORS},
    )


def _scores_hold(toolbox: base.Toolbox, population: list[Individual]) -> bool:
    """Score two individuals again, which catches changes that hashes miss, as in a library."""
    probes = [population[0], population[-1]]
    scores = list(toolbox.map(toolbox.evaluate, probes))
    return np.allclose(scores, [one.fitness.values for one in probes], rtol=1e-6, atol=1e-12)


def write(path: Path, snapshot: Snapshot) -> None:
    """Replace `path` with a NumPy archive of a JSON header and plain arrays."""
    header: dict[str, Any] = {"version": _VERSION, **snapshot._asdict()}
    population = header.pop("population")
    with atomic_write(path) as file:
        np.savez(
            file,
            evoclust=np.frombuffer(json.dumps(header, default=str).encode(), np.uint8),
            genes=np.frombuffer(b"".join(population), np.uint8),
            lengths=[len(individual) for individual in population],
            scores=[individual.fitness.values for individual in population],
            weights=population[0].fitness.weights,
        )


def read(path: str | PathLike[str]) -> Snapshot:
    """Read a checkpoint. Nothing in it is unpickled or run."""
    with Path(path).open("rb") as file:
        try:
            archive = np.load(file, allow_pickle=False)
            header = json.loads(archive["evoclust"].tobytes())
            if (version := header["version"]) == _VERSION:
                return Snapshot(
                    int(header["seed"]),
                    _population(archive),
                    [dict(row) for row in header["log"]],
                    {name: float(value) for name, value in header["settings"].items()},
                    dict(header["traits"]),
                )
        except Exception as error:  # zipfile, NumPy and json have many ways to say so
            raise ValueError(f"{path} is damaged, or is not an evoclust checkpoint") from error
    raise ValueError(
        f"{path} has checkpoint format {version}, and this evoclust reads {_VERSION}: upgrade it"
    )


def _population(archive: Mapping[str, Any]) -> list[Individual]:
    genes, ends = archive["genes"], archive["lengths"].cumsum()
    if ends[-1] != genes.nbytes:
        raise ValueError("the genomes' lengths do not add up")
    weights = tuple(archive["weights"].tolist())
    population = [Individual(genome, weights) for genome in np.split(genes, ends[:-1])]
    for individual, scores in zip(population, archive["scores"].tolist(), strict=True):
        individual.fitness.values = scores
    return population
