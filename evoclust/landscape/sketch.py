"""The clustering that the landscape suggests without evolution."""

import numpy as np

from evoclust.arrays import Ints
from evoclust.landscape.branches import find_branches
from evoclust.landscape.worth import total_worth
from evoclust.relation import Relation

_FORKS_TRIED = 16


def sketch(relation: Relation, least_size: int) -> Ints:
    """Return the worthiest of the tree's promising cuts, split further wherever that pays."""
    branches = relation.cached(find_branches, least_size)

    def worth(cut: Ints) -> float:
        return total_worth(branches.basins, branches.territories(cut))

    cut = max([np.empty(0, int), *branches.cuts()], key=worth)
    best = worth(cut)
    # Only a fork inside one of the clusters splits it.
    inside = np.concatenate([branches.inside(each) for each in (cut if len(cut) else [-1])])
    for prong in inside[np.argsort(-branches.lesser_gains[inside])[:_FORKS_TRIED]]:
        split = branches.innermost(np.union1d(cut, branches.fork_of(prong)))
        if (value := worth(split)) > best:
            cut, best = split, value
    return cut
