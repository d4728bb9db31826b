"""Work out from a few rows how a table is written: separator, decimal mark and header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, pairwise, zip_longest
from typing import TypeAlias

from evoclust.readers.cells import (
    MISSING,
    is_id_title,
    is_integer,
    is_number,
    is_text,
    is_word,
    undress,
)

Row: TypeAlias = list[str]

TELLING_COLUMNS = 100  # more say nothing new about a wide table
_MARKED = re.compile(r"[+-]?(\d{1,3}(?=[.,]\d{3})[.,\d]*|\d*)(?<![.,])[.,]\d+([Ee].*)?")
_GROUPED = re.compile(r"-?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")


def split(lines: Iterable[str], separator: str) -> list[Row]:
    """Split each line into cells without padding; the separator " " is any run of blanks."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    rows = (next(csv.reader([line], delimiter=separator, skipinitialspace=True)) for line in lines)
    try:
        return [[cell.strip() for cell in row] for row in rows]
    except csv.Error as error:
        raise ValueError(f"the file is damaged or is no table ({error})") from error


def find_separator(lines: list[str], decimal: str | None) -> str:
    """Return the tab, semicolon, comma, " " or bar that sets the numbers apart."""
    marked = [line.strip() for line in lines if "," in line]
    if marked and all(re.fullmatch(r"[+-]?\d+,\d+([Ee][+-]?\d+)?", line) for line in marked):
        if decimal == ",":
            return ";"
        raise ValueError(
            f"{marked[0]!r} may be one number or two; pass decimal=',' or separator=','"
        )
    starts = [line[:1000].replace("\n", " ") for line in lines]
    cells = {}
    for mark in "\t;, |":
        rows = [row for row in split(starts, mark) if len(row) > 1]
        if 2 * len(rows) >= len(starts):
            cells[mark] = [cell for row in rows for cell in row]
    numbers = Counter({mark: sum(map(is_number, cells[mark])) for mark in cells})
    # Blanks may part numbers with decimal commas, as commas may part names with blanks.
    commas = [cell for cell in cells.get(" ", ()) if "," in cell]
    if commas and all(map(is_number, commas)) and numbers[" "] >= numbers[","]:
        numbers[","] = 0
    by_preference = ["\t", max(";,", key=numbers.__getitem__), " ", "|"]
    found = [m for least in (len(starts) / 2, 1) for m in by_preference if numbers[m] >= least]
    return (found or list(cells) or [","])[0]


def find_decimal(rows: list[Row], separator: str) -> str:
    """Return the decimal mark that most numbers have; ask if the marks may group thousands."""
    plain = ([undress(cell)[0] for cell in row[:TELLING_COLUMNS]] for row in rows)
    columns = list(zip_longest(*plain, fillvalue=""))
    marked = list(filter(_MARKED.fullmatch, chain(*columns)))
    marks = Counter(max(".,", key=cell.rfind) for cell in marked if not _GROUPED.fullmatch(cell))
    if marks or not marked:
        return max(".,", key=marks.__getitem__)
    # Points in thousands go with semicolons; between tabs, only whole numbers hint at them.
    is_mixed = any(any(map(_MARKED.fullmatch, c)) and any(map(is_integer, c)) for c in columns)
    if "," in "".join(marked) or separator == ";" or (separator == "\t" and is_mixed):
        mark, other = ",." if "," in marked[0] else ".,"
        raise ValueError(
            f"the mark in {marked[0]!r} may stand for decimals or thousands; "
            f"pass decimal={mark!r} for decimals or decimal={other!r} for thousands"
        )
    return "."


def refuse_split_decimals(top: Row, rows: list[Row]) -> None:
    """Refuse rows whose one cell too many may be the decimals of a number with a comma."""
    is_split = any(row[-1].isdigit() and is_integer(row[-2]) for row in rows if len(row) > 1)
    if is_split and top[0] != rows[0][0] and not any(map(_is_fraction, chain(*rows))):
        raise ValueError(
            "the rows have one cell more than the header; if numbers have decimal commas, save "
            "the file with semicolons, and if the first column is untitled pass id_column='1'"
        )


def has_header(rows: list[Row]) -> bool:
    """Tell whether the first row names the columns; ask where it could as well be data."""
    top, *below = (row[:TELLING_COLUMNS] for row in rows)
    if not below:
        return not any(map(is_number, top))
    if _starts_matrix([top, *below]):
        return False
    if _has_corner(top, below) or (_starts_matrix(below) and len(set(top)) == len(top)):
        return True
    columns = list(zip_longest(top, *below, fillvalue=""))
    if all(is_text(cells) and title not in cells for title, *cells in columns):
        return True  # among categories, only titles never recur
    over_numbers = [cell for cell, *cells in columns if cell not in MISSING and not is_text(cells)]
    words = sum(map(is_word, over_numbers))
    if words and 2 * words >= len(over_numbers) and not any(map(_is_fraction, over_numbers)):
        return True
    fractions = any(_is_fraction(cell) for row in below for cell in row)
    if fractions and len(top) > 1 and top == [str(at) for at in range(len(top))]:
        return True  # how pandas names columns that have no names
    if words or _may_be_scale(over_numbers, below[0], fractions):
        raise ValueError(
            f"the first row ({', '.join(top[:4])}, ...) may hold column names or data; "
            "pass header=True or header=False"
        )
    return False


def _starts_matrix(rows: list[Row]) -> bool:
    """Tell whether `rows` begin with a symmetric 3 x 3 block of numbers with an even diagonal."""
    block = [tuple(row[:3]) for row in rows[:3]]
    if [len(row) for row in block] != [3, 3, 3] or block != list(zip(*block, strict=True)):
        return False
    (corner, *others), diagonal = block[0], {block[at][at] for at in range(3)}
    return len(diagonal) == 1 and corner not in others and all(map(is_number, block[0]))


def _may_be_scale(top: Row, second: Row, fractions_below: bool) -> bool:
    """Tell whether the numbers of the first row rise as years or wavelengths would."""
    steps, later = _steps(top), _steps(second)
    if len(steps) < 2 or min(steps) <= 0:
        return False
    if all(map(is_integer, top)) and (fractions_below or set(steps) == {1}):
        return True
    return len(steps) > 4 and max(steps) < 1.1 * min(steps) and not set(steps) & set(later)


def _steps(row: Row) -> list[float]:
    numbers = [float(undress(cell)[0].replace(",", ".")) for cell in row if is_number(cell)]
    return [after - before for before, after in pairwise(numbers[:8])]


def _has_corner(top: Row, below: list[Row]) -> bool:
    """Tell whether the first cell marks a header, even one whose names are numbers."""
    corner, first_column = top[0], [row[0] for row in below]
    if is_id_title(corner) and not any(map(is_id_title, first_column)):
        return True
    names_recur = len(set(first_column) & set(top[1:])) > 2
    if any(map(_is_fraction, top)):
        return names_recur and not is_number(corner) and any(map(is_word, top))
    if not corner:
        return all(first_column)
    if is_word(corner):
        return names_recur or not is_text(first_column)
    # R leaves the corner out, so the header starts as the first column does.
    return names_recur and top[:3] == first_column[:3] and len(set(top)) == len(top)


def _is_fraction(cell: str) -> bool:
    return is_number(cell) and not is_integer(cell)


def lacks_corner(top: Row, rows: list[Row]) -> bool:
    """Tell whether a header starts with the second column's name, as R writes it."""
    first, last = [row[0] for row in rows], [row[-1] for row in rows]
    if not top[0] or not all(first) or any(map(_is_fraction, first)):
        return False
    if max(map(_filled_width, rows)) == _filled_width(top) + 1:
        return is_text(first) or not is_text(last)
    return top[0] == first[0] and len(top) < max(map(len, rows))


def _filled_width(row: Row) -> int:
    """Return the length of `row` without the empty cells at its end."""
    return next((width for width in range(len(row), 0, -1) if row[width - 1]), 0)
