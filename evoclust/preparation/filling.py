"""Fill in missing values from similar rows.

One value for a whole column would put the filled rows on a line or a plane, denser than anything
measured, and a density method would make a cluster of it. So this is nearest-neighbour imputation
(Troyanskaya et al., 2001), with the median, which does not fall between two clusters.
"""

import numpy as np

from evoclust._support.arrays import Floats

_CHUNK = 256


def fill(values: Floats, donors: Floats, count: int) -> None:
    """Replace each NaN by the median of its column in the `count` nearest donors that have it."""
    centre, variance = np.nanmean(donors, axis=0), np.nanvar(donors, axis=0)
    has, known = ~np.isnan(donors), np.nan_to_num(donors - centre)
    # A donor's own gap counts as the squared distance that a random value would have.
    squares, rng = known**2 + variance * ~has, np.random.default_rng(0)
    incomplete = np.flatnonzero(np.isnan(values).any(axis=1))
    for rows in np.split(incomplete, range(_CHUNK, len(incomplete), _CHUNK)):
        lacks, own = np.isnan(values[rows]), np.nan_to_num(values[rows] - centre)
        distances = ~lacks @ squares.T - 2 * own @ known.T
        # Rows that agree on all they have would otherwise all get the same donors.
        distances += rng.random(distances.shape) * (1e-9 * variance.sum())
        for column in np.flatnonzero(lacks.any(axis=0)):
            offered, takers = donors[has[:, column], column], lacks[:, column]
            nearest = distances[takers][:, has[:, column]].argpartition(
                min(count, len(offered)) - 1
            )
            values[rows[takers], column] = np.median(offered[nearest[:, :count]], axis=1)
