"""Lists of pairs: two names and a value on each line."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evoclust._support.arrays import Floats, Ints
from evoclust.readers.cells import is_integer, is_padded
from evoclust.readers.pairwise import from_pairs
from evoclust.readers.reading import Job, Reading
from evoclust.readers.table import Column, Table

_END_TITLES = re.compile(r"source target|from to|src dst|i j|u v|(id|node|name)(_?)1 \1\2(2)", re.I)
_EDGE_TITLE = re.compile(r"dis|sim|weight|value|score|^[dw]$", re.I)
_VALUE_TITLES = {
    "distance": re.compile(r"(.*[ _.])?(dist|distances?|dissimilarity)([ _.(].*)?", re.I),
    "similarity": re.compile(r"(.*[ _.])?(sim|similarity|identity|pident|ani)([ _.(].*)?", re.I),
}


def find_pair_columns(job: Job, table: Table) -> list[Column] | None:
    """Return the columns of the two names and of the value, if the table is a list of pairs."""
    options = job.options
    if options.kind == "features" or options.id_column:
        return None
    columns = [column for column in table.chosen(options) if any(column.sample)]
    ends = [column for column in columns if column.is_text][:2]
    if len(ends) < 2:
        ends = _numbered_ends(job, columns)
    numbers = [column for column in columns if not column.is_text and column not in ends]
    if not ends or not numbers or _is_annotated_matrix(ends, numbers):
        return None
    # Prefer a column whose title says what it is, then the first one after the names.
    value = min(numbers, key=lambda c: (not _stated_kind(c), c.position < ends[1].position))
    return [*ends, value]


def _numbered_ends(job: Job, columns: list[Column]) -> list[Column]:
    """Find two columns of numbers that stand for names, by their titles or by the caller's word."""
    for start in (0, 1):  # pandas puts an index first
        ends = columns[start : start + 2]
        if _END_TITLES.fullmatch(" ".join(column.title for column in ends)) and len(columns) < 5:
            return ends
    ends = columns[:2]
    # With at most three rows, three columns may be a whole matrix.
    if len(columns) != 3 or len(ends[0].sample) <= 3:
        return []
    numbered = all(end.is_text or all(map(is_integer, end.sample)) for end in ends)
    padded = all(any(map(is_padded, end.sample)) for end in ends)
    return ends if numbered and (padded or job.options.pairwise) else []


def _is_annotated_matrix(ends: list[Column], numbers: list[Column]) -> bool:
    titles = {column.title for column in numbers} - {""}
    return any(len(titles.intersection(end.sample)) > 1 for end in ends)


def _stated_kind(column: Column) -> str | None:
    return next(
        (kind for kind, title in _VALUE_TITLES.items() if title.fullmatch(column.title)), None
    )


def may_be_numbered_pairs(values: Floats, titles: Sequence[str] | None) -> bool:
    """Tell whether three columns of numbers look like pairs of numbered entities with a value."""
    if values.shape[1] != 3 or len(values) < 4:
        return False
    ends = values.T[:2]
    own = values[ends[0] == ends[1], 2]
    has_diagonal = len(own) > 2 and (own == own[0]).all()
    titled_so = not titles or titles[0][:2] == titles[1][:2] or _EDGE_TITLE.search(titles[2])
    if not has_diagonal and not titled_so:
        return False
    if not (np.isfinite(ends).all() and (np.abs(ends.round()) == ends).all()):
        return False
    return len(np.unique(ends)) <= len(values) and _look_like_pairs(*ends)


def _look_like_pairs(first: NDArray[Any], second: NDArray[Any]) -> bool:
    """Tell whether entities appear on both sides while a pair seldom comes twice."""
    pairs = np.c_[first[:10_000], second[:10_000]]
    return bool(
        np.isin(second, first).mean() > 0.2 and 2 * len(np.unique(pairs, axis=0)) > len(pairs)
    )


def read_pairs(job: Job, table: Table, columns: Sequence[Column]) -> Reading:
    """Read the two names and the value in `columns`."""
    *ends, value = columns
    (first, second), values = table.read(ends, [value])
    for column, cells in zip(ends, (first, second), strict=True):
        if "" in cells:
            line = table.line_numbers[cells.index("")]
            raise ValueError(f"line {line} has no name in column {column.name!r}")
    codes, names = _number_names(first, second)
    _check_spellings(job, codes, names)
    strays = np.isnan(values[:, 0]) & (np.bincount(codes.ravel())[codes] == 1).all(axis=0)
    if strays.any():
        raise ValueError(
            f"line {table.line_numbers[strays.argmax()]} has no value and its names occur nowhere "
            "else; if it is a title or a note, start it with '# '"
        )
    if not job.options.kind and not _look_like_pairs(codes[0], codes[1]):
        raise ValueError(
            f"column {ends[1].name!r} holds text, such as {second[0][:40]!r}; --drop it, make it "
            "the --id-column, or pass --kind distance|similarity if each row is a pair"
        )
    if ends[0].title in names and ends[1].title in names and job.options.header is None:
        raise ValueError(f"the first pair's value, {value.title!r}, is not a number")
    job.notes.append(
        f"names in columns {ends[0].name!r} and {ends[1].name!r}, values in {value.name!r}"
    )
    job = replace(job, options=replace(job.options, kind=job.options.kind or _stated_kind(value)))
    return from_pairs(job, (codes[0], codes[1]), values[:, 0], names, "list of pairs")


def _number_names(first: list[str], second: list[str]) -> tuple[Ints, list[str]]:
    """Number the names by first appearance; an accent is the same however it is stored."""
    codes, spellings = pd.factorize(np.array([first, second], object).ravel("F"))
    composed = np.array([unicodedata.normalize("NFC", name) for name in spellings], object)
    merged = pd.factorize(composed)[0]
    names = spellings[np.unique(merged, return_index=True)[1]].tolist()
    return merged[codes].reshape(-1, 2).T, names


def _check_spellings(job: Job, codes: Ints, names: list[str]) -> None:
    """Point out names that may be one name typed in two ways."""
    plain = [unicodedata.normalize("NFKC", name).casefold().rstrip(".") for name in names]
    alike = pd.factorize(np.array(plain, object))[0]
    later = np.flatnonzero(pd.Index(alike).duplicated())
    if len(later):
        twins = [int(np.argmax(alike == alike[later[0]])), later[0]]
        doubt = f"{names[twins[0]]!r} and {names[twins[1]]!r} are nearly the same name"
        rarer, commoner = sorted(np.bincount(codes.ravel())[twins])
        if rarer == 1 and commoner > max(3, len(names) / 2):
            raise ValueError(f"{doubt}, and one occurs only once; spell them alike or rename one")
        job.notes.append(f"{doubt}, but were kept apart")
