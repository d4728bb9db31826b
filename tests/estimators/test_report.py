"""Judging, exploring and steering a density estimator's result."""

import pickle
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_moons
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import kneighbors_graph

from evoclust import DBSCANRC, MultiDensityRC, Relation, read
from evoclust.estimators.medoids import find_medoids, find_nearest

CENTRES = np.array([[0, 0], [20, 0], [0, 50]])
POINTS, TRUTH = make_blobs([70, 50, 40], centers=CENTRES, random_state=0)
NAMED = pd.DataFrame(POINTS, [f"p{row}" for row in range(len(POINTS))], ["x", "y"])


@pytest.fixture(params=[MultiDensityRC, DBSCANRC])
def make(request):
    return partial(request.param, random_state=0)


def test_confidence_tells_plain_clusters_from_arbitrary_ones(make):
    plain = make().fit(POINTS)
    assert plain.confidence_ > 0.85
    assert plain.cluster_confidences_.shape == (3,)
    assert plain.cluster_confidences_.min() > 0.8
    assert make(n_clusters=5).fit(POINTS).confidence_ < plain.confidence_
    forced = MultiDensityRC(n_clusters=4, random_state=0).fit(POINTS[TRUTH == 0])
    assert forced.confidence_ < 0.55


def test_it_serves_as_a_topic_models_clusterer(make):
    """BERTopic calls fit(X, y=y), reads labels_ and probabilities_, predicts and pickles."""
    assert not hasattr(make(), "probabilities_")
    points = np.vstack([POINTS, [[500, 500]]]).astype(np.float32)
    model = pickle.loads(pickle.dumps(make().fit(points, y=None)))
    assert model.probabilities_.shape == model.labels_.shape
    assert (model.labels_[-1], model.probabilities_[-1]) == (-1, 0)
    assert 0.8 < np.median(model.probabilities_) <= model.probabilities_.max() <= 1
    assert set(model.predict(CENTRES)) == {0, 1, 2}


def test_a_grid_search_finds_the_number_of_clusters():
    grid = GridSearchCV(MultiDensityRC(random_state=0), {"n_clusters": [2, 3, 6]}, cv=2)
    assert grid.fit(POINTS).best_params_ == {"n_clusters": 3}


def test_levels_are_nested_and_hold_the_labels(make):
    centres = [[x + gap, 0] for x in (0, 100, 200) for gap in (0, 9)]
    points, fine = make_blobs(240, centers=centres, random_state=0)
    model = make().fit(points)
    assert 2 <= len(model.levels_) == len(model.level_confidences_) <= 5
    assert any(np.array_equal(level, model.labels_) for level in model.levels_)
    for coarser, finer in pairwise(model.levels_):
        assert coarser.max() < finer.max()
        assert pd.Series(coarser).groupby(finer).nunique().max() == 1
    for truth in fine, fine // 2:
        assert max(adjusted_rand_score(truth, level) for level in model.levels_) > 0.95


def test_weights_equal_repeated_rows(make):
    points = np.vstack([POINTS, [[90, 90], [-90, 40]]])
    weights = np.append(np.random.default_rng(0).integers(0, 4, len(POINTS)), [40, 1])
    weighted = make().fit(points, sample_weight=weights)
    repeated = make().fit(points.repeat(weights, axis=0))
    assert adjusted_rand_score(weighted.labels_.repeat(weights), repeated.labels_) == 1
    assert weighted.n_modelled_ == np.count_nonzero(weights)
    assert weighted.labels_[-2] != -1 == weighted.labels_[-1]
    assert weighted.confidence_ == pytest.approx(repeated.confidence_, abs=1e-3)
    ours, theirs = (each.summary().sort_values("mean x0") for each in (weighted, repeated))
    assert ours["weight"].tolist() == theirs["size"].tolist()
    np.testing.assert_allclose(ours[["spread", "mean x1"]], theirs[["spread", "mean x1"]])


def test_neighbours_follow_known_entities():
    known = np.full(len(POINTS), None)
    for blob, name in enumerate(["near", "near", "far"]):
        known[np.flatnonzero(blob == TRUTH)[:3]] = name
    labels = MultiDensityRC(random_state=0).fit_predict(POINTS, known_labels=known)
    assert adjusted_rand_score(TRUTH == 2, labels) > 0.95


def test_classes_that_overlap_are_parted_about_as_well_as_with_all_labels():
    rng, truth = np.random.default_rng(0), np.arange(900) % 3
    points = 2.8 * np.eye(12)[truth] + rng.normal(size=(900, 12))
    labels = MultiDensityRC(random_state=0).fit_predict(
        points, known_labels=np.where(np.arange(900) < 9, truth, -1)
    )
    oracle = LinearDiscriminantAnalysis().fit(points, truth).predict(points)
    assert adjusted_rand_score(oracle, labels) > 0.87


def test_known_entities_do_not_straighten_curved_classes():
    points, truth = make_moons(600, noise=0.05, random_state=0)
    known = np.where(np.arange(600) < 8, truth, -1)
    labels = MultiDensityRC(random_state=0).fit_predict(points, known_labels=known)
    assert adjusted_rand_score(truth, labels) > 0.99


def test_links_are_met_by_name():
    first = NAMED[TRUTH == 0]
    apart = first["x"].idxmin(), first["x"].idxmax()
    together = NAMED.index[TRUTH == 1][0], NAMED.index[TRUTH == 2][0]
    model = MultiDensityRC(random_state=0).fit(NAMED, must_link=[together], cannot_link=[apart])
    labels = pd.Series(model.labels_, NAMED.index)
    assert labels[together[0]] == labels[together[1]] != -1
    assert labels[apart[0]] != labels[apart[1]] or labels[apart[0]] == -1


def test_a_contradiction_names_the_entities(make):
    with pytest.raises(ValueError, match=r"'p1' and 'p3' must be apart.*'p1' - 'p2' - 'p3'"):
        make().fit(NAMED, must_link=[("p1", "p2"), ("p2", "p3")], cannot_link=[("p1", "p3")])


@pytest.mark.parametrize("metric", ["euclidean", "precomputed"])
def test_the_summary_agrees_with_the_whole_matrix(make, metric):
    distances = cdist(POINTS, POINTS)
    data = NAMED if metric == "euclidean" else pd.DataFrame(distances, NAMED.index, NAMED.index)
    model = make(metric=metric).fit(data)
    summary, between = model.summary(), distances[np.ix_(*[model.medoid_indices_] * 2)]
    for cluster, row in summary.iterrows():
        members = np.flatnonzero(model.labels_ == cluster)
        means = distances[np.ix_(members, members)].mean(axis=1)
        assert (row["size"], row["medoid"]) == (len(members), f"p{members[means.argmin()]}")
        assert row["spread"] == pytest.approx(means.min())
        assert row["nearest_cluster"] == between[cluster].argsort()[1]
        assert row["nearest_distance"] == pytest.approx(np.sort(between[cluster])[1])
    assert ("set_apart_by" in summary) == (metric == "euclidean")


def test_the_medoid_of_a_large_cluster_is_nearly_the_best_and_takes_few_distances():
    values, calls = np.random.default_rng(0).exponential(size=2100), []

    def gap(a, b):
        calls.append(None)
        return abs(a - b)

    relation = Relation(values.tolist(), gap)
    (medoid,) = find_medoids(relation, np.zeros(2100, int), np.ones(2100))
    least = np.abs(values - np.median(values)).mean()
    assert np.abs(values - values[medoid]).mean() < 1.005 * least
    assert len(calls) < 2100**2 / 8


def test_in_a_graph_the_medoid_is_best_linked_and_the_nearest_cluster_most_linked():
    points, labels = np.c_[np.arange(30.0) ** 1.1], np.repeat([0, 1, 2], 10)
    graph = kneighbors_graph(points, 8, mode="distance").tolil()
    graph[9, 10:] = graph[10:, 9] = graph[:9, 10:] = graph[10:, :9] = 0
    relation = Relation(graph.tocsr(), "precomputed")
    medoids = find_medoids(relation, labels, np.ones(30))
    cells = relation.block(slice(None), slice(None)).clip(max=2 * relation.largest)
    sums = (cells * (labels[:, None] == labels)).sum(axis=1)
    assert medoids.tolist() == (sums.reshape(3, 10).argmin(axis=1) + np.array([0, 10, 20])).tolist()
    assert find_nearest(relation, labels, medoids)[0].tolist() == [-1, 2, 1]


def test_flags_categories_and_dates_describe_the_clusters(tmp_path):
    rng = np.random.default_rng(0)
    table = NAMED.assign(
        ward=np.array(["A", "B", "C"])[TRUTH],
        smoker=np.where(TRUTH == 1, "yes", "no"),
        seen=np.array(["2020-01-05", "2020-01-05", "2023-06-01"])[TRUTH],
        coin=rng.choice(["heads", "tails"], len(TRUTH)),
    )
    table.to_csv(tmp_path / "table.csv")
    model = MultiDensityRC(random_state=0).fit(read(tmp_path / "table.csv"))
    summary = model.summary().set_index("commonest ward")
    assert summary.loc["B", "set_apart_by"].startswith("x high")
    assert summary.loc["C", "set_apart_by"].startswith("y high")
    assert "smoker (100%, others 0%)" in summary.loc["B", "described_by"]
    assert "ward = B (100%, others 0%)" in summary.loc["B", "described_by"]
    assert "seen later (2023-06-01, others 2020-01-05)" in summary.loc["C", "described_by"]
    assert not summary["described_by"].str.contains("coin").any()
    means = table["y"].groupby(model.labels_).mean().drop(-1, errors="ignore")
    np.testing.assert_allclose(summary["mean y"], means)


def test_the_summary_of_no_cluster_is_empty():
    model = DBSCANRC(metric="precomputed", random_state=0).fit(np.where(np.eye(5), 0, np.inf))
    assert (len(model.summary()), len(model.medoid_indices_)) == (0, 0)
