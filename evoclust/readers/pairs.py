"""Lists of pairs: two names and a value on each line."""

import re
from itertools import combinations

import numpy as np
import pandas as pd

from evoclust._support.arrays import Ints
from evoclust.readers.cells import is_id_title
from evoclust.readers.kind import likely_kind, spans_magnitudes
from evoclust.readers.pairwise import from_pairs, graph_of
from evoclust.readers.reading import Job, Reading
from evoclust.readers.table import TEXT, Column, Table

_WIDEST, _MOST_CANDIDATES = 40, 12
_ENDS = re.compile(r"source target|from to|src dst|i j|u v|(id|node|name)(_?)1 \1\2(2)", re.I)
_VALUE_TITLES = {
    "distance": re.compile(r"(.*[ _.])?(dist|distances?|dissimilarity)( ?\(.*\))?", re.I),
    "similarity": re.compile(r"(.*[ _.])?(sim|similarity|identity|pident|ani)( ?\(.*\))?", re.I),
}


def read_pairs(job: Job, table: Table, columns: list[Column]) -> Reading | None:
    """Read `columns` if they list pairs in only one way; ask if they may, or in several ways."""
    if job.kind == "features" or job.id_column or not 2 <= len(columns) <= _WIDEST:
        return None
    known, kind = _known_tool(table)
    if known and not job.columns and {*known} <= {*columns} and job.kind in (None, kind):
        return _read(job, table, known, kind)
    candidates = _possible_ends(columns, job.pairwise)
    if candidates and len(columns) == 2:
        raise ValueError("the pairs have no values; add a column of 1s, or pass kind='features'")
    readings = [[*ends, value] for ends in candidates for value in _values(columns, ends)]
    if not readings:
        return None
    kinds = [job.kind] if job.kind else list(_VALUE_TITLES)
    readings = [each for each in readings if each[2].title.lower() in kinds] or readings
    a, b, value = readings[0]
    is_titled = len(columns) < 5 and _ENDS.fullmatch(f"{a.title} {b.title}")
    has_ids = any(_is_id(column) for column in columns if column not in (a, b))
    is_sure = job.pairwise or is_titled or (a.is_text and _overlap(a, b) > 0.2 and not has_ids)
    if len(readings) == 1 and is_sure:
        kind = next((k for k, title in _VALUE_TITLES.items() if title.fullmatch(value.title)), None)
        return _read(job, table, readings[0], job.kind or kind)
    choices = " or ".join(_choices(table, readings, kinds))
    if is_sure:
        raise ValueError(f"several columns may hold the pairs' names or values; pass {choices}")
    raise ValueError(f"the rows may be pairs or features; pass {choices} or kind='features'")


def _known_tool(table: Table) -> tuple[list[Column], str | None]:
    """Return the names, the value and its kind, if the columns are a well-known program's."""
    columns = [column for column in table.columns if column.title or not column.is_blank]
    if len(columns) < 5 or not columns[2].is_parsed:
        return [], None
    a, b, identity, *rest = columns
    is_short = len(columns) == 5 and not table.has_header
    if is_short and rest[1].sample and all(re.fullmatch(r"\d+/\d+", c) for c in rest[1].sample):
        return columns[:3], "distance"  # Mash: distance, p-value and shared hashes
    are_names = (a.is_text and b.is_text) or (a.is_whole and b.is_whole and _overlap(a, b) > 0.5)
    if not are_names or not all(c.is_whole for c in rest[:7]) or identity.cells.max() > 100:
        return [], None
    if is_short and a.is_text and ((identity.cells > 60) & (rest[0].cells <= rest[1].cells)).all():
        return columns[:3], "similarity"  # FastANI: identity, mapped and all fragments
    if len(rest) >= 9 and rest[8].title in ("", "bitscore", "bits") and rest[7].is_parsed:
        length, mismatches, _, start, end, _, _, evalue = (column.cells for column in rest[:8])
        if evalue.min() < 1 and ((mismatches <= length) & (abs(end - start) <= 3 * length)).all():
            return [a, b, rest[8]], "similarity"  # BLAST's twelfth column is the bit score
    return [], None


def _possible_ends(columns: list[Column], is_told: bool) -> list[tuple[Column, Column]]:
    """Return the pairs of columns that may name the entities and that part the most rows."""
    size, counts = len(columns[0].cells), {}
    nameable = [c for c in columns if c.is_label or (c.is_whole and size > 3)]
    for a, b in combinations(nameable[:_MOST_CANDIDATES], 2):
        if a.is_distinct and pd.Series(a.cells).equals(pd.Series(b.cells)):
            continue  # one name written twice, as PLINK's family and individual may be
        leads, are_words = [a, b] == columns[:2], a.is_text and b.is_text
        is_usual = is_told and len(columns) == 3 and (leads or are_words)  # name, name, value
        if is_usual and not all(column.is_whole for column in columns):
            return [(a, b)]
        if is_usual or _ENDS.fullmatch(f"{a.title} {b.title}"):
            least = 0.0
        elif are_words and _overlap(a, b) > 0.2:
            least = 0.5
        elif are_words and leads and not all(column.is_text for column in columns):
            least = 1 if a.is_distinct or any(map(_is_id, columns)) else 0.99  # from two sets
        elif a.is_whole and b.is_whole and 2 < len(columns) < size and a.title.lower() != "x":
            # Pairs come grouped by entity, or are so many that features would repeat by chance.
            is_grouped = any(2 * np.count_nonzero(np.diff(c.cells)) < size for c in (a, b))
            is_alike = len(columns) == 3 and a.title[:2] == b.title[:2]
            may_be = is_grouped or (leads and (is_alike or size > 4 * len(a.levels)))
            fits = may_be and _overlap(a, b) > 0.5 and not any(map(_is_id, columns))
            least = (0.9 if is_grouped else 1 - 0.5 / size) if fits else 1
        else:
            continue
        if least < 1 and (count := _count_pairs(a, b)) > least * size:
            counts[a, b] = count
    best = [ends for ends, count in counts.items() if count == max(counts.values())]
    return best[:1] if is_told and len(columns) == 3 else best


def _is_id(column: Column) -> bool:
    is_named = is_id_title(column.title) or column.is_label
    return is_named and len(column.cells) > 3 and column.is_distinct


def _overlap(a: Column, b: Column) -> float:
    return len(a.levels.intersection(b.levels)) / max(len(a.levels), len(b.levels))


def _count_pairs(a: Column, b: Column) -> int:
    return len(pd.unique(pd.factorize(a.cells)[0] * (len(b.cells) + 1) + pd.factorize(b.cells)[0]))


def _values(columns: list[Column], ends: tuple[Column, Column]) -> list[Column]:
    """Return the columns of numbers, less those that tell of one entity only, such as its size."""
    numbers = [c for c in columns if c not in ends and not c.is_text and not c.is_blank]
    of_both = (c for c in numbers if all(_count_pairs(end, c) > len(end.levels) for end in ends))
    return numbers if len(numbers) == 1 else list(of_both) or numbers


def _choices(table: Table, readings: list[list[Column]], kinds: list[str]) -> list[str]:
    """Return the options for each reading; if some hold up as distances or similarities, those."""
    choices: dict[str, tuple[bool, bool]] = {}
    # Of columns that name the same entities, such as names and checksums, the shorter is offered.
    a, b, _ = min(readings, key=lambda each: (each[0].is_whole, len(str(each[0].cells[0]))))
    codes, names = _number_names(table, [a, b])
    for value in [value for *ends, value in readings if ends == [a, b]][:_MOST_CANDIDATES]:
        values = table.numbers(value)
        likely, _ = likely_kind(graph_of(Job(), codes, values, len(names), names))
        scale = ", scale='log'" * spans_magnitudes(values)
        for kind in kinds:
            options = f"columns={[a.name, b.name, value.name]}, kind={kind!r}{scale}"
            # Beside fractions, whole numbers are lengths, counts and positions.
            choices[options] = kind == likely, kind == likely and not value.is_whole
    return [options for options, rank in choices.items() if rank == max(choices.values())]


def _read(job: Job, table: Table, columns: list[Column], kind: str | None) -> Reading:
    """Read the two names and the value in `columns`."""
    *ends, value = columns
    (codes, names), values = _number_names(table, ends), table.numbers(value).astype(float)
    _check_spellings(job, names, np.bincount(codes.ravel()))
    strays = np.isnan(values) & (np.bincount(codes.ravel())[codes] == 1).all(axis=0)
    if strays.any():
        fault = "there is no value, and the names occur nowhere else; start a note with '# '"
        table.refuse(strays, value, fault)
    if ends[0].title in names and ends[1].title in names and job.header is None:
        raise ValueError(f"the first pair's value, {value.title!r}, is not a number")
    if len(table.columns) >= 12 and _known_tool(table)[0]:  # BLAST lists a pair's best hit first
        values[pd.DataFrame(codes.T).duplicated()] = np.nan
    job.notes.append(f"names in {ends[0].name!r} and {ends[1].name!r}, values in {value.name!r}")
    job.kind = kind
    return from_pairs(job, codes, values, len(names), names)


def _number_names(table: Table, ends: list[Column]) -> tuple[Ints, list[str]]:
    """Number the names by first appearance; an accent is the same however it is stored."""
    codes, spellings = pd.factorize(pd.concat(map(table.names, ends)))
    composed = spellings.str.normalize("NFC")
    codes, order = pd.factorize(pd.factorize(composed)[0][codes].reshape(2, -1).ravel("F"))
    return codes.reshape(-1, 2).T, spellings[~composed.duplicated()][order].tolist()


def _check_spellings(job: Job, names: list[str], counts: Ints) -> None:
    """Point out names that may be one name typed in two ways."""
    plain = pd.Index(names, TEXT).str.normalize("NFKC").str.lower().str.rstrip(".")
    if len(repeated := plain[plain.duplicated()]):
        twins = np.flatnonzero(plain == repeated[0])
        doubt = f"{names[twins[0]]!r} and {names[twins[1]]!r} are nearly the same name"
        if counts[twins].min() == 1 and counts[twins].max() > max(3, len(names) / 2):
            raise ValueError(f"{doubt}, and one occurs only once; spell them alike or rename one")
        job.notes.append(f"{doubt}, but were kept apart")
