"""The distances, with the entities ordered by cluster."""

from functools import partial
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import FuncNorm, Normalize

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust.plots import style
from evoclust.relation import Metric, Relation

_MOST_ROWS = 500


def plot_matrix(
    data: Any, labels: Any, *, metric: Metric = "euclidean", unit: float = 1, ax: Axes | None = None
) -> Axes:
    """Draw the distances of up to 500 entities by cluster, noise last; far pairs are white.

    Args:
        data: A `Relation`, or what makes one with `metric`.
        labels: Each entity's cluster; noise is -1.
        metric: As for `Relation`.
        unit: Multiplies the distances on the colour bar, as `Reading.unit` does.
        ax: Where to draw; by default on a new figure.
    """
    relation, ax = Relation.of(data, metric), style.axes_or_new(ax)
    labels = style.checked_labels(relation, labels)
    ranks = np.where(labels == NOISE, labels.max() + 1, labels)
    order = np.argsort(ranks, kind="stable")
    size = min(len(order), _MOST_ROWS)
    shown = order[np.arange(size) * len(order) // size]
    distances = relation.block(shown, shown)
    title = style.caption("Distances by cluster", size, len(order))
    if size < len(order) and np.isinf(distances).mean() > 0.9:
        distances, title = _closest_pairs(relation, order, size // 2), "Close pairs by cluster"
    elif size > 2:
        tidy = np.lexsort((_places_in_dendrogram(distances), ranks[shown]))
        shown, distances = shown[tidy], distances[np.ix_(tidy, tidy)]

    palette = colormaps["viridis"].with_extremes(bad="white")
    distances = distances * unit
    square = (0, size, size, 0)
    norm, ticks = _colour_scale(distances)
    image = ax.imshow(distances, palette, norm, extent=square, interpolation="nearest")
    if len(ticks):
        style.add_colour_bar(ax, image, "distance", ticks=ticks, format=_three_digits)
    # A strip beside the rows shows their clusters in the map's colours.
    strip = style.colours(labels)[shown, None]
    ax.imshow(strip, extent=(-0.04 * size, -0.01 * size, size, 0), interpolation="nearest")
    ax.set(xlim=(-0.04 * size, size), xticks=[], yticks=[], title=title, frame_on=False)
    if relation.names and len(relation) <= style.NAMED_UP_TO:
        names = [style.short(relation.names[entity]) for entity in shown]
        ax.set_yticks(np.arange(size) + 0.5, names, fontsize=min(8, 220 / size), parse_math=False)
    return ax


def _colour_scale(distances: Floats) -> tuple[Normalize, Floats]:
    """Return a scale halfway between the distances and their ranks, and evenly spaced ticks.

    On a linear scale, one outlier or a crowd of nearly equal distances leaves most colours unused.
    """
    known = np.append(distances[distances < np.inf], 0)
    knots = np.unique(np.quantile(known, np.linspace(0, 1, 65)))
    if len(knots) == 1:  # as in a network without weights
        return Normalize(0, 1), np.empty(0)
    shades = (np.linspace(0, 1, len(knots)) + (knots - knots[0]) / np.ptp(knots)) / 2
    ways = partial(np.interp, xp=knots, fp=shades), partial(np.interp, xp=shades, fp=knots)
    return FuncNorm(ways, knots[0], knots[-1]), np.interp(np.linspace(0, 1, 6), shades, knots)


def _three_digits(value: float, _: Any) -> str:
    return f"{float(f'{value:.3g}'):g}"


def _places_in_dendrogram(distances: Floats) -> Ints:
    """Rank alike entities next to each other, which shows any groups inside a cluster."""
    from scipy.cluster.hierarchy import leaves_list, linkage

    pairs = distances[np.triu_indices(len(distances), 1)]
    capped = np.minimum(pairs, 2 * pairs.max(initial=0, where=pairs < np.inf) or 1)
    return np.argsort(leaves_list(linkage(capped, "average")))


def _closest_pairs(relation: Relation, order: Ints, size: int) -> Floats:
    """Give each pixel its closest pair; a sample of a sparse graph would miss nearly all."""
    indices, distances = relation.neighbours(8)
    pixel = np.argsort(order) * size // len(order)
    image = np.full((size, size), np.inf)
    np.minimum.at(image, (pixel[:, None], pixel[indices]), distances)
    return np.where(image < image.T, image, image.T)
