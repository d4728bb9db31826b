"""Finish a minimum spanning forest by Borůvka's algorithm, seldom going to the data."""

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.forest import follow
from evoclust.relation.search.neighbours import NOBODY
from evoclust.relation.storage.store import ExitSearch, Store
from evoclust.relation.trees.linkage import Edges, joined


def connect(store: Store, core: Floats, component: Ints, known: Edges, bounds: Floats) -> Edges:
    """Return the edges of a minimum spanning forest of the components.

    An edge from `i` to another component must be `known`, be no lighter than a known one between
    the same components, or weigh at least `bounds[i]`. The bounds are raised in place.
    """
    forest, sweep = [], store.sweep()
    while True:
        sizes = np.bincount(component)
        idle = int(sizes.argmax())  # the costliest to search from; the others will find it
        limits = _lightest(known, component, len(sizes))
        limits[idle] = 0
        rows = sweep[(bounds < limits[component])[sweep]]
        targets, weights = store.exits(rows, ExitSearch(component, core, core, limits))
        exits = Edges(rows, targets[:, 0], weights[:, 0])
        bounds[rows] = np.maximum(bounds[rows], exits.weights)
        known = joined(known, exits.only(exits.heads != NOBODY))
        chosen, parent = _choose(known, component, len(sizes), idle)
        forest.append(chosen)
        if len(chosen.weights) == 0:
            return joined(*forest)
        component = roots(parent)[component]
        known = known.between(component)


def roots(parent: Ints) -> Ints:
    """Number the trees of a forest from 0, and return the number of each node's tree."""
    parent = follow(parent)
    return np.cumsum(parent == np.arange(len(parent)), dtype=np.int32)[parent] - 1


def _lightest(edges: Edges, component: Ints, count: int) -> Floats:
    lightest = np.full(count, np.inf)
    for ends in edges.tails, edges.heads:
        np.minimum.at(lightest, component[ends], edges.weights)
    return lightest


def _choose(edges: Edges, component: Ints, count: int, idle: int) -> tuple[Edges, Ints]:
    """Return the lightest edge of each component but `idle`, and the forest that these form."""
    lightest, none = _lightest(edges, component, count), len(edges.weights)
    # All take the first of equal edges, so the only cycles are pairs that take the same one.
    choice = np.full(count, none)
    for ends in edges.tails, edges.heads:
        ties = np.flatnonzero(edges.weights == lightest[component[ends]])
        np.minimum.at(choice, component[ends[ties]], ties)
    choice[idle] = choice[lightest == np.inf] = none
    takers, parent = np.flatnonzero(choice < none), np.arange(count)
    chosen = edges.only(choice[takers])
    parent[takers] = component[chosen.tails] + component[chosen.heads] - takers
    leads_pair = takers[(parent[parent[takers]] == takers) & (takers < parent[takers])]
    parent[leads_pair] = leads_pair
    return chosen, parent
