"""Kinds of plain input that no family of the training data was written for."""

import numpy as np
from scipy.spatial.distance import cdist
from sklearn import datasets

from training.draws import between, blob, count, pick, rotation, stack
from training.tasks import Task


def seed_of(rng):
    return int(rng.integers(2**31))


def cylinders(rng, n):
    """Two pipes, one inside the other."""
    angles, heights = rng.random((2, max(n, 1000)))
    labels = np.arange(len(angles)) % 2
    around = np.exp(2j * np.pi * angles) * (1 + labels * rng.uniform(1, 2))
    return Task(np.column_stack([around.real, around.imag, 3 * heights]), [labels])


def letters(rng, n):
    """Strokes that spell T, L, H and U."""
    glyphs = [
        [(0, 2, 2, 2), (1, 0, 1, 2)],
        [(0, 0, 0, 2), (0, 0, 2, 0)],
        [(0, 0, 0, 2), (2, 0, 2, 2), (0, 1, 2, 1)],
        [(0, 0, 0, 2), (0, 0, 2, 0), (2, 0, 2, 2)],
    ]
    parts = []
    for place, glyph in enumerate(rng.permutation(4)[: rng.integers(2, 5)]):
        ends = rng.choice(np.array(glyphs[glyph], float), size := max(200, n // 3))
        along = ends[:, :2] + rng.random((size, 1)) * (ends[:, 2:] - ends[:, :2])
        parts.append(along + rng.uniform(-0.1, 0.1, (size, 2)) + [3.2 * place, 0])
    return stack(parts)


def sheared_blobs(rng, n):
    centres = 12 * np.array([[0, 0], [1, 0], [0, 1], [1, 1]])[: rng.integers(2, 5)]
    points, labels = datasets.make_blobs(n, centers=centres, random_state=seed_of(rng))
    return Task(points @ [[0.6, -0.6], [-0.4, 0.8]], [labels])


def chessboard(rng, n):
    side = rng.integers(2, 5)
    corners = 1.6 * np.indices((side, side)).reshape(2, -1).T
    return stack([corner + rng.random((max(60, n // side**2), 2)) for corner in corners])


def triangles(rng, n):
    corners = np.array([[0, 0], [1, 0], [0.5, 0.9]])
    return stack([rng.dirichlet([1, 1, 1], max(80, n // 3)) @ corners + 1.5 * at for at in corners])


def bursts(rng, n):
    """The times of events, in sessions that lie hours apart."""
    starts = 1.7e9 + rng.uniform(7200, 30000, k := rng.integers(2, 9)).cumsum()
    return stack(
        [start + rng.exponential(600 / n * k, (max(15, n // k), 1)).cumsum(0) for start in starts]
    )


def bit_strings(rng, n):
    prototypes, labels = rng.random((8, 120)) < 0.5, rng.integers(rng.integers(2, 9), size=n)
    return Task(
        prototypes[labels] ^ (rng.random((n, 120)) < rng.uniform(0.03, 0.15)), [labels], "hamming"
    )


def cities(rng, n):
    k = rng.integers(2, 10)
    centres = np.column_stack([rng.uniform(-60, 60, k), np.linspace(-180, 180, k, endpoint=False)])
    task = stack(
        [rng.normal(centre, rng.uniform(0.03, 0.2), (max(20, n // k), 2)) for centre in centres]
    )
    return Task(np.radians(task.data), task.references, "haversine")


def compositions(rng, n):
    profiles, labels = rng.dirichlet(np.full(60, 0.2), 6), rng.integers(rng.integers(2, 7), size=n)
    return Task(rng.poisson(500 * profiles[labels]), [labels], "braycurtis")


def baskets(rng, n):
    """Shoppers who each buy from one aisle, and now and then from another."""
    k, width = rng.integers(2, 9), rng.integers(12, 40)
    labels, aisles = np.arange(n) % k, np.arange(k).repeat(width)
    odds = np.where(labels[:, None] == aisles, rng.uniform(0.5, 0.8), 0.02)
    return Task(rng.random(odds.shape) < odds, [labels], "jaccard")


def palette(rng, n):
    """The pixels of a drawing in a few flat colours, with a sensor's noise, clipped to a byte."""
    colours = rng.permutation(127 * np.indices((3, 3, 3)).reshape(3, -1).T)
    labels = rng.integers(rng.integers(2, 9), size=n)
    return Task(rng.normal(colours[labels], rng.uniform(2, 10)).round().clip(0, 255), [labels])


def correlated_series(rng, n):
    labels = np.arange(min(n, 300)) % rng.integers(2, 8)
    series = rng.normal(size=(8, 200))[labels] + rng.normal(
        0, rng.uniform(0.3, 1), (len(labels), 200)
    )
    return Task(np.corrcoef(series), [labels], "similarity")


def gaussian_kernel(rng, n):
    points, labels = datasets.make_blobs(
        min(n, 800), centers=10 * np.eye(count(rng, 2, 6)), random_state=seed_of(rng)
    )
    return Task(
        np.exp(-cdist(points, points, "sqeuclidean") / rng.uniform(2, 30)), [labels], "similarity"
    )


def parallel_clouds(rng, n):
    """Long Gaussians side by side, whose sparse ends belong to them."""
    dimensions, k = pick(rng, 2, 2, 2, 2, 3, 5, 10), pick(rng, 2, 2, 3, 3, 4, 6)
    size, gap = max(100, n // k), between(rng, 7, 20)
    axes = pick(rng, 1, 3) ** rng.random(dimensions)
    axes[:2] = 1, gap * size**0.5 / between(rng, 4.5, 25)
    offsets, turn = gap * np.arange(k)[:, None] * np.eye(dimensions)[0], rotation(rng, dimensions)
    return stack([(blob(rng, size, dimensions) * axes + offset) @ turn for offset in offsets])


def wide_noise(rng, n):
    return stack([rng.normal(size=(min(n, 600), count(rng, 100, 1000)))])


UNSEEN = [
    *(cylinders, letters, sheared_blobs, chessboard, triangles, bursts, bit_strings),
    *(cities, compositions, baskets, palette, correlated_series, gaussian_kernel, wide_noise),
    parallel_clouds,
]
