"""What the caller says about a file, and what reading it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evoclust.relation import Relation

CHOICES = {
    "kind": ("distance", "similarity", "features"),
    "scale": ("standard", "minmax"),
    "missing": ("drop", "median"),
    "decimal": (".", ","),
}


@dataclass(frozen=True)
class Options:
    """The keywords of `read`, which describes them."""

    kind: str | None = None
    metric: str | None = None
    id_column: str | None = None
    columns: Sequence[str] = ()
    drop: Sequence[str] = ()
    scale: str | None = None
    missing: str | None = None
    header: bool | None = None
    separator: str | None = None
    decimal: str | None = None
    sheet: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                raise ValueError(f"--{name} must be one of {choices}, not {getattr(self, name)!r}")
        if self.metric in ("precomputed", "similarity"):
            raise ValueError("--metric is for features; use --kind distance or --kind similarity")
        if self.separator is not None and len(self.separator) != 1:
            raise ValueError(f"--separator must be one character, not {self.separator!r}")
        if isinstance(self.columns, str) or isinstance(self.drop, str):
            raise ValueError("columns and drop must be lists of names, not strings")

    @property
    def pairwise(self) -> bool:
        """Whether the caller says that the file holds a value for each pair."""
        return self.kind in ("distance", "similarity")


@dataclass
class Job:
    """One file being read: the caller's options, and what has been found out so far."""

    options: Options
    usually_distance: bool = False
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Reading:
    """A file's content, and how it was understood; `str()` gives the whole account.

    Attributes:
        relation: The dissimilarities, with the entities' names if the file has any.
        kind: "distance", "similarity" or "features".
        layout: How the file was arranged, in a few words.
        notes: Everything that was inferred, combined or left out.
        unit: Multiplies the relation's distances to give kilometres for places; otherwise 1.
    """

    relation: "Relation"
    kind: str
    layout: str
    notes: tuple[str, ...]
    unit: float = 1.0

    @property
    def ids(self) -> Sequence[str]:
        """The entities' names, or their row numbers from 0 if they have none."""
        return self.relation.names or [str(row) for row in range(len(self.relation))]

    def __str__(self) -> str:
        content = {"distance": "distances", "similarity": "similarities"}.get(self.kind, self.kind)
        headline = f"{len(self.relation):,} entities, {content} from a {self.layout}"
        return "\n  - ".join([headline, *self.notes])
