"""Plain inputs: repeats, near copies and rounded values."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from training import forms
from training.draws import (
    Rng,
    any_dimensions,
    apart,
    between,
    count,
    pick,
    sizes,
    spaced,
)
from training.tasks import Task


def near_copies(rng: Rng, n: int) -> Task:
    """Far clouds in which many rows occur again with a tiny change."""
    counts = sizes(rng, min(n, 2000), count(rng, 2, min(10, n // 40)), 30).tolist()
    task = apart(rng, counts, any_dimensions(rng), between(rng, 9, 30))
    return forms.with_near_copies(rng, task, between(rng, 0.05, 1.5))


def repeated_rows(rng: Rng, n: int) -> Task:
    """A few distinct rows, each many times."""
    k, dimensions = count(rng, 2, 20), pick(rng, 1, 2, 2, 3, 5, 10, 20)
    labels = np.repeat(np.arange(k), sizes(rng, pick(rng, 6 * k, n, n, 30 * n), k, 4))
    rows = pick(rng, rng.normal(size=(k, dimensions + 1)), spaced(rng, min(k, 8), dimensions + 1))
    return Task(rows[labels % len(rows)], [labels % len(rows)])


def copies(rng: Rng, n: int) -> Task:
    """Many copies of one row, or of a few, beside clouds."""
    clouds, rows = pick(rng, 1, 1, 2, 3), pick(rng, 1, 1, 2, 3)
    counts = [
        *sizes(rng, n, clouds, 30),
        *(count(rng, 15, pick(rng, 60, 2 * n)) for _ in range(rows)),
    ]
    task = apart(rng, counts, any_dimensions(rng), between(rng, 9, 60))
    for label in range(clouds, clouds + rows):
        task.data[task.labels == label] = task.data[task.labels == label].mean(axis=0)
    return task


def rounded(rng: Rng, n: int) -> Task:
    """Clouds whose distances or coordinates are rounded to about one deviation."""
    k, step = pick(rng, 1, count(rng, 2, 8), count(rng, 2, 8)), between(rng, 0.4, 2)
    counts = sizes(rng, min(n, 1500), k, 30).tolist()
    task = apart(rng, counts, pick(rng, 2, 2, 3, 5, 10), between(rng, 8, 20))
    if rng.random() < 0.4:
        return replace(task, data=np.round(task.data / min(step, 1)))
    return Task(np.round(cdist(task.data, task.data) / step), task.references, "precomputed")


def binned(rng: Rng, _: int) -> Task:
    """Up to hundreds of thousands of rows on a coarse lattice, so that most are repeats."""
    counts = sizes(
        rng, count(rng, 2000, 200_000), pick(rng, 1, count(rng, 2, 8), count(rng, 2, 8)), 300
    )
    task = apart(rng, counts.tolist(), pick(rng, 1, 2, 2, 2, 3), between(rng, 6, 20))
    return replace(task, data=np.round(task.data / between(rng, 0.2, 0.9)))


def likert(rng: Rng, n: int) -> Task:
    """Answers on a scale of five or seven by a few types of people, as a table or as a graph."""
    k, items, top = pick(rng, 1, 2, 3, 3, 4, 5), count(rng, 5, 20), pick(rng, 5, 5, 7)
    spread, labels = rng.uniform(0.4, 0.8), np.repeat(np.arange(k), sizes(rng, n, k, 40))
    types = rng.uniform(1, top, (k, items))
    while k > 1 and np.sort(cdist(types, types))[:, 1].min() < 8 * spread:
        types, spread = rng.integers(1, top + 1, (k, items)).astype(float), spread * 0.99
    task = Task(np.round(rng.normal(types[labels], spread)).clip(1, top), [labels])
    return forms.as_graph(rng, forms.shuffled(rng, task)) if rng.random() < 0.5 else task
