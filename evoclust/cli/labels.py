"""Read labels and pairs of ids, and match them to the entities."""

import re

import numpy as np
import pandas as pd

from evoclust._support.arrays import NOISE, Ints
from evoclust._support.text import listing
from evoclust.cli.tables import protect
from evoclust.readers import Reading
from evoclust.readers.cells import MISSING, is_id_title, is_integer, require_distinct
from evoclust.readers.delimited import Delimited
from evoclust.readers.reading import Job
from evoclust.readers.source import read_bytes, read_lines

_NOISE_LABELS = {"-1", "noise", "outlier", "unassigned", "unclustered", *map(str.lower, MISSING)}
_TITLE = re.compile(r"(.*[ _.])?(cluster|label|class|group)s?([ _.]id)?", re.I)


def read_labels(
    path: str, reading: Reading, column: str | None, encoding: str | None
) -> tuple[Ints, str]:
    """Return the label of each entity, numbered from 0 with noise as -1, and how they matched."""
    cells = _read_columns(path, encoding)
    labels, how = _of_everyone(cells, _label_column(cells, column, reading), column, reading)
    if "" in labels:
        raise ValueError(f"the label of {reading.ids[labels.index('')]!r} is blank; noise is -1")
    return _numbered(labels), how


def read_known(path: str, reading: Reading, column: str | None, encoding: str | None) -> Ints:
    """Return the classes of the entities that a file lists, numbered from 0; the rest get -1."""
    cells = _read_columns(path, encoding)
    at, entity_of = _label_column(cells, column, reading), _entities_by_id(reading)
    are_ids = [all(cell in entity_of for cell in each[1:]) for each in cells]
    if at == -1 and are_ids == [False, True] and not _is_numbered(reading):
        at = 0  # the classes come first
    others = [each for each in cells if each is not cells[at]]
    if not others or any(_rows_by_id(each, reading) for each in others):
        labels = _of_everyone(cells, at, column, reading)[0]
    else:
        # Of ids that match equally well, the later: row numbers come first.
        ids = max(others[::-1], key=lambda each: sum(cell in entity_of for cell in set(each)))
        given = cells[at]
        has_title = column or _TITLE.fullmatch(given[0]) or is_id_title(ids[0]) or not ids[0]
        start = int(ids[0] not in entity_of and bool(has_title or given[0] not in given[1:]))
        labels = [""] * len(reading.relation)
        for name, label in zip(ids[start:], given[start:], strict=True):
            if label and (entity := _entity(name, entity_of)) != NOISE:
                if labels[entity] not in ("", label):
                    raise ValueError(f"{name!r} is both {labels[entity]!r} and {label!r}")
                labels[entity] = label
    if (known := _numbered(labels)).max() == NOISE:
        raise ValueError("the file gives no entity a class")
    return known


def read_links(path: str, reading: Reading, encoding: str | None) -> Ints:
    """Return the pairs of entities that a file lists by id, as row numbers."""
    cells, entity_of = _read_columns(path, encoding), _entities_by_id(reading)
    if len(cells) == 3 and not cells[0][0]:  # the row numbers of pandas and R
        cells = cells[1:]
    if len(cells) != 2:
        raise ValueError(f"pairs need two columns of ids, but the file has {len(cells)}")
    pairs = list(zip(*cells, strict=True))
    has_titles = len(pairs) > 1 and not any(name in entity_of for name in pairs[0])
    found = np.array([[_entity(name, entity_of) for name in pair] for pair in pairs[has_titles:]])
    placed: Ints = found[(found != NOISE).all(axis=1)]
    return placed


def _entities_by_id(reading: Reading) -> dict[str, int]:
    """Return each id's entity, also as `cluster` writes it; -1 for a row that has no values."""
    plain = dict.fromkeys(reading.unplaced.values(), NOISE)
    plain |= {name: entity for entity, name in enumerate(reading.ids)}
    return plain | {protect(name): entity for name, entity in plain.items()}


def _entity(name: str, entity_of: dict[str, int]) -> int:
    if name not in entity_of:
        raise ValueError(f"no entity has the id {name!r}; the ids are {listing([*entity_of], 3)}")
    return entity_of[name]


def _of_everyone(
    cells: list[list[str]], at: int, column: str | None, reading: Reading
) -> tuple[list[str], str]:
    """Return each entity's cell in the column `at`, and how they were matched."""
    others = [each for each in cells if each is not cells[at]]
    matches = [rows for each in others if (rows := _rows_by_id(each, reading))]
    if matches:
        return [cells[at][row] for row in matches[0]], "by id"
    is_titled = bool(column or _TITLE.fullmatch(cells[at][0]))
    _refuse_unmatched([each[is_titled:] for each in others], reading)
    return _by_position(cells[at][is_titled:], reading), "by position"


def _numbered(labels: list[str]) -> Ints:
    plain = [re.sub(r"^(-?\d+)\.0*$", r"\1", label) for label in labels]
    named = np.array([None if label.lower() in _NOISE_LABELS else label for label in plain], object)
    codes: Ints = pd.factorize(named)[0]
    return np.where(codes < 0, NOISE, codes)


def _read_columns(path: str, encoding: str | None) -> list[list[str]]:
    """Return the columns as text, each with its title if it has one."""
    try:
        lines = read_lines(Job(encoding=encoding), read_bytes(path))
    except ValueError as error:
        advice = re.sub("pass sheet=.*", "save the labels alone", str(error))
        raise ValueError(advice.replace("encoding=", "label_encoding=")) from error
    # Labels need not be numbers, which is what the separator of a data file is known by.
    start = [line for line in lines[:30] if line.strip()]
    separator = next((mark for mark in "\t,;" if all(mark in line for line in start)), None)
    table = Delimited(Job(header=False, separator=separator, decimal="."), lines)
    columns = [table.text(column).tolist() for column in table.columns]
    if not (filled := [column for column in columns if any(column)]):
        raise ValueError("the file holds no labels")
    return filled


def _label_column(cells: list[list[str]], wanted: str | None, reading: Reading) -> int:
    titles = [column[0] for column in cells]
    if wanted is not None and wanted not in titles:
        raise ValueError(f"there is no column {wanted!r}; the first row is {listing(titles)}")
    titled = [at for at, title in enumerate(titles) if _TITLE.fullmatch(title)]
    if wanted is not None or len(titled) == 1:
        return titled[0] if wanted is None else titles.index(wanted)
    if len(cells) > 2:
        raise ValueError(f"choose one of {listing(titles)} with --label-column")
    return 0 if _rows_by_id(cells[-1], reading) and not _rows_by_id(cells[0], reading) else -1


def _rows_by_id(cells: list[str], reading: Reading) -> list[int] | None:
    """Return the row of each entity, if a column has every name, or numbers the rows from 1."""
    row_of, ids = {cell: row for row, cell in enumerate(cells)}, reading.ids
    keys = [safe if (safe := protect(name)) in row_of else name for name in ids]
    if _is_numbered(reading) and "0" not in row_of and str(len(reading.by_row(ids))) in row_of:
        keys = [str(int(name) + 1) for name in ids]
    if not all(key in row_of for key in keys):
        return None
    require_distinct(cells[1:] if cells[0] == "id" else cells, "rows")
    return [row_of[key] for key in keys]


def _is_numbered(reading: Reading) -> bool:
    """Tell whether the entities go by their row numbers, for want of names."""
    ids = reading.by_row(reading.ids)
    return all(name == str(row) for row, name in enumerate(ids))


def _refuse_unmatched(columns: list[list[str]], reading: Reading) -> None:
    """Refuse ids that match nothing, unless the entities have no names and the order can count."""
    for cells in columns:
        numbers = [int(cell) for cell in cells if is_integer(cell)]
        if not _is_numbered(reading) or (len(numbers) == len(cells) and numbers != sorted(numbers)):
            known = max(map(set, columns), key=lambda ids: len(ids.intersection(reading.ids)))
            absent = [name for name in reading.ids if not {name, protect(name)} & known]
            raise ValueError(f"there is no label for {listing(absent, 3)}")


def _by_position(labels: list[str], reading: Reading) -> list[str]:
    if len(labels) != (count := len(reading.relation) + len(reading.unplaced)):
        raise ValueError(f"there are {len(labels):,} labels for {count:,} entities")
    return [label for row, label in enumerate(labels) if row not in reading.unplaced]
