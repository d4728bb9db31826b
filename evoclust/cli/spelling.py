"""Rewrite the keywords that messages name, such as `kind='distance'`, as command-line options."""

import ast
import csv
import io
import re
import shlex
from typing import Any

_RENAMED = {"n_clusters": "clusters", "n_workers": "workers", "random_state": "seed"}
_UNDERSCORED = (
    "n_clusters|n_workers|random_state|min_cluster_size|max_noise|sample_size|population_size"
)
_KEYWORDS = (
    "kind|metric|id_column|columns|describe|drop|scale|missing|header|separator|decimal|sheet"
    f"|encoding|label_encoding|{_UNDERSCORED}"
)
_TEXT = "|".join(rf"{quote}(?:[^{quote}\\]|\\.)*{quote}" for quote in "'\"")
_VALUE = rf"{_TEXT}|\[(?:(?:{_TEXT})(?:, )?)*\]|True|False|\d+(?:\.\d+)?|\(\d+, \d+\)"
_MENTION = re.compile(
    rf"(?<![\w'])(?:({_KEYWORDS})=({_VALUE})(,(?= (?:{_KEYWORDS})=))?|({_UNDERSCORED})\b)"
)
KINDS = {"precomputed": "distance", "similarity": "similarity"}


def as_options(message: str) -> str:
    """Return `message` with each keyword as it would be typed in a shell."""
    return _MENTION.sub(
        lambda found: (
            _flag(found[4]) if found[4] else _option(found[1], ast.literal_eval(found[2]))
        ),
        message,
    )


def _flag(keyword: str) -> str:
    return "--" + _RENAMED.get(keyword, keyword).replace("_", "-")


def _option(keyword: str, value: Any) -> str:
    if keyword == "metric" and str(value) in KINDS:
        keyword, value = "kind", KINDS[value]
    if isinstance(value, bool):
        return _flag(keyword if value else f"no_{keyword}")
    if isinstance(value, list):
        csv.writer(text := io.StringIO(), lineterminator="").writerow(value)
        value = text.getvalue()
    word = "-".join(map(str, value)) if isinstance(value, tuple) else str(value)
    return _flag(keyword) + ("=" if word.startswith("-") else " ") + shlex.quote(word)
