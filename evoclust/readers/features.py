"""Feature tables: from columns to a prepared relation."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from evoclust._support.arrays import Floats, Ints
from evoclust._support.text import listing
from evoclust.preparation import plan, typed
from evoclust.readers.cells import MISSING, is_id_title, require_distinct
from evoclust.readers.reading import Job, Reading
from evoclust.readers.table import Column, Table
from evoclust.relation import Relation

_CODE = re.compile(r"subject|patient|participant|#|.*id|(.*[ _.])?(code|no|nr|number)\.?", re.I)
_DAY = re.compile(r"(19|20)\d\d(0[1-9]|1[012])[0-3]\d")
_LABEL = re.compile(
    r"(true[ _.])?(label|class|cluster|group|target)s?"
    r"|(.*[ _.])?(zip|zip.?code|post(al)?.?code|phone|date|timestamp|dob|joined|created(.at)?)",
    re.I,
)


def read_feature_table(
    job: Job,
    table: Table,
    columns: list[Column],
    numbers: dict[Column, Floats],
    names: Sequence[str] | None,
) -> Reading:
    """Read `columns`, of which those that may make the clusters are among `numbers` or text."""
    options, cells = job.options, {}
    require_distinct([column.name for column in columns], "columns")
    if not options.missing and columns:
        table.require_cells(columns[-1].position + 1)
    asked, aside = ([table.find(n).name for n in g] for g in (options.columns, options.describe))
    categories = options.preparation.categories if options.preparation else {}
    for column in columns:
        if not asked and column.name not in aside and (doubt := _doubt(column)):
            remedy = f"pass describe={[*options.describe, column.name]}"
            remedy += f" or id_column={column.name!r}" if column.is_distinct and not names else ""
            raise ValueError(f"column {column.name!r} {doubt}; {remedy}")
        if not options.missing and (is_infinite := np.isinf(numbers.get(column, 0))).any():
            remedy = "correct it, or pass missing='drop'"
            table.refuse(int(is_infinite.argmax()), column, "the value is infinite", remedy)
        if column not in numbers and not column.is_text:
            with suppress(ValueError):  # it only describes, so it may as well be text
                numbers[column] = table.numbers(column)
        is_number = column in numbers and column.name not in categories
        cells[column.name] = numbers[column] if is_number else typed(table.text(column), MISSING)
    frame = pd.DataFrame(cells)
    return read_features(job, frame, names, table.rows, table.has_header, asked, aside)


def _doubt(column: Column) -> str | None:
    """Say why numbers may measure nothing, or why text may be a measurement after all."""
    title, cells = column.title, column.cells
    if cells.dtype == object:
        units = {re.sub(r"^[+-]?\d[\d.,]*\s?", "", cell) for cell in column.sample}
        unit = units.pop() if len(units) == 1 else ""
        if column.is_text and 0 < len(unit) < 8 and len(column.levels) > 5:
            return f"has numbers with the unit {unit!r}, to be removed if they count"
        return None
    rises = column.position == 0 and len(cells) >= 8 and column.is_whole and min(np.diff(cells)) > 0
    is_named = is_id_title(title) or _LABEL.fullmatch(title)
    is_coded = _CODE.fullmatch(title) and column.is_distinct
    is_day = column.is_whole and all(_DAY.fullmatch(f"{cell:.0f}") for cell in cells[:50])
    if rises or is_day or ((is_named or is_coded) and not np.nansum(cells % 1)):
        return "seems to name, label or date the rows, not to measure them"
    return None


def read_features(
    job: Job,
    frame: Any,
    names: Sequence[str] | None,
    rows: Ints,
    has_titles: bool = False,
    asked: Sequence[str] = (),
    aside: Sequence[str] = (),
) -> Reading:
    """Prepare a DataFrame whose rows have these `names`, or else these numbers."""
    options, notes = job.options, job.notes
    if options.preparation:
        preparation = options.preparation.for_later_table()
        # Titles may differ in letter case.
        frame = frame.rename(columns=dict(zip(asked, preparation.columns, strict=True)))
    else:
        choices = options.metric, options.scale, options.missing
        preparation = plan(frame, has_titles, asked, aside, *choices)
    features, kept, filled = preparation.apply(frame)
    notes += preparation.account(frame.columns)
    if filled:
        notes.append(f"filled {filled:,} missing value(s) from the most similar rows")
    unplaced = {}
    if not kept.all() or (not names and rows[-1] >= len(rows)):
        rows = np.arange(len(rows)) if names else rows
        names = names or [str(row) for row in range(rows[-1] + 1)]
        is_entity = np.isin(np.arange(len(names)), rows[kept])
        lost = dict(compress(enumerate(names), ~is_entity))
        unplaced = {} if preparation.missing == "drop" else lost
        fate = "count as noise" if unplaced else "were left out"
        notes.append(f"{len(lost):,} row(s) lack values and {fate}: {listing([*lost.values()])}")
        names, frame = list(compress(names, is_entity)), frame[kept].reset_index(drop=True)
    relation = Relation(features, preparation.relation_metric, names=names)
    about = "features", "table", tuple(notes), preparation.unit
    return Reading(relation, *about, frame, preparation.with_whitening(features), unplaced)
