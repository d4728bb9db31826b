"""Describe each point, and the data as a whole, by numbers that do not depend on the unit."""

from collections.abc import Iterator

import numpy as np

from evoclust._support.arrays import Floats
from evoclust._support.forest import follow
from evoclust.hierarchy.forest import BY_DENSITY, BY_WARD
from evoclust.hierarchy.neighbour_graph import (
    COARSE,
    COARSEST,
    FINE,
    FINEST,
    SHARED,
    SMOOTH,
    NeighbourGraph,
)
from evoclust.hierarchy.tree import Tree

LARGEST_SEEN = 5000
"""The most points in a training set; larger samples are described as if of this size."""


def data_features(graph: NeighbourGraph) -> Floats:
    """Return one row, which both networks read beside their own."""
    sample, logs, steepness = graph.sample, graph.logs, graph.steepness
    variances = sample.embedding.variances
    shares = variances.clip(0) / (variances.clip(0).sum() + 1e-200)
    listed = np.bincount(graph.neighbours[:, :10].ravel(), minlength=len(sample))
    fine = graph.spacings[:, FINE]
    # Hotspots are listed by the sparser points around them; tight clusters elsewhere are not.
    drops = fine[:, None] - fine.take(graph.neighbours), np.median(fine) - fine
    return np.array(
        [
            np.log(min(len(sample), LARGEST_SEEN)),
            np.log(graph.dimension),
            np.log(sample.weights.mean()),
            np.mean(sample.weights > 1),
            sample.cells is not None,
            sample.is_network,
            np.mean(np.diff(logs[:, :8]) < 1e-6),
            np.log(shares @ shares + 1e-3),
            np.log(listed.std() + 0.5),  # hubness
            np.log(fine.std() * steepness + 0.1),
            *np.log(np.quantile(logs[:, 5] - logs[:, 0], [0.5, 0.9]) + 0.02),
            *np.quantile(graph.jumps[0], [0.1, 0.5, 0.9, 0.98]),
            *np.arcsinh(np.diff(np.quantile(logs[:, 0], [0.01, 0.05, 0.2, 0.5, 0.9])) * steepness),
            *(np.log(np.mean(drop > least) + 1e-4) for drop in drops for least in (0.7, 1.5)),
        ],
        np.float32,
    )


def point_features(graph: NeighbourGraph, trees: list[Tree]) -> list[Floats]:
    """Return each feature of the points, from which to tell which are noise."""
    reach = np.maximum(graph.spacings[graph.neighbours[:, :4], FINE], graph.logs[:, :4]).mean(1)
    columns = [*_locally(graph, reach), *_among_all(reach * graph.steepness)]
    columns += _standardised(graph)
    for tree in trees[BY_DENSITY], trees[BY_WARD]:
        columns += _in_tree(graph, tree)
    return columns


def _locally(graph: NeighbourGraph, reach: Floats) -> Iterator[Floats]:
    """Compare a point with ever wider neighbourhoods."""
    near, logs, steepness = graph.neighbours[:, :10].T.copy(), graph.logs, graph.steepness
    spacings, weights = graph.spacings.T, graph.sample.weights
    fine, coarse = spacings[FINE].copy(), spacings[COARSE].copy()
    usual, densest = fine, coarse
    for step in range(1, 9):
        usual, densest = usual.take(near).mean(0), np.minimum(densest, densest.take(near).min(0))
        if step in (1, 3, 8):
            yield from ((fine - usual) * steepness, (coarse - densest) * steepness, fine - densest)
    yield from (reach, reach * steepness, reach - fine, (coarse - spacings[SMOOTH]) * steepness)
    yield from np.diff(spacings[FINEST : COARSEST + 1], axis=0)
    yield from (logs[:, 0] - logs[:, 3], logs[:, 1] - logs[:, 3], logs[:, 31] - logs[:, 3])
    yield from graph.jumps
    listed = np.log1p(np.bincount(near.ravel(), minlength=len(reach)))
    yield from (listed, listed.take(near[:6]).mean(axis=0))
    yield np.sqrt(graph.affinities[:, :8, SHARED]).mean(axis=1)
    yield fine.take(near).std(axis=0) * steepness
    yield from np.log([weights, weights.take(near[:4]).mean(axis=0)])
    # The edge of a cluster has all its neighbours on one side; a background has them all around.
    points = graph.sample.embedding.points
    offsets = points - sum(points.take(row, axis=0) for row in near) / len(near)
    yield np.log(np.linalg.norm(offsets, axis=1) / (graph.unit * np.exp(logs[:, 9])) + 0.02)


def _among_all(sparseness: Floats) -> Iterator[Floats]:
    """Place a point in the distribution of densities, in which a background of noise piles up."""
    n, ranked = len(sparseness), np.sort(sparseness)
    quantiles = np.quantile(ranked, [0.1, 0.3, 0.5, 0.7, 0.8, 0.9, 0.97, 0.995])
    yield from np.arcsinh(sparseness - quantiles[[0, 2, 5, 6, 7], None])
    yield from np.log(np.diff(quantiles) + 0.05)[:, None].repeat(n, axis=1)
    shifts = np.array([-4, -2, -1, -0.4, 0, 0.4, 1, 2, 4, np.inf])
    below = np.empty((len(shifts), n))
    below[:, sparseness.argsort()] = ranked.searchsorted(ranked + shifts[:, None])
    yield from (below[4] / n, np.log1p(n - below[4]))
    yield from np.log((np.diff(below, axis=0) + 1) / (below[5] - below[3] + 1))


def _standardised(graph: NeighbourGraph) -> Iterator[Floats]:
    """Yield how far a point's neighbours stand out from all, which holds in any dimension."""
    sample, near = graph.sample, graph.neighbours[:, :8]
    for rank in 0, 7:
        lengths = sample.lists.distances[:, rank]
        scores = np.arcsinh(sample.standardised(np.arange(len(near)), lengths))
        yield from (scores, scores - scores.take(near).mean(axis=1), scores - np.median(scores))
    yield from np.log(sample.to_others / np.median(sample.to_others, axis=1, keepdims=True) + 1e-3)
    low, high = np.quantile(graph.logs[:, 3], [0.2, 0.6])
    excess = graph.logs[:, 3] - graph.logs[:, 3].take(near).mean(axis=1)
    yield from np.arcsinh(np.array([graph.logs[:, 3] - high, excess]) / (high - low + 1e-3))


def _in_tree(graph: NeighbourGraph, tree: Tree) -> Iterator[Floats]:
    """Compare a point with the smallest nodes of a few sizes that hold it."""
    n, parents, coarse = len(tree.order), tree.parents(), graph.spacings[:, COARSE]
    points, residuals, _ = graph.sample.embedding
    squares = np.square(points).sum(axis=1) + residuals
    means = tree.sums(np.column_stack([coarse, squares, points])) / tree.sizes[:, None]
    for least in 4, 24, n // 8:
        is_large = tree.sizes >= min(max(least, 2), n)
        node = follow(np.where(is_large, np.arange(2 * n - 1), parents))[:n]
        centres, floor = means[node, 2:], graph.shortest**2
        variances = (means[node, 1] - np.square(centres).sum(axis=1)).clip(0)
        away = np.square(points - centres).sum(axis=1) + residuals
        yield np.log((away + floor) / (variances + floor) + 0.01)
        yield (graph.spacings[:, FINE] - means[node, 0]) * graph.steepness
        yield np.log(tree.sizes[node] / max(least, 2)).clip(max=5)
