"""The nested clusterings of one fit, and their confidence."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from evoclust._support.arrays import NOISE
from evoclust.plots import style

_NARROWEST_OUTLINED = 0.006  # of the width; an outline would hide a narrower bar


def plot_levels(estimator: Any, *, ax: Axes | None = None) -> Axes:
    """Draw each of `levels_` as a row of bars, one for each cluster and as wide as it is large.

    A bar has the map's colour for the cluster of `labels_` that it mostly holds.

    Args:
        estimator: A fitted or loaded `MultiDensityRC` or `DBSCANRC`.
        ax: Where to draw; by default on a new figure.
    """
    ax, labels, levels = style.axes_or_new(ax), estimator.labels_, estimator.levels_
    # Large clusters first within their parents, and noise last.
    keys = [key for level in levels for key in (-np.bincount(level + 1)[level + 1], level)]
    order, colours = np.lexsort([*keys[::-1], labels == NOISE]), style.colours(labels)
    for row, level in enumerate(levels):
        starts = np.flatnonzero(np.diff(level[order], prepend=NOISE - 1))
        widths = np.diff(starts, append=len(order)) / len(order)
        ax.broken_barh(
            list(zip(starts / len(order), widths, strict=True)),
            (row - 0.35, 0.7),
            facecolors=colours[order[starts]],
            edgecolors="white",
            linewidths=np.where(widths > _NARROWEST_OUTLINED, 1, 0.1),
            alpha=1 if np.array_equal(level, labels) else 0.55,
        )
    names = [
        f"{style.counted(level.max() + 1, 'cluster')}\nconfidence {confidence:.2f}"
        for level, confidence in zip(levels, estimator.level_confidences_, strict=True)
    ]
    ax.set_yticks(range(len(levels)), names, fontsize=9)
    for name, level in zip(ax.get_yticklabels(), levels, strict=True):
        name.set_fontweight("bold" if np.array_equal(level, labels) else "normal")
    margin = 0.5 + max(0, 3 - len(levels)) / 2
    ax.set(title="Levels", xlabel="entities", xlim=(0, 1), ylim=(len(levels) - 1 + margin, -margin))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.tick_params(axis="y", length=0)
    ax.spines[["left", "top", "right"]].set_visible(False)
    return ax
