"""Evolve a label per entity, as a grouping genetic algorithm does (Falkenauer, 1998).

Genomes are restricted growth functions (Tucker, Crampton and Swift, 2005), so that each partition
has one spelling. Variation moves whole groups, and follows the neighbour graph.
"""

import random
from typing import Any

import numpy as np

from evoclust._support.arrays import Ints
from evoclust._support.kernels import kernel
from evoclust.core.clustering import Clustering
from evoclust.core.representation import Integers
from evoclust.fitness.modularity import graph_of
from evoclust.operators.bits import numpy_generator
from evoclust.operators.labels import merge_to_k, rgf_reorder, split_to_k
from evoclust.problems.counted import CountedProblem

_OPEN = -1  # an entity that waits for a neighbour's label


class LabelProblem(CountedProblem):
    """Gene i is the cluster of entity i.

    For one k the default fitness is `squared_error` on Euclidean features and `deviation` on other
    data. For a range of k, and on a sparse graph, it is `modularity`.

    Args:
        data: Features, a matrix as `metric` says, or a `Relation`.
        metric: As for `Relation`.
        n_clusters: The number of clusters, or an inclusive range `(fewest, most)`.
    """

    def __init__(
        self, data: Any, metric: Any = "euclidean", *, n_clusters: int | tuple[int, int]
    ) -> None:
        super().__init__(data, metric, n_clusters)
        self.representation = Integers(0, self.counts[-1] - 1, len(self.relation))
        if len(self.counts) > 1 or self.relation.edges is not None:
            self.default_fitness = "modularity"
        else:
            is_euclidean = self.relation.metric == "euclidean"
            self.default_fitness = "squared_error" if is_euclidean else "deviation"

    def decode(self, genome: Any) -> Clustering:
        """Return the genes as labels."""
        return Clustering(rgf_reorder(genome))

    def sample(self) -> Ints:
        """Return clusters grown along the neighbour graph from random entities."""
        n, count = len(self.relation), random.choice(self.counts)
        labels = np.full(n, _OPEN)
        labels[random.sample(range(n), count)] = range(count)
        return self._grown(labels, 0)

    def repair(self, genome: Any) -> None:
        """Split or merge random clusters until their number is allowed, and renumber them."""
        genome[:] = merge_to_k(split_to_k(genome, self.counts[0]), self.counts[-1])

    def mate(self, first: Any, second: Any) -> tuple[Any, Any]:
        """Give each child a cluster of the other parent, in place of the one that is most alike."""
        parents = np.array(first), np.array(second)
        for genome, labels, donor in zip((first, second), parents, parents[::-1], strict=True):
            members = donor == random.choice(donor)
            replaced = np.bincount(labels[members]).argmax()
            child = np.where(members, replaced, np.where(labels == replaced, _OPEN, labels))
            genome[:] = self._grown(child, labels)
        return first, second

    def mutate(self, genome: Any) -> tuple[Any]:
        """Let entities follow their neighbours, or dissolve a cluster, split one, or do both."""
        labels, move = np.array(genome), random.random()
        if move < 0.5:
            self._follow_neighbours(labels)
        else:
            count = int(labels.max()) + 1
            dissolves = move < 0.85 or count + 1 not in self.counts
            splits = move >= 0.65 or count - 1 not in self.counts
            spare = random.randrange(count) if dissolves else count
            if dissolves and count > 1:
                heir = (spare + random.randrange(1, count)) % count
                labels = self._grown(np.where(labels == spare, _OPEN, labels), heir)
            if splits:
                labels = self._split(labels, spare)
        genome[:] = labels
        return (genome,)

    def _follow_neighbours(self, labels: Ints) -> None:
        """Let some entities on a border take a random neighbour's label, or the commonest."""
        graph, generator = self.relation.cached(graph_of), numpy_generator()
        crossing = labels.repeat(np.diff(graph.indptr)) != labels[graph.indices]
        if not (edges := np.flatnonzero(crossing)).size:
            return
        edges = generator.choice(edges, int(len(edges) ** random.random()))
        movers = graph.indptr.searchsorted(edges, side="right") - 1
        if len(edges) < 4:
            labels[movers] = labels[graph.indices[edges]]
        else:
            _vote(graph.indptr, graph.indices, graph.data, movers, labels)

    def _split(self, labels: Ints, spare: int) -> Ints:
        members = np.flatnonzero(labels == random.choice(labels))
        if len(members) < 2:
            return labels
        inside = np.full(len(labels), _OPEN - 1)  # neither open nor a label that spreads
        inside[members] = _OPEN
        inside[random.sample(members.tolist(), 2)] = labels[members[0]], spare
        labels[members] = self._grown(inside, labels)[members]
        return labels

    def _grown(self, labels: Ints, otherwise: Ints | int) -> Ints:
        """Spread the labels over the open entities; those out of reach get `otherwise`."""
        graph = self.relation.cached(graph_of)
        _spread(graph.indptr, graph.indices, numpy_generator().permutation(len(labels)), labels)
        return np.where(labels == _OPEN, otherwise, labels)


@kernel
def _spread(starts: Ints, neighbours: Ints, order: Ints, labels: Ints) -> None:
    """Search breadth first from all labelled entities at once."""
    queue = [entity for entity in order if labels[entity] >= 0]
    for place in range(len(labels)):
        if place == len(queue):
            break
        for neighbour in neighbours[starts[queue[place]] : starts[queue[place] + 1]]:
            if labels[neighbour] == _OPEN:
                labels[neighbour] = labels[queue[place]]
                queue.append(neighbour)


@kernel
def _vote(starts: Ints, neighbours: Ints, weights: Ints, movers: Ints, labels: Ints) -> None:
    """Give each mover in turn the label that weighs most among its neighbours."""
    votes = np.zeros(labels.max() + 1)
    for entity in movers:
        votes[:] = 0
        for edge in range(starts[entity], starts[entity + 1]):
            votes[labels[neighbours[edge]]] += weights[edge]
        if votes.max() > votes[labels[entity]]:
            labels[entity] = votes.argmax()
