"""The links that Δ-MOCK may change, and its criteria over the parts that the other links form."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel
from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.fitness.connectivity import N_NEIGHBOURS, connectivity, cut_weight, neighbour_links
from evoclust.fitness.squared_error import centred, squared_error, weighted_error
from evoclust.operators.labels import rgf_reorder
from evoclust.relation import Relation
from evoclust.relation.trees.linkage import Edges
from evoclust.relation.trees.minimum import spanning_edges

Summary = Callable[[Relation, int], Callable[[Ints], float]]


class Links(NamedTuple):
    """The parts that no genome splits, numbered by first appearance, and the links between them.

    Attributes:
        part_of: Each entity's part.
        leaders: Each part's first entity.
        targets: The part that each allele of each gene leads to; allele 1 is the gene's own.
    """

    part_of: NDArray[np.uint32]
    leaders: Ints
    targets: Ints


def find_links(relation: Relation, n_links: int) -> Links:
    """Rank the tree's links by how far down each end lists the other, and then by length."""
    n = len(relation)
    everyone, parents = np.arange(n), _parents(relation)
    neighbours = relation.neighbours(N_NEIGHBOURS).indices
    forwards = _rank(neighbours, parents)
    backwards = _rank(neighbours[parents], everyone)
    interest = np.where(parents == everyone, -1, np.minimum(forwards, backwards))
    free = np.lexsort((-relation.pairs(everyone, parents), -interest))[:n_links]

    fixed = parents.copy()
    fixed[free] = free
    graph = sparse.csr_array((np.ones(n), (everyone, fixed)), shape=(n, n))
    part_of = rgf_reorder(csgraph.connected_components(graph, directed=False)[1])
    targets = part_of[np.column_stack([parents[free], free, neighbours[free]])]
    return Links(part_of.astype(np.uint32), np.unique(part_of, return_index=True)[1], targets)


def _parents(relation: Relation) -> Ints:
    """Return the entity that each one links to in the tree; a root links to itself."""
    n, (tails, heads, _) = len(relation), spanning_edges(relation)
    tree = sparse.csr_array((np.ones(len(tails)), (tails, heads)), shape=(n, n))
    roots = np.unique(csgraph.connected_components(tree, directed=False)[1], return_index=True)[1]
    parents = csgraph.dijkstra(tree, False, roots, return_predecessors=True, min_only=True)[1]
    return np.where(parents < 0, np.arange(n), parents)


def _rank(lists: Ints, wanted: Ints) -> Ints:
    """Return the place of `wanted[i]` in `lists[i]`, or the lists' length if it is absent."""
    found = np.column_stack([lists == wanted[:, None], np.ones(len(lists), bool)])
    places: Ints = found.argmax(axis=1)
    return places


def delta_score(
    objective: Objective,
    summarise: Summary,
    n_links: int,
    relation: Relation,
    clustering: Clustering,
) -> float:
    """Return what `objective` would, from one label per part."""
    of_part = _labels_of_parts(clustering, relation, n_links)
    if of_part is None:
        return objective(relation, clustering)
    return relation.cached(summarise, n_links)(of_part)


def _labels_of_parts(clustering: Clustering, relation: Relation, n_links: int) -> Ints | None:
    """Return a label per part, or None if a part is split, as another `decode` may do."""
    links = relation.cached(find_links, n_links)
    of_part = clustering.labels.take(links.leaders)
    return of_part if _follows(clustering.labels, links.part_of, of_part) else None


@kernel
def _follows(labels: Ints, part_of: NDArray[np.uint32], of_part: Ints) -> bool:
    differences = 0
    for entity in range(len(labels)):
        differences |= labels[entity] ^ of_part[part_of[entity]]
    return differences == 0


def _error_of_parts(relation: Relation, n_links: int) -> Callable[[Ints], float]:
    points, part_of = relation.cached(centred), relation.cached(find_links, n_links).part_of
    sizes = np.bincount(part_of).astype(float)
    means: Floats = np.column_stack([np.bincount(part_of, axis) / sizes for axis in points.T])
    within = float(np.square(points - means[part_of]).sum())
    return lambda labels: within + weighted_error(means, sizes, labels)


def _connectivity_of_parts(relation: Relation, n_links: int) -> Callable[[Ints], float]:
    tails, heads, weights = relation.cached(neighbour_links)
    part_of, leaders, _ = relation.cached(find_links, n_links)
    ends = np.sort([part_of[tails], part_of[heads]], axis=0)
    summed = sparse.csr_array((weights, tuple(ends)), shape=(len(leaders),) * 2).tocoo()
    links = Edges(summed.row.astype(np.int32), summed.col.astype(np.int32), summed.data)
    return lambda labels: cut_weight(links, labels)


DELTA_SCORES: dict[Objective, Summary] = {
    squared_error: _error_of_parts,
    connectivity: _connectivity_of_parts,
}
