"""Run methods on data sets with several seeds, and tabulate what they found."""

import json
import time
from collections.abc import Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import moocore
import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from evoclust._support.arrays import NOISE, Ints, noise_apart
from evoclust._support.files import atomic_write
from evoclust._support.fingerprint import digest_of, fingerprint_of
from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.distributed.maps import as_map, count_workers
from evoclust.evolution.loop import evolve
from evoclust.evolution.run import InfeasibleError, Result
from evoclust.evolution.toolbox import Toolbox, make_toolbox
from evoclust.fitness import CRITERIA, FitnessLike, get_objective
from evoclust.operators.labels import rgf_reorder
from evoclust.problems import Problem
from evoclust.relation import Relation

_RUNS_PER_WORKER = 4  # between two saves
_REFERENCE = 1.1  # the corner of the hypervolume, where 0 is the best score met and 1 the worst
_TAIL = ["ari", "hypervolume", "evaluations", "seconds"]


def compare(
    methods: Mapping[str, Any],
    datasets: Mapping[str, Any],
    seeds: Iterable[int] = range(5),
    *,
    fitness: FitnessLike | Sequence[FitnessLike] = (),
    map: Any = None,
    checkpoint: str | PathLike[str] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Run each method on each data set with each seed, and return a row per run.

    Args:
        methods: By name, a function from a `Relation` to a problem or a toolbox, which `evolve`
            runs; or a scikit-learn clusterer, which gets the seed as its `random_state`.
        datasets: By name, features, a `Relation`, or a pair of that and reference labels. No
            method sees the labels.
        seeds: The seeds.
        fitness: Criteria by which all results are scored. By default each run reports its own.
        map: What spreads the runs, as for `make_toolbox`.
        checkpoint: A folder that keeps each finished run, so that a later call does only the rest.
        **options: For `evolve`, such as `generations` or `max_evaluations`.

    Returns:
        The columns `method`, `dataset`, `seed`, `feasible`, `n_clusters` and `noise_share`, one per
        criterion, and `ari`, `hypervolume`, `evaluations` and `seconds`. NaN does not apply.
    """
    if not methods or not datasets or not (seeds := [int(seed) for seed in seeds]):
        raise ValueError("a comparison needs at least one method, one data set and one seed")
    listed = [fitness] if isinstance(fitness, str) or not isinstance(fitness, Sequence) else fitness
    tasks = {name: _task(name, entry) for name, entry in datasets.items()}
    runner = _Runner(dict(methods), tasks, [get_objective(one) for one in listed], options)
    cells = [
        _Cell(method, dataset, seed) for dataset, method, seed in product(tasks, methods, seeds)
    ]

    files = {} if checkpoint is None else runner.files(cells, Path(checkpoint))
    records = {cell: _load(file) for cell, file in files.items() if file.exists()}
    waiting, mapper = [cell for cell in cells if cell not in records], as_map(map)
    while waiting:
        workers = count_workers(mapper)
        size = (_RUNS_PER_WORKER * workers if workers > 1 else 1) if files else len(waiting)
        batch, waiting = waiting[:size], waiting[size:]
        for cell, record in zip(batch, mapper(runner, batch), strict=True):
            records[cell] = record
            if files:
                with atomic_write(files[cell]) as file:
                    file.write(json.dumps(record).encode())
    return _table({cell: records[cell] for cell in cells})


class _Cell(NamedTuple):
    method: str
    dataset: str
    seed: int


class _Task(NamedTuple):
    relation: Relation
    reference: Ints | None


class _Record(NamedTuple):
    """A run's row, and its front's scores on `names`, signed so that less is better."""

    row: dict[str, Any]
    names: list[str]
    costs: list[list[float]]


def _task(name: str, entry: Any) -> _Task:
    data, labels = entry if isinstance(entry, tuple) else (entry, None)
    relation = Relation.of(data)
    if labels is None:
        return _Task(relation, None)
    if np.shape(labels) != (len(relation),):
        raise ValueError(f"{name!r} has {len(relation)} entities, and labels of {np.shape(labels)}")
    labels = np.asarray(labels, dtype=object)
    is_noise = pd.Series(labels).isin([NOISE, str(NOISE)])
    return _Task(relation, np.where(is_noise, NOISE, pd.factorize(labels)[0]))


@dataclass(frozen=True)
class _Runner:
    methods: dict[str, Any]
    tasks: dict[str, _Task]
    criteria: list[Objective]
    options: dict[str, Any]

    def __call__(self, cell: _Cell) -> _Record:
        try:
            return self._run(cell)
        except Exception as error:
            error.add_note(f"in {cell.method!r} on {cell.dataset!r} with seed {cell.seed}")
            raise

    def files(self, cells: list[_Cell], folder: Path) -> dict[_Cell, Path]:
        """Name a file per run after all that the run depends on, so that none is ever stale."""

        def key(**parts: object) -> str:
            return digest_of(repr(sorted(fingerprint_of(**parts).items())))

        folder.mkdir(exist_ok=True)
        revisions = [(name, one.revision) for name, one in CRITERIA.items() if one.revision]
        shared = key(
            fitness=self.criteria, options=sorted(self.options.items()), built_in=revisions
        )
        methods = {name: key(method=method) for name, method in self.methods.items()}
        tasks = {name: key(task=task, metric=task[0].metric) for name, task in self.tasks.items()}
        hashes = (repr((cell, methods[cell.method], tasks[cell.dataset], shared)) for cell in cells)
        return {
            cell: folder / f"{digest_of(text)}.json"
            for cell, text in zip(cells, hashes, strict=True)
        }

    def _run(self, cell: _Cell) -> _Record:
        relation, reference = self.tasks[cell.dataset]
        start = time.perf_counter()
        # A copy has no caches, so no run profits from the one before it.
        found, feasible = self._search(self.methods[cell.method], copy(relation), cell.seed)
        row: dict[str, Any] = {"seconds": time.perf_counter() - start, "feasible": feasible}

        best, front, signs = found, [found], []
        if isinstance(found, Result):
            best, front = found.best, found.front
            signs = found.population[0].fitness.weights
            row["evaluations"] = int(sum(found.logbook.select("nevals")))
        if self.criteria:
            best, *front = (self._scored(relation, clustering) for clustering in (best, *front))
            signs = [criterion.sign for criterion in self.criteria]
        row |= {"n_clusters": best.n_clusters, "noise_share": best.noise_share}
        row |= {name: float(score) for name, score in best.scores.items()}
        if reference is not None:
            row["ari"] = adjusted_rand_score(noise_apart(reference), noise_apart(best.labels))
        costs = np.array([list(clustering.scores.values()) for clustering in front]) * signs
        return _Record(row, list(best.scores), (-costs).tolist() if feasible else [])

    def _search(self, method: Any, relation: Relation, seed: int) -> tuple[Any, bool]:
        """Return a `Result` or a `Clustering`, and whether it meets the method's constraints."""
        if hasattr(method, "fit_predict") and not isinstance(method, type):
            return _fit(method, relation, seed), True
        made = method(relation) if callable(method) else method
        if not callable(method) or not isinstance(made, Problem | Toolbox):
            raise TypeError(
                "a method must be a clusterer, or a function from a Relation to a problem or a "
                f"toolbox; this one gives {type(made).__name__}"
            )
        toolbox = made if isinstance(made, Toolbox) else make_toolbox(made)
        options: dict[str, Any] = {"progress": False, **self.options}
        try:
            return evolve(toolbox, **options, seed=seed), True
        except InfeasibleError as error:
            return error.result, False

    def _scored(self, relation: Relation, clustering: Clustering) -> Clustering:
        return replace(clustering, scores={c.name: c(relation, clustering) for c in self.criteria})


def _fit(estimator: Any, relation: Relation, seed: int) -> Result | Clustering:
    model = clone(estimator)
    seeded = [name for name in model.get_params() if name.rpartition("__")[2] == "random_state"]
    model.set_params(**dict.fromkeys(seeded, seed))
    if type(model).__module__.startswith("evoclust.") and not hasattr(model, "estimator"):
        data: Any = relation
    elif relation.features is None:
        data = relation.block(slice(None), slice(None))
    else:
        data = relation.features.copy()
    labels = model.fit_predict(data)
    result = getattr(model, "result_", None)
    return result if isinstance(result, Result) else Clustering(rgf_reorder(labels.clip(NOISE)))


def _load(file: Path) -> _Record:
    try:
        return _Record(*json.loads(file.read_bytes()))
    except (ValueError, TypeError) as error:
        raise ValueError(f"{file} is damaged; delete it to have its run done again") from error


def _table(records: dict[_Cell, _Record]) -> pd.DataFrame:
    rivals: dict[tuple[str, ...], list[_Cell]] = {}
    for cell, record in records.items():
        if len(record.names) > 1 and record.costs:
            rivals.setdefault((cell.dataset, *record.names), []).append(cell)
    volumes = {}
    for cells in rivals.values():
        everything = np.vstack([records[cell].costs for cell in cells])
        ideal, spans = everything.min(axis=0), np.ptp(everything, axis=0)
        for cell in cells:
            scaled = (records[cell].costs - ideal) / np.where(spans > 0, spans, 1)
            volume = moocore.hypervolume(scaled, ref=[_REFERENCE] * len(ideal))
            volumes[cell] = volume / _REFERENCE ** len(ideal)
    rows = [
        cell._asdict() | record.row | {"hypervolume": volumes.get(cell, np.nan)}
        for cell, record in records.items()
    ]
    names = [name for record in records.values() for name in record.names]
    columns = [*_Cell._fields, "feasible", "n_clusters", "noise_share", *names, *_TAIL]
    return pd.DataFrame(rows, columns=list(dict.fromkeys(columns)))
