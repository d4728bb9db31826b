"""Locus-based adjacency on the minimum spanning tree: MOCK and Δ-MOCK.

See Handl and Knowles (2007), and Garza-Fabre, Handl and Knowles (2018).
"""

import math
import random
from functools import partial
from typing import Any

import numpy as np

from evoclust._support.arrays import Ints
from evoclust._support.checks import check_count
from evoclust._support.forest import root_of
from evoclust._support.kernels import kernel
from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.core.representation import Integers
from evoclust.operators.bits import numpy_generator, random_bits
from evoclust.problems.base import Problem
from evoclust.problems.locus_links import DELTA_SCORES, Links, delta_score, find_links


class LocusProblem(Problem):
    """Each entity links to one other, and the clusters are what the links connect.

    All but the tree's most interesting links are fixed. A gene per such link keeps it (0), cuts it
    (1), or moves it to one of its entity's ten nearest neighbours (2 to 11). The default fitness
    is the pair of `connectivity` and `squared_error`, or `deviation` if the data is not Euclidean.

    Args:
        data: Features, a matrix as `metric` says, or a `Relation`.
        metric: As for `Relation`.
        n_links: How many links may change. By default 5 √n, as in Δ-MOCK; n gives MOCK.
        max_clusters: A starting genome has up to this many clusters.
    """

    def __init__(
        self,
        data: Any,
        metric: Any = "euclidean",
        *,
        n_links: int | None = None,
        max_clusters: int = 50,
    ) -> None:
        super().__init__(data, metric)
        n = len(self.relation)
        n_links = math.ceil(5 * math.sqrt(n)) if n_links is None else n_links
        check_count("n_links", n_links, 1)
        check_count("max_clusters", max_clusters, 1)
        self.n_links, self.max_clusters = min(n_links, n), max_clusters
        self.representation = Integers(0, self.links.targets.shape[1] - 1, self.n_links)
        compactness = "squared_error" if self.relation.metric == "euclidean" else "deviation"
        self.default_fitness = [compactness, "connectivity"]

    @property
    def links(self) -> Links:
        """The parts that the fixed links form, and where the others can lead."""
        return self.relation.cached(find_links, self.n_links)

    def decode(self, genome: Any) -> Clustering:
        """Return the connected components."""
        return Clustering(_components(self.links, np.asarray(genome)))

    def sample(self) -> Ints:
        """Return the tree, with a random number of its most interesting links moved or cut."""
        genes = np.zeros(self.n_links, int)
        count = random.randrange(min(self.max_clusters, self.n_links))
        genes[:count] = numpy_generator().integers(1, self.links.targets.shape[1], count)
        return genes

    def mate(self, first: Any, second: Any) -> tuple[Any, Any]:
        """Swap each gene with probability one half."""
        ones, others = np.asarray(first), np.asarray(second)
        steps = (others - ones) * np.asarray(random_bits(self.n_links))
        first[:], second[:] = ones + steps, others - steps
        return first, second

    def mutate(self, genome: Any) -> tuple[Any]:
        """Restore a link that was moved or cut, or else move or cut any one."""
        changed = np.asarray(genome).nonzero()[0]
        if len(changed) and random.random() < 0.5:
            genome[random.choice(changed)] = 0
        else:
            genome[random.randrange(self.n_links)] = random.randrange(
                1, self.links.targets.shape[1]
            )
        return (genome,)

    def adapt(self, objective: Objective) -> Objective:
        """Score the default criteria part by part, which is the delta evaluation of Δ-MOCK."""
        if objective not in list(DELTA_SCORES):  # a user's own may have no hash
            return objective
        return Objective(
            partial(delta_score, objective, DELTA_SCORES[objective], self.n_links),
            maximize=False,
            name=objective.name,
            needs_features=objective.needs_features,
        )


@kernel
def _components(links: Links, genes: Ints) -> Ints:
    """Return each entity's component, numbered by first appearance."""
    parent = np.arange(len(links.leaders))
    for gene, allele in enumerate(genes):
        one = root_of(parent, links.targets[gene, 1])
        other = root_of(parent, links.targets[gene, allele])
        parent[max(one, other)] = min(one, other)
    of_part, count = np.empty(len(parent), np.int32), 0
    for part in range(len(parent)):
        of_part[part] = count if parent[part] == part else of_part[parent[part]]
        count += parent[part] == part
    labels = np.empty(len(links.part_of), np.int32)
    for entity in range(len(labels)):
        labels[entity] = of_part[links.part_of[entity]]
    return labels
