"""Feature tables: missing values, scaling and places on the globe."""

import re
from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np

from evoclust._support.arrays import Floats
from evoclust.readers.cells import listing, require_distinct
from evoclust.readers.reading import Job, Reading
from evoclust.relation import Relation

EARTH_RADIUS_KM = 6371.0088  # the mean radius

_PLACE_TITLES = [
    re.compile(rf"(.*[ _.]|decimal)?({word})([ _.(].*)?", re.I)
    for word in ("lat|latitude", "lon|long|lng|longitude")
]


def read_features(
    job: Job,
    values: Floats,
    names: Sequence[str] | None,
    titles: Sequence[str],
    locate: Callable[[int], str],
) -> Reading:
    """Read one row of `values` for each entity; `locate` says where a row is in the file."""
    options = job.options
    require_distinct(names or (), "rows", "give each its own, or --drop that column to number them")
    job.notes.append(f"{len(titles):,} feature(s): {listing(titles, 12)}")
    if not np.isfinite(values).all():
        values, names = _mend(job, values, names, titles, locate)

    is_place = len(titles) == 2 and all(any(map(p.fullmatch, titles)) for p in _PLACE_TITLES)
    metric = options.metric or ("haversine" if is_place and not options.scale else "euclidean")
    if metric == "haversine":
        if options.scale:
            raise ValueError("--scale cannot be used on latitude and longitude")
        values = _radians(values, titles)
        job.notes.append("latitude and longitude in degrees; great-circle distances in kilometres")
    else:
        values = _scale(job, values, titles)
        job.notes.append(f"{metric} distances")
    unit = EARTH_RADIUS_KM if metric == "haversine" else 1.0
    relation = Relation(values, metric, names=names)
    return Reading(relation, "features", "table", tuple(job.notes), unit)


def _mend(
    job: Job,
    values: Floats,
    names: Sequence[str] | None,
    titles: Sequence[str],
    locate: Callable[[int], str],
) -> tuple[Floats, Sequence[str] | None]:
    """Deal with missing and infinite values as --missing says."""
    gaps = ~np.isfinite(values)
    if (empty := gaps.all(axis=0)).any():
        raise ValueError(f"column {titles[int(empty.argmax())]!r} has no values; --drop it")
    if job.options.missing == "median":
        job.notes.append(f"filled {gaps.sum():,} missing value(s) with their column's median")
        return np.where(gaps, np.nanmedian(np.where(gaps, np.nan, values), axis=0), values), names
    if job.options.missing == "drop":
        whole = np.asarray(~gaps.any(axis=1))
        if not whole.any():
            raise ValueError("every row has a missing value; pass --missing median")
        names = names or [str(row) for row in range(len(values))]
        lost = list(compress(names, ~whole))
        job.notes.append(f"left out {len(lost):,} row(s) with missing values: {listing(lost)}")
        return values[whole], list(compress(names, whole))
    row, column = divmod(int(gaps.argmax()), values.shape[1])
    fault = "missing" if np.isnan(values[row, column]) else "infinite"
    raise ValueError(
        f"{locate(row)}, column {titles[column]!r}: the value is {fault} ({gaps.sum():,} in all); "
        "pass --missing drop|median, or --drop the column"
    )


def _scale(job: Job, values: Floats, titles: Sequence[str]) -> Floats:
    if job.options.scale is None:
        spreads = values[:10_000].std(axis=0)
        if spreads.max() > 20 * np.median(spreads[spreads < spreads.max()].tolist() or np.inf):
            job.notes.append(
                f"{titles[spreads.argmax()]!r} varies far more than the other features and "
                "decides the distances; --scale standard evens them out"
            )
        return values
    if job.options.scale == "standard":
        origin, spread, outcome = values.mean(axis=0), values.std(axis=0), "mean 0 and variance 1"
    else:
        origin, spread, outcome = values.min(axis=0), np.ptp(values, axis=0), "the range 0 to 1"
    job.notes.append(f"scaled each feature to {outcome}")
    scaled: Floats = (values - origin) / np.where(np.ptp(values, axis=0) > 0, spread, 1)
    return scaled


def _radians(degrees: Floats, titles: Sequence[str]) -> Floats:
    """Return latitude and longitude in radians, in that order whatever order the titles have."""
    if len(titles) != 2:
        raise ValueError("--metric haversine needs two columns; pass --columns LATITUDE,LONGITUDE")
    if _PLACE_TITLES[1].fullmatch(titles[0]) or _PLACE_TITLES[0].fullmatch(titles[1]):
        degrees, titles = degrees[:, ::-1], titles[::-1]
    for title, column, role, limit in zip(
        titles, degrees.T, ("latitude", "longitude"), (90, 360), strict=True
    ):
        if abs(worst := column[np.abs(column).argmax()]) > limit:
            raise ValueError(
                f"column {title!r} holds {worst:g}, which is no {role} in degrees; pass "
                "--columns LATITUDE,LONGITUDE in that order, or --metric euclidean"
            )
    return np.ascontiguousarray(np.radians(degrees))
