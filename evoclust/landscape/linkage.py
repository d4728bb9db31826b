"""Join groups of sites into a tree, by average linkage on the flow between them."""

from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel
from evoclust.landscape.borders import Borders, flow_at
from evoclust.landscape.terrain import Terrain
from evoclust.relation.trees.linkage import root_of

_TRACE = 1e-4


class Tree(NamedTuple):
    """A forest whose first nodes are the groups, and in which parents follow their children.

    Attributes:
        parents: Each node's parent, or -1.
        sizes: The number of sites below each node.
        firsts: With the groups laid out so that each node covers a run, where its run starts.
        widths: The number of groups in that run.
    """

    parents: Ints
    sizes: Floats
    firsts: Ints
    widths: Ints


def join(terrain: Terrain, sizes: Ints, borders: Borders) -> Tree:
    """Return the tree of groups with these sizes and borders."""
    # A trace of flow over each pass joins the groups that only longer links connect.
    passes = borders.passes.astype(float)
    flows = borders.flows + _TRACE * flow_at(terrain, passes) * (passes < np.inf)
    owners = np.concatenate([borders.tails, borders.heads])
    others = np.concatenate([borders.heads, borders.tails])
    node_sizes = np.concatenate([sizes, np.zeros(len(sizes))]).astype(float)
    parents = _average_linkage(node_sizes, owners, others, np.tile(flows, 2))
    widths = (np.arange(len(parents)) < len(sizes)).astype(np.int32)
    return Tree(parents, node_sizes[: len(parents)], _lay_out(parents, widths), widths)


@kernel
def _lay_out(parents: Ints, widths: Ints) -> Ints:
    """Sum `widths` up the tree, and return where each node's run starts."""
    firsts, total = np.empty(len(parents), np.int32), 0
    for node, parent in enumerate(parents):
        if parent < 0:
            firsts[node], total = total, total + widths[node]
        else:
            firsts[node] = widths[parent]
            widths[parent] += widths[node]
    for node in range(len(parents) - 1, -1, -1):
        if parents[node] >= 0:
            firsts[node] += firsts[parents[node]]
    return firsts


@kernel
def _average_linkage(sizes: Floats, owners: Ints, others: Ints, flows: Floats) -> Ints:
    """Follow chains of nearest neighbours, and join each mutual pair at a chain's end."""
    room, count = len(sizes), len(sizes) // 2
    parents, merged = np.full(room, -1, np.int32), np.empty(room, np.int32)
    for node in range(room):
        merged[node] = node
    # Each node keeps its edges in a linked list, so that joining two nodes joins two lists.
    first, last, following = parents.copy(), parents.copy(), np.empty(len(owners), np.int32)
    for edge, owner in enumerate(owners):
        following[edge], first[owner] = first[owner], edge
    edge_to, previous = parents.copy(), parents.copy()
    start, node = 0, -1
    while start < count:
        if node < 0:
            node = start if parents[start] < 0 else -1
            start += node < 0
            continue
        nearest = _nearest(node, first, last, following, others, flows, sizes, merged, edge_to)
        if nearest < 0:
            start, node = start + 1, -1
        elif previous[nearest] < 0 and nearest != start:
            previous[nearest], node = node, nearest
        else:  # the chain turns back on itself: at the step before, unless flows tie
            partner = previous[node]
            parents[node] = parents[partner] = merged[node] = merged[partner] = count
            sizes[count] = sizes[node] + sizes[partner]
            first[count], following[last[node]] = first[node], first[partner]
            count, node = count + 1, previous[partner]
    return parents[:count]


@kernel
def _nearest(
    node: int,
    first: Ints,
    last: Ints,
    following: Ints,
    others: Ints,
    flows: Floats,
    sizes: Floats,
    merged: Ints,
    edge_to: Ints,
) -> int:
    """Leave `node` one edge per neighbour, and return the neighbour with the most flow per site."""
    edge, first[node] = first[node], -1
    while edge >= 0:
        other, after = root_of(merged, others[edge]), following[edge]
        if edge_to[other] >= 0:
            flows[edge_to[other]] += flows[edge]
        elif other != node:
            if first[node] < 0:
                last[node] = edge
            edge_to[other], others[edge] = edge, other
            following[edge], first[node] = first[node], edge
        edge = after
    nearest, most, edge = -1, -1.0, first[node]
    while edge >= 0:
        other = others[edge]
        edge_to[other] = -1
        if flows[edge] / sizes[other] > most:
            nearest, most = other, flows[edge] / sizes[other]
        edge = following[edge]
    return nearest
