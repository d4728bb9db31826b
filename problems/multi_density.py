"""Clusters of different densities: evolve which branches of the density landscape are clusters."""

import random
from functools import cached_property

import numpy as np

from evoclust._support.arrays import NOISE, Ints
from evoclust.core.clustering import Clustering
from evoclust.landscape.atlas import Atlas
from evoclust.landscape.branches import Branches, find_branches
from evoclust.landscape.outliers import Outliers, measure_remoteness
from evoclust.landscape.sketch import sketch
from evoclust.operators.bits import flip_bits, numpy_generator, to_integer
from evoclust.operators.labels import renumber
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
        """Return the genome's clusters, and the `outlier_ratio` beyond which entities are noise."""
        outliers = self._outliers(genome)
        ratio = float(np.exp(outliers.limit))
        return Clustering(self._labels(outliers), parameters={"outlier_ratio": ratio})

    def atlas(self, genome: bytearray) -> Atlas:
        """Return what scores the outliers of a genome's clustering, and places new entities."""
        outliers = self._outliers(genome)
        return Atlas.of(self.relation.cached(measure_remoteness), outliers, self._labels(outliers))

    def _labels(self, outliers: Outliers) -> Ints:
        of_site = np.where(outliers.excess <= outliers.limit, outliers.cluster_of, NOISE)
        return renumber(of_site.take(self._branches.basins.terrain.site_of), len(of_site))

    def _outliers(self, genome: bytearray) -> Outliers:
        """Return each site's cluster before any becomes noise, and which of them do."""
        remoteness = self.relation.cached(measure_remoteness)
        outliers = remoteness.outliers(self._branches.territories(self._seeds(genome)))
        limit = outliers.limit * _OUTLIER_FACTORS[to_integer(genome[-_OUTLIER_BITS:], gray=True)]
        if self.constraints.max_noise is not None:
            excess = outliers.excess.take(remoteness.basins.terrain.site_of)
            kept = max(1, len(excess) - int(self.constraints.max_noise * len(excess)))
            limit = max(limit, float(np.partition(excess, kept - 1)[kept - 1]))
        return outliers._replace(limit=limit)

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
        """Replace a branch by the prongs of a fork in it; the better both look, the likelier."""
        inside = self._branches.inside(branch)
        odds = self._branches.lesser_gains[inside]
        if not odds.any():
            return seeds
        prong = numpy_generator().choice(inside, p=odds / odds.sum())
        return np.concatenate([seeds, self._branches.fork_of(prong)])

    def _merge(self, seeds: Ints, branch: int) -> Ints:
        while branch >= 0 and len(self._outside(seeds, branch)) >= len(seeds) - 1:
            branch = self._branches.parents[branch]
        return np.append(self._outside(seeds, branch), branch) if branch >= 0 else seeds[:0]

    def _drop(self, seeds: Ints, branch: int) -> Ints:
        return np.setdiff1d(seeds, [branch])

    def _add(self, seeds: Ints, _: int) -> Ints:
        odds = self._branches.worths.gains + 1e-9
        branch = numpy_generator().choice(len(odds), p=odds / odds.sum())
        return np.append(self._outside(seeds, branch), branch)

    def _outside(self, seeds: Ints, branch: int) -> Ints:
        stop = self._branches.stops[branch]
        return seeds.compress((seeds < branch) | (self._branches.starts[seeds] >= stop))

    def _seeds(self, genome: bytearray) -> Ints:
        chosen = np.flatnonzero(np.frombuffer(genome, bool, len(self._branches)))
        return self._branches.innermost(chosen)

    def _write(self, genome: bytearray, seeds: Ints) -> None:
        bits = np.frombuffer(genome, bool, len(self._branches))
        bits[:] = False
        bits[seeds] = True

    @property
    def _branches(self) -> Branches:
        return self.relation.cached(find_branches, self.constraints.least_size)

    @cached_property
    def _starts(self) -> list[Ints]:
        cut, pressure = self.relation.cached(
            sketch, self.constraints.least_size, self.constraints.counts
        )
        return [cut] * 4 + self._branches.cuts(pressure)
