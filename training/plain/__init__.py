"""Families of inputs whose right answer anyone can see."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist
from sklearn.metrics.cluster import contingency_matrix

from evoclust._support.arrays import Floats, Ints
from training import forms
from training.draws import (
    Family,
    Rng,
    between,
    blob,
    count,
    directions,
    knots_in,
    pick,
    plane,
    rotation,
    sizes,
    spaced,
    stack,
    with_background,
    with_noise,
)
from training.tasks import Task


def is_right(truth: Ints, labels: Ints) -> bool:
    """Tell whether all groups are found and whole, with no more, and noise is told from them.

    A tenth of the members may be called noise, a twentieth of a group may lie in another, and a
    quarter of the noise, such as what falls inside a group, may be missed. Singletons are noise.
    """
    truth = np.where(np.bincount(truth + 1)[truth + 1] > 1, truth, -1)
    table = contingency_matrix(np.append(truth, -1), np.append(labels, -1))
    groups = table[1:, 1:]
    if groups.shape[0] != groups.shape[1] or len(set(groups.argmax(axis=1))) < len(groups):
        return False
    is_whole = (groups.max(axis=1) >= np.maximum(1, 0.95 * groups.sum(axis=1) - 1)).all()
    keeps_members = table[1:, 0].sum() <= 0.1 * table[1:].sum()
    return bool(is_whole and keeps_members and table[0, 0] - 1 >= 0.75 * (table[0].sum() - 1))


def _dimensions(rng: Rng) -> int:
    return pick(rng, 1, 2, 2, 2, 2, 2, 3, 3, 4, 5, 8, 10, count(rng, 10, 60))


def _apart(rng: Rng, counts: list[int], dimensions: int, gap: float, kind: str = "normal") -> Task:
    """Return clouds of the given sizes, whose centres are at least `gap` deviations apart."""
    centres, unequal = spaced(rng, len(counts), dimensions), pick(rng, 1, 1, 2, 5)
    centres *= gap + (dimensions > 10) * dimensions**0.5
    clouds = [blob(rng, size, dimensions, kind) / unequal ** rng.random() for size in counts]
    return stack([centre + cloud for centre, cloud in zip(centres, clouds, strict=True)])


def one_cloud(rng: Rng, n: int) -> Task:
    """One Gaussian, uniform, skewed or heavy-tailed cloud, often small."""
    kind = pick(
        rng, "normal", "normal", "normal", "box", "box", "ball", "skewed", "skewed", "heavy"
    )
    dimensions = 1 if rng.random() < 0.15 else _dimensions(rng)
    return stack([blob(rng, pick(rng, n, count(rng, 8, 200)), dimensions, kind)])


def long_cloud(rng: Rng, n: int) -> Task:
    """One cloud with very unequal axes."""
    dimensions = pick(rng, 2, 2, 2, 3, 5, 10)
    axes = between(rng, 3, 50) ** np.append(1, rng.random(dimensions - 1) * rng.random())
    cloud = blob(rng, n, dimensions, pick(rng, "normal", "normal", "box", "skewed"))
    return stack([cloud * axes @ rotation(rng, dimensions)])


def one_curve(rng: Rng, n: int) -> Task:
    """One noisy ring, arc or wave."""
    along = rng.random(n)
    ring = np.exp(2j * np.pi * along * pick(rng, 1, 1, 1, rng.uniform(0.4, 1)))
    curve = pick(rng, ring, ring, 4 * along + 1j * np.sin(along * rng.uniform(1, 9)))
    points = np.column_stack([curve.real, curve.imag * pick(rng, 1, rng.uniform(0.5, 1))])
    return stack([points + rng.normal(0, between(rng, 0.015, 0.18), (n, 2))])


def winding_curve(rng: Rng, n: int) -> Task:
    """One spiral or helix, whose turns lie well apart."""
    turns = rng.uniform(1, 3.5)
    along = rng.random(max(n, 300, int(100 * turns**2))) ** pick(rng, 1, 1, 0.7)
    around = np.exp(2j * np.pi * turns * along)
    spiral = plane((turns * along + rng.uniform(0.2, 1.5)) * around)
    helix = np.column_stack([plane(around * between(rng, 0.4, 1.5)), turns * along])
    points = pick(rng, spiral, helix)
    return stack([points + rng.normal(0, between(rng, 0.015, 0.09), points.shape)])


def spiral_arms(rng: Rng, n: int) -> Task:
    """Two to four arms, which come nowhere as close as the widest gap within one."""
    k, turns, start = pick(rng, 2, 2, 2, 3, 4), rng.uniform(0.8, 2.5), between(rng, 0.3, 1.5)
    power, width = pick(rng, 0.5, 0.5, 0.7, 1), between(rng, 0.01, 0.12)
    along = turns * rng.random((k, max(n // k, 100))) ** power
    arms = (start + k * along) * np.exp(2j * np.pi * (along + np.arange(k)[:, None] / k))
    task = stack([plane(arm) + rng.normal(0, width, (len(arm), 2)) for arm in arms])
    is_clear = is_right(task.labels, fcluster(linkage(task.data), k, "maxclust") - 1)
    return task if is_clear else spiral_arms(rng, min(int(1.2 * n) + 50, 2000))


def wedge(rng: Rng, n: int) -> Task:
    """One cloud with sharp edges, whose density rises toward one side or corner."""
    dimensions = pick(rng, 1, 2, 2, 2, 3, 3, 5, 8)
    shares = rng.dirichlet(rng.uniform(1, 3, dimensions + 1), n)[:, 1:]
    points = pick(rng, shares, shares.cumsum(axis=1), rng.random((n, dimensions)))
    return stack([points ** rng.uniform(1, 2.2, dimensions)])


def lattice(rng: Rng, n: int) -> Task:
    """One to four regular grids, as of pixels or of a design, perhaps cut to a round outline."""
    dimensions, k, parts = pick(rng, 1, 2, 2, 2, 2, 3), pick(rng, 1, 1, 1, 2, 3, 4), list[Floats]()
    steps, start = pick(rng, 1, 1, 1.4) ** rng.random(dimensions), np.zeros(dimensions)
    for _ in range(k):
        side = pick(rng, n / k, between(rng, 30, 200)) ** (1 / dimensions)
        shape = (side * rng.uniform(0.6, 1.4, dimensions)).clip(3).astype(int)
        points = np.indices(shape).reshape(dimensions, -1).T
        is_inside = np.linalg.norm((points + 0.5) / shape - 0.5, axis=1) < pick(rng, 0.5, 1, 1)
        parts.append((points[is_inside] + start) * steps)
        start[0] += shape[0] + count(rng, 3, 30)
    task, jitter = stack(parts), pick(rng, 0, 0, between(rng, 0.001, 0.2))
    return replace(task, data=task.data + rng.normal(0, jitter, task.data.shape))


def heavy_tails(rng: Rng, n: int) -> Task:
    """A few far clusters with heavy tails, none of which is noise."""
    counts = sizes(rng, n, count(rng, 2, min(8, n // 40)), 30).tolist()
    kind = pick(rng, "heavy", "heavy", "laplace", "skewed")
    return _apart(rng, counts, _dimensions(rng), between(rng, 14, 60), kind)


def far_groups(rng: Rng, n: int) -> Task:
    """Up to hundreds of Gaussians, 8 to 200 deviations apart."""
    k = count(rng, 2, min(300, n // 10))
    gap = pick(rng, between(rng, 8, 12), between(rng, 10, 200))
    return _apart(rng, sizes(rng, n, k, 10).tolist(), max(_dimensions(rng), 1 + (k > 9)), gap)


def small_groups(rng: Rng, n: int) -> Task:
    """Many groups of under ten, alone or beside a few that are hundreds of times as large."""
    large = [count(rng, 100, n // 2) for _ in range(pick(rng, 0, 0, 1, 1, 3))]
    least = pick(rng, 2, 3) if large else 4
    small = rng.integers(least, rng.integers(6, 11), count(rng, 8, min(400, n // 5))).tolist()
    counts = rng.permutation(large + small).tolist()
    return _apart(rng, counts, max(2, _dimensions(rng)), between(rng, 20 if large else 12, 80))


def wide_background(rng: Rng, n: int) -> Task:
    """Gaussians in up to hundreds of dimensions, among entities that belong nowhere."""
    dimensions, k = count(rng, 8, 400), count(rng, 2, min(50, n // 30))
    spread = min(1.6, dimensions / 50) * pick(rng, between(rng, 0.05, 1), rng.uniform(0.4, 1))
    centres = rng.normal(size=(k, dimensions))
    task = stack(
        [
            centre + spread * rng.uniform(0.8, 1) * blob(rng, size, dimensions)
            for centre, size in zip(centres, sizes(rng, n, k, 20), strict=True)
        ]
    )
    share = between(rng, 0.02, 0.5)
    if rng.random() < 0.4:
        return with_background(rng, task, share)
    noise = blob(rng, int(share * n) + 1, dimensions) * (1 + spread**2) ** 0.5
    return replace(with_noise(task, noise), metric=pick(rng, "cosine", "cosine", "euclidean"))


def near_copies(rng: Rng, n: int) -> Task:
    """Far clouds in which many rows occur again with a tiny change."""
    counts = sizes(rng, min(n, 2000), count(rng, 2, min(10, n // 40)), 30).tolist()
    task = _apart(rng, counts, _dimensions(rng), between(rng, 9, 30))
    return forms.with_near_copies(rng, task, between(rng, 0.05, 1.5))


def few_points(rng: Rng, _: int) -> Task:
    """A handful of points in one to five groups, perhaps with lone points as far out."""
    dimensions, gap = pick(rng, 1, 1, 2, 2, 3, 5, 8, 20), between(rng, 9, 60)
    k, lone = pick(rng, 1, 2, 2, 2, 3, 3, 3, 4, 5), pick(rng, 0, 0, 0, 1, 1, 2, 2, 3)
    counts = rng.integers(3, count(rng, 4, 20), k).tolist()
    task = _apart(rng, counts, dimensions, gap, pick(rng, "normal", "box"))
    if dimensions == 1 and rng.random() < 0.4:  # evenly spaced, as people make up examples
        steps = [np.arange(size)[:, None] * between(rng, 0.3, 1) * 4 / size for size in counts]
        task = stack([(gap + 4) * place + part for place, part in enumerate(steps)])
    for _ in range(lone):
        point, least = (
            task.data[rng.integers(len(task))],
            gap * between(rng, 1, 8) + dimensions**0.5,
        )
        step = directions(rng, 1, dimensions) * least / 4
        while cdist(point := point + step, task.data).min() < least:
            pass
        task = with_noise(task, point)
    return task


def rare_group(rng: Rng, n: int) -> Task:
    """One or two large Gaussians, and groups of 6 to 40 far from them."""
    large = [n] if rng.random() < 0.7 else [n // 2] * 2
    small = [count(rng, 6, 40) for _ in range(pick(rng, 1, 1, 2, 3))]
    return _apart(rng, large + small, _dimensions(rng), between(rng, 12, 150))


def remote_groups(rng: Rng, n: int) -> Task:
    """Large Gaussians, and far from them small ones that are only 6 to 14 deviations apart."""
    dimensions = _dimensions(rng)
    large = sizes(rng, max(n, 300), pick(rng, 1, 1, 2, 3), 100).tolist()
    small = [rng.integers(20, 70, rng.integers(2, 5)).tolist() for _ in range(pick(rng, 1, 1, 2))]
    centres, parts = spaced(rng, 1 + len(small), dimensions) * between(rng, 120, 400), []
    for centre, counts in zip(centres, [large, *small], strict=True):
        own = spaced(rng, len(counts), dimensions, pick(rng, "grid", "scattered"))
        own *= between(rng, 6, 14) + (dimensions > 10) * dimensions**0.5 / 2
        width = pick(rng, 1, between(rng, 1, 4)) if counts is large else 1
        clouds = [at + blob(rng, size, dimensions) for at, size in zip(own, counts, strict=True)]
        parts += [centre + width * cloud for cloud in clouds]
    return stack(parts)


def outliers(rng: Rng, n: int) -> Task:
    """Clouds with a few lone points far outside."""
    dimensions, k = max(2, _dimensions(rng)), pick(rng, 1, 1, count(rng, 2, min(8, n // 30)))
    task = _apart(rng, sizes(rng, n, k, 25).tolist(), dimensions, between(rng, 8, 25))
    lone = count(rng, 1, 2 + n // 40)
    away = (dimensions**0.5 + 7) * between(rng, 1.5, 30) ** rng.random((lone, 1))
    noise = (
        task.data[rng.integers(len(task), size=lone)]
        + directions(rng, lone, dimensions) * away * 1.5
    )
    return with_noise(task, noise[cdist(noise, task.data).min(axis=1) > 6])


def outbreaks(rng: Rng, n: int) -> Task:
    """A matrix of SNP counts: a few within each outbreak, and hundreds between."""
    k, most = count(rng, 2, 25), count(rng, 2, 8)
    labels = np.repeat(np.arange(k), sizes(rng, min(n, 40 * k), k, 4))
    sites, mean = pick(rng, 3 * most, 200), rng.uniform(0.2, 0.6) * most
    genomes = np.zeros((len(labels), sites))
    for genome in genomes:
        genome[rng.integers(sites, size=min(rng.poisson(mean), most))] = 1
    roots = np.round(between(rng, 40, 1500) * rng.uniform(1, pick(rng, 1.02, 1.3, 3), k))[labels]
    own = roots + genomes.sum(axis=1) * rng.integers(2)
    matrix = np.where(
        labels[:, None] == labels, cdist(genomes, genomes, "cityblock"), own[:, None] + own
    )
    return Task(matrix, [labels], "precomputed")


def families(rng: Rng, _: int) -> Task:
    """A small matrix of a few families, whose members have drifted unequally far from a founder."""
    k, width = count(rng, 2, 8), 40
    counts = rng.integers(3, count(rng, 5, 40), k).tolist() + [1] * pick(rng, 0, 0, 1, 2, 4)
    labels, between_most = np.repeat(np.arange(len(counts)), counts), between(rng, 1.6, 15)
    drifts = rng.uniform(rng.uniform(0, 0.9), 1, (len(labels), 1)) ** pick(rng, 0.5, 1)
    points = directions(rng, len(labels), pick(rng, 3, 8, width, width)) * drifts
    inside, roots = (
        cdist(points, points) ** pick(rng, 1, 2),
        rng.uniform(1, pick(rng, 1.05, 1.5, 2), (len(counts),) * 2),
    )
    apart = (roots + roots.T)[labels][
        :, labels
    ] / 2 * between_most * inside.max() + inside * rng.random()
    matrix = np.where(labels[:, None] == labels, inside, apart)
    if rng.random() < 0.7:
        return Task(matrix, [labels], "precomputed")
    listed = np.triu(rng.random(matrix.shape) < rng.uniform(0, 0.4), 1) | (
        labels[:, None] == labels
    )
    return Task(sparse.csr_array(matrix * (listed | listed.T)), [labels], "precomputed")


def blocks(rng: Rng, n: int) -> Task:
    """A matrix of blocks with unrelated noise in each cell, all lower inside than between."""
    k = count(rng, 2, 10)
    counts = sizes(rng, pick(rng, min(n, 600), count(rng, 4 * k, 12 * k), 8 * k), k, 4)
    labels, inner = np.repeat(np.arange(k), counts), rng.uniform(0, 0.7)
    cells = rng.beta(shape := between(rng, 1, 5), shape, (len(labels), len(labels)))
    levels = between(rng, 1.3, 6) * rng.uniform(1, pick(rng, 1.03, 1.15, 1.6), (k, k))
    outside = levels[labels][:, labels] * (1 + between(rng, 0.01, 0.4) * cells)
    inside = inner + (1 - inner) * cells * rng.uniform(pick(rng, 1, 0.6), 1, k)[labels]
    inside[rng.random(inside.shape) < pick(rng, 0, 0, 0.03)] = 0
    matrix = np.triu(np.where(labels[:, None] == labels, inside, outside), 1)
    return Task(matrix + matrix.T, [labels], "precomputed")


def unrelated(rng: Rng, n: int) -> Task:
    """A matrix or a network in which every pair is drawn alike, so that there is one group."""
    n = pick(rng, min(n, 800), count(rng, 20, 300))
    low, high = pick(rng, np.ones(2), np.ones(2), rng.uniform(1, 6, 2))
    cells = rng.beta(low, high, (n, n))
    if rng.random() < 0.15:
        links = np.triu(rng.random((n, n)) < between(rng, 8, 30) / max(n, 60), 1)
        return Task(
            sparse.csr_array(links + links.T, dtype=float), [np.zeros(n, int)], "similarity"
        )
    matrix = np.triu(cells + pick(rng, 0, 0, between(rng, 0.05, 3)), 1)
    return Task(matrix + matrix.T, [np.zeros(n, int)], "precomputed")


def unequal_densities(rng: Rng, n: int) -> Task:
    """Tight clusters beside ones that are up to hundreds of times as wide."""
    dimensions, parts = max(2, _dimensions(rng)), list[Floats]()
    widths = np.sort(between(rng, 4, 400) ** rng.choice([0, 0, 0.5, 1, 1], count(rng, 2, 5)))
    centres = np.zeros((len(widths), dimensions))
    for new, size in enumerate(sizes(rng, n, len(widths), 40)):
        least = (widths[:new] + widths[new]) * (dimensions**0.5 + between(rng, 2.6, 7))
        step = directions(rng, 1, dimensions)[0] * widths[new]
        while (np.linalg.norm(centres[:new] - centres[new], axis=1) < least).any():
            centres[new] += step
        parts.append(
            centres[new]
            + widths[new] * blob(rng, size, dimensions, pick(rng, "normal", "normal", "ball"))
        )
    return stack(parts)


def tiny_groups(rng: Rng, n: int) -> Task:
    """Pairs, triples and the like, alone or among many singletons, as in record linkage."""
    dimensions, k = pick(rng, 2, 2, 3, 5, 8, 20, 40, 100), min(n, 3000) // 3 + 5
    counts = pick(rng, np.full(k, rng.integers(2, 6)), 1 + rng.geometric(rng.uniform(0.4, 0.9), k))
    if rng.random() < 0.55:
        counts[max(8, int(k * between(rng, 0.06, 0.9))) :] = 1
    layout = pick(rng, "grid", "scattered", "scattered")
    centres = (
        spaced(rng, k, dimensions, layout) if dimensions < 5 else rng.normal(size=(k, dimensions))
    )
    gap = np.sort(cdist(centres, centres), axis=1)[:, 1].min()
    labels = np.repeat(np.arange(k), counts)
    spread = gap / dimensions**0.5 * between(rng, 0.003, 0.1 if dimensions < 8 else 0.25)
    is_exact = rng.random((k, 1)) < pick(rng, 0, 0, 0.2, 0.7)
    offsets = rng.normal(0, spread, (len(labels), dimensions)) * ~is_exact[labels]
    return Task(centres[labels] + offsets, [labels])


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
    task = _apart(rng, counts, _dimensions(rng), between(rng, 9, 60))
    for label in range(clouds, clouds + rows):
        task.data[task.labels == label] = task.data[task.labels == label].mean(axis=0)
    return task


def hotspots(rng: Rng, n: int) -> Task:
    """Tight clusters on a uniform background of 15 to 70%."""
    dimensions, share = pick(rng, 2, 2, 2, 3), rng.uniform(0.15, 0.7)
    k = count(rng, 1, min(30, n * (1 - share) // 30))
    task = _apart(
        rng, sizes(rng, int(n * (1 - share)), k, 25).tolist(), dimensions, between(rng, 25, 120)
    )
    low, high = task.data.min(axis=0), task.data.max(axis=0)
    width = max((high - low).max() * 1.2, between(rng, 40, 200))
    return with_noise(
        task, (low + high) / 2 + rng.uniform(-0.5, 0.5, (int(n * share), dimensions)) * width
    )


def sparse_hotspots(rng: Rng, n: int) -> Task:
    """A few tight clusters on a uniform background of 60 to 99%."""
    dimensions = pick(rng, 1, 2, 2, 2, 2, 3, 3, 4, 6, count(rng, 5, 30))
    share = pick(rng, rng.uniform(0.05, 0.4), between(rng, 0.008, 0.4))
    axes = pick(rng, 1, 1, 3) ** rng.random(dimensions)
    n = max(n, 300, int(35 / share))
    background = blob(rng, int(n * (1 - share)), dimensions, pick(rng, "box", "box", "ball")) * axes
    counts = sizes(rng, int(n * share), count(rng, 1, min(12, n * share // 15)), 14)
    return with_noise(stack(knots_in(rng, background, counts)), background)


def beside_a_plate(rng: Rng, n: int) -> Task:
    """A uniform cloud, perhaps with holes, and up to three tight clusters outside it."""
    dimensions = pick(rng, 1, 2, 2, 2, 2, 3, 3, 5, count(rng, 5, 20))
    plate = blob(rng, max(n, 300), dimensions, pick(rng, "box", "box", "ball"))
    if dimensions == 2 and len(plate) > 800 and rng.random() < 0.5:
        cells = plate * rng.uniform(0.5, 0.9) % 1 - 0.5
        plate = plate[np.linalg.norm(cells, axis=1) > rng.uniform(0.15, 0.3)]
    counts = sizes(rng, int(len(plate) * between(rng, 0.02, 0.5)), pick(rng, 1, 1, 2, 3), 15)
    parts, edge = [plate], np.linalg.norm(plate, axis=1).max()
    for knot in knots_in(rng, plate, counts)[: pick(rng, 0, 3, 3, 3, 3)]:
        knot -= knot.mean(axis=0)
        width = np.linalg.norm(knot, axis=1).max()
        edge = edge * between(rng, 1.3, 2.5) + 2 * width
        parts.append(knot + edge * directions(rng, 1, dimensions))
    return stack(parts)


def few_topics(rng: Rng, n: int) -> Task:
    """A few tight groups of embeddings, among many more that are unrelated."""
    dimensions, share, n = count(rng, 32, 400), between(rng, 0.02, 0.5), max(n, 400)
    counts, spread = sizes(rng, int(n * share), count(rng, 1, 12), 12), between(rng, 0.15, 0.8)
    task = stack([blob(rng, 1, dimensions) + spread * blob(rng, k, dimensions) for k in counts])
    noise = blob(rng, int(n * (1 - share)), dimensions) * (1 + spread**2) ** 0.5
    axes = np.arange(1, dimensions + 1) ** -pick(rng, 0, rng.uniform(0, 0.3))
    task = with_noise(task, noise)
    return replace(task, data=task.data * axes, metric=pick(rng, "cosine", "cosine", "euclidean"))


def rounded(rng: Rng, n: int) -> Task:
    """Clouds whose distances or coordinates are rounded to about one deviation."""
    k, step = pick(rng, 1, count(rng, 2, 8), count(rng, 2, 8)), between(rng, 0.4, 2)
    counts = sizes(rng, min(n, 1500), k, 30).tolist()
    task = _apart(rng, counts, pick(rng, 2, 2, 3, 5, 10), between(rng, 8, 20))
    if rng.random() < 0.4:
        return replace(task, data=np.round(task.data / min(step, 1)))
    return Task(np.round(cdist(task.data, task.data) / step), task.references, "precomputed")


def binned(rng: Rng, _: int) -> Task:
    """Up to hundreds of thousands of rows on a coarse lattice, so that most are repeats."""
    counts = sizes(
        rng, count(rng, 2000, 200_000), pick(rng, 1, count(rng, 2, 8), count(rng, 2, 8)), 300
    )
    task = _apart(rng, counts.tolist(), pick(rng, 1, 2, 2, 2, 3), between(rng, 6, 20))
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


def communities(rng: Rng, n: int, mixing: float = 0.12) -> Task:
    """A network from a degree-corrected block model (Karrer and Newman, 2011)."""
    k = count(rng, 2, min(30, n // 25))
    labels = np.repeat(np.arange(k), counts := sizes(rng, n, k, 20))
    activity = rng.lognormal(0, pick(rng, 0, 0.4, 5 * mixing**1.5 + 0.3), len(labels))
    degree = between(rng, 10, 30) if mixing < 0.2 else between(rng, 4, 30)
    tails = np.repeat(
        np.arange(len(labels)), 1 + rng.poisson(degree / 2 * activity / activity.mean())
    )
    edges, bounds = activity.cumsum(), np.append(0, activity.cumsum()[counts.cumsum() - 1])
    inside = rng.uniform(bounds[labels[tails]], bounds[labels[tails] + 1])
    is_stray = rng.random(len(tails)) < rng.uniform(0.1, 1) * mixing
    heads = edges.searchsorted(np.where(is_stray, rng.uniform(0, edges[-1], len(tails)), inside))
    links = sparse.csr_array((np.ones(len(tails)), (tails, heads)), [len(labels)] * 2)
    links = sparse.triu(links + links.T, 1).sign()
    return Task((links + links.T).tocsr(), [labels], "similarity")


def small_communities(rng: Rng, n: int) -> Task:
    """A network of one or two large communities, and a few that are far smaller."""
    large = sizes(rng, min(max(n, 200), 1500), pick(rng, 1, 1, 2), 100)
    counts = np.append(large, rng.integers(15, 40, rng.integers(1, 5)))
    labels, degree = np.repeat(np.arange(len(counts)), counts), between(rng, 10, 30)
    inside = np.minimum(degree / counts, rng.uniform(0.6, 0.9))[labels]
    chances = np.where(labels[:, None] == labels, inside, between(rng, 0.2, 1.5) / len(labels))
    links = np.triu(rng.random(chances.shape) < chances, 1)
    return Task(sparse.csr_array(links + links.T, dtype=float), [labels], "similarity")


def teams(rng: Rng, n: int) -> Task:
    """A network of small groups that are nearly cliques, with a link or a few out of each."""
    k, typical = count(rng, 3, min(60, n // 8)), count(rng, 5, 16)
    counts = (typical + rng.poisson(pick(rng, 0, 1, 4), k)).tolist()
    labels = np.repeat(np.arange(k), counts)
    density = pick(rng, 1, rng.uniform(1 - typical / 50, 1))
    links = (labels[:, None] == labels) & (rng.random([len(labels)] * 2) < density)
    strays = rng.integers(len(labels), size=(2, int(k * between(rng, 1, typical**2 / 20))))
    links[strays.min(axis=0), strays.max(axis=0)] = True
    links = np.triu(links, 1)
    return Task(sparse.csr_array(links + links.T, dtype=float), [labels], "similarity")


def connectivities(rng: Rng, n: int) -> Task:
    """Gaussians given as UMAP's weighted neighbour graph, as scanpy stores it."""
    counts = sizes(rng, n, count(rng, 2, min(15, n // 40)), 30).tolist()
    return forms.as_connectivities(rng, _apart(rng, counts, count(rng, 5, 50), between(rng, 7, 15)))


PLAIN: list[Family] = [
    *(one_cloud, long_cloud, one_curve, heavy_tails, far_groups, few_points, rare_group, outliers),
    *(outbreaks, tiny_groups, repeated_rows, copies, hotspots, rounded, likert),
    *(communities, connectivities, families, unequal_densities, binned, blocks),
    *(small_groups, wide_background, near_copies, unrelated, teams),
    *(winding_curve, spiral_arms, wedge, remote_groups, sparse_hotspots, few_topics),
    *(beside_a_plate, lattice, small_communities),
]
