"""The clustering that the landscape suggests without any search."""

import numpy as np

from evoclust.arrays import Ints
from evoclust.landscape.branches import find_branches
from evoclust.landscape.worth import total_worth
from evoclust.relation import Relation


def sketch(relation: Relation) -> tuple[float, Ints]:
    """Return the worthiest of the tree's promising cuts: its worth, and each basin's label."""
    branches = relation.cached(find_branches, 1)
    options = [branches.territories(cut) for cut in [np.empty(0, int), *branches.cuts()]]
    worths = [total_worth(branches.basins, labels) for labels in options]
    return max(worths), options[int(np.argmax(worths))]
