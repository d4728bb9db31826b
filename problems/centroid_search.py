"""k-means: drawing centres, finding the nearest, and Hartigan's local search."""

import numpy as np

from evoclust._support.arrays import Bools, Floats, Ints
from evoclust._support.kernels import summing_kernel

_MOST_SWEEPS = 300
_TILE = 256  # entities whose distances to one centre are computed together
_CLEAR_GAIN = 1 - 1e-12  # so that rounding moves no entity back and forth


@summing_kernel
def _squared(ones: Floats, i: int, others: Floats, j: int) -> float:
    total = 0.0
    for axis in range(ones.shape[1]):
        total += (ones[i, axis] - others[j, axis]) ** 2
    return total


@summing_kernel
def spread_centres(points: Floats, draws: Floats) -> Ints:
    """Return an entity per uniform draw, by k-means++ (Arthur and Vassilvitskii, 2007)."""
    chosen, errors = np.empty(len(draws), np.int64), np.ones(len(points))
    for centre, draw in enumerate(draws):
        left, entity = draw * errors.sum(), 0
        while entity < len(points) - 1 and left >= errors[entity]:
            left -= errors[entity]
            entity += 1
        chosen[centre] = entity
        for i in range(len(points)):
            squared = _squared(points, i, points, entity)
            errors[i] = min(errors[i], squared) if centre else squared
    return chosen


@summing_kernel
def nearest_centres(points: Floats, centres: Floats) -> tuple[Ints, Floats, Floats]:
    """Return each entity's centre and squared distance, and what losing each centre would add."""
    n, width = points.shape
    labels, errors, losses = np.empty(n, np.int32), np.empty(n), np.zeros(len(centres))
    # The loops run along a tile of entities, so that they vectorise in any number of dimensions.
    tile, squared = np.zeros((width, _TILE)), np.empty(_TILE)
    best, second, label = np.empty(_TILE), np.empty(_TILE), np.zeros(_TILE, np.int64)
    for start in range(0, n, _TILE):
        size = min(_TILE, n - start)
        for i in range(size):
            best[i] = second[i] = np.inf
            for axis in range(width):
                tile[axis, i] = points[start + i, axis]
        for centre in range(len(centres)):
            for i in range(size):
                squared[i] = 0
            for axis in range(width):
                place = centres[centre, axis]
                for i in range(size):
                    squared[i] += (tile[axis, i] - place) ** 2
            for i in range(size):
                new, least, runner_up = squared[i], best[i], second[i]
                is_nearer = new < least
                beaten = least if is_nearer else new
                second[i] = beaten if beaten < runner_up else runner_up
                label[i] = centre if is_nearer else label[i]
                best[i] = new if is_nearer else least
        for i in range(size):
            labels[start + i], errors[start + i] = label[i], best[i]
            losses[label[i]] += second[i] - best[i]
    return labels, errors, losses


@summing_kernel
def k_means(points: Floats, centres: Floats, labels: Ints) -> None:
    """Move single entities while that lowers the squared error (Hartigan and Wong, 1979).

    It changes `centres` and `labels`, and ends where Lloyd's algorithm would stop too, but often
    lower. An entity looks only at centres that are near its own and have lately moved.
    """
    count = len(centres)
    sizes, moved = _take_means(points, centres, labels), np.ones(count, np.bool_)
    gaps, reaches = np.empty((count, count)), np.zeros(count)
    rivals, n_rivals = np.empty((count, count), np.int32), np.zeros(count, np.int64)
    for _ in range(_MOST_SWEEPS):
        for centre in range(count):
            if moved[centre]:
                reaches[centre] = 0
                for other in range(count):
                    gaps[centre, other] = _squared(centres, centre, centres, other)
                    gaps[other, centre] = gaps[centre, other]
        for i, own in enumerate(labels):
            if moved[own]:
                reaches[own] = max(reaches[own], _squared(points, i, centres, own))
        for own in range(count):
            found, limit = 0, 4 * reaches[own] * sizes[own] / max(1, sizes[own] - 1)
            for other in range(count):
                rivals[own, found] = other
                is_near = (gaps[own, other] < limit) | (sizes[other] == 0)
                found += is_near & (moved[own] | moved[other]) & (other != own)
            n_rivals[own] = found
        moved[:] = False
        if not _sweep(points, centres, labels, sizes, gaps, rivals, n_rivals, moved):
            break
    _take_means(points, centres, labels)  # without the rounding that the moves have gathered


@summing_kernel
def _sweep(
    points: Floats,
    centres: Floats,
    labels: Ints,
    sizes: Floats,
    gaps: Floats,
    rivals: Ints,
    n_rivals: Ints,
    moved: Bools,
) -> int:
    moves = 0
    for i, own in enumerate(labels):
        if n_rivals[own] == 0 or sizes[own] == 1:
            continue
        saving = _squared(points, i, centres, own) * sizes[own] / (sizes[own] - 1)
        least, target = saving * _CLEAR_GAIN, own
        for place in range(n_rivals[own]):
            other = rivals[own, place]
            if gaps[own, other] < 4 * saving or sizes[other] == 0:
                cost = _squared(points, i, centres, other) * sizes[other] / (sizes[other] + 1)
                if cost < least:
                    least, target = cost, other
        if target != own:
            sizes[own] -= 1
            sizes[target] += 1
            for axis in range(points.shape[1]):
                centres[own, axis] -= (points[i, axis] - centres[own, axis]) / sizes[own]
                centres[target, axis] += (points[i, axis] - centres[target, axis]) / sizes[target]
            labels[i], moved[own], moved[target] = target, True, True
            moves += 1
    return moves


@summing_kernel
def _take_means(points: Floats, centres: Floats, labels: Ints) -> Floats:
    """Move each centre that has members to their mean, and return the clusters' sizes."""
    sizes, sums = np.zeros(len(centres)), np.zeros(centres.shape)
    for i, label in enumerate(labels):
        sizes[label] += 1
        for axis in range(points.shape[1]):
            sums[label, axis] += points[i, axis]
    for centre, size in enumerate(sizes):
        for axis in range(points.shape[1] if size else 0):
            centres[centre, axis] = sums[centre, axis] / size
    return sizes
