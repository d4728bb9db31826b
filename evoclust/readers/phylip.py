"""PHYLIP matrices: a count, then each entity's name and values, perhaps over several lines."""

import re

import numpy as np

from evoclust._support.arrays import Floats
from evoclust.readers.cells import MISSING, is_integer, is_number, require_distinct
from evoclust.readers.matrix import has_diagonal
from evoclust.readers.pairwise import from_square
from evoclust.readers.reading import Job, Reading
from evoclust.relation import require_memory

# A name ends at the first blank (relaxed PHYLIP), at a tab (Mash), after ten characters (strict)
# or after a number of its own.
_NAMES = (r"\s*\S+", r"[^\t]*", r".{0,10}", r"\s*\S+\s*\S*")


def is_phylip(lines: list[str]) -> bool:
    """Tell whether the file starts with a count, and goes on with more than a column of numbers."""
    start = [line.strip() for line in lines[:6] if line.strip()]
    if len(start) < 2 or not is_integer(start[0]):
        return False
    if [len(line.split()) for line in start[1:3]] == [2, 3] and is_number(start[1].split()[0]):
        return int(start[0]) + 1 == sum(map(bool, map(str.strip, lines)))  # or a bare triangle
    return any(len(line.split()) > 1 for line in start)


def read_phylip(job: Job, lines: list[str]) -> Reading:
    """Read a square or a triangle; PHYLIP's programs write -1 for a pair without a distance."""
    names, values = _names_and_values(lines)
    require_distinct(names, "entities")
    if job.options.kind != "similarity" and (values[values < 0] == -1).all():
        values[values < 0] = np.nan
    return from_square(job, values, names, "PHYLIP matrix")


def _names_and_values(lines: list[str]) -> tuple[list[str], Floats]:
    (_, count), *body = ((at, line.rstrip()) for at, line in enumerate(lines, 1) if line.strip())
    size = int(count)
    if not 0 < size <= len(body) or size * (size - 1) > sum(len(line) for _, line in body):
        raise ValueError(f"the first line announces {size} entities, but the file holds fewer")
    require_memory(8 * size**2, "the matrix", "A list of the close pairs needs less.")
    row = np.arange(size)
    first, last = np.zeros_like(row), np.full_like(row, size)
    # The columns that each row spans: a square, then either triangle without and with a diagonal.
    spans = [(first, last), (first, row), (first, row + 1), (row + 1, last), (row, last)]
    faults = []
    for name in _NAMES:
        for starts, stops in spans:
            try:
                parts = list(map(slice, starts, stops))
                names, values = _parse(body, parts, re.compile(rf"({name})(.*)"))
                if (starts is first and stops is last) or has_diagonal(values):
                    return names, values
                faults.append((body[-1][0], "the triangle's diagonal is neither 0 nor highest"))
            except _Misfit as fault:
                faults.append(fault.args)
    line, reason = max(faults, key=lambda found: found[0])  # the reading that got furthest
    raise ValueError(f"line {line} of a PHYLIP matrix of {size} entities: {reason}")


class _Misfit(Exception):
    """The lines do not have the layout being tried; the arguments are a line number and why."""


def _parse(
    body: list[tuple[int, str]], spans: list[slice], pattern: re.Pattern[str]
) -> tuple[list[str], Floats]:
    names: list[str] = []
    rows, lines, at = [], iter(body), 0
    for span in spans:
        at, line = next(lines, (at, ""))
        if not line:
            raise _Misfit(at, f"the file ends after {len(names)} entities")
        name, rest = pattern.findall(line)[0]
        cells, wanted = rest.split(), span.stop - span.start
        while len(cells) < wanted and (more := next(lines, None)):
            continued = more[1].split()
            if continued[0] not in MISSING and not is_number(continued[0]):
                break
            at, cells = more[0], cells + continued
        if len(cells) != wanted:
            raise _Misfit(at, f"{name.strip()!r} has {len(cells)} values where {wanted} are due")
        try:
            rows.append(np.array(["nan" if cell in MISSING else cell for cell in cells], float))
        except ValueError as error:
            raise _Misfit(at, str(error)) from None
        names.append(name.strip())
    if more := next(lines, None):
        raise _Misfit(more[0], "there are more lines than entities")
    values = np.full((len(spans), len(spans)), np.nan)
    for target, span, row in zip(values, spans, rows, strict=True):
        target[span] = row
    return names, values
