"""Families that imitate real data: classes with structure of their own, and no clean valleys."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics import pairwise_distances

from evoclust._support.arrays import Floats
from training.draws import (
    Rng,
    between,
    blob,
    count,
    pick,
    rotation,
    sizes,
    spaced,
    stack,
    with_noise,
)
from training.plain.relations import communities
from training.tasks import Task


def embeddings(rng: Rng, n: int) -> Task:
    """Curved classes with modes of their own, in related groups, as in image or text embeddings."""
    k, width = count(rng, 2, min(150, n // 12)), pick(rng, 16, 32, 50, 80)
    latent, apart, blur = count(rng, 1, 15), between(rng, 0.7, 2.8), rng.uniform(0, 1)
    groups = rng.normal(size=(max(1, k // 4), width)) * rng.uniform(0, 1.3)
    modal, decay, parts = rng.uniform(0, 1), np.arange(1, width + 1) ** -rng.uniform(0, 0.7), []
    for size in sizes(rng, n, k, 5):
        modes = rng.normal(size=(rng.integers(1, 8), latent)) * modal
        places = rng.normal(size=(size, latent)) * np.arange(1, latent + 1) ** -0.4
        places += modes[rng.integers(len(modes), size=size)]
        hidden = places @ rng.normal(size=(latent, 30)) * rng.uniform(0.5, 2) / latent**0.5
        points = np.tanh(hidden + rng.normal(size=30)) @ rng.normal(size=(30, width))
        points = (points - points.mean(axis=0)) / points.std(axis=0).mean()
        points = (points + blur * rng.normal(size=points.shape)) * rng.uniform(0.7, 1.3)
        centre = apart * (0.6 * rng.normal(size=width) + 0.5 * groups[rng.integers(len(groups))])
        parts.append((points * rng.lognormal(0, 0.15, (size, 1)) + centre) * decay)
    task = stack(parts)
    if rng.random() < 0.25:  # what all classes vary in, such as the light or the speaker
        axes = rng.normal(size=(count(rng, 1, 4), width)) * decay * between(rng, 0.4, 2)
        task = replace(task, data=task.data + rng.normal(size=(len(task), len(axes))) @ axes)
    return replace(task, metric=pick(rng, "euclidean", "cosine"))


def faint_topics(rng: Rng, n: int) -> Task:
    """Classes in hundreds of dimensions that only near neighbours show, and no few axes do."""
    k = pick(rng, 1, *[count(rng, 3, min(150, n // 15))] * 6)
    width, latent, spread = count(rng, 48, 600), count(rng, 1, 24), rng.uniform(0, 0.8)
    decay, parts = np.arange(1, width + 1) ** -pick(rng, 0, rng.uniform(0, 0.4)), []
    for size in sizes(rng, n, k, 8):
        axes = rng.normal(0, spread / latent**0.5, (latent, width))
        part = rng.normal(size=(size, width)) + rng.normal(size=(size, latent)) @ axes
        parts.append(part * rng.lognormal(0, pick(rng, 0, 0.03)))
    task, metric = stack(parts), pick(rng, "euclidean", "cosine", "cosine")
    offsets = rng.normal(0, 0.1, (k, width))[task.labels]
    probes, wanted = rng.integers(len(task), size=100), rng.uniform(0.45, 0.98)
    # The classes move apart until enough of the neighbours agree.
    for apart in 1.15 ** np.arange(25):
        data = (task.data + apart * offsets) * decay
        near = pairwise_distances(data[probes], data, metric).argpartition(7)[:, :8]
        if np.mean(task.labels[near] == task.labels[probes, None]) >= max(wanted, 0.3 + 1.5 / k):
            break
    return replace(task, data=data, metric=metric)


def documents(rng: Rng, n: int) -> Task:
    """TF-IDF of texts that mix a topic, a story within it and common words."""
    n = min(n, 1500)
    k, words, length = count(rng, 2, min(60, n // 15)), 400, between(rng, 12, 120)
    common, topical, parts = 1 / np.arange(5, words + 5), rng.uniform(0.3, 0.7), []
    for size in sizes(rng, n, k, 6):
        topic, *stories = rng.dirichlet(np.full(words, 0.04), 1 + count(rng, 1, 1 + size // 8))
        story = np.array(stories)[rng.integers(len(stories), size=size)]
        shares = rng.dirichlet(8 * np.array([1 - topical, topical, rng.uniform(0.02, 0.3)]), size)
        rates = (
            shares[:, :1] * common / common.sum() + shares[:, 1:2] * topic + shares[:, 2:] * story
        )
        parts.append(np.log1p(rng.poisson(rates * length * rng.lognormal(0, 0.4, (size, 1)))))
    task = stack(parts)
    weighted = task.data * np.log(len(task) / (1 + np.count_nonzero(task.data, axis=0))) + 1e-6
    if rng.random() < 0.6:
        weighted = weighted @ np.linalg.eigh(weighted.T @ weighted)[1][:, -count(rng, 30, 150) :]
    return Task(weighted, task.references, "cosine")


def cells(rng: Rng, n: int) -> Task:
    """Principal components of cell types that branch from one another and vary continuously."""
    k, width = count(rng, 2, min(18, n // 30)), count(rng, 10, 50)
    decay, apart = np.arange(1, width + 1) ** -rng.uniform(0.5, 1.1), between(rng, 5, 14)
    shared = rng.normal(size=(3, width)) * decay * rng.uniform(0, 1.2)
    centres, parts = [np.zeros(width)], list[Floats]()
    for size in sizes(rng, n, k, 8):
        step = rng.normal(size=width) * decay
        step *= max(4, apart * rng.lognormal(0, 0.5)) / np.linalg.norm(step)
        centres.append(centres[rng.integers(1, len(centres)) if parts else 0] + step)
        own = rng.normal(size=(3, width)) * decay * between(rng, 0.3, 1.6)
        states = blob(rng, size, 6, pick(rng, "normal", "skewed", "box")) @ np.vstack([own, shared])
        depth = rng.lognormal(0, 0.2, (size, 1)) * rng.lognormal(0, 0.25)
        parts.append(centres[-1] + states + depth * rng.normal(size=(size, width)) * decay**0.3)
    return stack(parts)


def measurements(rng: Rng, n: int) -> Task:
    """A few skewed, correlated classes that overlap, as in cytometry and in tables."""
    k, width = count(rng, 2, min(8, n // 30)), count(rng, 2, 14)
    centres = spaced(rng, k, width)
    centres = centres / np.maximum(1, np.linalg.norm(centres, axis=1, keepdims=True) / 3)
    centres = centres @ rotation(rng, width) * between(rng, 3.2, 8)
    common, parts = rotation(rng, width), []
    for centre, size in zip(centres, sizes(rng, n, k, 15), strict=True):
        cloud = blob(rng, size, width, pick(rng, "normal", "heavy", "skewed", "laplace"))
        axes = rng.lognormal(-0.3, 0.45, width) * rng.lognormal(0, 0.25)
        cloud = cloud * axes @ pick(rng, common, rotation(rng, width))
        parts.append(
            centre + cloud + np.square(cloud[:, :1]).clip(max=9) * rng.normal(0, 0.08, width)
        )
    task = stack(parts)
    if rng.random() < 0.4:  # a detector's floor, or a scale of a few steps
        floors = np.quantile(task.data, rng.uniform(0, 0.25), axis=0)
        step = between(rng, 0.02, 0.8)
        task = replace(task, data=np.round(np.maximum(task.data, floors) / step))
    return task


def _descendants(rng: Rng, n: int, width: int, shrink: float, levels: int) -> Floats:
    """Return points that cluster at every scale, from steps that shrink down a random tree."""
    points, groups = np.zeros((n, width)), np.zeros(n, int)
    for level in range(levels):
        shares = rng.dirichlet(np.ones(rng.integers(1, 5)))
        branches = rng.choice(len(shares), n, p=shares)
        groups = np.unique(4 * groups + branches, return_inverse=True)[1]
        steps = rng.normal(size=(groups.max() + 1, width)) * rng.random((groups.max() + 1, 1))
        points += steps[groups] * shrink**level
    return points + rng.normal(size=(n, width)) * rng.random((n, 1)) * shrink ** (levels - 1)


def lineages(rng: Rng, n: int) -> Task:
    """Distances within and between clades or protein families, which may saturate."""
    n, width, parts = min(n, 1100), 50, list[Floats]()
    typical, inner = between(rng, 1.5, n / 3), rng.uniform(0.15, 0.8)
    orders = rng.normal(size=(count(rng, 2, 30), width)) * rng.random()
    shrink, levels = rng.uniform(0.55, 1), count(rng, 2, 5)
    while sum(map(len, parts)) < n or len(parts) < 3:
        size = int(np.clip(rng.lognormal(np.log(typical), 0.9), 1, n / 2))
        family = _descendants(rng, size, width, shrink, levels) * inner * rng.uniform(0.4, 0.9)
        parts.append(family + 0.7 * rng.normal(size=width) + orders[rng.integers(len(orders))])
    task = stack(parts)
    squares = cdist(task.data, task.data, "sqeuclidean")
    squares /= squares.mean()
    counted, saturated = (
        np.round(squares * between(rng, 30, 600)),
        -np.expm1(-squares * rng.uniform(0.5, 4)),
    )
    return Task(
        pick(rng, squares**0.5, squares, counted, saturated), task.references, "precomputed"
    )


def places(rng: Rng, n: int) -> Task:
    """Regions of the plane whose towns cluster at every scale."""
    k, shrink = count(rng, 2, min(20, n // 30)), rng.uniform(0.55, 0.85)
    centres, parts = spaced(rng, k, 2) * between(rng, 4, 12), []
    for centre, size in zip(centres, sizes(rng, n, k, 5), strict=True):
        towns = _descendants(rng, size, 2, shrink, count(rng, 4, 8))
        towns = (towns - towns.mean(axis=0)) / towns.std(axis=0).mean()
        parts.append(centre + towns * (size * k / n) ** 0.25 * rng.uniform(0.4, 1))
    return stack(parts)


def signals(rng: Rng, n: int) -> Task:
    """Smooth curves that are shifted, stretched and scaled, as time series and spectra are."""
    n, times = min(n, 1500), np.linspace(0, 1, 60)
    k, apart, jitter = (
        count(rng, 2, min(20, n // 15)),
        between(rng, 0.3, 1.5),
        between(rng, 0.005, 0.05),
    )
    peaks, common, blur = rng.random(12), rng.normal(size=12), between(rng, 0.02, 0.4)
    vary, baseline, parts = rng.uniform(0.1, 0.45), pick(rng, 0, between(rng, 0.1, 2)), []
    for size in sizes(rng, n, k, 12):
        heights = common + apart * (rng.normal(size=12) + vary * rng.normal(size=(size, 12)))
        shifts = jitter * (rng.normal(size=(size, 1)) + rng.normal(size=(size, 1)) * (peaks - 0.5))
        bumps = np.exp(-(((times[:, None] - (peaks + shifts)[:, None]) / 0.06) ** 2))
        curves = np.einsum("itp,ip->it", bumps, heights) * rng.lognormal(0, 0.1, (size, 1))
        curves += rng.normal(0, baseline, (size, 2)) @ [times**0, times - 0.5]
        parts.append(curves + rng.normal(0, blur, curves.shape))
    return stack(parts)


def records(rng: Rng, n: int) -> Task:
    """Jaccard distances of records that share common tokens, with copies that have errors."""
    k, tokens, length = min(n, 1200) // 2, 1500, count(rng, 8, 40)
    counts = pick(
        rng, 1 + (rng.random(k) < rng.uniform(0.08, 1)), rng.geometric(rng.uniform(0.3, 0.8), k)
    )
    labels, odds = (
        np.repeat(np.arange(k), counts),
        np.arange(3, tokens + 3) ** -rng.uniform(0.5, 1.1),
    )
    drawn = rng.choice(tokens, (k, length), p=odds / odds.sum())
    fields = np.array_split(np.arange(int(length * rng.uniform(0, 0.55))), rng.integers(1, 4))
    for field in fields:  # a town, a trade or a journal, of which some are far commoner
        values = rng.integers(tokens, size=(count(rng, 3, 60), len(field)))
        shares = rng.dirichlet(np.full(len(values), pick(rng, 0.3, 1, 10)))
        drawn[:, field] = values[rng.choice(len(values), k, p=shares)]
    drawn = drawn[labels]
    is_wrong = rng.random(drawn.shape) < rng.uniform(0, between(rng, 0.04, 0.35), (len(drawn), 1))
    drawn[is_wrong] = rng.integers(tokens, size=is_wrong.sum())
    has = np.zeros((len(drawn), tokens), np.float32)
    np.put_along_axis(has, drawn, 1, axis=1)
    shared, totals = has @ has.T, has.sum(axis=1)
    return Task(1 - shared / (totals[:, None] + totals - shared), [labels], "precomputed")


def networks(rng: Rng, n: int) -> Task:
    """Networks with hubs, leaves and many links between their communities."""
    return communities(rng, pick(rng, n, count(rng, 40, 200)), rng.uniform(0.2, 0.5))


def with_gross_errors(rng: Rng, task: Task) -> Task:
    """Add a few rows of a table in which one value is far too large."""
    rows = task.data[rng.integers(len(task), size=rng.integers(2, 5 + min(len(task), 1500) // 25))]
    columns = rng.integers(rows.shape[1], size=pick(rng, 1, 1, len(rows)))
    errors = np.ptp(task.data, axis=0).max() * between(rng, 2, 10) * rng.uniform(1, 12, len(rows))
    rows[np.arange(len(rows)), columns] += errors
    return with_noise(task, rows)
