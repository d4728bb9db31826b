"""Decide whether a table is a list of pairs, a matrix or features, and which column has names."""

import re
from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from evoclust._support.arrays import Floats
from evoclust.readers.cells import is_id_title, is_integer, is_padded, listing
from evoclust.readers.features import read_features
from evoclust.readers.matrix import is_matrix, read_matrix
from evoclust.readers.pairs import find_pair_columns, may_be_numbered_pairs, read_pairs
from evoclust.readers.reading import Job, Reading
from evoclust.readers.table import Column, Table

_LABEL_TITLE = re.compile(r"(true[ _.])?(label|class|cluster|group|target)s?", re.I)
_CODE_TITLE = re.compile(
    r"subject|patient|participant|#|.*id|(.*[ _.])?(code|no|nr|number)\.?", re.I
)
_INDEX_TITLE = re.compile(r"|Unnamed: \d[.\d]*")


def read_table(job: Job, table: Table) -> Reading:
    """Read `table` in whichever layout it has."""
    options = job.options
    if pair_columns := find_pair_columns(job, table):
        return read_pairs(job, table, pair_columns)

    indexes = _find_indexes(job, table)
    id_column = _find_id_column(job, table, indexes) or next(reversed(indexes), None)
    if spare := [column.name for column in indexes if column != id_column]:
        job.notes.append(f"left out the row numbers in column {listing(spare)}")
    columns = [column for column in table.chosen(options) if column not in (id_column, *indexes)]
    entities = id_column.sample if id_column else ()
    text = [column for column in columns if column.is_text and column.title not in entities]
    left_out = {column.position for column in text}
    numbers = [column for column in columns if column.position not in left_out]
    cells, values = table.read([id_column] if id_column else [], numbers)
    numbers, values = _without_margins(numbers, values)
    if not numbers:
        raise ValueError(
            f"found no column of numbers in the row starting {table.columns[0].sample[0][:40]!r}; "
            "check the file, or pass --separator or --decimal"
        )
    if table.has_header and not any(c.title for c in table.columns[numbers[-1].position :]):
        raise ValueError(
            f"column {numbers[-1].name} has numbers but no title, so some rows are longer than "
            "the header; quote cells that hold the separator, start a title with '# ', or --drop it"
        )
    names = cells[0] if cells else None
    if id_column and names and "" in names:
        line = table.line_numbers[names.index("")]
        raise ValueError(f"line {line} has no name in column {id_column.name!r}")

    titles = [column.title for column in numbers] if table.has_header else None
    if options.pairwise or (options.kind is None and is_matrix(values, names, titles)):
        if text:
            job.notes.append(f"ignored the text in {listing([column.name for column in text])}")
        return read_matrix(job, values, names, titles)

    if not options.kind and not text and not id_column and may_be_numbered_pairs(values, titles):
        raise ValueError(
            "the three columns may be features, or two numbered entities and their value; "
            "pass --kind distance|similarity|features"
        )
    _refuse_doubtful(job, text, numbers)
    if id_column:
        job.notes.append(f"names in column {id_column.name!r}")
    titles = [column.name for column in numbers]
    return read_features(job, values, names, titles, lambda row: f"line {table.line_numbers[row]}")


def _find_indexes(job: Job, table: Table) -> list[Column]:
    """Return the leading columns of row numbers that pandas and R add to a table."""
    spoken_for = [table.find(name) for name in (*job.options.drop, *job.options.columns)]
    filled = (column for column in table.columns if table.has_header and any(column.sample))
    leading = takewhile(lambda column: _is_index(column, table), filled)
    return [column for column in leading if column not in spoken_for]


def _is_index(column: Column, table: Table) -> bool:
    if not _INDEX_TITLE.fullmatch(column.title) or _repeats_titles(column, table):
        return False
    return all(map(is_integer, column.sample)) and not any(map(is_padded, column.sample))


def _find_id_column(job: Job, table: Table, indexes: list[Column]) -> Column | None:
    options = job.options
    if options.id_column:
        return table.find(options.id_column)
    spoken_for = [*indexes, *map(table.find, (*options.drop, *options.columns))]
    filled = [column for column in table.columns if any(column.sample)]
    free = [column for column in filled if column not in spoken_for]
    first = [column for column in filled[:1] if column in free]
    distinct = [column for column in free if len(set(column.sample)) == len(column.sample)]
    id_titled = [column for column in free if is_id_title(column.title) and _may_name(column)]
    if len(id_titled) == len(free) > 1:  # a matrix of entities called "id_1", "id_2"...
        id_titled = []
    is_square = len(filled) == len(table.line_numbers)
    by_preference = (
        [column for column in first if table.has_header and not column.title],
        [column for column in first if column in id_titled],
        [column for column in distinct if column.is_text or column in id_titled],
        [column for column in first if _repeats_titles(column, table)],
        [column for column in first if _counts_rows(column) and filled[1:] and not is_square],
        [column for column in first if column.is_text and options.pairwise],
    )
    return next((found[0] for found in by_preference if found), None)


def _may_name(column: Column) -> bool:
    return (
        column.is_text or column.title.lower().endswith("id") or all(map(is_integer, column.sample))
    )


def _repeats_titles(column: Column, table: Table) -> bool:
    """Tell whether a column repeats the titles, as the names of a matrix do."""
    return len(set(column.sample) - {""}) > 2 and set(column.sample) <= {
        other.title for other in table.columns if other != column
    }


def _counts_rows(column: Column) -> bool:
    """Tell whether a column holds 1, 2, 3... or codes such as 007, which measure nothing."""
    if len(column.sample) < 5 or not all(map(is_integer, column.sample)):
        return False
    padded = any(map(is_padded, column.sample))
    start = [int(cell) for cell in column.sample[:-1]]  # the sample ends with the file's last row
    return padded or start == list(range(start[0], start[0] + len(start)))


def _without_margins(columns: list[Column], values: Floats) -> tuple[list[Column], Floats]:
    """Leave out the columns without a title or a value that lie beside the table."""
    used = [at for at, c in enumerate(columns) if c.title or not np.isnan(values[:, at]).all()]
    if len(used) == len(columns):
        return columns, values
    return [columns[at] for at in used], values.take(used, axis=1)


def _refuse_doubtful(job: Job, text: Sequence[Column], numbers: Sequence[Column]) -> None:
    """Refuse the columns of a feature table that hold text, or numbers that measure nothing."""
    if text:
        raise ValueError(
            f"column {text[0].name!r} holds text, such as {max(text[0].sample)[:40]!r}; "
            "--drop it, make it the --id-column, or choose the features with --columns"
        )
    for column in () if job.options.columns else numbers:
        if not all(map(is_integer, column.sample)):
            continue
        codes = [int(cell) for cell in column.sample]
        serial = column.position == 0 and len(codes) >= 8 and codes == sorted(set(codes))
        coded = _CODE_TITLE.fullmatch(column.title) and len(set(codes)) == len(codes)
        if serial or coded or is_id_title(column.title) or _LABEL_TITLE.fullmatch(column.title):
            raise ValueError(
                f"column {column.name!r} seems to name or label the rows, not to measure them; "
                "--drop it, make it the --id-column, or list it among the features with --columns"
            )
