"""The entities on a plane, coloured by cluster."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from evoclust.arrays import NOISE, Floats, Ints
from evoclust.plots import style
from evoclust.plots.positions import lay_out_graph, scale_classically
from evoclust.relation import Metric, Relation

_MOST_POINTS = 20_000
_PARTS = "connected parts, side by side"
_IN_LEGEND = 10


def plot_map(
    data: Any,
    labels: Any,
    *,
    metric: Metric = "euclidean",
    embedding: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw up to 20,000 entities, coloured by cluster, with noise as grey crosses.

    Two features are drawn as they are; anything else is placed by classical scaling.

    Args:
        data: A `Relation`, or what makes one with `metric`.
        labels: Each entity's cluster; noise is -1.
        metric: As for `Relation`.
        embedding: Positions to use instead, such as `SMCR.embedding_`.
        ax: Where to draw; by default on a new figure.
    """
    relation, ax = Relation.of(data, metric), style.axes_or_new(ax)
    shown = style.sample(len(relation), _MOST_POINTS)
    every_label = style.checked_labels(relation, labels)
    labels = every_label[shown]
    points, axis_names = _positions(relation, shown, embedding)
    if points.shape[1] == 1:  # spread a line out, one cluster above another
        points, axis_names = np.c_[points, labels], (axis_names[0], "cluster")
    else:
        ax.set_aspect("equal", adjustable="datalim")

    noise, area = labels == NOISE, float(np.clip(6000 / len(shown), 2, 40))
    dots: dict[str, Any] = {"s": area, "rasterized": len(shown) > 2000}
    x, y = points.T[:2]
    ax.scatter(x[noise], y[noise], c=style.NOISE_COLOUR, marker="x", lw=area**0.5 / 5, **dots)
    ax.scatter(x[~noise], y[~noise], c=style.colours(labels[~noise]), lw=0, **dots)
    ax.set(xlabel=axis_names[0], ylabel=axis_names[1])
    if axis_names[0] == _PARTS:
        ax.set(xticks=[], yticks=[])
    ax.set_title(style.caption("Map", len(shown), len(relation)))
    _add_legend(ax, every_label)
    if relation.names and len(relation) <= style.NAMED_UP_TO:
        _add_names(ax, points[:, :2], relation.names)
    return ax


def _positions(relation: Relation, shown: Ints, embedding: Any) -> tuple[Floats, tuple[str, str]]:
    features = relation.features
    if embedding is not None:
        return np.reshape(embedding, (len(relation), -1))[shown], ("map axis 1", "map axis 2")
    if features is not None and relation.metric == "haversine":
        return np.degrees(features[shown, ::-1]), ("longitude", "latitude")
    if features is not None and features.shape[1] <= 2:
        return features[shown], ("feature 1", "feature 2")
    if (points := scale_classically(relation, shown)) is not None:
        return points, ("principal coordinate 1", "principal coordinate 2")
    return lay_out_graph(relation, shown), (_PARTS, "")


def _add_legend(ax: Axes, labels: Ints) -> None:
    present, sizes = np.unique(labels, return_counts=True)
    listed = np.sort(np.argsort(-np.where(present == NOISE, np.inf, sizes))[:_IN_LEGEND])
    handles = [
        Line2D(
            [],
            [],
            linestyle="",
            marker="x" if label == NOISE else "o",
            color=tuple(colour),
            label=f"{'noise' if label == NOISE else label} ({size:,})",
        )
        for label, size, colour in zip(
            present[listed], sizes[listed], style.colours(present[listed]), strict=True
        )
    ]
    if unlisted := len(present) - len(listed):
        handles.append(Line2D([], [], linestyle="", label=f"{unlisted:,} more"))
    ax.legend(handles=handles, loc="upper left", bbox_to_anchor=(1, 1), fontsize=8, frameon=False)


def _add_names(ax: Axes, points: Floats, names: tuple[str, ...]) -> None:
    """Write the names that do not fall on another."""
    written = np.empty((0, 2))
    room = np.ptp(points, axis=0).max() * np.array([0.12, 0.03])
    for point, name in zip(points, names, strict=True):
        if not (np.abs(written - point) <= room).all(axis=1).any():
            written = np.vstack([written, point])
            inwards = -1 if point[0] > points[:, 0].max() - room[0] else 1
            ax.annotate(
                style.short(name),
                tuple(point),
                xytext=(4 * inwards, 4),
                textcoords="offset points",
                ha="left" if inwards > 0 else "right",
                fontsize=7,
                parse_math=False,
            )
