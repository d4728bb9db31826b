"""The clustering that the landscape suggests without any search."""

import numpy as np

from evoclust.arrays import NOISE, Ints
from evoclust.landscape.branches import find_branches
from evoclust.landscape.outliers import measure_remoteness
from evoclust.landscape.worth import total_worth
from evoclust.relation import Relation


def sketch(relation: Relation) -> Ints:
    """Return a label per site: the worthiest of the tree's promising cuts, less its outliers."""
    branches = relation.cached(find_branches, 1)
    basins = branches.basins
    options = [
        (branches.territories(cut), max(1, len(cut)))
        for cut in [np.empty(0, int), *branches.cuts()]
    ]
    labels, count = max(options, key=lambda option: total_worth(basins, *option))
    _, excess, limit = relation.cached(measure_remoteness).outliers(labels, count)
    return np.where(excess <= limit, labels.take(basins.basin_of), NOISE)
