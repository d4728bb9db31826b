"""What the plots share: axes, colours and the choice of entities to show."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust.core.clustering import Clustering
from evoclust.relation import Relation

NOISE_COLOUR = "0.5"
NAMED_UP_TO = 40  # entities; more names would overlap

# The greys are left to noise.
_STRONG, _PALE = (np.delete(colormaps["tab20"](range(start, 20, 2)), 7, axis=0) for start in (0, 1))


def axes_or_new(ax: Axes | None) -> Axes:
    """Return `ax`, or the axes of a new pyplot figure."""
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.subplots(layout="constrained")[1]
    return ax


def checked_labels(relation: Relation, labels: Any) -> Ints:
    """Return one integer label per entity, or refuse."""
    checked = Clustering(labels).labels
    if len(checked) != len(relation):
        raise ValueError(f"there are {len(checked)} labels for {len(relation)} entities")
    return checked


def largest_clusters(labels: Ints) -> Ints:
    """Return, in order, the labels of the clusters that get a colour to themselves."""
    present, sizes = np.unique(labels[labels != NOISE], return_counts=True)
    return np.sort(present[np.argsort(-sizes, kind="stable")[: len(_STRONG)]])


def colours(labels: Ints) -> Floats:
    """Return each entity's colour: strong in the largest clusters, and pale in the others."""
    chosen: Floats = _PALE[labels % len(_PALE)]
    chosen[labels == NOISE] = to_rgba(NOISE_COLOUR)
    for label, colour in zip(largest_clusters(labels), _STRONG, strict=False):
        chosen[labels == label] = colour
    return chosen


def add_colour_bar(ax: Axes, artist: Any, label: str, **options: Any) -> None:
    """Put a colour bar against the right edge of `ax`, whatever else the figure holds."""
    bar = ax.figure.colorbar(artist, cax=ax.inset_axes((1.03, 0, 0.035, 1)), **options)
    bar.set_label(label, parse_math=False)


def sample(size: int, most: int) -> Ints:
    """Return up to `most` of `range(size)` in order, and the same ones every time."""
    return np.sort(np.random.default_rng(0).choice(size, min(size, most), replace=False))


def caption(title: str, shown: int, size: int) -> str:
    """Add to a title that only a sample is shown, if so."""
    return title if shown == size else f"{title} ({shown:,} of {size:,})"


def counted(count: int, noun: str) -> str:
    """Return a count with its noun, in the plural if need be."""
    return f"{count:,} {noun}{'s' * int(count != 1)}"


def short(name: str) -> str:
    """Shorten a name to one line that leaves room for the plot."""
    name = "".join(letter if letter.isprintable() else " " for letter in name)
    return name if len(name) <= 20 else f"{name[:9]}…{name[-10:]}"
