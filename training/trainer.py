"""Gather examples on all cores, and fit the two stages to them."""

from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust.hierarchy.network import Stage, Weights
from evoclust.hierarchy.point_features import LOG_DIMENSION
from training.descent import Recipe, fit
from training.draws import Rng
from training.examples import Rows, examples
from training.generated import generated
from training.labelled import FOLDS, folds
from training.tasks import Task
from training.variants import variant

_FIRST = Recipe((64, 32), 0.05, 0.04), Recipe((48, 24), 0.05, 0.02)
_LOW, _HIGH = Recipe((96, 32), 0.15, 0.1), Recipe((80, 32), 0.25, 0.15)
_POINT = Recipe((64, 32), 0.15, 0.05)
_HIGH_FROM, _LOW_UP_TO = 2.5, 4  # both learn the dimensions near the switch, so they agree there
_REAL_SHARE = 0.5

Describe: TypeAlias = Callable[[Rng, Task], tuple[Rows, Rows] | None]


class Budget(NamedTuple):
    """How many tasks to generate for each stage, variants to make of a set, and steps to take."""

    first_tasks: int
    second_tasks: int
    variants: int
    steps: int

    @classmethod
    def of(cls, effort: float) -> "Budget":
        """Return a multiple of what the shipped weights had."""
        return cls(*(max(1, round(effort * each)) for each in (7500, 13_000, 36, 12_000)))


class Examples(NamedTuple):
    """The rows of merges and of points, and for each row the number of the task that it is from."""

    rows: list[Rows]
    owners: list[Ints]


def train(
    tasks: list[Task], budget: Budget, validate: bool
) -> Iterator[tuple[int | None, Weights]]:
    """Yield None and the weights fitted to all the data, then each fold and those that omit it.

    The first stage sees generated data only, so the second learns how far to trust it on real data.
    A draft of the first stage, from a quarter of its tasks, shows which calls are hard.
    """
    seeds = range(budget.first_tasks + budget.second_tasks)
    draft = _first_stage(seeds[: budget.first_tasks : 4], budget.steps // 2, None)
    first = _first_stage(seeds[: budget.first_tasks], 3 * budget.steps, draft)
    describe = partial(examples, earlier=first, with_context=True)
    found, corpora = gather(describe, seeds[budget.first_tasks :], tasks, budget.variants)

    def omitting(fold: int | None) -> tuple[int | None, Weights]:
        shares = _shares(corpora, tasks, fold)
        merges, points = (rows.times(shares[owners]) for rows, owners in zip(*found, strict=True))
        return fold, _with_second_stage(first, merges, points, budget.steps)

    with ThreadPoolExecutor(2) as threads:
        yield from threads.map(omitting, [None, *range(FOLDS * validate)])


def _with_second_stage(first: Stage, merges: Rows, points: Rows, steps: int) -> Weights:
    without_context = first.merge.standard.shape[1]
    dimensions = np.exp(merges.features[:, without_context + LOG_DIMENSION], dtype=np.float32)
    return Weights(
        *first,
        fit(merges.times(dimensions < _LOW_UP_TO), _LOW, 2 * steps, (None, None)),
        # One member is blind to the first opinion, so that not all share its mistakes.
        fit(merges.times(dimensions > _HIGH_FROM), _HIGH, steps, (None, None, without_context)),
        fit(points, _POINT, steps, (None, None)),
    )


def _first_stage(seeds: range, steps: int, draft: Stage | None) -> Stage:
    found, _ = gather(partial(examples, earlier=draft), seeds, [], 0)
    with ThreadPoolExecutor(2) as threads:
        return Stage(*threads.map(partial(fit, steps=steps), found.rows, _FIRST))


def gather(
    describe: Describe, seeds: range, tasks: list[Task], variants: int
) -> tuple[Examples, list[str]]:
    """Return the examples, and the corpus of each task, which is "" if it was generated."""
    with ProcessPoolExecutor() as processes:
        found = list(processes.map(partial(_of_generated, describe), seeds, chunksize=50))
        found += processes.map(partial(_of_variants, describe, variants), tasks)
    names = [""] * len(seeds) + [task.corpus for task in tasks]
    corpora = [name for name, some in zip(names, found, strict=True) for _ in some]
    kinds = list(zip(*(both for some in found for both in some), strict=True))
    rows = [Rows(*map(np.concatenate, zip(*kind, strict=True))) for kind in kinds]
    owners = [np.arange(len(kind)).repeat([len(each.weights) for each in kind]) for kind in kinds]
    return Examples(rows, owners), corpora


def _shares(corpora: list[str], tasks: list[Task], omitted: int | None) -> Floats:
    """Weigh the tasks; a corpus counts as the root of its number of sets."""
    fold_of, sets = folds(tasks), Counter(task.corpus for task in tasks)
    is_generated = np.array(corpora) == ""
    real = np.array(
        [sets[name] ** -0.5 if name and fold_of[name] != omitted else 0 for name in corpora]
    )
    shares: Floats = (1 - _REAL_SHARE) * is_generated / is_generated.sum()
    shares += _REAL_SHARE * real / (real.sum() or 1)
    return shares


def _of_generated(describe: Describe, seed: int) -> list[tuple[Rows, Rows]]:
    return list(filter(None, [describe(np.random.default_rng(seed), generated(seed))]))


def _of_variants(describe: Describe, count: int, task: Task) -> list[tuple[Rows, Rows]]:
    rng = np.random.default_rng(list(task.name.encode()))
    if task.metric == "euclidean" and task.data.shape[1] <= 3:  # generators cover these well
        count = 1 + count // 3
    some = (variant(rng, task) if place else task for place in range(count))
    return list(filter(None, (describe(rng, each) for each in some)))
