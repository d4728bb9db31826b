"""Feature tables: from columns to a prepared relation."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from evoclust._support.arrays import Ints
from evoclust._support.text import listing
from evoclust.preparation import plan, typed
from evoclust.readers.cells import MISSING, is_id_title, require_distinct
from evoclust.readers.reading import Job, Reading
from evoclust.readers.table import Column, Table
from evoclust.relation import Relation

# Titles of whole numbers that are surely codes, that may be labels, and that may be names.
_CODE = re.compile(r".*([-_ .#]|[a-z](?=[A-Z])|^)(?i:[fi]?id|zip|(zip|post|postal).?code)")
_LABEL = re.compile(
    r"(true[ _.])?(label|class|cluster|group|target)s?"
    r"|(.*[ _.])?(code|phone|date|timestamp|dob|joined|created(.at)?)",
    re.I,
)
_NAME = re.compile(
    r"subject|patient|participant|customer|client|account|user|member|key"
    r"|.*(id|#|number|nummer)|(.*[ _.])?(no|nr|num)\.?",
    re.I,
)
# Dates as 20240131, as a spreadsheet's days from 2000 to 2035, and as Unix seconds.
_DATE_RANGES = (19_000_101, 21_001_231), (36_526, 49_674), (946_684_800, 2_082_758_400)
_MANY_COLUMNS = 100  # of which some would look like dates by chance


def read_feature_table(job: Job, table: Table, columns: list[Column], names: list[str]) -> Reading:
    """Read `columns`, of which those that may make the clusters are parsed already, or text."""
    require_distinct([column.name for column in columns], "columns")
    if not job.missing:
        table.require_cells(columns[-1].position + 1)
    asked, aside = ([table.find(n).name for n in g] for g in (job.columns, job.describe))
    cells, categories = {}, job.preparation.categories if job.preparation else {}
    for column in columns:
        counts = column.name in asked if asked else column.name not in aside
        if counts and not asked and (doubt := _doubt(column, len(columns) > _MANY_COLUMNS)):
            may_name = column.is_distinct and not names
            if may_name or not _CODE.fullmatch(column.title):
                remedy = f"pass describe={[*job.describe, column.name]}"
                remedy += f" or id_column={column.name!r}" * may_name
                raise ValueError(f"column {column.name!r} {doubt}; {remedy}")
            aside.append(column.name)
        if counts and column.is_parsed and not job.missing and np.isinf(column.cells).any():
            fault = "the value is infinite; correct it, or pass missing='drop'"
            table.refuse(np.isinf(column.cells), column, fault)
        if column.name not in categories and not column.is_text:
            with suppress(ValueError):  # it only describes, so it may as well be text
                cells[column.name] = table.numbers(column)
                continue
        cells[column.name] = typed(table.text(column), MISSING)
    return read_features(
        job, pd.DataFrame(cells), names, table.rows, table.has_header, asked, aside
    )


def _doubt(column: Column, is_among_many: bool) -> str | None:
    """Say why numbers may measure nothing, or why text may be a measurement after all."""
    title, cells = column.title, column.cells
    if not column.is_parsed:
        units = {re.sub(r"^[+-]?\d[\d.,]*\s?", "", cell) for cell in column.sample}
        unit = units.pop() if len(units) == 1 else ""
        if column.is_text and 0 < len(unit) < 8 and len(column.levels) > 5:
            return f"has numbers with the unit {unit!r}, to be removed if they count"
        return None
    known = cells[np.isfinite(cells)].astype(float)
    if not len(known) or (known != known.round()).any():
        return None
    rises = column.position < 2 and len(known) >= 8 and (cells[1:] > cells[:-1]).all()
    # So many measurements in so small a range would have a value in common.
    is_serial = rises or len(known) ** 2 > 20 * np.ptp(known) > 0 or _NAME.fullmatch(title)
    is_titled = is_id_title(title) or _CODE.fullmatch(title) or _LABEL.fullmatch(title)
    fits = any(first <= known.min() < known.max() <= last for first, last in _DATE_RANGES)
    is_date = fits and not is_among_many and (known % 10).any()  # round numbers are amounts
    if is_titled or is_date or (is_serial and column.is_distinct):
        return "seems to name, label or date the rows (if it measures them, list it in the columns)"
    return None


def read_features(
    job: Job,
    frame: Any,
    names: list[str],
    rows: Ints,
    has_titles: bool = False,
    asked: Sequence[str] = (),
    aside: Sequence[str] = (),
) -> Reading:
    """Prepare a DataFrame whose rows have these `names`, or else these numbers."""
    if job.preparation:
        preparation = job.preparation.for_later_table()
        # Titles may differ in letter case.
        frame = frame.rename(columns=dict(zip(asked, preparation.columns, strict=True)))
    else:
        preparation = plan(frame, has_titles, asked, aside, job.metric, job.scale, job.missing)
    features, kept, filled = preparation.apply(frame)
    job.notes += preparation.account(frame.columns)
    if filled:
        job.notes.append(f"filled {filled:,} missing value(s) from the most similar rows")
    unplaced = {}
    if not kept.all() or (not names and rows[-1] >= len(rows)):
        rows = np.arange(len(rows)) if names else rows
        names = names or [str(row) for row in range(rows[-1] + 1)]
        is_entity = np.isin(np.arange(len(names)), rows[kept])
        lost = dict(compress(enumerate(names), ~is_entity))
        unplaced = {} if preparation.missing == "drop" else lost
        fate = "count as noise" if unplaced else "were left out"
        job.notes.append(
            f"{len(lost):,} row(s) lack values and {fate}: {listing([*lost.values()])}"
        )
        names, frame = list(compress(names, is_entity)), frame[kept].reset_index(drop=True)
    relation = Relation(features, preparation.relation_metric, names=names or None)
    about = "features", "table", tuple(job.notes), preparation.unit
    return Reading(relation, *about, frame, preparation.with_whitening(features), unplaced)
