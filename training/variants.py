"""Make many training tasks of one labelled set."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.preprocessing import scale

from evoclust.hierarchy.embedding import principal_axes
from evoclust.hierarchy.point_features import LARGEST_SEEN
from training import forms
from training.domains import with_gross_errors
from training.draws import Rng, between, count, pick, with_background
from training.tasks import Task

_FEWEST, _USUAL_MOST = 50, 2000


def variants(number: int, rng: Rng, task: Task) -> Iterator[Task]:
    """Yield a set, and then variants of it."""
    if task.metric == "euclidean" and task.data.shape[1] <= 3:  # generators cover these well
        number = 1 + number // 3
    yield task
    yield from (_variant(rng, task) for _ in range(number - 1))


def small_tables(number: int, rng: Rng, task: Task) -> Iterator[Task]:
    """Yield a few rows and features of a table, two times in three with outliers among them.

    Real sets seldom label any, and in a small table they are hardest to tell from tails.
    """
    if task.is_table and task.data.shape[1] > 3:
        yield from (_with_outliers(rng, task) for _ in range(number))


def _variant(rng: Rng, task: Task) -> Task:
    """Return some of a set's classes in new proportions, perhaps with other features or noise."""
    labels = pick(rng, task.labels, *task.references)
    task, classes = replace(task, references=[labels]), rng.permutation(labels.max() + 1)
    kept = pick(rng, len(classes), count(rng, 2, len(classes)), rng.integers(len(classes)) + 2)
    odds = np.append(rng.lognormal(0, pick(rng, 0, 0, 0.5, 1), len(classes)), 1)
    odds[classes[kept:]] = 0
    odds = (odds / np.median(odds[odds > 0])).clip(max=1)[labels]
    if task.metric == "similarity" or np.bincount(labels + 1)[1:].mean() < 5:
        odds = odds > 0  # thinning would take a network's links, and a small group's members
    else:
        most = pick(rng, _USUAL_MOST, _USUAL_MOST, _USUAL_MOST, LARGEST_SEEN)
        odds *= min(1, most / odds.sum()) * pick(rng, 1, between(rng, 0.25, 1))
    rows = np.flatnonzero(rng.random(len(labels)) < odds)
    if np.count_nonzero(labels[rows] >= 0) < _FEWEST:
        return forms.shuffled(rng, task, _USUAL_MOST)
    task = task.only(rng.permutation(rows))
    task = _with_classes_moved(rng, task) if rng.random() < 0.2 else task
    if task.metric in ("euclidean", "cosine"):
        task = _with_other_features(rng, task)
    return forms.in_any_form(rng, task)


def _with_outliers(rng: Rng, task: Task) -> Task:
    task = forms.shuffled(rng, task, count(rng, 80, 1000))
    data, width = task.data.astype(float), count(rng, 3, 12)
    columns = data[:, rng.permutation(np.flatnonzero(np.ptp(data, axis=0)))[:width]]
    task = Task(pick(rng, scale(columns), principal_axes(data, width)), [task.labels])
    noisy = with_background(rng, task, between(rng, 0.03, 0.3))
    return pick(rng, task, task, noisy, noisy, noisy, with_gross_errors(rng, task))


def _with_classes_moved(rng: Rng, task: Task) -> Task:
    """Move the classes toward or away from each other, and change their spreads."""
    labels, count = task.labels + 1, task.labels.max() + 2
    spreads = rng.lognormal(0, 0.15, count)[labels]
    if task.metric == "precomputed":
        is_inside = (labels[:, None] == labels) & (labels > 0)
        inside = spreads * between(rng, 0.75, 1.1)
        return replace(task, data=task.data * np.where(is_inside, inside, 1))
    if task.metric not in ("euclidean", "cosine"):
        return task
    members = np.eye(count)[labels] * (labels > 0)[:, None]
    centres = members.T @ task.data / members.sum(axis=0).clip(1)[:, None]
    offsets = (centres - task.data.mean(axis=0)) * rng.lognormal(
        rng.normal(0.1, 0.2), 0.2, (count, 1)
    )
    moved = (task.data - centres[labels]) * spreads[:, None] + (task.data.mean(axis=0) + offsets)[
        labels
    ]
    return replace(task, data=np.where((labels > 0)[:, None], moved, task.data))


def _with_other_features(rng: Rng, task: Task) -> Task:
    width, draw = task.data.shape[1], rng.random()
    if width > 12 and draw < 0.2:
        centred = task.data - task.data.mean(axis=0)
        axes = np.linalg.eigh(centred.T @ centred)[1][:, -count(rng, 5, min(width, 50)) :]
        return replace(task, data=centred @ axes, metric="euclidean")
    if width > 3 and draw < 0.45:
        return replace(task, data=task.data * rng.lognormal(0, 0.4, width))
    if task.metric == "euclidean" and task.labels.min() >= 0 and draw > 0.92:
        return with_background(rng, task, between(rng, 0.03, 0.3))
    return task
