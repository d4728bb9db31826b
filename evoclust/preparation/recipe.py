"""The steps from a table to features."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from evoclust._support.arrays import Bools, Floats
from evoclust._support.text import listing
from evoclust.preparation.filling import fill

EARTH_RADIUS_KM = 6371.0088  # the mean radius
_DONORS_ASKED = 5


@dataclass(frozen=True)
class Preparation:
    """How a table becomes features: encode, scale, fill in.

    It holds only what JSON has: store `dataclasses.asdict(preparation)`, and restore it with
    `Preparation(**stored)`.

    Attributes:
        columns: The columns that make the clusters, by title, or by number from 1 if untitled.
        has_titles: Whether the table had a header.
        metric: The distance between rows. "gower" is the Manhattan distance of the features.
        categories: The levels of each column of categories. Each level gives a feature of 0 or 1,
            and so does "any other". Every other column gives one feature; a date, in seconds.
        centre: What is taken off each feature, or nothing if they stay as they are.
        spread: What each feature is then divided by.
        scaling: The same in words, for the summary.
        missing: "median" fills a row from the donors, "drop" leaves it out, "keep" leaves NaN,
            and "unplaced" makes it noise. A row with no value at all is never filled.
        donors: The features of a sample of rows, with None where a value is missing.
        describing: The table's other columns, which a new file's names are not looked for in.
        whitening: What "seuclidean" or "mahalanobis" took from the first table: a factor for each
            feature, or a matrix, after which its distances are Euclidean.
        is_whitened: Whether the features include `whitening`, as those of a later table do.
    """

    columns: list[str]
    has_titles: bool = True
    metric: str = "euclidean"
    categories: dict[str, list[str]] = field(default_factory=dict)
    centre: list[float] = field(default_factory=list)
    spread: list[float] = field(default_factory=list)
    scaling: str = ""
    missing: str = "median"
    donors: list[list[float | None]] = field(default_factory=list, repr=False)
    describing: list[str] = field(default_factory=list)
    whitening: list[Any] = field(default_factory=list, repr=False)
    is_whitened: bool = False

    @property
    def relation_metric(self) -> str:
        """The metric under which a `Relation` of the features has the distances."""
        if self.is_whitened:
            return "euclidean"
        return "manhattan" if self.metric == "gower" else self.metric

    @property
    def unit(self) -> float:
        """What turns the relation's distances into kilometres for places; otherwise 1."""
        return EARTH_RADIUS_KM if self.metric == "haversine" else 1.0

    def with_whitening(self, features: Floats) -> Self:
        """Record what the metric takes from `features`, unless it has from an earlier table."""
        if self.whitening or self.metric not in ("seuclidean", "mahalanobis"):
            return self
        if self.metric == "seuclidean":
            return replace(self, whitening=(1 / features.std(0, float, ddof=1)).tolist())
        root = np.linalg.cholesky(np.atleast_2d(np.cov(features, rowvar=False)))
        return replace(self, whitening=np.linalg.inv(root).T.tolist())

    def for_later_table(self) -> Self:
        """Return steps that keep the first table's distances, however few the later rows are."""
        return replace(self, is_whitened=bool(self.whitening))

    def apply(self, table: Any) -> tuple[Floats, Bools, int]:
        """Return the features, which rows of `table` they are of, and how many cells were filled.

        `table` is a DataFrame that has `columns`. It is not changed, but may be shared.
        """
        values, kept, filled = self._completed(table)
        if self.is_whitened:
            whitening = np.array(self.whitening)
            values = values @ whitening if whitening.ndim == 2 else values * whitening
        return values, kept, filled

    def _completed(self, table: Any) -> tuple[Floats, Bools, int]:
        values = self.scaled(table)
        kept = np.isfinite(values.sum(axis=1, dtype=float))
        if kept.all():
            return values, kept, 0
        if self.missing in ("median", "keep"):
            kept = np.isfinite(values).any(axis=1)
        if not kept.any():
            raise ValueError("every row has a missing value, so none is left to cluster")
        values = values[kept]
        values[np.isinf(values)] = np.nan
        if self.missing != "median":
            return values, kept, 0
        # The median of several categories would be none of them.
        fill(values, np.array(self.donors, float), 1 if self.categories else _DONORS_ASKED)
        return values, kept, int(table[self.columns][kept].isna().to_numpy().sum())

    def scaled(self, table: Any) -> Floats:
        """Return the features of every row, with NaN where a value is missing."""
        if absent := [name for name in self.columns if name not in table.columns]:
            raise ValueError(f"there is no column {listing(absent)}")
        table = table if list(table.columns) == self.columns else table[self.columns]
        if not self.categories and all(kind in (np.float32, np.float64) for kind in table.dtypes):
            values: Floats = table.to_numpy()
        else:
            values = np.column_stack([self._encoded(name, table[name]) for name in self.columns])
        if self.metric == "haversine":
            _check_degrees(values, self.columns)
            return np.radians(values, dtype=float)
        return (values - self.centre) / self.spread if self.spread else values

    def _encoded(self, name: str, cells: Any) -> Floats:
        if name in self.categories:
            levels = pd.Index(self.categories[name])
            codes = levels.get_indexer(cells.astype(str).str.casefold())
            return np.where(
                cells.isna().to_numpy()[:, None], np.nan, np.eye(len(levels) + 1)[codes]
            )
        if cells.dtype.kind == "M":
            cells = (cells - pd.Timestamp(0, tz=cells.dt.tz)).dt.total_seconds()
        if not pd.api.types.is_numeric_dtype(cells) and cells.notna().any():
            raise ValueError(f"column {name!r} holds text, such as {cells.dropna().iloc[0]!r}")
        return np.asarray(cells.to_numpy(float, na_value=np.nan))

    def account(self, titles: Iterable[str]) -> list[str]:
        """Say in a few lines what is done to a table with these columns."""
        used = set(self.columns)
        others = [title for title in titles if title not in used]
        distances = {
            "gower": "Gower's distance",
            "haversine": "latitude and longitude in degrees; great-circle distances in kilometres",
        }
        lines = [
            f"{len(used):,} feature(s): {listing(self.columns, 12)}",
            others and f"describing the clusters but not making them: {listing(others, 12)}",
            self.scaling,
            distances.get(self.metric, f"{self.metric} distances"),
        ]
        return [line for line in lines if isinstance(line, str) and line]


def _check_degrees(degrees: Floats, titles: list[str]) -> None:
    roles = zip(titles, degrees.T, ("latitude", "longitude"), (90, 360), strict=True)
    for title, column, role, limit in roles:
        if len(beyond := column[np.abs(column) > limit]):
            raise ValueError(
                f"column {title!r} holds {beyond[0]:g}, which is no {role} in degrees; choose "
                "latitude and then longitude as the columns, or pass metric='euclidean'"
            )
