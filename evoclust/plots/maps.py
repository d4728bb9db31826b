"""The entities on a plane, coloured by cluster."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from evoclust.arrays import NOISE, Floats, Ints
from evoclust.plots import style
from evoclust.relation import Metric, Relation

_MOST_POINTS = 20_000
_LANDMARKS = 200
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
    return _scale_classically(relation, shown), ("principal coordinate 1", "principal coordinate 2")


def _scale_classically(relation: Relation, shown: Ints) -> Floats:
    """Place landmarks by classical scaling, and the others from their distances to those."""
    chosen = style.sample(len(shown), _LANDMARKS)
    distances = relation.block(shown[chosen], shown)
    if np.isinf(distances).mean() > 0.1:
        distances = _along_graph(relation, shown[chosen], shown)
    top = distances.max(initial=0, where=distances < np.inf) or 1.0
    squares = np.minimum(distances / top, 1.5) ** 2
    squares -= squares[:, chosen].mean(axis=1, keepdims=True)
    products = -0.5 * (squares - squares.mean(axis=0))
    spreads, axes = np.linalg.eigh(products[:, chosen])
    spreads, axes = spreads[:-3:-1], axes[:, :-3:-1]
    points: Floats = top * products.T @ axes / np.sqrt(np.where(spreads > 1e-9, spreads, np.inf))
    return points


def _along_graph(relation: Relation, sources: Ints, targets: Ints) -> Floats:
    """Return path lengths through near neighbours, for data that leaves most pairs out."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    indices, distances = relation.neighbours(8)
    known = distances < np.inf
    edges = (distances[known], (np.nonzero(known)[0], indices[known]))
    graph = csr_array(edges, shape=(len(relation),) * 2)
    return np.array([dijkstra(graph, directed=False, indices=one)[targets] for one in sources])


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
            offset: dict[str, Any] = {"xytext": (4, 3), "textcoords": "offset points"}
            ax.annotate(style.short(name), tuple(point), fontsize=7, parse_math=False, **offset)
    ax.margins(0.12)
