"""What a fit can tell beyond its labels, computed when first asked for or read from a file."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evoclust._support.arrays import Floats, Ints
from evoclust.estimators.contrasts import contrast_columns
from evoclust.estimators.medoids import find_medoids, find_nearest, find_spreads
from evoclust.hierarchy.answer import Answer, Request
from evoclust.hierarchy.report import Report
from evoclust.preparation import Preparation
from evoclust.relation import Relation


class StoredReport(NamedTuple):
    """The values of a `Report`, which need no model."""

    confidence: float
    cluster_confidences: Floats
    probabilities: Floats
    levels: list[Ints]
    level_confidences: list[float]


class StoredFindings(NamedTuple):
    """The values of `Findings`, which need no data."""

    report: StoredReport
    n_modelled: int
    medoids: Ints
    summary: Any


@dataclass(eq=False)
class Findings:
    """The report and the summary of a clustering.

    Attributes:
        relation: What was clustered.
        request: What was asked for, and known.
        labels: What was found.
        table: A DataFrame of the entities in their own units, if there is one.
        preparation: How `table` became the relation's features.
    """

    relation: Relation
    request: Request
    labels: Ints
    table: Any = None
    preparation: Preparation | None = None

    @cached_property
    def report(self) -> Report:
        """What the default's model says; a search with another fitness has not yet built it."""
        return Report(Answer.of(self.relation, self.request), self.labels)

    @property
    def n_modelled(self) -> int:
        """How many entities the model accounts for without placing them by their neighbours."""
        return int(np.count_nonzero(self.report.answer.model.point_of >= 0))

    @cached_property
    def medoids(self) -> Ints:
        """The row of each cluster's medoid."""
        return find_medoids(self.relation, self.labels, self._weights)

    @cached_property
    def summary(self) -> Any:
        """A DataFrame with a row for each cluster."""
        relation, labels, weights, medoids = self.relation, self.labels, self._weights, self.medoids
        unit = self.preparation.unit if self.preparation else 1
        nearest, away = find_nearest(relation, labels, medoids)
        columns: dict[str, Any] = {"size": np.bincount(labels + 1)[1:]}
        if (weights != 1).any():
            columns["weight"] = np.bincount(labels + 1, weights)[1:]
        columns |= {
            "confidence": self.report.cluster_confidences,
            "medoid": [relation.names[row] for row in medoids] if relation.names else medoids,
            "spread": unit * find_spreads(relation, labels, weights, medoids),
            "nearest_cluster": nearest,
            "nearest_distance": unit * away,
        }
        if self.preparation:
            columns |= contrast_columns(self.table, self.preparation.columns, labels, weights)
        elif isinstance(features := relation.features, np.ndarray) and features.ndim == 2:
            titles = list(relation.column_names or (f"x{at}" for at in range(features.shape[1])))
            table = pd.DataFrame(features, columns=titles, copy=False)
            columns |= contrast_columns(table, titles, labels, weights)
        return pd.DataFrame(columns).rename_axis("cluster")

    @cached_property
    def _weights(self) -> Floats:
        given = self.request.knowledge.weights if self.request.knowledge else None
        return np.ones(len(self.labels)) if given is None else given
