"""Pictures of a clustering and of the search behind it, drawn on matplotlib axes."""

from evoclust.plots.levels import plot_levels
from evoclust.plots.maps import plot_map
from evoclust.plots.matrix import plot_matrix
from evoclust.plots.overview import plot_overview
from evoclust.plots.search import plot_convergence, plot_front, plot_landscape

__all__ = [
    "plot_convergence",
    "plot_front",
    "plot_landscape",
    "plot_levels",
    "plot_map",
    "plot_matrix",
    "plot_overview",
]
