"""Pictures of the search: its progress, its landscape and its Pareto front."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, MaxNLocator

from evoclust._support.arrays import Floats
from evoclust.core.clustering import Clustering
from evoclust.evolution.loop import Result
from evoclust.evolution.toolbox import make_toolbox
from evoclust.plots import style
from evoclust.problems import DBSCANRCProblem
from evoclust.relation import Relation

_CURVES = {"best": ("best", "-"), "elite": ("mean of the top half", "--")}
_ON_SCALE = 10  # times the final score; the penalties for a broken constraint lie further off
_CHOSEN: dict[str, Any] = {"marker": "*", "s": 180, "c": "crimson", "edgecolors": "white"}


def plot_convergence(result: Result, *, objective: int = 0, ax: Axes | None = None) -> Axes:
    """Draw the best score and the top half's mean score in each generation.

    Scores that are far off, as after a broken constraint, are only marked at the edge.

    Args:
        result: What `evolve` returned, or an estimator's `result_`.
        objective: Which objective to draw, if there were several.
        ax: Where to draw; by default on a new figure.
    """
    ax, log = style.axes_or_new(ax), result.logbook
    generations = np.array(log.select("gen"))
    best, elite = (np.reshape(log.select(key), (len(log), -1))[:, objective] for key in _CURVES)
    reach = _ON_SCALE * max(1, abs(best[-1]))
    for scores, (label, line) in zip((best, elite), _CURVES.values(), strict=True):
        on_scale = np.where(np.abs(scores - best[-1]) <= reach, scores, np.nan)
        ax.plot(generations, on_scale, line, marker=".", markersize=4, label=label)
    if len(off := generations[np.abs(elite - best[-1]) > reach]):
        edge, marker = (0.02, "v") if elite.min() < best[-1] - reach else (0.98, "^")
        along = ax.get_xaxis_transform()
        ax.plot(off, [edge] * len(off), marker, c="0.5", transform=along, label="off the scale")
    ax.set(title="Convergence", xlabel="generation")
    ax.set_ylabel(_axis_name(result, objective), parse_math=False)
    ax.ticklabel_format(axis="y", useOffset=False)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.legend(fontsize=8, frameon=False)
    return ax


def plot_front(
    result: Result, *, objectives: tuple[int, int] = (0, 1), ax: Axes | None = None
) -> Axes:
    """Draw the Pareto front, coloured by the number of clusters, with a ring round the pick.

    Args:
        result: Of a run with several objectives.
        objectives: The two to draw.
        ax: Where to draw; by default on a new figure.
    """
    names = list(result.best.scores)
    if len(names) < 2:
        raise ValueError("a Pareto front needs a run with at least two objectives")
    ax, (across, up) = style.axes_or_new(ax), (names[at] for at in objectives)
    x, y = ([member.scores[name] for member in result.front] for name in (across, up))
    counts = [member.n_clusters for member in result.front]
    points = ax.scatter(_drawable(x), _drawable(y), c=counts, edgecolors="0.3", linewidths=0.5)
    style.add_colour_bar(ax, points, "clusters", ticks=MaxNLocator(integer=True, min_n_ticks=1))
    ring: dict[str, Any] = {"s": 220, "facecolors": "none", "edgecolors": "crimson"}
    ax.scatter(result.best.scores[across], result.best.scores[up], label="chosen", **ring)
    ax.set_title("Pareto front")
    ax.set_xlabel(_axis_name(result, objectives[0]), parse_math=False)
    ax.set_ylabel(_axis_name(result, objectives[1]), parse_math=False)
    ax.margins(0.08)
    ax.legend(fontsize=8, markerscale=0.6)
    return ax


def plot_landscape(estimator: Any, data: Any, *, unit: float = 1, ax: Axes | None = None) -> Axes:
    """Draw DBSCAN's fitness over radius and MinPts, with a star on the setting that was found.

    The fitness is the one that the fit saw, with its weights and what was known. Settings that
    find no cluster are white; those that break a constraint are drawn like the rest.

    Args:
        estimator: A fitted `DBSCANRC`; of several objectives, its first is drawn.
        data: What it was fitted to.
        unit: Multiplies the radii on the axis, as `Reading.unit` does.
        ax: Where to draw; by default on a new figure.
    """
    relation, ax = Relation.of(data, estimator.metric), style.axes_or_new(ax)
    best: Clustering = estimator.result_.best
    fitness = estimator.fitness or next(iter(best.scores))
    problem = DBSCANRCProblem(relation)
    problem.constraints = estimator._constraints
    objective = make_toolbox(problem, fitness).objectives[0]
    ladder = _ladder(problem, estimator.min_samples_ - 1)
    radii = _radii(problem, ladder, estimator.eps_)

    scores = np.full((len(ladder), len(radii)), np.nan)
    known: dict[bytes, float] = {}
    for row, column in np.ndindex(scores.shape):
        clustering = problem.cut(ladder[row], float(radii[column]))
        if clustering.n_clusters:
            if clustering.digest not in known:
                known[clustering.digest] = objective(relation, clustering)
            scores[row, column] = known[clustering.digest]

    palette = colormaps["viridis" if objective.maximize else "viridis_r"]
    mesh = ax.pcolormesh(radii * unit, range(len(ladder)), _drawable(scores), cmap=palette)
    style.add_colour_bar(ax, mesh, objective.name)
    ax.scatter(estimator.eps_ * unit, ladder.index(estimator.min_samples_ - 1), **_CHOSEN)
    ax.set(title="Fitness of DBSCAN", xscale="log", xlabel="radius (eps)")
    decades = np.log10(radii[-1] / radii[0])
    steps = (1,) if decades > 2.5 else (1, 2, 5) if decades > 0.7 else (1, 1.5, 2, 3, 5, 7)
    ax.xaxis.set(major_locator=LogLocator(subs=steps), major_formatter="{x:g}")
    ax.tick_params(axis="x", which="minor", labelbottom=False)
    ax.set_yticks(range(len(ladder)), [str(min_pts + 1) for min_pts in ladder])
    ax.set_ylabel("MinPts (min_samples)")
    return ax


def _axis_name(result: Result, objective: int) -> str:
    better = "higher" if result.population[0].fitness.weights[objective] > 0 else "lower"
    return f"{list(result.best.scores)[objective]} ({better} is better)"


def _ladder(problem: DBSCANRCProblem, chosen: int) -> list[int]:
    """Return the MinPts values that a search tries, whose trees are likely to be cached."""
    genomes = np.random.default_rng(0).integers(0, 2, (100, problem.n_bits), np.uint8)
    return sorted({int(chosen), *(problem.settings(bytearray(bits))[0] for bits in genomes)})


def _radii(problem: DBSCANRCProblem, ladder: list[int], chosen: float) -> Floats:
    """Return radii from where the first clusters form to where all have merged."""
    levels = np.concatenate([problem.tree(ladder[end]).joins for end in (0, -1)])
    levels = levels[(levels > 0) & (levels < np.inf)]
    low, high = np.quantile(levels, [0.05, 1]) if len(levels) else (1, 1)
    return np.geomspace(min(low, chosen or low) / 1.2, max(high, chosen) * 1.2, 36)


def _drawable(scores: Any) -> Floats:
    """Leave out the huge penalties for a broken constraint, which would flatten the rest."""
    return np.where(np.abs(scores) < 1e20, scores, np.nan)
