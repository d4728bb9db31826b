"""Save a run as it goes, and resume it.

Each generation is seeded from the run's seed and its own number, so no generator state is kept.
"""

import itertools
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from evoclust._support.files import atomic_write
from evoclust._support.fingerprint import (
    OWN_CODE,
    Fingerprint,
    differences,
    digest_of,
    fingerprint_of,
)
from evoclust._support.seeding import seeded
from evoclust.evolution.front import update_archive
from evoclust.evolution.run import Row, Run, State
from evoclust.evolution.snapshot import Snapshot, read, write
from evoclust.evolution.toolbox import Toolbox
from evoclust.problems.smcr import SMCRProblem

__all__ = ["Snapshot", "open_run", "read"]

_OPERATORS = "individual", "population", "mate", "mutate", "repair", "improve", "select", "survive"
# The fitness and the operators refer to the problem, and the problem to the data.
_PARTS = {
    "data": "other data",
    "metric": "another metric",
    "problem": "other problem settings",
    "fitness": "another fitness",
    "evaluate": "another fitness",
    "decode": "another decoder",
    "operators": "other operators",
}
_HINTS = ".needs_map", ".needs_features", ".needs_coordinates", ".thread_safe"  # change no score
_SAVING_SHARE = 0.05  # of the running time, at most


@contextmanager
def open_run(
    path: str | PathLike[str] | None,
    toolbox: Toolbox,
    settings: Mapping[str, float],
    seed: int | None,
    generations: int,
) -> Iterator[Run]:
    """Start a run or resume the one in `path`, and save it there however the block ends."""
    if not isinstance(toolbox, Toolbox):
        raise TypeError(f"expected the toolbox of `make_toolbox`, not {type(toolbox).__name__}")
    if path is None:
        yield Run(toolbox, seed)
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
        self, path: Path, toolbox: Toolbox, settings: Mapping[str, float], seed: int | None
    ) -> None:
        super().__init__(toolbox, seed)
        self.path = path
        self._settings = {name: float(value) for name, value in settings.items()}
        self._revisions = [toolbox.problem.revision, *(o.revision for o in toolbox.objectives)]
        self._hashes = _fingerprint(toolbox)
        self._saved = self.state
        self._next_save = 0.0

    def advance(self, population: list[Any], newcomers: list[Any], rows: list[Row]) -> None:
        super().advance(population, newcomers, rows)
        if time.monotonic() >= self._next_save:
            self.save()

    def save(self) -> None:
        if self.state is self._saved:
            return
        start = time.monotonic()
        # What the run itself changes, such as a counter or a cache, is not a setting.
        for path in differences(self._hashes, _fingerprint(self.toolbox)):
            del self._hashes[path]
        population, archive, n_rows = self.state
        header = self.logbook[:n_rows], self._settings, self._hashes, self._revisions
        write(self.path, Snapshot(self.seed, population, *header, archive, *self.front()))
        self._saved = self.state
        self._next_save = start + (time.monotonic() - start) / _SAVING_SHARE

    def resume(self, seed: int | None, generations: int) -> None:
        saved = read(self.path)
        if objection := self._objection(saved, seed, generations):
            raise ValueError(
                f"cannot resume from {self.path}: {objection}. "
                "Name another checkpoint, or delete this one to start afresh."
            )
        self.seed = saved.seed
        self.logbook.extend(saved.log)
        if saved.revisions[0] != self._revisions[0]:
            self._restart(len(saved.population))
        elif self._is_outdated(saved):
            self._rescore(saved)
        else:
            archive = saved.archive or update_archive([], saved.population)
            self._saved = self.state = State(saved.population, archive, len(saved.log))
            pairs = zip(saved.front_individuals, saved.front, strict=True)
            self._decoded = {id(pair[0]): pair for pair in pairs}
            self._hashes = self._hashes if saved.version == 1 else saved.traits

    def _restart(self, size: int) -> None:
        names = (f"{self.path.stem}.old{n or ''}{self.path.suffix}" for n in itertools.count())
        kept = next(path for path in map(self.path.with_name, names) if not path.exists())
        with atomic_write(kept) as file:
            file.write(self.path.read_bytes())
        warnings.warn(
            f"the genomes in {self.path} meant something else to the version of "
            f"{type(self.toolbox.problem).__name__} that wrote them, so the population starts "
            f"afresh at generation {len(self.logbook) - 1}, with the same seed, settings and log. "
            f"The old file is kept as {kept}",
            stacklevel=6,
        )
        with seeded(self.seed, "restart"):
            population = self.toolbox.population(size)
        self.score(population)
        self.advance(population, population, [])

    def _rescore(self, saved: Snapshot) -> None:
        everyone = saved.population + saved.archive
        for individual in everyone:
            del individual.fitness.values
        self.score(everyone)
        self.advance(saved.population, everyone, [])

    def _objection(self, saved: Snapshot, seed: int | None, generations: int) -> str | None:
        changed = differences(saved.traits, self._comparable(saved))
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
        if not self._is_outdated(saved) and not _scores_hold(self.toolbox, saved.population):
            return "the fitness no longer gives the scores that it holds"
        return None

    def _is_outdated(self, saved: Snapshot) -> bool:
        """Tell whether an upgrade has changed what the file's scores or genomes mean."""
        return saved.revisions != self._revisions or bool(self._former_sizes(saved))

    def _former_sizes(self, saved: Snapshot) -> list[str]:
        """Return the paths at which format 1 holds a default cluster size that SMCR now lowers.

        No objective's revision can say this, since the size is a constraint under any fitness.
        """
        problem = self.toolbox.problem
        if saved.version != 1 or not isinstance(problem, SMCRProblem) or not problem.usual_size:
            return []
        usual = fingerprint_of(size=problem.usual_size)["size"]
        return [
            path
            for path in differences(saved.traits, self._hashes)
            if path.endswith(".min_cluster_size") and saved.traits[path] == usual
        ]

    def _comparable(self, saved: Snapshot) -> Fingerprint:
        """Return the hashes that the file must share, given its format and its revisions."""
        hashes, ignored = dict(self._hashes), []
        if saved.version == 1 or saved.revisions != self._revisions:
            ignored += ["problem.default_fitness", "problem.type.default_fitness"]
        if saved.version == 1:  # it hashed evoclust's own code, and other wrappers
            hashes = {path: one for path, one in hashes.items() if not one.startswith(OWN_CODE)}
            kind = type(self.toolbox.problem)
            own_name = digest_of(f"{kind.__module__}.{kind.__qualname__}")
            hashes.setdefault("problem.type", own_name)
            ignored += ["evaluate", "operators"]
        if self._is_outdated(saved):
            ignored += ["problem._", *self._former_sizes(saved)]  # derived from its settings
        if saved.revisions[0] != self._revisions[0]:
            genome = "type.", "revision", "n_bits", "representation"
            ignored += [*(f"problem.{part}" for part in genome), "decode", "operators"]
        pairs = zip(saved.revisions[1:], self._revisions[1:], strict=False)
        for place in (place for place, (old, new) in enumerate(pairs) if old != new):
            # Only its name and its direction still say which objective it is.
            named = f"fitness.{place}.name", f"fitness.{place}.maximize"
            ignored += [p for p in hashes if p.startswith(f"fitness.{place}.") and p not in named]
        return {
            path: digest
            for path, digest in hashes.items()
            if not path.startswith(tuple(ignored)) and not path.endswith(_HINTS)
        }


def _fingerprint(toolbox: Toolbox) -> Fingerprint:
    registered = vars(toolbox)
    return fingerprint_of(
        data=toolbox.problem.relation,
        metric=toolbox.problem.relation.metric,
        problem=toolbox.problem,
        fitness=toolbox.objectives,
        evaluate=registered.get("evaluate"),
        decode=toolbox.decode,
        operators={name: registered.get(name) for name in _OPERATORS},
    )


def _scores_hold(toolbox: Toolbox, population: list[Any]) -> bool:
    """Score two individuals again, which catches changes that hashes miss, as in a library."""
    probes = [population[0], population[-1]]
    scores = toolbox.map(toolbox.evaluate, probes)
    return np.allclose(scores, [one.fitness.values for one in probes], rtol=1e-6, atol=1e-12)
