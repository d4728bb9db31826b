"""DBSCAN-RC against scikit-learn's DBSCAN."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs

from evoclust import DBSCANRC
from evoclust.operators import rgf_reorder
from evoclust.problems import DBSCANRCProblem, PaperDBSCANRCProblem


def assert_same_as_scikit_learn(data, metric, labels, eps, min_samples):
    oracle = DBSCAN(eps, min_samples=min_samples, metric=metric).fit(data)
    core = oracle.core_sample_indices_
    np.testing.assert_array_equal(labels < 0, oracle.labels_ < 0)
    np.testing.assert_array_equal(rgf_reorder(labels[core]), rgf_reorder(oracle.labels_[core]))


def draw(kind, n, rng):
    points = make_blobs(n, 3, centers=4, random_state=rng.integers(1000))[0]
    if kind == "ties":
        return points.round(), "manhattan"
    if kind == "repeats":
        return points[rng.integers(1 + n // 3, size=n)], "euclidean"
    if kind == "not metric":
        upper = np.triu(rng.integers(0, 40, (n, n)), 1)
        return upper + upper.T, "precomputed"
    return points, "euclidean"


@pytest.mark.parametrize("problem_type", [DBSCANRCProblem, PaperDBSCANRCProblem])
@pytest.mark.parametrize("kind", ["plain", "ties", "repeats", "not metric"])
@pytest.mark.parametrize("n", [2, 12, 150, 1300])
def test_any_genome_decodes_to_dbscan(problem_type, kind, n):
    rng = np.random.default_rng(n)
    data, metric = draw(kind, n, rng)
    problem = problem_type(data, metric)
    for _ in range(25 if n < 1000 else 4):
        found = problem.decode(bytearray(rng.integers(0, 2, problem.n_bits, np.uint8)))
        assert_same_as_scikit_learn(data, metric, found.labels, **found.parameters)


@pytest.mark.parametrize("make", [DBSCANRC, DBSCANRC.paper])
@pytest.mark.parametrize("kind", ["plain", "ties", "repeats", "not metric"])
def test_the_reported_settings_reproduce_the_labels(make, kind):
    data, metric = draw(kind, 200, np.random.default_rng(1))
    model = make(metric=metric, random_state=0).fit(data)
    assert_same_as_scikit_learn(data, metric, model.labels_, model.eps_, model.min_samples_)
    np.testing.assert_array_equal(model.outlier_scores_ > 1, model.labels_ < 0)


def test_the_papers_method_finds_three_gaussians_and_runs_every_generation():
    points, truth = make_blobs(
        300, 8, centers=np.outer([1, 4, 7], np.ones(8)), cluster_std=0.7, random_state=0
    )
    model = DBSCANRC.paper(random_state=0).fit(points)
    kept = model.labels_ >= 0
    assert kept.mean() > 0.95
    np.testing.assert_array_equal(rgf_reorder(model.labels_[kept]), rgf_reorder(truth[kept]))
    assert len(model.result_.logbook) == 51
    assert len(model.result_.population[0]) == 16
    assert list(model.result_.best.scores) == ["cmeans"]


def test_the_papers_smallest_genes_do_not_make_each_entity_a_cluster():
    assert PaperDBSCANRCProblem(np.eye(5)).decode(bytearray(16)).n_clusters == 0


def test_one_far_outlier_does_not_use_up_the_radii():
    points, truth = make_blobs(300, centers=[[0, 0], [12, 0]], random_state=0)
    labels = DBSCANRC(random_state=0).fit_predict(np.vstack([points, [1e9, 1e9]]))
    assert labels[-1] == -1
    assert np.mean(labels[:-1] == rgf_reorder(truth)) > 0.97


def test_a_new_entity_joins_a_cluster_only_within_the_radius_of_a_core():
    rng = np.random.default_rng(0)
    known, new = draw("plain", 400, rng)[0], rng.uniform(-12, 12, (3000, 3))
    model = DBSCANRC(random_state=0).fit(known)
    core = DBSCAN(model.eps_, min_samples=model.min_samples_).fit(known).core_sample_indices_
    near = cdist(new, known[core]) <= model.eps_
    predicted = model.predict(new)
    reached = (near & (model.labels_[core] == predicted[:, None])).any(axis=1)
    assert 10 < reached.sum() < len(new)
    np.testing.assert_array_equal(reached, near.any(axis=1))
    np.testing.assert_array_equal(reached, predicted >= 0)
