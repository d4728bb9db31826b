"""What a user knows of single entities: their weights, classes, and pairs together or apart."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from evoclust._support.arrays import NOISE, Bools, Floats, Ints
from evoclust.relation import Relation


@dataclass(frozen=True, eq=False)
class Knowledge:
    """Checked knowledge, with the entities that must be together gathered into groups.

    Attributes:
        weights: How many times each entity counts, or None for once.
        entities: Those of which something else is known.
        groups: The group of each of them, from 0.
        classes: The known class of each group, or -1. No two groups have the same.
        apart: Pairs of groups that must not share a cluster.
    """

    weights: Floats | None
    entities: Ints
    groups: Ints
    classes: Ints
    apart: Ints

    @classmethod
    def of(
        cls,
        relation: Relation,
        sample_weight: Any = None,
        known_labels: Any = None,
        must_link: Any = None,
        cannot_link: Any = None,
    ) -> "Knowledge | None":
        """Return what is known, or None if nothing is.

        Raises:
            ValueError: If it is malformed or contradicts itself; the message names the entities.
        """
        n, weights = len(relation), _weights(relation, sample_weight)
        labels = _classes(relation, known_labels)
        must, cannot = (
            _pairs(relation, must_link, "must_link"),
            _pairs(relation, cannot_link, "cannot_link"),
        )
        known = np.flatnonzero(labels != NOISE)
        entities = np.union1d(known, np.append(must, cannot))
        if weights is None and not len(entities):
            return None

        firsts = known[np.unique(labels[known], return_index=True)[1]]
        tails, heads = np.vstack([must, np.column_stack([firsts[labels[known]], known])]).T
        links = sparse.csr_array((np.ones(len(tails)), (tails, heads)), (n, n))
        component = csgraph.connected_components(links, directed=False)[1]
        by_component = firsts[component[firsts].argsort()]
        for first, second in np.vstack(
            [cannot, np.column_stack([by_component[:-1], by_component[1:]])]
        ):
            if component[first] == component[second]:
                raise ValueError(_contradiction(relation, links, first, second))

        group_of = np.full(n, -1)
        group_of[entities] = np.unique(component[entities], return_inverse=True)[1]
        classes = np.full(group_of.max() + 1, NOISE)
        classes[group_of[firsts]] = np.arange(len(firsts))
        return cls(weights, entities, group_of[entities], classes, group_of[cannot])

    @property
    def needs_cluster(self) -> Bools:
        """The groups that may not be noise, as an entity may that is only known to be apart."""
        needs: Bools = (np.bincount(self.groups) > 1) | (self.classes != NOISE)
        return needs

    def broken_by(self, labels: Ints) -> int:
        """Count the entities and pairs that `labels` treats against what is known."""
        if not len(self.entities):
            return 0
        found, of_group = labels[self.entities], np.full(len(self.classes), NOISE)
        np.maximum.at(of_group, self.groups, found)
        strays = (found != of_group[self.groups]) | (
            (found == NOISE) & self.needs_cluster[self.groups]
        )
        first, second = of_group[self.apart.T]
        classed = of_group[self.classes != NOISE]
        joined = np.sum((first == second) & (first != NOISE)) + len(classed) - len(set(classed))
        return int(strays.sum() + joined)


def _name(relation: Relation, entity: int) -> str:
    return repr(relation.names[entity]) if relation.names else f"row {entity}"


def _contradiction(relation: Relation, links: Any, first: int, second: int) -> str:
    before = csgraph.breadth_first_order(links, second, directed=False)[1]
    chain = [first]
    while chain[-1] != second:
        chain.append(before[chain[-1]])
    return (
        f"what is known is contradictory: {_name(relation, first)} and {_name(relation, second)} "
        f"must be apart, yet together through {' - '.join(_name(relation, each) for each in chain)}"
    )


def _one_each(relation: Relation, values: Any, name: str) -> None:
    if np.shape(values) != (len(relation),):
        raise ValueError(
            f"{name} must have one value for each of the {len(relation):,} entities, "
            f"but its shape is {np.shape(values)}"
        )


def _weights(relation: Relation, given: Any) -> Floats | None:
    if given is None:
        return None
    weights = np.array(given, float)
    _one_each(relation, weights, "sample_weight")
    if not (is_valid := np.isfinite(weights) & (weights >= 0)).all():
        entity = int(is_valid.argmin())
        raise ValueError(
            f"a weight must be a number from 0 up, but that of {_name(relation, entity)} "
            f"is {weights[entity]}"
        )
    if not weights.any():
        raise ValueError("sample_weight must not be zero for all entities")
    return None if (weights == 1).all() else weights


def _classes(relation: Relation, given: Any) -> Ints:
    """Number the classes from 0; -1, None, NaN and empty text are unknown."""
    if given is None:
        return np.full(len(relation), NOISE)
    import pandas as pd

    _one_each(relation, given, "known_labels")
    values = pd.Series(list(given), dtype=object)
    numbers: Ints = pd.factorize(values.mask(values.isin([NOISE, "-1", ""])))[0]
    return numbers


def _pairs(relation: Relation, given: Any, name: str) -> Ints:
    """Return pairs of row numbers, given those or the entities' names."""
    pairs = np.array(
        [] if given is None else given if hasattr(given, "shape") else list(given), object
    )
    if pairs.size and pairs.shape[1:] != (2,):
        raise ValueError(f"{name} must be a list of pairs of entities, such as [(0, 5), (2, 3)]")
    rows = {each: row for row, each in enumerate(relation.names or ())}

    def row_of(entity: Any) -> int:
        if isinstance(entity, int | np.integer) and 0 <= entity < len(relation):
            return int(entity)
        if isinstance(entity, str) and entity in rows:
            return rows[entity]
        raise ValueError(
            f"{name} holds {entity!r}, which is neither an entity's name "
            f"nor a row number from 0 to {len(relation) - 1}"
        )

    return np.array([row_of(entity) for entity in pairs.flat], int).reshape(-1, 2)
