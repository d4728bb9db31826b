"""What the text of a cell can be, and when two names are the same."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

MISSING = frozenset(
    ["NA", "N/A", "n/a", "na", "n.a.", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None",
     "", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", ".", "*"]
)  # fmt: skip

_TRUTHS = {"true": "1", "false": "0"}
_NUMBER = re.compile(r"[+-]?((\d+([.,]\d*)?|\.\d+)(e[+-]?\d+)?|inf|infinity)", re.I | re.A)
_WITH_UNIT = re.compile(r"(-?)([$€£]?)\s?(-?[\d.,]+)\s?([%$€£]?)")
_THOUSANDS_SPACE = re.compile(r"(?<=\d)[\xa0\u202f](?=\d{3})")
# Such as "(1.5)", "<0.1" or "1,200.5": not read as numbers, but not to be taken for names either.
_NEAR_NUMBER = re.compile(
    r"[-(<>\u2212]?[$€£]?(\d{1,3}([,.'\s]\d{3})+|\d*)([.,]?\d+)?(?<=\d)(-|\)|\s?[%€])?"
)
_INTEGER = re.compile(r"[+-]?\d{1,30}", re.A)
_ID_TITLE = re.compile(
    r"(?i:id|iid|name|index|sample|unnamed: 0|.*[-_ .](id|name)|id[ _.].*)|.*[a-z]I[Dd]"
)


def undress(cell: str) -> tuple[str, str]:
    """Part a number as it is printed from its percent or currency sign: "12 %" is ("12", "%")."""
    plain = _THOUSANDS_SPACE.sub("", cell).replace("\N{MINUS SIGN}", "-")
    if found := _WITH_UNIT.fullmatch(plain):
        return found[1] + found[3], found[2] + found[4]
    return plain, ""


def is_number(cell: str) -> bool:
    """Tell whether `cell` is a number, with a decimal point or a decimal comma."""
    return bool(_NUMBER.fullmatch(cell) or _NUMBER.fullmatch(undress(cell)[0]))


@lru_cache(2**16)
def read_number(cell: str, decimal: str, allow_thousands: bool) -> tuple[float, str]:
    """Return a cell's value and its percent or currency sign, or say what is wrong with it."""
    if cell in MISSING:
        return math.nan, ""
    digits, unit = undress(_TRUTHS.get(cell.lower(), cell))
    mark = "," if decimal == "." else "."
    if mark in digits and not is_word(cell):
        if not re.fullmatch(rf"-?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([{decimal}]\d*)?", digits):
            raise ValueError(f"is not a number with decimal={decimal!r}")
        if not allow_thousands:
            raise ValueError(f"needs decimal={decimal!r} if {mark!r} marks thousands")
        digits = digits.replace(mark, "")
    if not _NUMBER.fullmatch(digits):
        raise ValueError("is not a number")
    return float(digits.replace(",", ".")), unit


def is_integer(cell: str) -> bool:
    """Tell whether `cell` is written with digits alone, as a numeric name would be."""
    return _INTEGER.fullmatch(cell) is not None


def is_code(cells: Sequence[str]) -> bool:
    """Tell whether a column holds codes with leading zeros, such as 007."""
    return any(len(cell) > 2 and cell[0] == "0" and cell.isdigit() for cell in cells)


def is_text(cells: Sequence[str]) -> bool:
    """Tell whether a column holds words rather than numbers."""
    words = sum(map(is_word, cells))
    return words > 0 and 2 * words >= sum(cell not in MISSING for cell in cells)


def is_word(cell: str) -> bool:
    """Tell whether `cell` is none of a number, a mark for a missing one, true and false."""
    if cell in MISSING or is_number(cell) or cell.lower() in _TRUTHS:
        return False
    return len(cell) > 30 or not _NEAR_NUMBER.fullmatch(unicodedata.normalize("NFKC", cell))


def is_id_title(cell: str) -> bool:
    """Tell whether a column of this title holds names: "id", "sample_id", "PatientID"."""
    return _ID_TITLE.fullmatch(cell) is not None


def loosely(name: str) -> str:
    """Reduce a name to what survives retyping, and R's habit of writing "1-a" as "X1.a"."""
    plain = unicodedata.normalize("NFKC", name).casefold()
    return re.sub(r"^x(?=\d)", "", re.sub(r"\W", ".", plain))


def require_distinct(names: Sequence[str], what: str, remedy: str = "give each its own") -> None:
    """Refuse `names` if one occurs twice."""
    if len(set(names)) < len(names):
        name, count = Counter(names).most_common(1)[0]
        raise ValueError(f"{count} {what} have the name {name!r}; {remedy}")
