"""A problem for each kind of genome."""

import random
import zlib

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

from evoclust import Bits, Clustering, Integers, Permutation, Problem, Reals, Representation
from evoclust.operators import rgf_reorder


class Words(Representation):
    """A user's own: a list of (letter, count) pairs."""

    def sample(self):
        return [(random.choice("abc"), random.randrange(9)) for _ in range(3)]

    def mutate(self, genome):
        genome[random.randrange(3)] = self.sample()[0]
        return (genome,)


REPRESENTATIONS = {
    "bits": Bits(12),
    "some bits": Bits((1, 9)),
    "integers": Integers([-3, 0], [3, 1000], 6),
    "some integers": Integers(0, 9, (2, 5)),
    "reals": Reals([-1, 5, 0], [1, 5, 1e6], 6),
    "some reals": Reals([-1, 5], [1, 6], range(2, 9, 2)),
    "permutation": Permutation(8),
    "some of a permutation": Permutation(6, (1, 6)),
    "a user's own": Words(),
}


class Hashed(Problem):
    """Any genome, decoded to labels that change with every gene."""

    def __init__(self, representation):
        super().__init__(np.arange(24.0)[:, None])
        self.representation = representation

    def decode(self, genome):
        return Clustering(zlib.crc32(repr(list(genome)).encode()) >> np.arange(24) & 1)


class Centres(Problem):
    def __init__(self, X, k):
        super().__init__(X)
        self.representation = Reals(X.min(), X.max(), k * X.shape[1])

    def decode(self, genome):
        X = self.relation.features
        return Clustering(rgf_reorder(cdist(X, np.reshape(genome, (-1, X.shape[1]))).argmin(1)))


def blobs():
    centres = [[0, 0], [10, 0], [0, 10], [10, 10], [20, 20]]
    return make_blobs(100, centers=centres, random_state=0)
