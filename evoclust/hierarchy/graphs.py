"""Distances for sparse graphs: random walks in a network, and shortest paths otherwise."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel
from evoclust.relation import Neighbours, Relation
from evoclust.relation.search.neighbours import insert

_PROBES = 200
_MOST_LINKED, _MOST_CLOSED = 0.3, 0.8
_WALK_DIMENSIONS, _FEWEST_STEPS, _MOST_STEPS = 256, 16, 100


def measured(relation: Relation, most: int) -> Relation:
    """Return `relation`, or for a network its walks, wide enough to be seen by `most` points."""
    if (links := network_of(relation)) is None:
        return relation
    return Relation(walk_profiles(links, 8 * len(relation) / most))


def network_of(relation: Relation) -> Any:
    """Return the sparse link weights if the similarities are a network's, and else None.

    A network links few of its pairs, and its triangles are mostly open. Where they are closed, as
    among sequence identities above a cutoff, it is the values that tell the groups apart.
    """
    if not relation.is_similarity:
        return None
    links = relation.edges
    if links is None:
        probes = relation.block(slice(None, None, 1 + len(relation) // _PROBES), slice(None))
        if np.mean(probes < relation.largest) > _MOST_LINKED:
            return None
        rows = [sparse.csr_array((relation.largest - row).clip(0)) for _, row in relation.blocks()]
        links = sparse.vstack(rows, format="csr")
        links.setdiag(0)
    links = links.astype(float)
    links.eliminate_zeros()
    if not links.nnz or links.data.min() < 0:
        return None
    is_open = max(_clustering(links), _clustering(links.sign())) < _MOST_CLOSED
    return links if is_open or np.ptp(links.data) == 0 else None


def _clustering(links: Any) -> float:
    """Estimate the weighted clustering coefficient (Zhang and Horvath, 2005); 1 for cliques."""
    probes = links[:: 1 + links.shape[0] // _PROBES]
    possible = np.sum(probes.sum(axis=1) ** 2) - probes.data @ probes.data
    usual = links.data @ links.data / links.data.sum()
    return float((probes @ links).multiply(probes).sum() / usual / possible) if possible > 0 else 1


def walk_profiles(links: Any, reach: float) -> Floats:
    """Return unit vectors that are near for nodes whose lazy random walks end in the same places.

    The walks' distributions are randomly projected, which keeps the cost linear (FastRP; Chen et
    al., 2019). They go on until a typical one has spread over `reach` nodes.
    """
    n, degrees = links.shape[0], links.sum(axis=1)
    stay = sparse.diags_array(np.where(degrees > 0, 0.5, 1))
    step = (stay + sparse.diags_array(0.5 / np.where(degrees > 0, degrees, 1)) @ links).tocsr()
    step = step.astype(np.float32)
    profiles: Floats = np.random.default_rng(0).standard_normal((n, _WALK_DIMENSIONS), np.float32)
    # Dividing by the root of the degree keeps hubs, where all walks end, from dominating.
    hubs = np.sqrt(np.where(degrees > 0, degrees / degrees.mean(), 1), dtype=np.float32)
    profiles = profiles[_canonical_ranks(links)] / hubs[:, None]
    for steps in range(1, _MOST_STEPS + 1):
        profiles = step @ profiles
        if steps >= _FEWEST_STEPS and np.median(profiles[:: 1 + n // _PROBES].var(1)) < 1 / reach:
            break
    unit: Floats = profiles / np.linalg.norm(profiles, axis=1, keepdims=True)
    return unit


def _canonical_ranks(links: Any) -> Ints:
    """Rank the nodes by their surroundings, so that the order of the rows does not matter."""
    key = np.ones(links.shape[0])
    for _ in range(3):
        key += np.sqrt(links @ key / links.data.max())
    return key.astype(np.float32).argsort(kind="stable").argsort()


def lengths_of(relation: Relation) -> Any:
    """Return a graph's edges as distances, each just above 0, which SciPy would drop."""
    edges = relation.edges.tocoo()
    lengths = relation.pairs(edges.row, edges.col) + 1e-12 * (relation.largest or 1)
    kept = lengths < np.inf
    return sparse.csr_array((lengths[kept], (edges.row[kept], edges.col[kept])), edges.shape)


def contract(lengths: Any, kept: Ints) -> tuple[Any, Neighbours]:
    """Return the graph among some nodes, and the nearest of those for every node.

    Two are linked by the shortest path over their Voronoi cells' border (Mehlhorn, 1988).
    """
    away, _, sources = csgraph.dijkstra(
        lengths, indices=kept, min_only=True, return_predecessors=True
    )
    place = np.full(len(away), -1, np.int32)
    place[kept] = np.arange(len(kept))
    cells = np.where(sources < 0, -1, place[sources.clip(0)])
    edges = lengths.tocoo()
    crossing = np.flatnonzero(cells[edges.row] != cells[edges.col])
    tails, heads = edges.row[crossing], edges.col[crossing]
    paths = away[tails] + edges.data[crossing] + away[heads]
    order = paths.argsort()
    pairs = cells[tails].astype(np.int64) * len(kept) + cells[heads]
    pairs, first = np.unique(pairs[order], return_index=True)
    graph = sparse.csr_array((paths[order[first]], np.divmod(pairs, len(kept))), [len(kept)] * 2)
    return graph.maximum(graph.T), Neighbours(cells[:, None], away[:, None])


def nearest_by_path(graph: Any, k: int) -> Neighbours:
    """Return each node's `k` nearest by shortest path, padded as a relation pads its lists."""
    direct = Relation(graph, "precomputed").neighbours(k)
    found = Neighbours(direct.indices.copy(), direct.distances.copy())
    _extend(direct.indices.copy(), direct.distances.copy(), *found)
    return found


@kernel
def _extend(neighbours: Ints, lengths: Floats, indices: Ints, distances: Floats) -> None:
    """Run Dijkstra's algorithm from each node, with its own list for a queue."""
    k = indices.shape[1]
    for node in range(len(indices)):
        for settled in range(k):
            via, start = indices[node, settled], distances[node, settled]
            for link in range(k):
                other, distance = neighbours[via, link], start + lengths[via, link]
                if distance >= distances[node, k - 1]:
                    break
                place = 0
                while place < k and indices[node, place] != other:
                    place += 1
                if other != node and (place == k or distance < distances[node, place]):
                    insert(indices, distances, node, place, other, distance)
