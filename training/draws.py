"""Random pieces that the generators share."""

from collections.abc import Callable, Sequence
from typing import TypeAlias, TypeVar

import numpy as np
from scipy.spatial.distance import cdist

from evoclust._support.arrays import Floats, Ints
from training.tasks import Task

Rng: TypeAlias = np.random.Generator
Family: TypeAlias = Callable[[Rng, int], Task]
"""Draws a task of about so many entities."""
Item = TypeVar("Item")


def between(rng: Rng, low: float, high: float) -> float:
    """Return a number that is uniform on a logarithmic scale."""
    return float(low * (high / low) ** rng.random())


def count(rng: Rng, low: float, high: float) -> int:
    """Return a whole number from `low` to `high`, uniform on a logarithmic scale."""
    return int(between(rng, low, max(low, high) + 1))


def pick(rng: Rng, *options: Item) -> Item:
    """Return one of the options."""
    return options[rng.integers(len(options))]


def sizes(rng: Rng, n: int, k: int, least: int) -> Ints:
    """Return the sizes of `k` groups, from equal to very unequal."""
    shares = rng.dirichlet(np.full(k, pick(rng, 0.7, 2, 8, 1000)))
    return least + rng.multinomial(max(0, n - least * k), shares)


def rotation(rng: Rng, dimensions: int) -> Floats:
    """Return a random orthogonal matrix."""
    return np.asarray(np.linalg.qr(rng.normal(size=(dimensions, dimensions)))[0])


def directions(rng: Rng, n: int, dimensions: int) -> Floats:
    """Return random unit vectors."""
    vectors = rng.normal(size=(n, dimensions))
    unit: Floats = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    return unit


def plane(points: np.ndarray) -> Floats:
    """Return complex numbers as points in the plane."""
    return np.column_stack([points.real, points.imag])


def blob(rng: Rng, n: int, dimensions: int, kind: str = "normal") -> Floats:
    """Return a cloud around 0 with a deviation of about 1 along each axis."""
    shape = n, dimensions
    if kind == "ball":
        radii = rng.random((n, 1)) ** (1 / dimensions) * (dimensions + 2) ** 0.5
        return np.asarray(directions(rng, *shape) * radii)
    if kind == "box":
        return rng.uniform(-(3**0.5), 3**0.5, shape)
    if kind == "heavy":
        freedom = rng.uniform(2.5, 7)
        chi = rng.chisquare(freedom, pick(rng, (n, 1), shape))
        return rng.normal(size=shape) / np.sqrt(chi / (freedom - 1))
    if kind == "laplace":
        return rng.laplace(size=shape) / 2**0.5
    if kind == "skewed":
        skewed = pick(
            rng,
            rng.gamma(rng.uniform(1, 3), size=shape),
            rng.lognormal(0, rng.uniform(0.4, 1), shape),
        )
        centred: Floats = (skewed - skewed.mean(axis=0)) / (skewed.std() + 1e-9)
        return centred
    return rng.normal(size=shape)


def spaced(rng: Rng, k: int, dimensions: int, layout: str = "") -> Floats:
    """Return `k` centres at least 1 apart: on a grid, scattered, or at very unequal distances."""
    layout = layout or pick(rng, "grid", "scattered", "scattered", "nested")
    if layout == "grid":
        axes = min(dimensions, pick(rng, 1, 2, 2, 2, 3) if k < 12 else pick(rng, 2, 2, 3))
        places = np.unravel_index(np.arange(k), [int(np.ceil(k ** (1 / axes)))] * axes)
        return np.pad(np.transpose(places), ((0, 0), (0, dimensions - axes))).astype(float)
    centres, width = np.zeros((k, dimensions)), (k * between(rng, 1, 6)) ** (1 / dimensions)
    width *= min(1, 2.6 / dimensions**0.5)
    for new in range(1, k):
        while np.linalg.norm(centres[:new] - centres[new], axis=1).min() < 1:
            centres[new], width = rng.uniform(-0.5, 0.5, dimensions) * width, width * (1 + 0.02 / k)
            if layout == "nested":
                step = directions(rng, 1, dimensions)[0] * pick(rng, 1.01, 1.3, between(rng, 1, 80))
                centres[new] = centres[rng.integers(new)] + step
    return centres


def knots_in(rng: Rng, cloud: Floats, counts: Ints) -> list[Floats]:
    """Return Gaussians inside a cloud, whose points lie at least 3 times as close as its own."""

    def spacing(points: Floats) -> float:
        return float(np.median(np.sort(cdist(points[:100], points))[:, 8]))

    least = max(3, 12 ** (1 / cloud.shape[1]))
    wanted, places = spacing(cloud) / least / between(rng, 1, pick(rng, 2, 10)), 0.8 * cloud[:40]
    centres = places[:1]
    while len(centres) < len(counts):  # each as far from the others as can be
        centres = np.vstack([centres, places[cdist(places, centres).min(axis=1).argmax()]])
    parts = [blob(rng, size, cloud.shape[1]) for size in counts]
    return [at + part * wanted / spacing(part) for at, part in zip(centres, parts, strict=True)]


def stack(parts: Sequence[Floats]) -> Task:
    """Return the task in which each part is a cluster."""
    return Task(np.vstack(parts), [np.repeat(np.arange(len(parts)), [len(part) for part in parts])])


def any_dimensions(rng: Rng) -> int:
    """Return a number of features, most often a few."""
    return pick(rng, 1, 2, 2, 2, 2, 2, 3, 3, 4, 5, 8, 10, count(rng, 10, 60))


def apart(rng: Rng, counts: list[int], dimensions: int, gap: float, kind: str = "normal") -> Task:
    """Return clouds of the given sizes, whose centres are at least `gap` deviations apart."""
    centres, unequal = spaced(rng, len(counts), dimensions), pick(rng, 1, 1, 2, 5)
    centres *= gap + (dimensions > 10) * dimensions**0.5
    clouds = [blob(rng, size, dimensions, kind) / unequal ** rng.random() for size in counts]
    return stack([centre + cloud for centre, cloud in zip(centres, clouds, strict=True)])


def arrange(rng: Rng, parts: list[Floats], clear: Callable[[int, int], bool], step: float) -> Task:
    """Move each part outward from an earlier one until it is `clear` of all before it."""
    for new in range(1, len(parts)):
        way = directions(rng, 1, parts[0].shape[1])[0] * step
        parts[new] += parts[rng.integers(new)].mean(axis=0) - parts[new].mean(axis=0) + way
        for _ in range(2):
            while not all(clear(old, new) for old in reversed(range(new))):
                parts[new] += way
            if rng.random() > 0.15:
                break
            parts[new] += way * between(rng, 2, 60)
    return stack(parts)


def with_noise(task: Task, noise: Floats) -> Task:
    """Return a table's task with more rows, which are noise."""
    references = [np.append(each, np.full(len(noise), -1)) for each in task.references]
    return Task(np.vstack([task.data, noise]), references, task.metric)


def with_background(rng: Rng, task: Task, share: float, margin: float = 0) -> Task:
    """Add `share` times as many points, uniform in the bounding box and a margin around it."""
    low, high = task.data.min(axis=0), task.data.max(axis=0)
    shape = max(1, round(share * len(task))), len(low)
    return with_noise(task, low + rng.uniform(-margin, 1 + margin, shape) * (high - low))
