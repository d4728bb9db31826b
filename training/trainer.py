"""Gather examples on all cores, and fit the networks to them."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np

from evoclust.hierarchy.network import Networks
from training.descent import fit
from training.examples import Rows, examples
from training.generated import generated
from training.labelled import FOLDS, folds
from training.tasks import Task
from training.variants import variant

_REAL_SHARE = 0.3


class Budget(NamedTuple):
    """How many tasks to generate, variants to make of each labelled set, and steps to take."""

    tasks: int
    variants: int
    steps: int

    @classmethod
    def of(cls, effort: float) -> "Budget":
        """Return a multiple of what the shipped weights had."""
        return cls(*(max(1, round(effort * each)) for each in (7500, 30, 14000)))


def train(
    tasks: list[Task], budget: Budget, validate: bool
) -> Iterator[tuple[int | None, Networks]]:
    """Yield None with the networks for all the data, then each fold with those that omit it."""
    with ProcessPoolExecutor() as processes:
        found = list(processes.map(_of_generated, range(budget.tasks), chunksize=20))
        real = list(processes.map(partial(_of_variants, count=budget.variants), tasks))
    corpora = [None] * len(found) + [task.corpus for task in tasks]
    owners = [corpus for corpus, some in zip(corpora, found + real, strict=True) for _ in some]
    pieces = [piece for some in found + real for piece in some]
    fold_of, sets = folds(tasks), Counter(task.corpus for task in tasks)
    tables = [
        Rows(*map(np.concatenate, zip(*kind, strict=True))) for kind in zip(*pieces, strict=True)
    ]

    def without(fold: int | None) -> Networks:
        shares = np.array(
            [0 if each is None or fold_of[each] == fold else sets[each] ** -0.5 for each in owners]
        )
        shares = np.where(
            [each is None for each in owners],
            (1 - _REAL_SHARE) / len(found),
            shares * _REAL_SHARE / (shares.sum() or 1),
        )
        merges, points = (
            rows._replace(
                weights=rows.weights * shares.repeat([len(piece[kind].weights) for piece in pieces])
            )
            for kind, rows in enumerate(tables)
        )
        return Networks(
            fit(merges, (128, 64), budget.steps, blur=0.15),
            fit(points, (64, 32), budget.steps, blur=0.05),
        )

    omitted = [None, *range(FOLDS * validate)]
    with ThreadPoolExecutor(2) as threads:
        yield from zip(omitted, threads.map(without, omitted), strict=True)


def _of_generated(seed: int) -> list[tuple[Rows, Rows]]:
    return list(filter(None, [examples(np.random.default_rng(seed), generated(seed))]))


def _of_variants(task: Task, count: int) -> list[tuple[Rows, Rows]]:
    rng = np.random.default_rng(list(task.name.encode()))
    return list(
        filter(None, (examples(rng, variant(rng, task) if at else task) for at in range(count)))
    )
