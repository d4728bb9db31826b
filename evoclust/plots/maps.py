"""The entities on a plane, coloured by cluster."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from evoclust._support.arrays import NOISE, Floats, Ints
from evoclust.plots import style
from evoclust.plots.positions import PARTS, Positions, embed
from evoclust.relation import Metric, Relation

_MOST_POINTS = 20_000


def plot_map(
    data: Any,
    labels: Any,
    *,
    metric: Metric = "euclidean",
    embedding: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw up to 20,000 entities, coloured by cluster, with noise as grey crosses.

    Two features are drawn as they are; other data is placed by classical scaling if it is nearly
    flat, and else up to 1,500 entities by t-SNE.

    Args:
        data: A `Relation`, or what makes one with `metric`.
        labels: Each entity's cluster; noise is -1.
        metric: As for `Relation`.
        embedding: Positions to use instead, such as `SMCR.embedding_`.
        ax: Where to draw; by default on a new figure.
    """
    relation, ax = Relation.of(data, metric), style.axes_or_new(ax)
    every_label = style.checked_labels(relation, labels)
    shown, points, axis_names = _positions(relation, embedding)
    labels = every_label[shown]
    if points.shape[1] == 1:  # spread a line out, one cluster above another
        points, axis_names = np.c_[points, labels], (axis_names[0], "cluster")
    else:
        ax.set_aspect("equal", adjustable="datalim")

    noise, colours = labels == NOISE, style.colours(every_label)
    area = float(np.clip(6000 / len(shown), 2, 40))
    cross = max(area, min(7, 6000 / (1 + noise.sum())))  # a smaller cross looks like a dot
    x, y = points.T[:2]
    many = len(shown) > 2000
    grey = style.NOISE_COLOUR
    ax.scatter(x[noise], y[noise], cross, grey, marker="x", lw=cross**0.5 / 6, rasterized=many)
    ax.scatter(x[~noise], y[~noise], area, colours[shown[~noise]], lw=0, rasterized=many)
    ax.set_xlabel(axis_names[0], parse_math=False)
    ax.set_ylabel(axis_names[1], parse_math=False)
    if axis_names[0] in (PARTS, "t-SNE 1"):  # their lengths mean nothing
        ax.set(xticks=[], yticks=[])
    ax.set_title(style.caption("Map", len(shown), len(relation)))
    _add_legend(ax, every_label, colours)
    if relation.names and len(relation) <= style.NAMED_UP_TO:
        _add_names(ax, points[:, :2], relation.names)
    return ax


def _positions(relation: Relation, embedding: Any) -> Positions:
    features, shown = relation.features, style.sample(len(relation), _MOST_POINTS)
    if embedding is not None:
        points = np.reshape(embedding, (len(relation), -1))[shown]
        return Positions(shown, points, ("map axis 1", "map axis 2"))
    if features is not None and relation.metric == "haversine":
        return Positions(shown, np.degrees(features[shown, ::-1]), ("longitude", "latitude"))
    if features is not None and features.ndim == 2 and features.shape[1] <= 2:
        titles = relation.column_names or ("feature 1", "feature 2")
        return Positions(shown, features[shown], (titles[0], titles[-1]))
    return embed(relation, shown)


def _add_legend(ax: Axes, labels: Ints, colours: Floats) -> None:
    listed, handles = style.largest_clusters(labels), []
    for label in (*listed, NOISE):
        if len(members := np.flatnonzero(labels == label)):
            name, marker = ("noise", "x") if label == NOISE else (label, "o")
            colour, text = tuple(colours[members[0]]), f"{name} ({len(members):,})"
            handles.append(Line2D([], [], linestyle="", marker=marker, color=colour, label=text))
    if unlisted := len(np.unique(labels[labels != NOISE])) - len(listed):
        handles.insert(len(listed), Line2D([], [], linestyle="", label=f"{unlisted:,} smaller"))
    ax.legend(
        handles=handles,
        title="cluster (size)",
        loc="upper left",
        bbox_to_anchor=(1, 1),
        fontsize=8,
        title_fontsize=8,
        frameon=False,
    )


def _add_names(ax: Axes, points: Floats, names: tuple[str, ...]) -> None:
    """Write each name beside its entity, unless it would cover an entity or a name."""
    span = np.ptp(points, axis=0).max() or 1
    taken = np.c_[points, np.zeros(len(points))]  # centres and half widths
    for (x, y), name in zip(points, map(style.short, names), strict=True):
        half = 0.011 * span * len(name)
        inwards = 1 if x <= points[:, 0].mean() else -1
        for side in inwards, -inwards:
            centre = x + side * (half + 0.02 * span)
            in_line = np.abs(taken[:, 1] - y) < 0.03 * span
            if not (in_line & (np.abs(taken[:, 0] - centre) < half + taken[:, 2])).any():
                taken = np.vstack([taken, (centre, y, half)])
                ax.annotate(
                    name,
                    (x, y),
                    xytext=(5 * side, 0),
                    textcoords="offset points",
                    ha="left" if side > 0 else "right",
                    va="center",
                    fontsize=7,
                    parse_math=False,
                )
                break
