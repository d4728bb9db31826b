"""Families of clusters in few dimensions: mixtures that may touch, and shapes in the plane."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from evoclust._support.arrays import Floats
from training.draws import (
    Rng,
    arrange,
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
)
from training.tasks import Task


def mixture(rng: Rng, n: int) -> Task:
    """Clouds of unequal size, spread and shape, from overlapping to well apart."""
    dimensions = pick(rng, 1, 2, 2, 2, 2, 2, 2, 3, 3, 4, 6, 10, 20, 50)
    k = count(rng, 2, min(n // 25, 40 if dimensions > 1 else 6))
    kind = pick(rng, "normal", "normal", "normal", "normal", "ball", "box", "heavy", "laplace")
    stretch, unequal = pick(rng, 1, 1, 2, 4, 10), pick(rng, 1, 1.5, 3, 8)
    gap = max(between(rng, 1.5, 4.5), 2.0 if kind in ("ball", "box") else 0)

    def axes() -> Floats:
        return stretch ** rng.uniform(-0.5, 0.5, (dimensions, 1)) * rotation(rng, dimensions)

    common, is_parallel = axes(), rng.random() < 0.3
    parts = [
        blob(rng, size, dimensions, kind)
        * unequal ** rng.uniform(-0.5, 0.5)
        @ (common if is_parallel else axes())
        for size in sizes(rng, n, k, 15)
    ]
    covariances = [np.atleast_2d(np.cov(part.T)) for part in parts]
    offsets = [part[0] - part.mean(axis=0) for part in parts]

    def clear(old: int, new: int) -> bool:
        line = parts[old][0] - offsets[old] - parts[new][0] + offsets[new]
        return bool(
            line @ line > gap * sum((line @ covariances[i] @ line) ** 0.5 for i in (old, new))
        )

    return arrange(rng, parts, clear, 0.4)


def overlapping(rng: Rng, n: int) -> Task:
    """Two to four well-filled Gaussians of different shapes, with only a shallow dip between."""
    dimensions, k = pick(rng, 2, 2, 2, 3, 4), pick(rng, 2, 2, 2, 3, 3, 4)
    shapes = rng.lognormal(0, 0.35, (k, dimensions, 1)) * [
        rotation(rng, dimensions) for _ in range(k)
    ]
    centres, parts = np.zeros((k, dimensions)), []
    for new, size in enumerate(sizes(rng, max(2 * n, 600), k, max(n // k, 100))):
        way = directions(rng, 1, dimensions)[0]
        deviations = np.linalg.norm(shapes @ way, axis=1)
        reach = (centres @ way + rng.uniform(1.4, 2.2) * (deviations + deviations[new]))[:new]
        centres[new] = way * reach.max(initial=0)
        parts.append(centres[new] + blob(rng, size, dimensions) @ shapes[new])
    if rng.random() < 0.3:  # a far cluster does not make the near ones one
        far = directions(rng, 1, dimensions) * between(rng, 20, 60)
        parts.append(far + blob(rng, len(parts[0]), dimensions))
    return stack(parts)


def crowd(rng: Rng, n: int) -> Task:
    """Many similar Gaussians, packed so that they touch."""
    k, dimensions = count(rng, 3, min(60, n // 30)), pick(rng, 2, 2, 2, 3, 5)
    centres = spaced(rng, k, dimensions) * between(rng, 2.8, 6)
    kind, stretch = pick(rng, "normal", "normal", "laplace"), pick(rng, 1, 1, 2, 3)
    axes = stretch ** rng.uniform(-0.7, 0.3, (k, dimensions))
    clouds = [
        blob(rng, n // k, dimensions, kind) * each @ rotation(rng, dimensions) for each in axes
    ]
    return stack([centre + cloud for centre, cloud in zip(centres, clouds, strict=True)])


def layers(rng: Rng, n: int) -> Task:
    """Flat clouds in a pile, which are far wider than the gaps between them."""
    dimensions, k = pick(rng, 2, 3, 3, 4, 5, 8), pick(rng, 2, 2, 3, 3, 4, 5)
    gap, kind = between(rng, 6, 14), pick(rng, "normal", "normal", "box")
    counts = sizes(rng, max(n, 150 * k), k, 100)
    widest = 0.35 * gap * counts.min() ** (1 / dimensions)
    axes = np.append(1, np.full(dimensions - 1, between(rng, 3, widest)))
    parts = [blob(rng, size, dimensions, kind) * axes for size in counts]
    for place, part in enumerate(parts):
        part[:, 0] += gap * place
    return stack(parts)


def knots(rng: Rng, n: int) -> Task:
    """A few tight clusters inside a wide Gaussian, which is a cluster too."""
    cloud = blob(rng, max(n, 200), pick(rng, 2, 2, 3, 5, count(rng, 5, 30)))
    counts = sizes(rng, int(len(cloud) * between(rng, 0.05, 0.6)), pick(rng, 1, 1, 2, 4), 25)
    return stack([cloud, *knots_in(rng, cloud, counts)])


def _along(rng: Rng, n: int, is_even: bool) -> Floats:
    return (np.arange(n) + 0.5) / n if is_even else rng.random(n)


def curves(rng: Rng, n: int) -> Task:
    """Nested rings, spiral arms, stripes, waves or moons."""
    kind = pick(rng, "rings", "rings", "spirals", "spirals", "stripes", "waves", "moons", "moons")
    k, is_even = 2 if kind == "moons" else pick(rng, 2, 2, 3, 3, 4, 5), rng.random() < 0.4
    width = pick(rng, between(rng, 0.001, 0.05), rng.uniform(0.03, 0.19))
    turns, has_core = rng.uniform(0.7, 3), rng.random() < 0.5
    power = pick(rng, 0.5, 0.5, 0.7, 1, 1)
    shift, parts = rng.uniform(0.3, 0.55), []
    for place, size in enumerate(sizes(rng, n, k, n // (2 * k))):
        along = _along(rng, size, is_even)
        outward = (0.04 + 0.96 * along) ** power
        curve = {
            "rings": (place + 1 - has_core * 0.8) * np.exp(2j * np.pi * along),
            "spirals": k * turns * outward * np.exp(2j * np.pi * (turns * outward + place / k)),
            "stripes": 5 * turns * along + 1j * place,
            "waves": 5 * turns * along + 1j * (1.5 * place + np.sin(5 * turns * along)),
            "moons": 1.6 * (place * (1 + 1j * shift) + (-1) ** place * np.exp(1j * np.pi * along)),
        }[kind]
        own = pick(rng, width, width, width, between(rng, 0.003, 0.16))
        parts.append(plane(curve) + own * blob(rng, size, 2, pick(rng, "normal", "normal", "box")))
    task = stack(parts)
    if (
        np.mean(task.labels[KDTree(task.data).query(task.data, 5)[1]] != task.labels[:, None])
        > 0.012
    ):
        return curves(rng, min(int(1.3 * n), 4000))
    return task


def filaments(rng: Rng, n: int) -> Task:
    """Curves or outlines on a background that may hold most of the points, but is far sparser."""
    task = pick(rng, curves, curves, outlines)(rng, min(max(n, 300), 1500))
    if rng.random() < 0.25:
        task = task.only(np.flatnonzero(task.labels == task.labels.max()))
    reach = np.quantile(KDTree(task.data).query(task.data, 9)[0][:, -1], 0.8) * between(rng, 2.5, 6)
    margin = rng.uniform(0.1, 0.6)
    area = np.ptp(task.data, axis=0).prod() * (1 + 2 * margin) ** 2
    return with_background(rng, task, min(8 * area / (np.pi * reach**2) / len(task), 2.5), margin)


def _outline(rng: Rng, n: int, is_even: bool) -> Floats:
    """Return an arc, a bar, a disc, a Gaussian, a thick path or a random walk."""
    along, across = rng.random((2, n))
    if is_even:  # a jittered lattice, like points placed by hand
        along, across = (
            (np.arange(n) + rng.random(n)) / n,
            (np.arange(n) * 0.618 + across / n**0.5) % 1,
        )
    if rng.random() < 0.25:  # denser at one end or side
        along, across = (
            np.expm1(rate * each) / np.expm1(rate)
            for each, rate in zip((along, across), rng.normal(0, 1.3, 2), strict=True)
        )
    turning = rng.normal(0, pick(rng, 0.5, 1.3), count(rng, 2, 7)).cumsum()
    corners = np.append(0, np.exp(1j * turning).cumsum()) * rng.uniform(1.5, 4)
    path = np.interp(along * len(turning), np.arange(len(corners)), corners)
    shape = pick(
        rng,
        3 * np.exp(1j * along * rng.uniform(2, 7)) * (1 + between(rng, 0.05, 0.5) * across),
        rng.uniform(2, 9) * along + 1j * across * between(rng, 0.2, 3),
        rng.uniform(3, 9) * along + 1j * across * rng.uniform(1, 5),
        rng.uniform(1, 2.5) * np.sqrt(along) * np.exp(2j * np.pi * across),
        rng.normal(size=(n, 2)) @ [1, 1j * rng.uniform(0.3, 1)] * rng.uniform(0.3, 1),
        path + between(rng, 0.05, 0.5) * np.sqrt(across) * np.exp(2j * np.pi * rng.random(n)),
        pick(
            rng, path, (rng.normal(rng.uniform(0, 0.3), 1, (n, 2)) @ [1, 1j]).cumsum() * 2 / n**0.6
        ),
    )
    return plane(shape * np.exp(2j * np.pi * rng.random()))


def outlines(rng: Rng, n: int) -> Task:
    """Shapes with narrow gaps between them, of one density or of several."""
    k, is_even = count(rng, 2, min(9, n // 70)), rng.random() < 0.25
    parts = [_outline(rng, size, is_even) for size in sizes(rng, n, k, 40)]
    spacings = [np.median(KDTree(part).query(part, 6)[0][:, -1]) for part in parts]
    if rng.random() < 0.5:
        parts = [
            part * spacings[0] / spacing for part, spacing in zip(parts, spacings, strict=True)
        ]
        spacings = spacings[:1] * k
    trees, firsts = [KDTree(part.copy()) for part in parts], [part[0].copy() for part in parts]
    gap = between(rng, 1.1, 4)

    def clear(old: int, new: int) -> bool:
        least = gap * max(spacings[old], spacings[new])
        moved = parts[new][:: 1 + len(parts[new]) // 300] - (parts[old][0] - firsts[old])
        return bool(trees[old].query(moved, distance_upper_bound=least)[0].min() >= least)

    return arrange(rng, parts, clear, max(0.3, max(spacings)))


def enclosed(rng: Rng, n: int) -> Task:
    """Clouds or a ring inside a band that may be far sparser than they are."""
    counts, gap = sizes(rng, max(n, 250), pick(rng, 2, 2, 3, 4), 60), between(rng, 1.25, 4)
    inner = mixture(rng, counts[2:].sum() + counts[1]) if len(counts) > 2 else None
    parts = [blob(rng, counts[1], 2, pick(rng, "normal", "ball"))]
    if inner is not None and inner.data.shape[1] == 2 and inner.labels.max() < 4:
        parts = [inner.data[inner.labels == label] for label in np.unique(inner.labels)]
    elif inner is not None:
        parts = [
            plane(np.exp(2j * np.pi * rng.random(counts[1]))) + parts[0] * between(rng, 0.003, 0.1)
        ]
    middle = np.vstack(parts).mean(axis=0)
    least = gap * np.linalg.norm(np.vstack(parts) - middle, axis=1).max()
    radii = least * (1 + between(rng, 0.03, 0.7) * rng.random(counts[0]))
    band = radii * np.exp(2j * np.pi * rng.random(counts[0]) * pick(rng, 1, 1, rng.uniform(0.5, 1)))
    return stack([*parts, middle + plane(band)])


def necks(rng: Rng, n: int) -> Task:
    """Filled ellipses of one density that touch, or that thin bridges join."""
    k = count(rng, 2, 8)
    radii, is_even = between(rng, 1, 3) ** rng.random(k), rng.random() < 0.6
    centres = np.zeros(k, complex)
    for new in range(1, k):
        gap = pick(rng, rng.uniform(0.96, 1.1), rng.uniform(1.1, 1.6))
        while (
            np.abs(centres[:new] - centres[new]) < gap * (radii[:new] + radii[new]) - 1e-9
        ).any():
            old = rng.integers(new)
            centres[new] = centres[old] + gap * (radii[old] + radii[new]) * np.exp(
                7j * rng.random()
            )
    counts = 20 + (n * radii**2 / (radii @ radii)).astype(int)
    spacing, parts = radii[0] * (np.pi / counts[0]) ** 0.5, []
    for centre, radius, size in zip(centres, radii, counts, strict=True):
        angles = np.arange(size) * 2.39996 if is_even else 2 * np.pi * rng.random(size)
        disc = centre + radius * _along(rng, size, is_even) ** rng.uniform(0.5, 0.6) * np.exp(
            1j * angles
        )
        nearest = np.argsort(np.abs(centres - centre) - radii)[1]
        span = abs(line := centres[nearest] - centre)
        steps = np.arange(
            radius, (span + radius - radii[nearest]) / 2, spacing * rng.uniform(0.4, 1)
        )
        points = plane(np.append(disc, centre + line / span * steps))
        parts.append(points + rng.normal(0, spacing * rng.uniform(0.1, 0.3), points.shape))
    return stack(parts)


def strokes(rng: Rng, n: int) -> Task:
    """Long, thin clouds that meet or cross."""
    parts, thin, is_star = [], between(rng, 0.01, 0.12), rng.random() < 0.4
    counts = sizes(rng, max(n, 300), count(rng, 2, 6), 80)
    for place, size in enumerate(counts):
        cloud = blob(rng, size, 2, pick(rng, "normal", "normal", "box")) @ [1, 1j * thin]
        way = np.exp(2j * np.pi * (place + rng.uniform(0, 0.4)) / len(counts) / (2 - is_star))
        parts.append(plane((cloud + (2 if is_star else rng.normal(0, 1.2, 2) @ [1, 1j])) * way))
    return stack(parts)


def trails(rng: Rng, n: int) -> Task:
    """Random walks that stay clear of each other."""
    drift = pick(rng, 0, 0, rng.uniform(0, 0.1))
    parts = [
        rng.normal(drift, 1, (size, 2)).cumsum(axis=0) @ rotation(rng, 2)
        for size in sizes(rng, max(n, 300), count(rng, 2, 6), 80)
    ]
    gap = between(rng, 0.15, 1.2) * max(part.std(axis=0).max() for part in parts) + 4
    return arrange(
        rng, parts, lambda a, b: cdist(parts[a][::9], parts[b][::9]).min() > gap, gap / 2
    )


def sheets(rng: Rng, n: int) -> Task:
    """One to three curved surfaces, bent or rolled, in three or more dimensions."""
    parts, dimensions, blur = [], pick(rng, 3, 3, 3, 5, 12), between(rng, 0.002, 0.025)
    for size in sizes(rng, max(n, 500), pick(rng, 1, 1, 2, 2, 3), 400):
        along, across = rng.random((2, size))
        turns = rng.uniform(0.4, 1.6)
        roll = (0.3 + 0.7 * along) * np.exp(2j * np.pi * turns * along)
        bend = pick(
            rng, roll, roll, 2 * along + 0.6j * np.sin(7 * turns * along), np.exp(7j * along)
        )
        points = np.column_stack([bend.real, bend.imag, across * rng.uniform(0.6, 2)])
        points = np.pad(points, ((0, 0), (0, dimensions - 3))) @ rotation(rng, dimensions)
        parts.append(points + rng.normal(0, blur, points.shape))
    gap = between(rng, 0.45, 1.5)
    return arrange(rng, parts, lambda a, b: cdist(parts[a][:300], parts[b][:300]).min() > gap, 0.3)


def shells(rng: Rng, n: int) -> Task:
    """A ball inside spheres, or linked rings, in three to five dimensions."""
    dimensions, k = pick(rng, 3, 3, 4, 5), pick(rng, 2, 2, 3)
    parts, width, is_chain = [], between(rng, 0.02, 0.12), rng.random() < 0.4
    growth = between(rng, 2.5, 12)
    for place, size in enumerate(sizes(rng, max(n, 500), k, 150)):
        points = rng.normal(size=(size, dimensions))
        if is_chain:
            points[:, [axis for axis in range(dimensions) if axis not in (0, 1 + place % 2)]] = 0
        points /= np.linalg.norm(points, axis=1, keepdims=True)
        points *= 1 if is_chain else growth**place * (1 if place else rng.random((size, 1)) ** 0.4)
        points[:, 0] += is_chain * 1.3 * place
        parts.append(points + rng.normal(0, width, points.shape))
    return stack(parts)


def scene(rng: Rng, n: int) -> Task:
    """Several of the above side by side."""
    parts = []
    for place in range(k := pick(rng, 2, 2, 3, 4)):
        size = max(150, n // k)
        task = (
            pick(rng, curves, outlines)(rng, size)
            if rng.random() < 0.7
            else stack([blob(rng, size, 2)])
        )
        points = task.data - task.data.mean(axis=0)
        points *= rng.uniform(0.5, 1) / np.abs(points).max()
        points += np.multiply(divmod(place, 2), rng.uniform(2.1, 2.6))
        parts += [points[task.labels == label] for label in np.unique(task.labels)]
    return stack(parts)
