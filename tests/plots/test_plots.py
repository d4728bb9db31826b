"""What the plots draw, read back from their artists."""

import io
from dataclasses import replace

import numpy as np
import pytest
from deap.tools import Logbook
from matplotlib.figure import Figure
from scipy.spatial.distance import pdist, squareform
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_score
from sklearn.neighbors import KNeighborsClassifier, kneighbors_graph

from evoclust import DBSCANRC, SMCR, MultiDensityRC, Relation, load
from evoclust.plots import (
    plot_convergence,
    plot_front,
    plot_landscape,
    plot_levels,
    plot_map,
    plot_matrix,
    plot_overview,
)

LABELS = np.array([1, 0, -1, 1, 0, 0, 1, 1, 0, -1, 0, 1])
POINTS = np.random.default_rng(0).normal(size=(12, 2)) + 9 * LABELS[:, None]
D = squareform(pdist(POINTS))


@pytest.fixture
def ax():
    return Figure().add_subplot()


@pytest.fixture(scope="module")
def pareto():
    return DBSCANRC(fitness=["coverage", "dbcv"], generations=5, random_state=0).fit(POINTS)


def test_the_map_of_a_matrix_keeps_its_distances_and_marks_noise(ax):
    assert plot_map(D, LABELS, metric="precomputed", ax=ax) is ax
    noise, clustered = (points.get_offsets() for points in ax.collections)
    order = np.argsort(LABELS != -1, kind="stable")
    assert len(noise) == 2
    np.testing.assert_allclose(pdist(np.vstack([noise, clustered])), pdist(POINTS[order]))
    assert len(np.unique(ax.collections[1].get_facecolors(), axis=0)) == 2


def test_the_matrix_is_ordered_by_cluster_with_noise_last(ax):
    plot_matrix(Relation(POINTS, names=range(12)), LABELS, ax=ax)
    order = [int(name.get_text()) for name in ax.get_yticklabels()]
    assert LABELS[order].tolist() == [0] * 5 + [1] * 5 + [-1] * 2
    np.testing.assert_allclose(ax.images[0].get_array(), D[order][:, order])


def test_a_large_sparse_graph_shows_its_two_parts(ax):
    labels = np.arange(1200) % 2
    points = np.random.default_rng(0).normal(size=(1200, 2)) + 50 * labels[:, None]
    graph = kneighbors_graph(points, 8, mode="distance")
    image = plot_matrix(graph, labels, metric="precomputed", ax=ax).images[0].get_array()
    half = len(image) // 2
    assert image[:half, half:].count() == 0 < image[:half, :half].count()
    drawn = plot_map(graph, labels, metric="precomputed", ax=Figure().add_subplot())
    places = np.asarray(drawn.collections[1].get_offsets())
    assert KNeighborsClassifier().fit(places, labels).score(places, labels) == 1


def test_a_large_table_is_sampled_and_says_so(ax):
    points = np.random.default_rng(0).random((30_000, 2))
    assert plot_map(points, np.zeros(30_000, int), ax=ax).get_title() == "Map (20,000 of 30,000)"


@pytest.mark.parametrize("plot", [plot_map, plot_matrix])
@pytest.mark.parametrize("size", [1, 2, 12])
@pytest.mark.parametrize("label", [-1, 0])
def test_names_are_text_and_degenerate_data_is_drawn(ax, plot, size, label):
    names = [rf"$\frac{{{number}$" for number in range(size)]  # not valid as mathematics
    plot(Relation(np.zeros((size, size)), "precomputed", names=names), [label] * size, ax=ax)
    ax.figure.savefig(io.BytesIO(), dpi=20)
    assert names[0] in [text.get_text() for text in (*ax.texts, *ax.get_yticklabels())]


def test_labels_of_the_wrong_length_are_refused(ax):
    with pytest.raises(ValueError, match="3 labels for 12 entities"):
        plot_map(POINTS, [0, 1, 1], ax=ax)


def test_convergence_and_front_show_the_result(ax, pareto):
    result = pareto.result_
    best = plot_convergence(result, objective=1, ax=ax).lines[0].get_ydata()
    assert list(best) == [row["best"][1] for row in result.logbook]
    front = plot_front(result, ax=Figure().add_subplot()).collections[0].get_offsets()
    assert front.tolist() == [list(member.scores.values()) for member in result.front]


def test_penalties_do_not_flatten_the_convergence_plot(ax, pareto):
    log = Logbook()
    for generation, (best, elite) in enumerate([(-1300, -1400), (2, -65), (3, 2.5)]):
        log.record(gen=generation, best=best, elite=elite)
    plot_convergence(replace(pareto.result_, logbook=log), ax=ax)
    low, high = ax.get_ylim()
    assert 1.5 < low < 2 < 3 < high < 3.5
    assert ax.lines[2].get_xdata().tolist() == [0, 1]


def test_the_largest_of_many_clusters_have_colours_to_themselves(ax):
    labels = np.repeat(np.arange(40), np.arange(1, 41))
    plot_map(np.c_[labels, labels], labels, ax=ax)
    colours = ax.collections[1].get_facecolors()
    for label in range(31, 40):
        assert set(labels[(colours == colours[labels == label][0]).all(axis=1)]) == {label}
    assert ax.get_legend().get_texts()[-1].get_text() == "31 smaller"


def test_the_landscape_agrees_with_scikit_learn(ax, pareto):
    mesh = plot_landscape(pareto, POINTS, ax=ax).collections[0]
    edges = mesh.get_coordinates()[0, :, 0]
    # Each radius lies between two edges, and coverage grows with the radius.
    for row, tick in zip(mesh.get_array().filled(0), ax.get_yticklabels(), strict=True):
        fits = [DBSCAN(eps, min_samples=int(tick.get_text())).fit(POINTS) for eps in edges[::6]]
        coverage = np.array([np.mean(fit.labels_ >= 0) for fit in fits])
        assert (coverage[:-1] <= row[::6] + 1e-12).all()
        assert (row[::6] <= coverage[1:] + 1e-12).all()


def test_the_overview_has_the_panels_that_apply(pareto, tmp_path):
    def titles(estimator):
        figure = plot_overview(estimator, POINTS, figure=Figure())
        return [ax.get_title() for ax in figure.axes if ax.get_title()]

    common = ["Map", "Distances by cluster"]
    assert titles(SMCR(3, generations=2, random_state=0).fit(POINTS)) == [*common, "Convergence"]
    assert titles(pareto) == [*common, "Levels", "Fitness of DBSCAN", "Pareto front"]
    pareto.save(tmp_path / "model.npz")
    assert titles(load(tmp_path / "model.npz")) == [*common, "Levels"]


def test_each_level_is_a_row_of_bars_with_its_confidence(ax):
    points, _ = make_blobs(120, centers=[[0, 0], [9, 0], [100, 0], [109, 0]], random_state=0)
    model = MultiDensityRC(random_state=0).fit(points)
    plot_levels(model, ax=ax)
    rows = ax.collections, ax.get_yticklabels(), model.levels_, model.level_confidences_
    assert len(model.levels_) > 1
    for bars, name, level, confidence in zip(*rows, strict=True):
        widths = [120 * bar.get_extents().width for bar in bars.get_paths()]
        np.testing.assert_allclose(
            np.sort(widths), np.sort(np.unique(level, return_counts=True)[1])
        )
        assert name.get_text().endswith(f"{confidence:.2f}")
        assert (name.get_fontweight() == "bold") == np.array_equal(level, model.labels_)


def test_the_map_parts_clusters_that_no_plane_can(ax):
    points, labels = make_blobs(120, 12, centers=9 * np.eye(12), random_state=0)
    places = plot_map(points, labels, ax=ax).collections[1].get_offsets()
    assert silhouette_score(np.asarray(places), labels) > 0.7


def test_crowded_distances_use_the_whole_range_of_colours(ax):
    cells = 1 - np.random.default_rng(0).random(60 * 59 // 2) ** 12
    image = plot_matrix(cells, np.zeros(60, int), metric="precomputed", ax=ax).images[0]
    assert np.ptp(np.quantile(np.asarray(image.norm(cells)), [0.1, 0.9])) > 0.5


def test_the_landscape_is_the_fitness_that_the_fit_saw(ax):
    model = DBSCANRC(n_clusters=1, random_state=0).fit(POINTS, sample_weight=np.arange(12) % 3 + 1)
    drawn = plot_landscape(model, POINTS, ax=ax).collections[0].get_array()
    assert drawn.max() == pytest.approx(model.result_.best.scores["valleys"], abs=0.01)
