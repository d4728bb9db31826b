"""A small problem for the tests of evolution, checkpoints and workers; it compiles nothing."""

import numpy as np

from evoclust.core.clustering import Clustering
from evoclust.evolution.toolbox import make_toolbox
from evoclust.problems.base import Problem


class Halves(Problem):
    """Bit i puts point i of a line in cluster 0 or 1."""

    def __init__(self, points, flipped=False):
        super().__init__(np.abs(points[:, None] - points), "precomputed")
        self.n_bits = len(points)
        self.flipped = flipped

    def decode(self, genome):
        return Clustering(np.frombuffer(bytes(genome), np.uint8) ^ self.flipped)


def line(n=24, seed=0):
    return np.random.default_rng(seed).normal(size=n)


def cut(relation, clustering):
    """The summed distances between the two clusters."""
    ones = clustering.labels == 1
    return relation.block(slice(None), slice(None))[ones][:, ~ones].sum()


def ones(relation, clustering):
    return clustering.labels.sum()


def halves(fitness=cut, **options):
    return make_toolbox(Halves(line()), fitness, **{"pick": "ideal"} | options)


def contents(population):
    """What two runs must share to count as identical."""
    return [[bytes(individual).hex(), list(individual.fitness.values)] for individual in population]
