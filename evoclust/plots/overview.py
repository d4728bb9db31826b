"""One figure with every picture that applies to a fitted estimator."""

from collections.abc import Callable
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from evoclust.core.clustering import Clustering
from evoclust.plots.levels import plot_levels
from evoclust.plots.maps import plot_map
from evoclust.plots.matrix import plot_matrix
from evoclust.plots.search import plot_convergence, plot_front, plot_landscape
from evoclust.plots.style import counted
from evoclust.relation import Relation


def plot_overview(
    estimator: Any, data: Any, *, unit: float = 1, figure: Figure | None = None
) -> Figure:
    """Draw the map, the matrix and the levels, and the landscape and the front if there are any.

    An estimator without levels gets the convergence of its search in their place.

    Args:
        estimator: A fitted or loaded `MultiDensityRC` or `DBSCANRC`, or a fitted `SMCR`.
        data: What it was fitted to.
        unit: Multiplies the distances on the axes, as `Reading.unit` does.
        figure: An empty figure to fill and resize; by default a new one from pyplot.
    """
    relation, result = Relation.of(data, estimator.metric), getattr(estimator, "result_", None)
    best = result.best if result else Clustering(estimator.labels_)
    panels: list[Callable[..., Axes]] = [
        partial(plot_map, relation, best.labels, embedding=best.embedding),
        partial(plot_matrix, relation, best.labels, unit=unit),
    ]
    if hasattr(estimator, "levels_"):
        panels.append(partial(plot_levels, estimator))
    elif result:
        panels.append(partial(plot_convergence, result))
    if result and hasattr(estimator, "eps_"):
        panels.append(partial(plot_landscape, estimator, relation, unit=unit))
    if result and len(best.scores) > 1:
        panels.append(partial(plot_front, result))

    if figure is None:
        from matplotlib import pyplot

        figure = pyplot.figure()
    rows, columns = {3: (1, 3), 4: (2, 2), 5: (2, 3)}[len(panels)]
    figure.set_size_inches(5.2 * columns, 4.3 * rows)
    figure.set_layout_engine("constrained")
    for place, draw in enumerate(panels, 1):
        draw(ax=figure.add_subplot(rows, columns, place))
    clusters = counted(best.n_clusters, "cluster")
    figure.suptitle(f"{len(relation):,} entities, {clusters}, {best.noise_share:.1%} noise")
    return figure
