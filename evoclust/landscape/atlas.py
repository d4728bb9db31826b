"""Place new entities in a landscape that has been divided into clusters."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust.landscape.outliers import Outliers, Remoteness, remoteness, witnesses
from evoclust.relation import Relation


@dataclass(frozen=True)
class Atlas:
    """What is kept of a landscape for that purpose, with one value per known entity.

    Attributes:
        territories: The label of the cluster that the entity lies in or beside.
        excess: How much more remote it is than that cluster's norm.
        norms: That norm.
        spacings: Its mean log distance to its near neighbours.
        origins: The log distance that counts as 0 around it.
        limit: The excess beyond which an entity is noise.
    """

    territories: Ints
    excess: Floats
    norms: Floats
    spacings: Floats
    origins: Floats
    limit: float

    @classmethod
    def of(cls, measured: Remoteness, outliers: Outliers, labels: Ints) -> "Atlas":
        """Make one from the sites' outliers and each entity's final label."""
        terrain = measured.basins.terrain
        clusters, kept = outliers.cluster_of[terrain.site_of], labels != NOISE
        label_of = np.full(len(outliers.norms), NOISE, np.int32)
        label_of[clusters[kept]] = labels[kept]
        # A clump of outliers is dense, but no ground from which to reach a new entity.
        remote = outliers.excess + outliers.norms[outliers.cluster_of].clip(-1e3)
        spacings = np.where(outliers.excess <= outliers.limit, terrain.spacings, remote)
        return cls(
            label_of[clusters],
            outliers.excess[terrain.site_of],
            outliers.norms[clusters],
            spacings[terrain.site_of],
            np.log(terrain.unit) + terrain.crowding[terrain.site_of],
            outliers.limit,
        )

    def assign(self, known: Relation, new: Any) -> Ints:
        """Give each new entity its nearest known one's territory, unless it is an outlier there."""
        neighbours, distances = known.neighbours_of(new, witnesses(len(known)))
        nearest, listed = neighbours[:, 0], distances < np.inf
        # Where a sparse row runs out, its nearest entity stands in.
        neighbours = np.where(listed, neighbours, neighbours[:, :1])
        distances = np.where(listed, distances, distances[:, :1])
        with np.errstate(divide="ignore"):
            lengths = np.log(distances) - self.origins[nearest, None]
        excess = remoteness(self.spacings, neighbours, lengths) - self.norms[nearest]
        excess = np.where(distances[:, 0] == 0, self.excess[nearest], excess)  # a known entity
        return np.where(excess <= self.limit, self.territories[nearest], NOISE)
