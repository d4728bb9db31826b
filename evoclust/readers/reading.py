"""What the caller says about a file, and what reading it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from evoclust.preparation import LogScale, Preparation
from evoclust.relation import Relation

_CHOICES = {
    "kind": ("distance", "similarity", "features"),
    "scale": ("standard", "minmax", "log", "none"),
    "missing": ("drop", "median"),
    "decimal": (".", ","),
}


@dataclass
class Job:
    """One file being read: the keywords of `read`, and what has been found out so far."""

    kind: str | None = None
    metric: str | None = None
    id_column: str | None = None
    columns: Sequence[str] = ()
    describe: Sequence[str] = ()
    drop: Sequence[str] = ()
    scale: str | None = None
    missing: str | None = None
    preparation: Preparation | None = None
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    usually_distance: bool = field(default=False, init=False)
    notes: list[str] = field(default_factory=list, init=False)

    def __post_init__(self) -> None:
        for name, choices in _CHOICES.items():
            if (value := getattr(self, name)) not in (None, *choices):
                raise ValueError(f"{name}={value!r} is not one of {choices}")
        if self.metric in ("precomputed", "similarity"):
            raise ValueError("a metric is for features; pass kind='distance' or kind='similarity'")
        if self.separator is not None and len(self.separator) != 1:
            raise ValueError(f"separator={self.separator!r} is not one character")
        if any(isinstance(names, str) for names in (self.columns, self.describe, self.drop)):
            raise ValueError("columns, describe and drop must be lists of names, not strings")
        if self.preparation:
            self.kind, self.columns = "features", self.preparation.columns
            if self.header is None and self.preparation.has_titles:
                self.header = True

    @property
    def pairwise(self) -> bool:
        """Whether the caller says that the file holds a value for each pair."""
        return self.kind in ("distance", "similarity")


@dataclass(frozen=True)
class Reading:
    """A file's content, and how it was understood; `str()` gives the whole account.

    Attributes:
        relation: The dissimilarities, with the entities' names if the file has any.
        kind: "distance", "similarity" or "features".
        layout: How the file was arranged, in a few words.
        notes: Everything that was inferred, combined or left out.
        unit: Multiplies the relation's distances to give kilometres for places; otherwise 1.
        table: For dense features, a DataFrame with a row per entity, in the file's own units and
            with nothing filled in. It has the describing columns too, but not the names.
        preparation: For dense features, how `table` became the relation's features.
        unplaced: The name of each row that is no entity, for want of any value, by its place.
        log_scale: With `scale="log"`, how the file's values became the relation's.
    """

    relation: Relation
    kind: str
    layout: str
    notes: tuple[str, ...]
    unit: float = 1.0
    table: Any = None
    preparation: Preparation | None = None
    unplaced: dict[int, str] = field(default_factory=dict)
    log_scale: LogScale | None = None

    @property
    def ids(self) -> Sequence[str]:
        """The entities' names, or their row numbers from 0 if they have none."""
        return self.relation.names or [str(row) for row in range(len(self.relation))]

    def by_row(self, values: Sequence[Any], fill: Any = None) -> list[Any]:
        """Return the entities' `values` with `fill`, or else its name, for each unplaced row."""
        given, rows = iter(values), range(len(values) + len(self.unplaced))
        fills = self.unplaced if fill is None else dict.fromkeys(self.unplaced, fill)
        return [fills[row] if row in fills else next(given) for row in rows]

    def __str__(self) -> str:
        content = {"distance": "distances", "similarity": "similarities"}.get(self.kind, self.kind)
        headline = f"{len(self.relation):,} entities, {content} from a {self.layout}"
        return "\n  - ".join([headline, *self.notes])
