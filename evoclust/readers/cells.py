"""What the text of a cell can be, and when two names are the same."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

MISSING = frozenset(
    ["", "NA", "N/A", "n/a", "na", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "-", "?"]
)

_NUMBER = re.compile(r"[+-]?((\d+([.,]\d*)?|\.\d+)(e[+-]?\d+)?|inf|infinity)", re.I | re.A)
# Such as "(1.5)", "12%" or "1,200.5": not read as numbers, but not to be taken for names either.
_DRESSED_NUMBER = re.compile(r"[-(\u2212$€£]?([\d,\s]*\.?|[\d.\s]*,)\d+[-)%]?")
_INTEGER = re.compile(r"[+-]?\d{1,30}", re.A)
_ID_TITLE = re.compile(
    r"(?i:id|name|index|sample|unnamed: 0|.*[ _.](id|name)|id[ _.].*)|.*[a-z]I[Dd]"
)


def is_number(cell: str) -> bool:
    """Tell whether `cell` is a number, with a decimal point or a decimal comma."""
    return _NUMBER.fullmatch(cell) is not None


def is_integer(cell: str) -> bool:
    """Tell whether `cell` is written with digits alone, as a numeric name would be."""
    return _INTEGER.fullmatch(cell) is not None


def is_padded(cell: str) -> bool:
    """Tell whether `cell` is a code with leading zeros, such as 007."""
    return len(cell) > 1 and cell.startswith("0") and cell.isdigit()


def is_word(cell: str) -> bool:
    """Tell whether `cell` is none of a number, a mark for a missing one, true and false."""
    if cell in MISSING or is_number(cell) or cell.lower() in ("true", "false"):
        return False
    return len(cell) > 30 or not _DRESSED_NUMBER.fullmatch(unicodedata.normalize("NFKC", cell))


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


def listing(names: Sequence[str], limit: int = 6) -> str:
    """Join the first few `names` for a message."""
    more = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(map(repr, names[:limit])) + more
