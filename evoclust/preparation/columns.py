"""What a column is: a measurement, a flag, a category or a date, and whether units differ."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from evoclust._support.arrays import Bools, Floats

_FLAGS = {"yes": True, "y": True, "true": True, "no": False, "n": False, "false": False}
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d.*)?")
# Titles of columns that share a unit with their like, whatever their spreads.
_FAMILIES = [
    r"((pos|position|coord|centroid)[ _.]?)?[xyz]([ _.]?(pos|coord|coordinate|centroid|\(.*\)))?"
    r"|(east|north)ing",
    r"(x_)?(pc|pca|pcoa|(principal.)?comp(onent)?|dim(ension)?|axis|n?mds|umap|t.?sne"
    r"|emb(edding)?)[ _.]?\d+",
    r"(pixel|px)[ _.]?\d+([_x]\d+)?|red|green|blue",
    r"(?=\d{3}|\d+\.)[\d.]+( ?nm)?",  # years and wavelengths
]
_GENERIC_TITLE = re.compile(r"(v|x|f|feat|feature|col|column|var)?[ _.]?\d+", re.I)
# Titled columns whose spreads differ this much are in different units. Untitled ones are as
# likely coordinates, so they must differ more.
_TITLED_RATIO, _UNTITLED_RATIO = 5, 20
_FEWEST_ROWS, _FEWEST_COUNTS = 8, 16
_EXTREME = 10  # how many times as far from the median as nine values in ten


def typed(cells: Any, missing: Collection[str]) -> Any:
    """Return text as a Series of flags or dates if all of it is such, and else of strings."""
    text = pd.Series(cells, dtype=object)
    levels = [level for level in text.unique() if level not in missing]
    if levels and all(level.lower() in _FLAGS for level in levels):
        return text.str.lower().map(_FLAGS).astype("boolean")
    if levels and all(map(_ISO_DATE.fullmatch, levels)):
        dates = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
        if dates.nunique() and (dates.notna() | text.isin(missing)).all():
            return dates.dt.tz_localize(None)
    return text.where(text != "", None)


def families(titles: list[str]) -> list[Bools]:
    """Return the groups of columns that are titled as coordinates, components or pixels."""
    groups = [np.array([bool(re.fullmatch(f, t, re.I)) for t in titles], bool) for f in _FAMILIES]
    return [group for group in groups if group.sum() > 1]


def are_counts(values: Floats, titles: list[str]) -> bool:
    """Tell whether many columns count one thing: all start alike, or are a series of counts."""
    if len(titles) < _FEWEST_COUNTS:
        return False
    lows, stems = np.fmin.reduce(values), {title.rstrip("0123456789") for title in titles}
    is_series = len(titles) > 100 or (len(stems) == 1 and stems != {""})
    return not np.ptp(lows) or (is_series and lows.min() == 0 and not np.nansum(values % 1))


def are_flags(values: Floats, titles: list[str]) -> Bools:
    """Mark the columns that code yes and no in numbers, unless they are pixels or counts."""
    flags = np.zeros(len(titles), bool)
    for codes in (0, 1), (1, 2), (-1, 1):
        flags |= ((values == codes[0]) | (values == codes[1]) | np.isnan(values)).all(axis=0)
    for group in families(titles):
        flags &= ~group
    is_odd_one = are_counts(values, titles) and flags.mean() < 0.5
    return flags & (len(values) >= _FEWEST_ROWS and not is_odd_one)


def usual_range(values: Floats) -> tuple[Floats, Floats]:
    """Return each column's limits, beyond which lie typos and codes such as 9999."""
    table = pd.DataFrame(values)
    middle = table.median().to_numpy()
    reach = _EXTREME * (table - middle).abs().quantile(0.9, interpolation="lower").to_numpy()
    reach[reach == 0] = np.inf  # in a column of nearly all zeros, the others are all that it says
    return middle - reach, middle + reach


def spreads_of(values: Floats, titles: list[str]) -> Floats:
    """Return standard deviations; a family shares its largest, so that it keeps its shape."""
    spreads: Floats = np.nanstd(values, axis=0, dtype=float)
    spreads[np.fmin.reduce(values) == np.fmax.reduce(values)] = 0
    for group in families(titles):
        spreads[group] = spreads[group].max()
    return spreads


def differ_in_units(values: Floats, titles: list[str]) -> bool:
    """Tell whether the widest columns would drown the others for no reason but their units."""
    spreads = spreads_of(values, titles)
    units = {title.partition("(")[2] for title in titles}
    if not spreads.any() or are_counts(values, titles) or (len(units) == 1 and units != {""}):
        return False
    is_untitled = all(map(_GENERIC_TITLE.fullmatch, titles))
    # Principal components are centred, and each varies less than the one before.
    is_centred = (np.abs(np.nanmean(values, axis=0)) <= 0.1 * spreads).all()
    if is_untitled and is_centred and (spreads[1:] <= 1.1 * spreads[:-1]).all():
        return False
    narrow = np.quantile(spreads[spreads > 0], 0.1, method="lower")
    return bool(spreads.max() > narrow * (_UNTITLED_RATIO if is_untitled else _TITLED_RATIO))
