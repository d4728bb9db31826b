"""Square matrices and triangles, with rows and columns matched by name."""

import re
from itertools import compress
from typing import TypeAlias

import numpy as np
import pandas as pd

from evoclust._support.arrays import Floats
from evoclust._support.text import listing
from evoclust.readers.cells import loosely, require_distinct
from evoclust.readers.pairwise import from_square
from evoclust.readers.reading import Job, Reading

Names: TypeAlias = list[str]  # empty if an axis has none


def is_matrix(values: Floats, rows: Names, titles: Names) -> bool:
    """Tell whether a table may be a matrix, even a damaged one, and so is not plainly features."""
    height, width = values.shape
    is_square = height == width or (height + 1 == width and np.isnan(values[:, 0]).all())
    if (is_square and height > 1) or _side(_right_aligned(values)):
        return True
    if rows and titles and width > 1:
        # Features that are merely numbered like the rows share those names too.
        names = [{loosely(n) for n in ns if not n.isdigit()} for ns in (rows[: 2 * width], titles)]
        # Names of one pattern on both axes, such as s01.fna, suggest distances between two sets.
        patterns = [{re.sub(r"\d+|^.+(?=\.[a-z]\w{1,4}$)", "#", n) for n in each} for each in names]
        is_alike = len(patterns[1]) == 1 and patterns[0] == patterns[1] and not (values < 0).any()
        if is_alike or 2 * len(names[0] & names[1]) > min(height, width):
            return True
    size = min(height, width, 9) - 1
    corners = (values[top:, left:][:size, :size] for top in (0, 1) for left in (0, 1))
    return size > 3 and any((c == c.T).all() and len(np.unique(c)) > size for c in corners)


def read_matrix(job: Job, values: Floats, rows: Names, titles: Names) -> Reading:
    """Read a table of numbers whose rows, columns, both or neither have names."""
    require_distinct(rows, "rows")
    require_distinct(titles, "columns")
    if not rows or titles in ([], rows):
        values = _right_aligned(values)
    if side := _side(values):
        values, rows, titles = _whole_triangle(values, side, rows, titles)
    if titles and not set(map(loosely, rows)).isdisjoint(map(loosely, titles)):
        values = values if rows == titles else _match_columns(job, values, rows, titles)
    elif {*values.shape, len(titles or values)} != {len(values)} or not values.size:
        remedy = "of pairs, choose the names and the value as columns"
        remedy = remedy if job.kind else "if the columns are not entities, pass kind='features'"
        if not rows and values.shape[1] == len(values) + 1:
            remedy = "if the first column has the names, pass id_column='1'"
        raise ValueError(
            "a matrix must be square, with a value between every two entities, but this has "
            f"{values.shape[0]:,} rows and {values.shape[1]:,} columns of numbers; {remedy}"
        )
    elif not job.kind and _is_merely_square(values):
        choices = "kind='features' or kind='distance' or kind='similarity'"
        raise ValueError(f"the table is square but not symmetric; pass {choices}")
    elif side and not (job.kind or rows or titles) and len(values) < 4:  # largest by chance
        raise ValueError("the triangle is too small to tell; pass kind='distance' or 'similarity'")
    elif side and not (rows and titles) and not has_diagonal(values):
        raise ValueError(
            "the triangle has no diagonal, so an entity's row is lacking; add its name"
        )
    elif rows and titles:
        job.notes.append("rows and columns share no name, so they were matched by position")
    return from_square(job, values, rows or titles, f"{'triangular' if side else 'square'} matrix")


def has_diagonal(triangle: Floats) -> bool:
    """Tell whether the diagonal is blank, or what entities have with themselves: 0, or the most."""
    own = triangle.diagonal()
    largest = np.fmax(np.fmax.reduce(triangle), np.fmax.reduce(triangle, 1))
    return bool(np.isnan(own[0]) or np.mean((own >= largest) | (abs(own) <= 1e-6 * largest)) >= 0.9)


def _side(values: Floats) -> int:
    """Return 1 if the values are an upper triangle, -1 if a lower one, and else 0."""
    if np.ptp(values.shape) > 1 or not values.size:
        return 0
    lacks = [np.isnan([half[0, -1], *half.diagonal(1)]).all() for half in (values, values.T)]
    return int(lacks[1]) - int(lacks[0])


def _right_aligned(values: Floats) -> Floats:
    """Move the rows of an upper triangle into place, if they were written flush left."""
    if np.ptp(values.shape) > 1 or not np.isnan(values[-1, -1:]).any():
        return values
    blanks = [int(np.cumprod(np.isnan(row[::-1])).sum()) for row in values]
    is_flush = blanks[0] <= 1 and (np.diff(blanks) == 1).all()
    return np.array([*map(np.roll, values, blanks)]) if is_flush else values


def _whole_triangle(
    values: Floats, side: int, rows: Names, titles: Names
) -> tuple[Floats, Names, Names]:
    """Add the row and the column that a triangle without a diagonal would have empty."""
    size, width = values.shape
    early, late = (rows, titles) if side > 0 else (titles, rows)
    if early[1:] and early[1:] == late[:-1] and early[0] not in late:  # as R prints it
        rows = titles = [early[0], *late]
        size += 1
    elif not rows and width >= size + bool(titles):
        size += not has_diagonal(values[:, -size:] if side > 0 else values[:, :size])
    down, across = size - len(values), size - width
    if across > 0 or (down and not across):
        padding = ((0, down), (across, 0)) if side > 0 else ((down, 0), (0, across))
        values = np.pad(values, padding, constant_values=np.nan)
    return values, rows, titles


def _is_merely_square(values: Floats) -> bool:
    """Tell whether the top left of a square has neither symmetry nor a zero diagonal."""
    corner = np.nan_to_num(values[:200, :200], posinf=0, neginf=0)
    both = (corner != 0) & (corner.T != 0)
    return any(corner.diagonal()) and not np.allclose(corner[both], corner.T[both], rtol=0.05)


def _match_columns(job: Job, values: Floats, rows: Names, titles: Names) -> Floats:
    """Put the columns in the order of the rows."""
    down, across = (pd.Index(map(loosely, names)) for names in (rows, titles))
    if set(rows) == set(titles) or not (down.is_unique and across.is_unique):
        down, across = pd.Index(rows), pd.Index(titles)
    lone = {
        "column for the row": list(compress(rows, ~down.isin(across))),
        "row for the column": list(compress(titles, ~across.isin(down))),
    }
    if faults := [f"no {what} {listing(names, 3)}" for what, names in lone.items() if names]:
        raise ValueError(
            f"the matrix has {' and '.join(faults)}, but clustering needs a value between every "
            "two entities; correct the names, or add what is lacking"
        )
    job.notes.append("matched columns to rows by name")
    return values.take(list(across.get_indexer(down)), axis=1)
