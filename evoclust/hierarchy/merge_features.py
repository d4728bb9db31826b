"""Describe each merge of a tree by numbers that do not depend on the unit of distance."""

from collections.abc import Iterator

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust.hierarchy.merge_statistics import MergeStatistics
from evoclust.hierarchy.neighbour_graph import (
    ADAPTIVE,
    COARSE,
    COARSEST,
    DENSITY,
    FINE,
    FINEST,
    LISTED,
    NEAR,
    NEAREST,
    SHARED,
    SMOOTH,
    NeighbourGraph,
)
from evoclust.hierarchy.tree import Tree

_TINY = 1e-200
_NO_LINK = 3.0  # how far above a side's spacing a saddle is put when no link crosses


def merge_features(graph: NeighbourGraph, tree: Tree, measured: MergeStatistics) -> list[Floats]:
    """Return each feature of the merges of a tree."""
    merges = _Merges(graph, tree, measured)
    return [*merges.of_both(), *merges.of_side(0), *merges.of_side(1), *merges.of_surroundings()]


class _Merges:
    """Sums over the nodes of a tree, from which the features of its merges follow."""

    def __init__(self, graph: NeighbourGraph, tree: Tree, measured: MergeStatistics) -> None:
        self.graph, self.tree, self.measured = graph, tree, measured
        self.n = n = len(tree.order)
        self.sides, self.sizes = tree.children.T.copy(), tree.sizes.astype(float)
        sample, spacings, logs = graph.sample, graph.spacings, graph.logs
        a, b = self.sides

        self.masses = tree.sums(sample.weights)
        nearest = logs[:, 1] - logs[:, 0]
        third = sample.standardised(np.arange(n), sample.lists.distances[:, 2])
        of_points = np.column_stack(
            [spacings, third, *graph.jumps, spacings[:, FINE] ** 2, nearest, logs[:, 0]]
        )
        self.means = tree.sums(of_points).T / self.sizes
        self.peaks = {}
        for scale in FINE, COARSE, COARSEST, SMOOTH:
            densest = tree.best_inside(np.append(-spacings[:, scale], np.full(n - 1, -np.inf)))
            self.peaks[scale] = spacings[densest, scale]

        self.cuts = measured.cuts.T.copy()
        self.volumes = tree.sums(measured.volumes).T.copy()
        self.outgoing = (self.volumes - tree.sums(of_merges=measured.cuts).T).clip(0)
        self.across = graph.log_length(measured.distances[:, 0])
        wider = np.maximum(self.means[FINE][a], self.means[FINE][b])
        self.saddles = np.where(np.inf > measured.saddles.T, measured.saddles.T, wider + _NO_LINK)
        longest = np.append(np.full(n, -np.inf), self.saddles[0])
        self.longest_inside = longest[tree.best_inside(longest)]

        # Every pair inside a node lies across one of its merges.
        agreement = measured.joined_at.mean(axis=1)
        of_merges = np.column_stack([measured.distances, agreement, measured.standardised])
        pairs = (self.sizes * (self.sizes - 1) / 2).clip(1)
        self.inside = tree.sums(of_merges=of_merges * (self.sizes[a] * self.sizes[b])[:, None]).T
        self.inside = self.inside / pairs
        self.agreement = agreement
        self.between = measured.centre_gaps / (1 / self.masses[a] + 1 / self.masses[b])
        self.scatter = tree.sums(of_merges=self.between)
        self.separation = np.array(list(self._separation()))
        # A node's main split is the merge inside it whose smaller side is largest.
        self.main = tree.best_inside(np.append(np.zeros(n), self.sizes[b])) - n

    def _separation(self) -> Iterator[Floats]:
        """Yield the measures of how distinct two sides are that other merges compare with."""
        (a, b), measured = self.sides, self.measured
        yield self.across
        for kind in ADAPTIVE, DENSITY, SHARED:  # conductance
            least = np.minimum(self.volumes[kind][a], self.volumes[kind][b])
            yield np.log(self.cuts[kind] / (least + _TINY) + 1e-5)
        profiles = measured.profiles.T
        yield -np.log(profiles[0] + profiles[1] + 0.02)  # Fisher's criterion
        ends = np.minimum(profiles[5:8].max(axis=0), profiles[9:].max(axis=0))
        yield np.log((profiles[7:10].min(axis=0) + 0.5) / (ends + 0.5))  # the dip between them
        peaks = np.maximum(self.peaks[COARSE][a], self.peaks[COARSE][b])
        yield (self.saddles[COARSE] - peaks).clip(max=3) * self.graph.steepness  # persistence
        pairs = self.sizes * (self.sizes - 1) + 1e-9
        within = (self.inside[0][a] * pairs[a] + self.inside[0][b] * pairs[b]) / (
            pairs[a] + pairs[b]
        )
        yield np.where(a < self.n, 0, self.across - self.graph.log_length(within))
        yield self.agreement - np.log(self.sizes[self.n :])
        yield measured.whitened_conductance
        yield np.arcsinh(measured.standardised)

    def of_both(self) -> Iterator[Floats]:
        """Yield what lies between the two sides."""
        (a, b), measured, n, cuts = self.sides, self.measured, self.n, self.cuts
        sizes, masses, volumes = self.sizes, self.masses, self.volumes
        yield from np.log([sizes[n:] / n, masses[n:] / masses[-1], masses[b] / masses[a]])
        yield from self.separation[1:]
        for kind in NEAREST, NEAR, LISTED:
            yield np.log(cuts[kind] + 0.005)
        yield np.log(cuts[DENSITY] * sizes[n:] / (volumes[DENSITY][n:] + _TINY) + 1e-4)
        expected = volumes[NEAR][a] * volumes[NEAR][b] / (volumes[NEAR][-1] + _TINY)
        yield np.log(cuts[NEAR] / (expected + _TINY) + 1e-3)  # the resolution of modularity
        yield np.log(measured.inward / sizes[b] + 0.003)
        yield np.log(cuts[LISTED] * self.graph.logs.shape[1] - measured.inward + 0.3)
        contrast = self.means[FINE][a] - self.means[FINE][b]
        yield from (contrast, contrast * self.graph.steepness)
        yield _variation(*measured.distances.T)
        yield from measured.joined_at.T - np.log(sizes[n:])
        yield np.arcsinh(5 * measured.profiles[:, 2])
        yield np.log(self.between / self.scatter[-1] + 1e-6)
        yield np.log(self.between / self.scatter[n:])
        yield np.log(measured.centre_gaps / measured.distances[:, 1] + 1e-3)
        bins = measured.profiles[:, 5:].T
        yield from np.log((bins[[0, 2, 3, 4, 6]] + 0.5) / (np.sqrt(bins[1] * bins[5]) + 0.5))

    def of_side(self, side: int) -> Iterator[Floats]:
        """Yield what one side is like, and how the merge looks from it."""
        node, measured, steepness = self.sides[side], self.measured, self.graph.steepness
        size, means, is_point = self.sizes[node], self.means[:, node], node < self.n
        volumes, outgoing = self.volumes[:, node] + _TINY, self.outgoing[:, node]
        yield from np.log([size, self.masses[node] / size])
        for kind in NEAR, LISTED, ADAPTIVE, DENSITY:
            yield np.log(outgoing[kind] / volumes[kind] + 1e-4)
        for kind in NEAR, DENSITY:
            floor = 1e-4 * volumes[kind] / size
            yield np.log((self.cuts[kind] + floor) / (outgoing[kind] + floor))

        yield (self.saddles[0] - means[FINE]).clip(max=4)
        yield (self.saddles[0] - means[-1]).clip(max=5)
        yield (self.saddles[FINE] - means[FINE]).clip(max=3) * steepness
        for scale in COARSE, COARSEST, SMOOTH:
            yield (self.saddles[scale] - self.peaks[scale][node]).clip(max=3) * steepness
        border = self.cuts[-1] / (self.cuts[ADAPTIVE] + _TINY) - means[COARSE]
        yield np.where(self.cuts[ADAPTIVE] > 0, border * steepness, 6)
        yield (self.saddles[0] - self.longest_inside[node]).clip(-3, 3)

        yield from means[-5:-3]
        yield from (means[FINE], means[-2], self.across - means[FINE])
        yield from np.diff(means[FINEST : COARSEST + 1], axis=0)
        yield np.sqrt((means[-3] - means[FINE] ** 2).clip(0)) * steepness
        yield (means[COARSE] - self.peaks[COARSE][node]) * steepness

        mean, square, agreement, standardised = self.inside[:, node]
        yield np.where(is_point, 0, self.across - self.graph.log_length(mean))
        yield np.where(is_point, 0, _variation(mean + _TINY, square))
        yield self.agreement - agreement
        yield np.arcsinh(measured.standardised - np.where(is_point, means[-6], standardised))
        yield np.where(is_point, 0, agreement - np.log(size))
        yield np.log(measured.profiles[:, side] + 0.02)
        yield np.sqrt(measured.profiles[:, 3 + side])
        along = measured.profiles[:, side] ** 2 * measured.centre_gaps * self.masses[node]
        yield np.log((along / (self.scatter[node] + _TINY)).clip(1e-2, 2))

        main = np.where(is_point, np.arange(self.n - 1), self.main[node])
        yield self.sizes[self.sides[1][main]] / size
        yield from self._compared_with(main)
        for kind in NEAR, DENSITY:
            floor = 0.01 * volumes[kind] / size
            yield np.log((self.cuts[kind] + floor) / (self.cuts[kind][main] + floor))

    def of_surroundings(self) -> Iterator[Floats]:
        """Yield how the merge compares with the next large one above it, and with all."""
        n, sizes = self.n, self.sizes
        for kind in NEAR, ADAPTIVE:
            yield np.log(self.outgoing[kind][n:] / (self.volumes[kind][n:] + _TINY) + 1e-4)
        above = self.tree.next_large() - n
        yield np.log(sizes[n + above] / sizes[n:])
        yield from self._compared_with(above)
        yield (self.saddles[FINE][above] - self.saddles[FINE]).clip(-3, 3)
        yield self.graph.log_length(self.inside[0][-1]) - self.across
        # Merges of about this size, then the large ones, show what is usual in this data.
        smaller = sizes[self.sides[1]]
        octaves = np.log2(smaller).astype(int)
        for values in self.separation[[1, 2, 4, 7]]:
            totals, counts = np.bincount(octaves, values), np.bincount(octaves)
            usual = _blurred(totals) / _blurred(counts).clip(1)
            yield from (usual.take(octaves + shift, mode="clip") for shift in (-2, 0, 2))
            yield np.full(n - 1, np.average(values, weights=smaller**2))

    def _compared_with(self, others: Ints) -> Iterator[Floats]:
        yield self.across - self.across[others]
        yield from self.separation[1:, others]


def _variation(mean: Floats, mean_square: Floats) -> Floats:
    variation: Floats = np.sqrt((mean_square / mean / mean - 1).clip(0))
    return variation


def _blurred(values: Floats | Ints) -> Floats:
    return np.convolve(values, [1.0, 2.0, 1.0])[1:-1]
