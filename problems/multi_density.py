"""Clusters of different densities: evolve which branches of the density landscape are clusters."""

import random
from collections.abc import Callable
from functools import cached_property

import numpy as np

from evoclust.arrays import NOISE, Floats, Ints
from evoclust.clustering import Clustering
from evoclust.landscape.outliers import Outliers, measure_remoteness
from evoclust.operators.bits import flip_bits, to_integer
from evoclust.operators.labels import renumber
from evoclust.problems.branches import Branches, find_branches
from evoclust.problems.density import DensityProblem

# What the outlier gene multiplies the landscape's own limit by. In a Gray code the two ends are
# one flip apart, so a gene of zeros lies between slightly stricter and slightly milder.
_OUTLIER_FACTORS = (1, 0.9, 0.8, 0.7, 0.6, 0.5, 0.35, 0.2, np.inf, 5, 3, 2, 1.6, 1.4, 1.25, 1.1)
_OUTLIER_BITS = 4


class MultiDensityProblem(DensityProblem):
    """Search for clusters that each have a density of their own, and for the outliers among them.

    The genome has a bit per branch of the data's tree, then a gene for how far out outliers lie.
    The innermost of the chosen branches are the clusters; the rest of the data drains into them.
    """

    @property
    def n_bits(self) -> int:  # type: ignore[override]
        """The length of a genome."""
        return len(self._branches) + _OUTLIER_BITS

    def decode(self, genome: bytearray) -> Clustering:
        """Return the genome's clusters, with the `outlier_ratio` beyond which entities are noise."""
        cluster_of, (_, excess, limit) = self.territories(genome)
        labels = np.where(excess <= limit, cluster_of, NOISE)
        site_of = self.relation.cached(measure_remoteness).basins.terrain.site_of
        labels = renumber(labels.take(site_of), len(labels))
        return Clustering(labels, parameters={"outlier_ratio": float(np.exp(limit))})

    def territories(self, genome: bytearray) -> tuple[Ints, Outliers]:
        """Return each site's cluster before any becomes noise, and which of them do."""
        remoteness = self.relation.cached(measure_remoteness)
        basins, seeds = remoteness.basins, self._seeds(genome)
        if len(seeds):
            labels = basins.spread(self._branches.labels(seeds))
        else:
            labels = np.zeros(len(basins.sizes), np.int32)
        outliers = remoteness.outliers(labels, max(1, len(seeds)))
        limit = outliers.limit * _OUTLIER_FACTORS[to_integer(genome[-_OUTLIER_BITS:], gray=True)]
        if self.constraints.max_noise is not None:
            excess = outliers.excess.take(basins.terrain.site_of)
            kept = max(1, len(excess) - int(self.constraints.max_noise * len(excess)))
            limit = max(limit, float(np.partition(excess, kept - 1)[kept - 1]))
        return labels.take(basins.basin_of), outliers._replace(limit=limit)

    def sample(self) -> bytearray:
        """Return a cut of the tree that scores well if each branch is judged on its own."""
        genome = bytearray(self.n_bits)
        self._write(genome, random.choice(self._starts))
        return genome

    def mutate(self, genome: bytearray) -> tuple[bytearray]:
        """Split, merge, drop or add a cluster, or change the outlier gene."""
        seeds = self._seeds(genome)
        if not len(self._branches) or random.random() < 0.15:
            (genome[-_OUTLIER_BITS:],) = flip_bits(genome[-_OUTLIER_BITS:], 1.5 / _OUTLIER_BITS)
        elif not len(seeds):
            self._write(genome, self._split(seeds, -1))
        else:
            move = random.choice([self._split, self._merge, self._drop, self._add])
            self._write(genome, move(seeds, random.choice(seeds.tolist())))
        return (genome,)

    def _split(self, seeds: Ints, branch: int) -> Ints:
        parts = np.flatnonzero(self._branches.parents == branch)
        while len(parts) == 1:
            parts = np.flatnonzero(self._branches.parents == parts[0])
        return np.concatenate([seeds, parts])

    def _merge(self, seeds: Ints, branch: int) -> Ints:
        while branch >= 0 and len(self._outside(seeds, branch)) >= len(seeds) - 1:
            branch = self._branches.parents[branch]
        return np.append(self._outside(seeds, branch), branch) if branch >= 0 else seeds[:0]

    def _drop(self, seeds: Ints, branch: int) -> Ints:
        return seeds[seeds != branch]

    def _add(self, seeds: Ints, _: int) -> Ints:
        (branch,) = random.choices(range(len(self._promise)), cum_weights=self._promise)
        return np.append(self._outside(seeds, branch), branch)

    def _outside(self, seeds: Ints, branch: int) -> Ints:
        stop = self._branches.stops[branch]
        return seeds[(seeds < branch) | (self._branches.starts[seeds] >= stop)]

    def _seeds(self, genome: bytearray) -> Ints:
        chosen = np.flatnonzero(np.frombuffer(genome, bool, len(self._branches)))
        return self._branches.innermost(chosen)

    def _write(self, genome: bytearray, seeds: Ints) -> None:
        bits = np.frombuffer(genome, bool, len(self._branches))
        bits[:] = False
        bits[seeds] = True

    @cached_property
    def _branches(self) -> Branches:
        return find_branches(self.relation, self.constraints.min_cluster_size or 1)

    @cached_property
    def _worths(self) -> tuple[Floats, Floats]:
        return self._branches.worths(self.relation.cached(measure_remoteness).basins)

    @cached_property
    def _promise(self) -> list[float]:
        """Cumulative odds of trying each branch as a new cluster."""
        odds: list[float] = np.cumsum(self._worths[0] + 1e-9).tolist()
        return odds

    @cached_property
    def _starts(self) -> list[Ints]:
        gains, costs = self._worths
        return [self._cut(gains - strictness * costs) for strictness in (1, 1, 0.5, 2)] + [
            self._cut(gains - costs, losers=False)
        ]

    def _cut(self, values: Floats, losers: bool = True) -> Ints:
        """Return the best cut, with a bonus per cluster that makes their number an allowed one."""

        def cut(bonus: float) -> Ints:
            seeds = self._branches.best_cut(values + bonus if losers else np.maximum(values + bonus, 0))
            return seeds if losers else seeds[values[seeds] + bonus > 0]

        if self.constraints.n_clusters is None:
            return cut(0)
        return _bisect(cut, *self.constraints.cluster_range)


def _bisect(cut: Callable[[float], Ints], fewest: int, most: int) -> Ints:
    low, high = -2.0, 2.0
    for _ in range(30):
        bonus = (low + high) / 2
        seeds = cut(bonus)
        if fewest <= len(seeds) <= most:
            break
        low, high = (bonus, high) if len(seeds) < fewest else (low, bonus)
    return seeds
