"""The clustering that the landscape suggests without evolution."""

from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import Ints
from evoclust.landscape.branches import Branches, find_branches
from evoclust.landscape.relief import measure_relief
from evoclust.landscape.worth import appraise, total_worth
from evoclust.relation import Relation

_FORKS_TRIED = 16
_LOWEST, _HIGHEST, _HALVINGS = -5.0, 100.0, 10


class Sketch(NamedTuple):
    """Some separate branches, and the pressure on their number under which they were chosen."""

    cut: Ints
    pressure: float


def sketch(relation: Relation, least_size: int, counts: tuple[int, ...] | None) -> Sketch:
    """Return a worthy cut, if possible with a number of clusters in the range `counts`.

    To get more or fewer clusters than the data suggests, it applies the least pressure needed.
    """
    branches = relation.cached(find_branches, least_size)
    found = _at(branches, 0)
    if counts is None or counts[0] <= max(1, len(found.cut)) <= counts[1]:
        return found
    if counts[1] == 1:
        return Sketch(np.empty(0, int), 0)
    too_few = len(found.cut) < counts[0]
    wanted = counts[0] if too_few else counts[1]
    enough, too_high = (_at(branches, _LOWEST), 0.0) if too_few else (found, _HIGHEST)
    for _ in range(_HALVINGS):
        middle = _at(branches, (enough.pressure + too_high) / 2)
        if len(middle.cut) >= wanted:
            enough = middle
        else:
            too_high = middle.pressure
    return enough._replace(cut=_trimmed(branches, enough.cut, counts[1]))


def _at(branches: Branches, pressure: float) -> Sketch:
    """Return the worthiest of the tree's promising cuts, split further wherever that pays."""

    def worth(cut: Ints) -> float:
        return total_worth(branches.basins, branches.territories(cut), pressure)

    cuts = [np.empty(0, int), *branches.cuts(pressure)]
    worths = [worth(cut) for cut in cuts]
    best = max(worths)
    cut = cuts[worths.index(best)]
    # Only a fork inside one of the clusters splits it.
    inside = np.concatenate([branches.inside(each) for each in (cut if len(cut) else [-1])])
    for prong in inside[np.argsort(-branches.lesser_gains[inside])[:_FORKS_TRIED]]:
        split = branches.innermost(np.union1d(cut, branches.fork_of(prong)))
        if (value := worth(split)) > best:
            cut, best = split, value
    return Sketch(cut, pressure)


def _trimmed(branches: Branches, cut: Ints, most: int) -> Ints:
    """Let the clusters that gain least drain into the others, until `most` are left."""
    while len(cut) > most:
        relief = measure_relief(branches.basins, branches.territories(cut))
        weakest = np.argsort(appraise(relief, len(branches.basins.terrain)).gains)
        cut = np.delete(cut, weakest[: (len(cut) - most + 1) // 2])
    return cut
