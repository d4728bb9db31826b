"""The silhouette under density-connectivity, as in DISCO (Beer et al., arXiv:2503.00127)."""

from functools import partial
from numbers import Integral

import numpy as np

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust._support.kernels import kernel
from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.fitness.pairs import far
from evoclust.fitness.silhouette import mean_width
from evoclust.relation import Relation


def make_density_silhouette(min_pts: int = 5) -> Objective:
    """Return the density silhouette, from -1 to 1, to be maximised. Noise adds 0.

    The distance between two entities is the least radius at which DBSCAN, asking for `min_pts`
    other entities, makes them core points of one cluster.
    """
    if not isinstance(min_pts, Integral) or min_pts < 0:
        raise ValueError(f"min_pts must be a whole number from 0 up, not {min_pts!r}")
    return Objective(
        partial(_score, min_pts=min_pts), name="density_silhouette", worst=-1.0, thread_safe=True
    )


def _score(relation: Relation, clustering: Clustering, min_pts: int) -> float:
    if clustering.n_clusters < 2:
        return 0.0
    # In the tree's order, the distance between two places is the highest join between them.
    order, joins = relation.cached(_finite_tree, min_pts)
    labels, sizes = clustering.labels[order], clustering.sizes
    own, nearest = np.zeros(len(labels)), np.full(len(labels), np.inf)
    _compare(labels, joins, sizes, *_windows(labels, len(sizes)), own, nearest)
    return mean_width(own, nearest, labels, sizes)


def _finite_tree(relation: Relation, min_pts: int) -> tuple[Ints, Floats]:
    tree = relation.density_tree(min_pts)
    ceiling = far(tree.joins.max(where=tree.joins < np.inf, initial=0))
    return tree.order, np.minimum(tree.joins / ceiling, 1, dtype=float)


def _windows(labels: Ints, n_clusters: int) -> tuple[Ints, Ints]:
    """Return for each cluster the range of places to which it can be the nearest.

    From beyond two other whole clusters, one of those is foreign and at least as near.
    """
    size = len(labels)
    places = np.flatnonzero(labels != NOISE)
    starts, stops = np.full(n_clusters, size), np.zeros(n_clusters, int)
    np.minimum.at(starts, labels[places], places)
    np.maximum.at(stops, labels[places], places + 1)
    return size - _extend(size - stops, size - starts, size), _extend(starts, stops, size)


def _extend(starts: Ints, stops: Ints, size: int) -> Ints:
    """Move each stop on, past two more whole clusters."""
    next_stop = np.full(size + 1, size)
    next_stop[starts] = np.where(starts < stops, stops, size)
    next_stop = np.minimum.accumulate(next_stop[::-1])[::-1]
    return next_stop.take(next_stop[stops])


@kernel
def _compare(
    labels: Ints,
    joins: Floats,
    sizes: Ints,
    starts: Ints,
    stops: Ints,
    own: Floats,
    nearest: Floats,
) -> None:
    """Fill `own` and `nearest`, as `mean_width` takes them."""
    sums, stack = np.zeros(len(labels)), np.zeros((len(labels) + 1, 3))
    for cluster, size in enumerate(sizes):
        if size == 0:
            continue
        start, stop = starts[cluster], stops[cluster]
        _sweep(labels, joins, cluster, start, stop - 1, stack, sums)
        _sweep(labels, joins, cluster, stop - 1, start, stack, sums)
        for place in range(start, stop):
            if labels[place] == cluster:
                own[place] = sums[place]
            else:
                nearest[place] = min(nearest[place], sums[place] / size)
            sums[place] = 0.0


@kernel
def _sweep(
    labels: Ints, joins: Floats, cluster: int, first: int, last: int, stack: Floats, sums: Floats
) -> None:
    """Walk from `first` to `last`, adding to each place its distances to the members passed.

    The stack groups those members by falling distance, and keeps a running total.
    """
    distances, counts, totals = stack[:, 0], stack[:, 1], stack[:, 2]
    step, top = (1 if first < last else -1), 0
    for place in range(first, last, step):
        join = joins[max(place, place + step)]
        count = 1.0 if labels[place] == cluster else 0.0
        while top and distances[top] <= join:
            count += counts[top]
            top -= 1
        top += 1
        distances[top], counts[top], totals[top] = join, count, totals[top - 1] + join * count
        sums[place + step] += totals[top]


density_silhouette = make_density_silhouette()
"""The density silhouette for MinPts 5; see `make_density_silhouette`."""
