"""Tell a table from what surrounds it: comments, titles, units, totals and footnotes."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import pairwise, takewhile
from typing import Any

import pandas as pd

from evoclust._support.arrays import Bools
from evoclust.readers.cells import is_id_title, is_number, is_word
from evoclust.readers.dialect import TELLING_COLUMNS, Row

COMMENTS = ("# ", "##", "#\n", "#q2:")  # "#query" and "#1" are names

_NO_CONTENT = ' \t\n,;|"`\x1a'
_OPEN_QUOTE = re.compile(r'(^|[,;\t])"[^"]*$')
_CAPTION = re.compile(r"[^\W\d][\w ]*:(\s|$)")  # "Source: ..."
_TOTAL = re.compile(r"((grand )?totals?|sum|mean|average|median):?", re.I)
# "Max" and "SD" could be names, so these count only below a total.
_STATISTIC = re.compile(r"(sd|std|stdev|min|max|count|n):?", re.I)


def find_records(lines: list[str]) -> Any:
    """Return a Series of the lines that hold anything, with any that break inside quotes joined."""
    unbalanced = [at for at, line in enumerate(lines) if '"' in line and line.count('"') % 2]
    for start, end in pairwise([*unbalanced, 0]):
        if _OPEN_QUOTE.search(lines[start].replace('""', "")) and lines[start].count('"') % 2:
            if not end:
                raise ValueError(f"line {start + 1} has a quotation mark that is never closed")
            if _are_rows(parts := lines[start : end + 1]):
                raise ValueError(
                    f"the quotation marks in lines {start + 1} and {end + 1} would join rows into "
                    "one cell; remove them, or write each twice inside quotes"
                )
            lines[start : end + 1] = ["".join(parts)] + [""] * (end - start)
    blank = [at for at, line in enumerate(lines) if not line.lstrip(_NO_CONTENT)]
    return pd.Series(lines, dtype=object).drop(blank)


def _are_rows(parts: list[str]) -> bool:
    """Tell whether the lines that quotes would join each have the cells and numbers of a row."""
    separator = r"[,;\t]" if re.search(r"[,;\t]", parts[0] + parts[-1]) else r"\s+"
    rows = [re.split(separator, line.replace('"', "").strip(" \n")) for line in parts]
    width, count = Counter(map(len, rows)).most_common(1)[0]
    has_numbers = all(_has_number(rows[end]) for end in (0, -1))
    return count > 0.7 * len(rows) and (has_numbers or (width > 1 and count > 3))


def count_titles(rows: list[Row]) -> int:
    """Count the rows above the table, such as a title or details of the export."""
    filled = [[cell for cell in row if cell] for row in rows]
    sizes = [len(row) for row in filled]
    starts = [row[:TELLING_COLUMNS] for row in filled]
    words = [sizes[at] * sum(map(is_word, row)) / (len(row) or 1) for at, row in enumerate(starts)]
    wordiest = words.index(max(words))
    below = wordiest + 1
    if sizes[below + 1 :] and sizes[wordiest] > max(sizes[below:]) == words[below]:
        return below  # a sentence with more commas than the header under it
    is_header = words[wordiest] > max(sizes[:wordiest], default=1) and any(map(_has_number, starts))
    if is_header and sizes[wordiest] >= max(sizes) - 1:
        return wordiest
    # A lower triangle also starts with a lone word, unless its rows end in a constant diagonal.
    triangle = sizes[:3] == [1, 2, 3] and len({row[-1] for row in filled[1:] if row}) > 1
    if triangle or max(sizes) == 1:
        return 0
    return len(list(takewhile(lambda row: len(row) == 1 and is_word(row[0]), filled)))


def starts_with_units(titles: Row, rows: list[Row]) -> bool:
    """Tell whether the first row under a header has no name, and words for numbers: ",cm,kg"."""
    if len(rows) < 2 or len(rows[0]) < 2 or _has_number(rows[0]):
        return False
    units = [unit for unit, cell in zip(*rows[:2], strict=False) if is_number(cell)]
    if not rows[0][0] and (is_word(rows[1][0]) or is_id_title(titles[0] or "id")):
        return any(units)
    return is_number(rows[1][0]) and any(map(is_word, units))


def count_footers(rows: list[Row], set_apart: Bools, titles: Collection[str]) -> int:
    """Count the totals and notes among a file's last `rows`.

    `set_apart` marks the rows that follow a blank line, and `titles` is the table's top row.
    """
    filled = [[cell for cell in row if cell] or [""] for row in rows]
    if [len(row) for row in filled[-4:]] == [4, 3, 2, 1]:  # the tip of an upper triangle
        return 0
    for start in range(1, len(rows)):
        above, first = filled[start - 1], filled[start]
        if not _has_number(above) or (first[0] in titles and above[0] in titles):
            continue
        is_prose = all(map(is_word, first)) and (set_apart[start] or first[0][0] in "#(*")
        opens = is_prose or _is_caption(first, above) or _is_summary(first, _TOTAL)
        rest = (row for row in filled[start:] if not _is_summary(row, _TOTAL, _STATISTIC))
        if opens and all(all(map(is_word, row)) or _is_caption(row, above) for row in rest):
            return len(rows) - start
    return 0


def _has_number(row: Row) -> bool:
    return any(map(is_number, row))


def _is_caption(row: Row, data: Row) -> bool:
    return bool(_CAPTION.match(row[0])) and (len(row) < len(data) or not _has_number(row))


def _is_summary(row: Row, *names: re.Pattern[str]) -> bool:
    return any(name.fullmatch(row[0]) for name in names) and not any(map(is_word, row[1:]))
