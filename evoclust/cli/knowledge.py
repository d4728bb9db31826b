"""Read what the user knows of single entities: their weights, classes and links."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

from evoclust._support.arrays import NOISE
from evoclust.cli.labels import read_known, read_links
from evoclust.cli.paths import naming, read_input
from evoclust.readers import Reading


def read_with_knowledge(arguments: Namespace) -> tuple[Reading, dict[str, Any]]:
    """Return FILE without its column of weights, and the keywords for `fit`."""
    weight, encoding = arguments.weight, arguments.label_encoding
    reading = read_input(arguments, describe=arguments.describe + ([weight] if weight else []))
    known: dict[str, Any] = {}
    if weight:
        with naming(arguments.file):
            column = _weights(reading, weight)
        known["sample_weight"] = column.to_numpy(float)
        reading = replace(reading, table=reading.table.drop(columns=column.name))
    if path := arguments.known:
        with naming(path):
            known["known_labels"] = read_known(path, reading, arguments.label_column, encoding)
    for name in "must_link", "cannot_link":
        if path := getattr(arguments, name):
            with naming(path):
                known[name] = read_links(path, reading, encoding)
    return reading, known


def _weights(reading: Reading, wanted: str) -> Any:
    if reading.table is None:
        raise ValueError(f"--weight needs a table of features, but this is a {reading.layout}")
    titles = {title.casefold(): title for title in reading.table.columns}
    title = wanted if wanted in reading.table.columns else titles.get(wanted.strip().casefold())
    if title is None:
        raise ValueError(f"--weight {wanted} must be the title of a column that is not dropped")
    if reading.table[title].dtype.kind not in "iuf":
        raise ValueError(f"column {title!r} must hold only numbers to serve as --weight")
    return reading.table[title]


def account(known: dict[str, Any]) -> str:
    """Count what was given."""
    parts = []
    if "sample_weight" in known:
        parts.append(f"weights that sum to {known['sample_weight'].sum():,.10g}")
    if (labels := known.get("known_labels")) is not None:
        parts.append(f"{(labels != NOISE).sum():,} known entities in {labels.max() + 1:,} classes")
    for name in "must_link", "cannot_link":
        if name in known:
            parts.append(f"{len(known[name]):,} {name.replace('_', '-')} pair(s)")
    return ", ".join(parts)
