"""Square matrices and triangles, with rows and columns matched by name."""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from evoclust._support.arrays import Floats
from evoclust._support.text import listing
from evoclust.readers.cells import loosely, require_distinct
from evoclust.readers.pairwise import from_square
from evoclust.readers.reading import Job, Reading
from evoclust.relation import require_memory


def is_matrix(values: Floats, rows: Sequence[str] | None, titles: Sequence[str] | None) -> bool:
    """Tell whether a table may be a matrix, even a damaged one, and so is not plainly features."""
    height, width = values.shape
    if height == width > 1 or _triangle(values) is not None or _lacks_empty_row(values):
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
    return size > 3 and any(
        np.array_equal(corner, corner.T) and len(np.unique(corner)) > size for corner in corners
    )


def read_matrix(
    job: Job, values: Floats, rows: Sequence[str] | None, titles: Sequence[str] | None
) -> Reading:
    """Read a table of numbers whose rows, columns, both or neither have names."""
    require_distinct(rows or (), "rows")
    require_distinct(titles or (), "columns")
    if rows and titles and len(rows) == len(titles) > 1:
        if rows[:-1] == titles[1:] and titles[0] not in rows and np.isnan(values[0, 1:]).all():
            rows = titles = [titles[0], *rows]
            values = _with_diagonal(values, -1)
        elif rows[1:] == titles[:-1] and rows[0] not in titles and np.isnan(values[1:, 0]).all():
            rows = titles = [rows[0], *titles]
            values = _with_diagonal(values, 1)
    if not rows and _lacks_empty_row(values):
        values = values[:, ~np.isnan(values).all(axis=0)]
    if (square := _triangle(values)) is not None and not (titles and len(titles) != len(square)):
        values = square
    may_lack_row = not rows and (not titles or len(titles) == len(values) + 1)
    if may_lack_row and len(values) == values.shape[1] and _side(values):
        values = values if has_diagonal(values) else _with_diagonal(values, _side(values))
    named_twice = rows and titles and not set(map(loosely, rows)).isdisjoint(map(loosely, titles))
    if not job.options.kind and not named_twice and _is_merely_square(values):
        raise ValueError(
            "the table is square but not symmetric; pass kind='features', or if each cell relates "
            "two entities kind='distance' or kind='similarity'"
        )
    if named_twice and rows and titles and rows != titles:
        values = _match_columns(job, values, rows, titles)
    elif {*values.shape, len(titles or values)} != {len(values)} or not values.size:
        remedy = "if the columns are not entities, pass kind='features'"
        if job.options.kind:
            remedy = "of pairs, choose the names and the value as columns"
        raise ValueError(
            "a matrix must be square, with a value between every two entities, but this has "
            f"{values.shape[0]:,} rows and {values.shape[1]:,} columns of numbers; {remedy}"
        )
    elif rows and titles and not named_twice:
        job.notes.append("rows and columns share no name, so they were matched by position")
    layout = "triangular matrix" if _side(values) else "square matrix"
    if _side(values) and not titles and not has_diagonal(values):
        raise ValueError(
            "the triangle's rows do not end in a diagonal, so an entity's row is lacking; "
            "add a row with only its name"
        )
    return from_square(job, values, rows or titles, layout)


def _side(square: Floats) -> int:
    """Return 1 if only the upper triangle is given, -1 if only the lower, and else 0."""
    lacks_upper, lacks_lower = (
        bool(np.isnan(half[0, -1]) and np.isnan(half.diagonal(1)).all())
        for half in (square, square.T)
    )
    return lacks_lower - lacks_upper


def has_diagonal(triangle: Floats) -> bool:
    """Tell whether the diagonal is blank, or what entities have with themselves: 0, or the most."""
    own = triangle.diagonal()
    largest = np.fmax(np.fmax.reduce(triangle), np.fmax.reduce(triangle, 1))
    return bool(np.isnan(own[0]) or np.mean((own >= largest) | (abs(own) <= 1e-6 * largest)) >= 0.9)


def _lacks_empty_row(values: Floats) -> bool:
    """Tell whether a triangle has kept the column, but not the row, of its entity with no cell."""
    return len(values) + 1 == values.shape[1] > 2 and int(np.isnan(values).all(0).sum()) == 1


def _with_diagonal(triangle: Floats, side: int) -> Floats:
    """Add a blank diagonal, and so the empty row and column that R and journals leave out."""
    padding = ((0, 1), (1, 0)) if side > 0 else ((1, 0), (0, 1))
    return np.pad(triangle, padding, constant_values=np.nan)


def _is_merely_square(values: Floats) -> bool:
    """Tell whether the top left of a square has neither symmetry nor a zero diagonal."""
    corner = values[:200, :200]
    if len(values) != values.shape[1] or not np.nan_to_num(corner.diagonal()).any():
        return False
    given = (corner != 0) & np.isfinite(corner)
    return not np.allclose(corner[given & given.T], corner.T[given & given.T], rtol=0.05)


def _triangle(values: Floats) -> Floats | None:
    """Return the square that rows of steadily changing length stand for, if they do."""
    size, width = values.shape
    if size < 2 or width not in (size - 1, size) or not np.isnan(values[[0, -1], -1]).any():
        return None
    lengths = ((~np.isnan(values)) * np.arange(1, width + 1, dtype=np.int32)).max(axis=1)
    upper = lengths[0] > lengths[-1]
    longest = lengths.max()
    # A row of a lower triangle may end early, with a missing value.
    steps = np.arange(size) + longest - size + 1
    fits = np.array_equal(lengths[::-1], steps) if upper else (lengths <= steps + 1).all()
    if not fits or (not upper and width == size):
        return None
    require_memory(8 * size**2, "the matrix", "A list of the close pairs needs less.")
    square = np.full((size, size), np.nan)
    for row, length in enumerate(lengths):
        start = size - length if upper else 0
        square[row, start : start + length] = values[row, :length]
    return square


def _match_columns(job: Job, values: Floats, rows: Sequence[str], titles: Sequence[str]) -> Floats:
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
