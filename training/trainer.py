"""Gather examples on all cores, and fit the two stages to them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from evoclust._support.arrays import Floats
from evoclust.hierarchy.context import COUNT_FEATURES
from evoclust.hierarchy.network import Stage, Weights
from training.descent import Recipe, fit
from training.draws import Rng
from training.examples import Example, Rows, example
from training.generated import generated
from training.labelled import FOLDS, folds
from training.tasks import Task
from training.variants import small_tables, variants

_FIRST = Recipe((64, 32), 0.05, 0.04), Recipe((48, 24), 0.05, 0.02)
_SHAPE, _GENERAL = Recipe((96, 32), 0.15, 0.1), Recipe((80, 32), 0.25, 0.15)
_COUNTED, _POINT = Recipe((64, 32), 0.25, 0.15), Recipe((96, 32), 0.15, 0.05)
_SHAPE_UP_TO, _GENERAL_FROM = 4, 2.5  # in intrinsic dimensions
_REAL_SHARE = 0.5

Describe: TypeAlias = Callable[[Rng, Task], Example | None]
Vary: TypeAlias = Callable[[Rng, Task], Iterable[Task]]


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


class Pool(NamedTuple):
    """The rows of many tasks for one network, and a table of the tasks."""

    rows: Rows
    tasks: pd.DataFrame

    @classmethod
    def of(cls, found: list[Example], kind: str) -> "Pool":
        """Join the examples' "merges" or their "points"."""
        parts: list[Rows] = [getattr(each, kind) for each in found]
        tasks = pd.DataFrame([each[2:] for each in found], columns=Example._fields[2:])
        rows = Rows(*map(np.concatenate, zip(*parts, strict=True)))
        return cls(rows, tasks.assign(n_rows=[len(part.weights) for part in parts]))

    def times(self, factors: ArrayLike) -> "Pool":
        """Return the pool with the weights of each task's rows multiplied."""
        weights = self.rows.weights * np.repeat(np.asarray(factors), self.tasks["n_rows"])
        return self._replace(rows=self.rows._replace(weights=weights))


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
    pools = _second_pools(first, seeds[budget.first_tasks :], tasks, budget.variants)

    def omitting(fold: int | None) -> tuple[int | None, Weights]:
        merges, points = (each.times(_shares([*each.tasks.corpus], tasks, fold)) for each in pools)
        return fold, _with_second_stage(first, merges, points, budget.steps)

    with ThreadPoolExecutor(2) as threads:
        yield from threads.map(omitting, [None, *range(FOLDS * validate)])


def _first_stage(seeds: range, steps: int, draft: Stage | None) -> Stage:
    found = _gather(partial(_of_generated, partial(example, earlier=draft)), seeds)
    rows = [Pool.of(found, kind).rows for kind in ("merges", "points")]
    with ThreadPoolExecutor(2) as threads:
        return Stage(*threads.map(partial(fit, steps=steps), rows, _FIRST))


def _second_pools(first: Stage, seeds: range, tasks: list[Task], count: int) -> tuple[Pool, Pool]:
    describe = partial(example, earlier=first, with_context=True)
    found = _gather(partial(_of_generated, describe), seeds)
    found += _gather(partial(_of_labelled, describe, partial(variants, count)), tasks)
    # So few features blur the classes, so these tables teach only what is noise.
    small = _gather(partial(_of_labelled, describe, partial(small_tables, count)), tasks)
    return Pool.of(found, "merges"), Pool.of(found + small, "points")


def _with_second_stage(first: Stage, merges: Pool, points: Pool, steps: int) -> Weights:
    """Fit each network to the data that it serves, and to any other of like dimension."""
    features, about = merges.rows.features, merges.tasks
    uncounted = merges._replace(rows=merges.rows._replace(features=features[:, :-COUNT_FEATURES]))
    shapes = uncounted.times(about.is_shape | (about.dimension < _SHAPE_UP_TO))
    general = uncounted.times(~about.is_shape | (about.dimension > _GENERAL_FROM))
    # A third member is blind to the first opinion, so that not all share its mistakes.
    merge_inputs, point_inputs = ((None, None, each.standard.shape[1]) for each in first)
    return Weights(
        *first,
        fit(shapes.rows, _SHAPE, 2 * steps, (None, None)),
        fit(general.rows, _GENERAL, steps, merge_inputs),
        fit(merges.rows, _COUNTED, steps, (None, None)),
        fit(points.rows, _POINT, 2 * steps, point_inputs),
    )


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


def _gather(make: Callable[[Any], list[Example]], sources: Sequence[Any]) -> list[Example]:
    with ProcessPoolExecutor() as processes:
        return list(chain(*processes.map(make, sources, chunksize=1 + len(sources) // 200)))


def _of_generated(describe: Describe, seed: int) -> list[Example]:
    found = describe(np.random.default_rng(seed), generated(seed))
    return [found] if found else []


def _of_labelled(describe: Describe, vary: Vary, task: Task) -> list[Example]:
    rng = np.random.default_rng(list(task.name.encode()))
    described = (describe(rng, each) for each in vary(rng, task))
    return [each._replace(corpus=task.corpus) for each in described if each]
