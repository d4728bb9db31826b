"""PHYLIP matrices: a count, then each entity's name and values, perhaps over several lines."""

import re
from collections.abc import Iterator
from itertools import product

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust.readers.cells import MISSING, is_integer, is_number, is_word, require_distinct
from evoclust.readers.matrix import has_diagonal
from evoclust.readers.pairwise import from_square
from evoclust.readers.reading import Job, Reading
from evoclust.relation import require_memory

# A name ends at the first blank (relaxed PHYLIP), at a tab (Mash), after ten characters (strict)
# or after a number of its own.
_NAMES = (r"\s*\S+", r"[^\t]*", r".{0,10}", r"\s*\S+\s*\S*")


def is_phylip(lines: list[str]) -> bool:
    """Tell whether the file starts with a count, and goes on with more than a column of numbers."""
    start = [line.split() for line in lines[:6] if line.strip()]
    if len(start) < 2 or not is_integer(" ".join(start[0])):
        return False
    if [*map(len, start[1:3])] == [2, 3] and is_number(start[1][0]):  # perhaps a bare triangle
        return int(start[0][0]) + 1 == sum(not line.isspace() for line in lines)
    return max(map(len, start)) > 1


def read_phylip(job: Job, lines: list[str]) -> Reading:
    """Read a square or a triangle; PHYLIP's programs write -1 for a pair without a distance."""
    (_, count), *body = ((at, line.rstrip()) for at, line in enumerate(lines, 1) if line.strip())
    size = int(count)
    if not 0 < size <= len(body) or size * (size - 1) > sum(map(len, lines)):
        raise ValueError(f"the first line announces {size} entities, but the file holds fewer")
    require_memory(28 * size**2, "the matrix", "A list of the close pairs needs less.")
    lower, faults = np.tri(size, dtype=bool), []
    for name, is_given in product(_NAMES, [lower | True, ~lower.T, lower, ~lower, lower.T]):
        entities: list[tuple[str, Floats]] = []
        try:
            entities.extend(_entities(body, is_given.sum(axis=1), name))
        except ValueError as fault:
            faults.append((len(entities), str(fault)))
            continue
        names, rows = zip(*entities, strict=True)
        values = np.full((size, size), np.nan)
        values[is_given] = np.concatenate(rows)
        if is_given.all() or has_diagonal(values):
            require_distinct(names, "entities")
            if job.kind != "similarity" and (values[values < 0] == -1).all():
                values[values < 0] = np.nan
            return from_square(job, values, names, "PHYLIP matrix")
        faults.append((size, "the triangle's diagonal is neither 0 nor highest"))
    _, reason = max(faults, key=lambda found: found[0])  # of the layout that got furthest
    raise ValueError(f"in a PHYLIP matrix of {size} entities, {reason}")


def _entities(body: list[tuple[int, str]], counts: Ints, name: str) -> Iterator[tuple[str, Floats]]:
    """Yield names that match a pattern, each with its count of values."""
    lines = body[::-1]
    for count in counts:
        if not lines:
            raise ValueError("the file ends too early")
        at, line = lines.pop()
        found, rest = re.findall(rf"({name})(.*)", line)[0]
        cells = rest.split()
        while len(cells) < count and lines and not is_word(lines[-1][1].split()[0]):
            cells += lines.pop()[1].split()
        if len(cells) != count:
            raise ValueError(f"line {at}: {found.strip()!r} has {len(cells)} values, not {count}")
        yield found.strip(), np.array(["nan" if cell in MISSING else cell for cell in cells], float)
    if lines:
        raise ValueError(f"line {lines[-1][0]} is one too many")
