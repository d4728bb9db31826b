"""The same task in the other forms that users bring."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from evoclust import Relation
from evoclust.hierarchy.neighbour_graph import memberships
from training.draws import Rng, between, count, directions, pick
from training.tasks import Task

_LARGEST_MATRIX = 1500


def shuffled(rng: Rng, task: Task, most: int | None = None) -> Task:
    """Return the entities, or `most` of them, in random order."""
    return task.only(rng.permutation(len(task))[:most])


def _lists(task: Task, k: int, weigh: bool) -> sparse.csr_array:
    indices, distances = Relation(task.data, task.metric).neighbours(k)
    values = memberships(distances).astype(float) if weigh else distances
    starts = np.arange(0, indices.size + 1, indices.shape[1])
    return sparse.csr_array((values.flatten(), indices.flatten(), starts), [len(task)] * 2)


def as_graph(rng: Rng, task: Task) -> Task:
    """Keep only the distances to each entity's nearest."""
    return replace(task, data=_lists(task, count(rng, 8, 40), False), metric="precomputed")


def as_connectivities(rng: Rng, task: Task) -> Task:
    """Keep only UMAP's weights of the links to each entity's nearest."""
    links = _lists(task, pick(rng, 10, 14, 14, 14, 20, 30), True)
    return replace(task, data=links + links.T - links.multiply(links.T), metric="similarity")


def _matrix(rng: Rng, task: Task) -> Task:
    task = shuffled(rng, task, _LARGEST_MATRIX)
    matrix = Relation(task.data, task.metric).block(slice(None), slice(None))
    return replace(task, data=matrix, metric="precomputed")


def as_bent_matrix(rng: Rng, task: Task) -> Task:
    """Pass the distances through a rising function: a power, or one that saturates."""
    task = _matrix(rng, task)
    relative = task.data / (task.data.mean() or 1)
    if rng.random() < 0.6:
        return replace(task, data=relative ** pick(rng, 2, 2, between(rng, 0.6, 2)))
    return replace(task, data=-np.expm1(-(relative ** pick(rng, 1, 2)) * between(rng, 0.5, 4)))


def as_close_pairs(rng: Rng, task: Task) -> Task:
    """Keep only the distances below a cutoff that is wide enough to hold the clusters together."""
    task = _matrix(rng, task)
    together = (task.labels[:, None] == task.labels) & (task.labels >= 0) & (task.data > 0)
    if not together.any():
        return task
    cutoff = np.quantile(task.data[together], rng.uniform(0.6, 1)) * between(rng, 1, 3)
    rows, columns = np.nonzero(task.data <= cutoff)
    return replace(task, data=sparse.csr_array((task.data[rows, columns], (rows, columns))))


def with_repeats(rng: Rng, task: Task) -> Task:
    """Repeat some rows, or all, which changes no cluster."""
    rows, sizes = np.arange(len(task)), np.bincount(task.labels + 1)
    few = rng.poisson(between(rng, 0.05, 4), len(task))
    skewed = rng.zipf(rng.uniform(2, 3), len(task)).clip(max=200) - 1
    one = (rows == rng.choice(rows)) * count(rng, 20, len(task) // 2)
    extra = pick(rng, few, few, skewed, one, np.full(len(task), count(rng, 1, 8)))
    extra = np.where((task.labels >= 0) & (sizes[task.labels + 1] > 1), extra, extra.min())
    return task.only(rows.repeat(1 + extra))


def with_near_copies(rng: Rng, task: Task, share: float) -> Task:
    """Copy a share of the members, and move each by far less than the step to its neighbours."""
    members = np.flatnonzero(task.labels >= 0)
    copied = rng.choice(members, 1 + int(len(members) * share))
    spacings = Relation(task.data).neighbours(4).distances[copied, -1:]
    task = task.only(np.append(np.arange(len(task)), copied))
    moves = directions(rng, len(copied), task.data.shape[1]) * spacings * between(rng, 1e-4, 0.2)
    moves *= rng.lognormal(0, 0.5, (len(copied), 1))
    return replace(task, data=task.data + np.pad(moves, ((len(task) - len(moves), 0), (0, 0))))


def with_idle_columns(rng: Rng, task: Task) -> Task:
    """Add flags or noise that are too slight to matter to any distance but the shortest."""
    spacing, width = (
        np.median(Relation(task.data).neighbours(4).distances[:, -1]),
        count(rng, 1, 30),
    )
    flags = rng.integers(pick(rng, 2, 2, 3, 5), size=(len(task), pick(rng, 1, 1, 2)))
    noise = rng.normal(size=(len(task), width)) / width**0.5
    idle = pick(rng, flags, noise) * spacing * between(rng, 0.1, 1.5)
    return replace(task, data=np.hstack([task.data, idle]))


def in_any_form(rng: Rng, task: Task) -> Task:
    """Return the task as it is, or about one time in three in another form."""
    draw, is_fine = rng.random(), np.bincount(task.labels + 1)[1:].mean() < 15
    if sparse.issparse(task.data) or len(task) < 20:
        return task
    if draw < 0.08:
        return as_bent_matrix(rng, task)
    if draw < 0.14 and len(task) >= 50:
        return as_graph(rng, task)
    if draw < 0.16 or (is_fine and draw < 0.2):
        return as_close_pairs(rng, task)
    if draw < 0.19 and len(task) >= 50 and task.labels.min() >= 0:
        return as_connectivities(rng, task)
    if 0.83 < draw < 0.9 and task.metric in ("euclidean", "cosine") and not is_fine:
        if draw < 0.865:
            return with_idle_columns(rng, task)
        if task.labels.max() > 0:
            return with_near_copies(rng, task, between(rng, 0.02, 0.2))
    if 0.9 < draw < 0.92 and task.labels.min() >= 0 and not is_fine:
        weights = between(rng, 1, 1e4) * rng.lognormal(0, rng.uniform(0, 1.5), len(task))
        return replace(task, weights=np.ceil(weights))
    if draw > 0.94 and task.is_table and not is_fine:
        return with_repeats(rng, task)
    return task
