"""DBSCAN-RC with weights, against scikit-learn's DBSCAN."""

import numpy as np
import pytest
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import radius_neighbors_graph

from evoclust import DBSCANRC
from evoclust.problems import DBSCANRCProblem, PaperDBSCANRCProblem

WEIGHTS = {
    "counts": lambda rng, n: rng.integers(1, 9, n),
    "fractions": lambda rng, n: rng.exponential(0.1, n),
    "zeros": lambda rng, n: rng.integers(0, 3, n),
}


@pytest.mark.parametrize("form", ["small", "large", "graph"])
@pytest.mark.parametrize("kind", WEIGHTS)
def test_any_genome_gives_scikit_learns_clusters(form, kind):
    rng, size = np.random.default_rng(0), 200 if form == "small" else 1300
    points = make_blobs(size, centers=5, random_state=0)[0]
    weights, reach = WEIGHTS[kind](rng, size), 1 if form == "graph" else np.inf
    data = (
        (radius_neighbors_graph(points, 1, mode="distance"), "precomputed")
        if reach == 1
        else [points]
    )
    problem = DBSCANRCProblem(*data, sample_weight=weights)
    present, counts = weights > 0, set()
    for bits in rng.integers(0, 2, (12, problem.n_bits), np.uint8):
        found = problem.decode(bytearray(bits))
        oracle = DBSCAN(
            min(found.parameters["eps"], reach), min_samples=found.parameters["min_samples"]
        )
        expected = oracle.fit_predict(points[present], sample_weight=weights[present])
        labels, cores = found.labels[present], oracle.core_sample_indices_
        np.testing.assert_array_equal(labels == -1, expected == -1)
        assert adjusted_rand_score(labels[cores], expected[cores]) == 1
        assert found.n_clusters == expected.max() + 1
        counts.add(found.n_clusters)
    assert len(counts) > 1


@pytest.mark.parametrize("kind", [DBSCANRCProblem, PaperDBSCANRCProblem])
def test_a_genome_means_the_same_as_on_repeated_rows(kind):
    rng, points = np.random.default_rng(0), make_blobs(60, random_state=0)[0]
    weights = rng.integers(1, 5, 60)
    weighted, repeated = kind(points, sample_weight=weights), kind(points.repeat(weights, axis=0))
    for bits in rng.integers(0, 2, (20, kind.n_bits), np.uint8):
        ours, theirs = weighted.decode(bytearray(bits)), repeated.decode(bytearray(bits))
        assert ours.parameters == pytest.approx(theirs.parameters)
        np.testing.assert_array_equal(ours.labels.repeat(weights), theirs.labels)


def test_predict_uses_the_weighted_cores():
    points, weights = np.c_[[0, 1, 2, 3, 50, 100]], [1, 1, 1, 1, 40, 1]
    model = DBSCANRC(random_state=0).fit(points, sample_weight=weights)
    assert model.predict(points).tolist() == model.labels_.tolist()
    assert model.labels_[4] != -1 == model.labels_[5]
