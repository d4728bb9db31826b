"""Plain inputs: clouds, curves and grids that must stay whole."""

from dataclasses import replace

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage

from evoclust._support.arrays import Floats
from training.draws import (
    Rng,
    any_dimensions,
    between,
    blob,
    count,
    directions,
    knots_in,
    pick,
    plane,
    rotation,
    sizes,
    stack,
)
from training.tasks import Task, is_right


def one_cloud(rng: Rng, n: int) -> Task:
    """One Gaussian, uniform, skewed or heavy-tailed cloud, often small."""
    kind = pick(
        rng, "normal", "normal", "normal", "box", "box", "ball", "skewed", "skewed", "heavy"
    )
    dimensions = 1 if rng.random() < 0.15 else any_dimensions(rng)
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
