"""Plain inputs: groups that lie far apart, in any number, size and density."""

import numpy as np
from scipy.spatial.distance import cdist

from evoclust._support.arrays import Floats
from training.draws import (
    Rng,
    any_dimensions,
    apart,
    between,
    blob,
    count,
    directions,
    pick,
    sizes,
    spaced,
    stack,
    with_noise,
)
from training.tasks import Task


def heavy_tails(rng: Rng, n: int) -> Task:
    """A few far clusters with heavy tails, none of which is noise."""
    counts = sizes(rng, n, count(rng, 2, min(8, n // 40)), 30).tolist()
    kind = pick(rng, "heavy", "heavy", "laplace", "skewed")
    return apart(rng, counts, any_dimensions(rng), between(rng, 14, 60), kind)


def far_groups(rng: Rng, n: int) -> Task:
    """Up to hundreds of Gaussians, 8 to 200 deviations apart."""
    k = count(rng, 2, min(300, n // 10))
    gap = pick(rng, between(rng, 8, 12), between(rng, 10, 200))
    return apart(rng, sizes(rng, n, k, 10).tolist(), max(any_dimensions(rng), 1 + (k > 9)), gap)


def small_groups(rng: Rng, n: int) -> Task:
    """Many groups of under ten, alone or beside a few that are hundreds of times as large."""
    large = [count(rng, 100, n // 2) for _ in range(pick(rng, 0, 0, 1, 1, 3))]
    least = pick(rng, 2, 3) if large else 4
    small = rng.integers(least, rng.integers(6, 11), count(rng, 8, min(400, n // 5))).tolist()
    counts = rng.permutation(large + small).tolist()
    return apart(rng, counts, max(2, any_dimensions(rng)), between(rng, 20 if large else 12, 80))


def few_points(rng: Rng, _: int) -> Task:
    """A handful of points in one to five groups, perhaps with lone points as far out."""
    dimensions, gap = pick(rng, 1, 1, 2, 2, 3, 5, 8, 20), between(rng, 9, 60)
    k, lone = pick(rng, 1, 2, 2, 2, 3, 3, 3, 4, 5), pick(rng, 0, 0, 0, 1, 1, 2, 2, 3)
    counts = rng.integers(3, count(rng, 4, 20), k).tolist()
    task = apart(rng, counts, dimensions, gap, pick(rng, "normal", "box"))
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
    return apart(rng, large + small, any_dimensions(rng), between(rng, 12, 150))


def remote_groups(rng: Rng, n: int) -> Task:
    """Large Gaussians, and far from them small ones that are only 6 to 14 deviations apart."""
    dimensions = any_dimensions(rng)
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


def unequal_densities(rng: Rng, n: int) -> Task:
    """Tight clusters beside ones that are up to hundreds of times as wide."""
    dimensions, parts = max(2, any_dimensions(rng)), list[Floats]()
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
