"""Plain inputs: clusters among outliers, or on a background."""

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from training.draws import (
    Rng,
    any_dimensions,
    apart,
    between,
    blob,
    count,
    directions,
    knots_in,
    pick,
    sizes,
    stack,
    with_background,
    with_noise,
)
from training.tasks import Task


def outliers(rng: Rng, n: int) -> Task:
    """Clouds with a few lone points far outside."""
    dimensions, k = max(2, any_dimensions(rng)), pick(rng, 1, 1, count(rng, 2, min(8, n // 30)))
    task = apart(rng, sizes(rng, n, k, 25).tolist(), dimensions, between(rng, 8, 25))
    lone = count(rng, 1, 2 + n // 40)
    away = (dimensions**0.5 + 7) * between(rng, 1.5, 30) ** rng.random((lone, 1))
    noise = (
        task.data[rng.integers(len(task), size=lone)]
        + directions(rng, lone, dimensions) * away * 1.5
    )
    return with_noise(task, noise[cdist(noise, task.data).min(axis=1) > 6])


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


def hotspots(rng: Rng, n: int) -> Task:
    """Tight clusters on a uniform background of 15 to 70%."""
    dimensions, share = pick(rng, 2, 2, 2, 3), rng.uniform(0.15, 0.7)
    k = count(rng, 1, min(30, n * (1 - share) // 30))
    task = apart(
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


def few_topics(rng: Rng, n: int) -> Task:
    """A few tight groups of embeddings, among many more that are unrelated."""
    dimensions, share, n = count(rng, 32, 400), between(rng, 0.02, 0.5), max(n, 400)
    counts, spread = sizes(rng, int(n * share), count(rng, 1, 12), 12), between(rng, 0.15, 0.8)
    task = stack([blob(rng, 1, dimensions) + spread * blob(rng, k, dimensions) for k in counts])
    noise = blob(rng, int(n * (1 - share)), dimensions) * (1 + spread**2) ** 0.5
    axes = np.arange(1, dimensions + 1) ** -pick(rng, 0, rng.uniform(0, 0.3))
    task = with_noise(task, noise)
    return replace(task, data=task.data * axes, metric=pick(rng, "cosine", "cosine", "euclidean"))
