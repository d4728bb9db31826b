"""Decide whether a table is a list of pairs, a matrix or features, and which column has names."""

import re
from itertools import takewhile

import numpy as np

from evoclust._support.text import listing
from evoclust.readers.cells import is_id_title, require_distinct
from evoclust.readers.features import read_feature_table
from evoclust.readers.matrix import is_matrix, read_matrix
from evoclust.readers.pairs import read_pairs
from evoclust.readers.reading import Job, Reading
from evoclust.readers.table import Column, Table

_INDEX_TITLE = re.compile(r"|Unnamed: \d[.\d]*")


def read_table(job: Job, table: Table) -> Reading:
    """Read `table` in whichever layout it has."""
    titles = {column.title for column in table.columns}
    asked = list(dict.fromkeys(map(table.find, job.columns)))
    dropped, aside = set(map(table.find, job.drop)), set(map(table.find, job.describe))
    filled = [column for column in table.columns if column.title or not column.is_blank]
    free = [column for column in filled if column not in {*asked, *dropped, *aside}]
    # The row numbers that pandas and R put before a table.
    leading = takewhile(lambda c: c.is_whole and _INDEX_TITLE.fullmatch(c.title), filled)
    indexes = [c for c in leading if table.has_header and c in free and not _repeats(c, titles)]
    described = job.preparation.describing if job.preparation else ()
    free = [column for column in free if column not in indexes and column.name not in described]
    chosen = [column for column in asked or free if column not in dropped | aside]
    if reading := read_pairs(job, table, chosen):
        return reading

    named = table.find(job.id_column) if job.id_column else None
    named = named or _find_names(job, table, filled, free) or next(reversed(indexes), None)
    if spare := [column.name for column in indexes if column != named]:
        job.notes.append(f"left out the row numbers in column {listing(spare)}")
    names = table.names(named).tolist() if named else []
    if not (chosen := [column for column in chosen if column != named]):
        raise ValueError("found no column of values; check the file, its separator and its header")
    entities = set(names[:50_000])
    numbers = [column for column in chosen if not column.is_text or column.title in entities]
    last_titled = max((column.position for column in filled if column.title), default=-1)
    if table.has_header and numbers and numbers[-1].position > last_titled:
        raise ValueError(
            f"column {numbers[-1].name} has numbers but no title, so some rows are longer than "
            "the header; quote cells that hold the separator, or start a title with '# '"
        )
    for column in numbers:
        column.cells = table.numbers(column)
    if job.kind != "features" and (numbers or job.pairwise):
        values = (
            np.array([c.cells for c in numbers], float, order="F").reshape(-1, len(table.rows)).T
        )
        headings = [column.title for column in numbers] if table.has_header else []
        if job.pairwise or is_matrix(values, names, headings):
            if text := [column.name for column in chosen if not column.is_parsed]:
                job.notes.append(f"ignored the text in {listing(text)}")
            return read_matrix(job, values, names, headings)
    if named and not named.is_distinct:
        require_distinct(
            names, "rows", f"give each its own, or pass describe={[*job.describe, named.name]}"
        )
    if named:
        job.notes.append(f"names in column {named.name!r}")
    kept = [column for column in filled if column not in {named, *indexes, *dropped}]
    return read_feature_table(job, table, kept, names)


def _find_names(job: Job, table: Table, filled: list[Column], free: list[Column]) -> Column | None:
    """Return the column with the best claim to hold the names; ask if several have it."""
    first, titles = [c for c in filled[:1] if c in free], {column.title for column in filled}
    titled = [c for c in free if is_id_title(c.title) and (c.is_text or c.is_whole)]
    titled = [] if len(titled) == len(free) > 1 else titled  # a matrix of "id_1", "id_2"...
    text = [c for c in free if c.is_text and c.is_distinct and (c.cells != "").all()]
    is_square = len(filled) in (1, len(table.rows))
    for claimants in (
        [c for c in first if (table.has_header and not c.title) or _repeats(c, titles)],
        [c for c in titled if c.is_distinct and c.title.lower().endswith("id")],
        [c for c in titled if c.is_distinct] or [c for c in titled if c in first],
        [c for c in text if c.is_label] or [c for c in text if c in first],
        [c for c in first if c.is_whole and len(c.cells) >= 5 and not is_square and _counts(c)],
        [c for c in first if c.is_text and job.pairwise],
    ):
        if len(claimants) > 1:
            choices = " or ".join(f"id_column={column.name!r}" for column in claimants[:8])
            raise ValueError(f"several columns may hold the names; pass {choices}")
        if claimants:
            return claimants[0]
    return None


def _repeats(column: Column, titles: set[str]) -> bool:
    """Tell whether a column repeats the titles, as the names of a matrix do."""
    start = set(map(str, column.cells[:30]))
    return len(start) > 2 and start <= titles - {column.title}


def _counts(column: Column) -> bool:
    return bool((np.diff(column.cells[:30]) == 1).all()) and column.is_distinct
