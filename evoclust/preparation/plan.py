"""Choose a table's preparation: which columns make the clusters, on what scale, by what metric."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from evoclust._support.arrays import Floats
from evoclust.preparation.columns import are_flags, differ_in_units, spreads_of, usual_range
from evoclust.preparation.recipe import Preparation

_LATITUDE, _LONGITUDE = (
    re.compile(rf"(.*[ _.]|decimal|)(?:{word})([ _.(].*|)", re.I)
    for word in ("lat|latitude", "lon|long|lng|longitude")
)
_COUNT = re.compile(r"n|count|weight|frequency|population", re.I)
# Under these metrics a column counts by its spread, so its unit matters.
_LENGTHS = (
    *(None, "euclidean", "l2", "minkowski", "sqeuclidean", "nan_euclidean"),
    *("manhattan", "cityblock", "l1", "chebyshev"),
)
_STANDARD = "scaled each feature to mean 0 and variance 1"
_SAMPLE_CELLS, _ROWS_FOR_RANGE, _MOST_LEVELS = 2**22, 1000, 200
_MOST_DONORS, _FEWEST_DONORS, _DONOR_CELLS = 2000, 200, 100_000


def plan(
    table: Any,
    has_titles: bool = True,
    columns: Sequence[str] = (),
    describe: Sequence[str] = (),
    metric: str | None = None,
    scale: str | None = None,
    missing: str | None = None,
) -> Preparation:
    """Return the preparation of a DataFrame, given the options of `evoclust.read`.

    By default the measurements make the clusters, and flags, categories and dates do not.
    """
    if scale == "log":
        raise ValueError("scale='log' is for matrices and lists of pairs, not for features")
    order = np.random.default_rng(0).permutation(len(table))
    sample = table.iloc[order[: max(1000, _SAMPLE_CELLS // max(1, table.shape[1]))]]
    sample = sample.replace([np.inf, -np.inf], np.nan)
    aside = set(describe)
    free = [name for name in dict.fromkeys(columns or table.columns) if name not in aside]
    chosen, is_mixed = _choose(sample[free], bool(columns), metric)
    if metric == "haversine" or (not metric and scale in (None, "none")):
        places = _places(chosen, metric == "haversine", describe)
        if places and scale not in (None, "none"):
            raise ValueError(f"scale={scale!r} cannot be used on latitude and longitude")
        if places:
            lacking = "drop" if missing == "drop" else "unplaced"
            others = table.columns.difference(places, sort=False).tolist()
            return Preparation(places, has_titles, "haversine", missing=lacking, describing=others)

    kinds = table.dtypes.to_dict()
    categories = {name: _levels(table[name]) for name in chosen if _is_category(kinds[name])}
    metric = metric or ("gower" if categories or (is_mixed and not scale) else "euclidean")
    if categories and metric != "gower":
        raise ValueError(f"column {next(iter(categories))!r} holds text; pass metric='gower'")
    missing = missing or ("keep" if metric == "nan_euclidean" else "median")
    others = table.columns.difference(chosen, sort=False).tolist()
    steps = Preparation(chosen, has_titles, metric, categories, missing=missing, describing=others)
    if scale is None and metric in _LENGTHS:
        steps = _with_default_scale(steps, table, sample)
    elif scale not in (None, "none") or metric == "gower":
        steps = _with_scale(steps, table, scale)
    count = min(_MOST_DONORS, max(_FEWEST_DONORS, _DONOR_CELLS // len(chosen)))
    # The few rows that have a rare column go first, so that it too has donors.
    rare = sample[chosen].notna().to_numpy().argmax(axis=0)
    donors = steps.scaled(sample.iloc[np.union1d(np.arange(min(count, len(sample))), rare)])
    listed = np.where(np.isnan(donors), np.array(None), donors).tolist()
    return replace(steps, donors=listed if missing == "median" else [])


def _is_category(dtype: Any) -> bool:
    return dtype.kind not in "biufM"


def _levels(cells: Any) -> list[str]:
    levels = sorted({str(level).casefold() for level in cells.dropna().unique()})
    if len(levels) > _MOST_LEVELS:
        raise ValueError(
            f"column {cells.name!r} has {len(levels):,} different values, too many for categories; "
            "leave it out, or if they are dates write them like 2024-12-31"
        )
    return levels


def _choose(sample: Any, is_asked: bool, metric: str | None) -> tuple[list[str], bool]:
    """Return the columns that make the clusters, and whether any of them is no measurement."""
    shares = sample.notna().mean()
    if is_asked and not shares.all():
        raise ValueError(f"column {shares.idxmin()!r} has no values; leave it out")
    # Filling in most of a column would invent its structure.
    usable = list(sample.columns[shares >= (0 if is_asked else min(0.5, shares.max() or 1))])
    kinds = sample.dtypes.to_dict()
    measures = [name for name in usable if kinds[name].kind in "iuf"]
    if measures and metric in _LENGTHS:
        flags = are_flags(sample[measures].to_numpy(float, na_value=np.nan), measures)
        measures = list(compress(measures, ~flags))
    if is_asked:
        return usable, len(measures) < len(usable)
    if measures and metric != "gower":
        return measures, False
    most = min(_MOST_LEVELS, len(sample) / 2)
    usable = [n for n in usable if not _is_category(kinds[n]) or 1 < sample[n].nunique() <= most]
    if not usable:
        raise ValueError("found no column of numbers, flags or categories to cluster by")
    return usable, True


def _places(titles: list[str], is_asked: bool, describe: Sequence[str]) -> list[str]:
    """Return the latitude and the longitude if they alone should make the clusters."""
    lats, lons = ([*filter(pattern.fullmatch, titles)] for pattern in (_LATITUDE, _LONGITUDE))
    pairs = [[lat, lon] for lat, lon in zip(lats, lons, strict=False)]
    others = [title for title in titles if title not in lats + lons]
    if len(pairs) == 1 and (is_asked or all(map(_COUNT.fullmatch, others))):
        return pairs[0]
    if is_asked and len(titles) == 2:
        return titles[::-1] if titles[0] in lons or titles[1] in lats else titles
    if not pairs and is_asked:
        raise ValueError("metric='haversine' needs two columns: choose latitude, then longitude")
    if not pairs:
        return []
    choices = [f"columns={pair}" for pair in pairs]
    choices += [f"describe={[*describe, *lats, *lons]}"] * bool(others)
    raise ValueError(
        f"places and other measurements have no common distance; pass {' or '.join(choices)}"
    )


def _with_default_scale(steps: Preparation, table: Any, sample: Any) -> Preparation:
    """Standardise the columns if their units differ. Extreme values have no say in either."""
    some = steps.scaled(sample)
    low, high = usual_range(some[:_ROWS_FOR_RANGE])
    if not differ_in_units(np.where((some < low) | (some > high), np.nan, some), steps.columns):
        return steps
    values = _finite(steps, table)
    is_extreme = (values < low) | (values > high)
    values[is_extreme] = np.nan
    words = _STANDARD + f" without {is_extreme.sum():,} extreme value(s)" * bool(is_extreme.any())
    words += ", since their units differ (scale='none' keeps them)"
    return _scaled(steps, np.nanmean(values, axis=0), spreads_of(values, steps.columns), words)


def _with_scale(steps: Preparation, table: Any, scale: str | None) -> Preparation:
    values = _finite(steps, table)
    low, span = np.fmin.reduce(values), np.fmax.reduce(values) - np.fmin.reduce(values)
    if steps.metric == "gower":
        # Gower (1971): the mean over columns of the gap as a share of the range. Two categories
        # differ in two features, so each of those counts half.
        widths = [len(steps.categories.get(name, ())) + 1 for name in steps.columns]
        is_level = np.repeat(widths, widths) > 1
        return _scaled(steps, low, np.where(is_level, 2, span) * len(steps.columns), "")
    if scale == "minmax":
        return _scaled(steps, low, span, "scaled each feature to the range 0 to 1")
    return _scaled(steps, np.nanmean(values, axis=0), spreads_of(values, []), _STANDARD)


def _finite(steps: Preparation, table: Any) -> Floats:
    values: Floats = steps.scaled(table).astype(float)
    values[np.isinf(values)] = np.nan
    return values


def _scaled(steps: Preparation, centre: Floats, spread: Floats, words: str) -> Preparation:
    spread = np.where(spread > 0, spread, 1)
    return replace(steps, centre=centre.tolist(), spread=spread.tolist(), scaling=words)
