"""Squared error, deviation, connectivity, modularity and two indices, against their definitions."""

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.metrics import calinski_harabasz_score, davies_bouldin_score
from sklearn.neighbors import kneighbors_graph

from evoclust import Clustering, Relation, fitness

SEEDS = range(4)


def sample(seed):
    """Odd seeds have noise; cluster 4 is one entity, and label 3 is unused."""
    rng = np.random.default_rng(seed)
    labels = np.append(rng.integers(-(seed % 2), 3, 59), 4)
    return rng.normal(size=(60, 1 + seed)) + labels[:, None], labels


@pytest.mark.parametrize("seed", SEEDS)
def test_squared_error(seed):
    points, labels = sample(seed)
    means = [points[labels == own].mean(0) if own >= 0 else points.mean(0) for own in labels]
    found = fitness.squared_error(Relation(points + 1e6), Clustering(labels))
    assert found == pytest.approx(np.square(points - means).sum())


@pytest.mark.parametrize("seed", SEEDS)
def test_deviation(seed):
    points, labels = sample(seed)
    matrix = cdist(points, points, "cityblock") + 1 - np.eye(60)
    matrix[:5, 5:] = matrix[5:, :5] = np.inf
    finite = np.minimum(matrix, 2 * matrix[matrix < np.inf].max())
    expected = sum(finite[labels == own][:, labels == own].sum(1).min() for own in (0, 1, 2))
    expected += finite[finite.sum(1).argmin(), labels < 0].sum()
    found = fitness.deviation(Relation(matrix, "precomputed"), Clustering(labels))
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("k", [3, 40])
def test_deviation_along_a_series_of_similar_clusterings(k):
    rng = np.random.default_rng(k)
    points, labels = rng.normal(size=(400, 3)), np.arange(400) % k
    relation, matrix = Relation(points), cdist(points, points)
    for _ in range(6):
        labels[rng.integers(k, 400, size=20)] = rng.integers(k, size=20)
        expected = sum(matrix[labels == own][:, labels == own].sum(1).min() for own in range(k))
        assert fitness.deviation(relation, Clustering(labels)) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("seed", SEEDS)
def test_connectivity(seed):
    points, labels = sample(seed)
    nearest = cdist(points, points).argsort(axis=1)
    expected = sum(
        1 / j
        for i in range(60)
        for j in range(1, 11)
        if labels[i] < 0 or labels[i] != labels[nearest[i, j]]
    )
    assert fitness.connectivity(Relation(points), Clustering(labels)) == pytest.approx(expected)


@pytest.mark.parametrize("form", ["features", "similarity", "precomputed"])
@pytest.mark.parametrize("seed", SEEDS)
def test_modularity(seed, form):
    points, labels = sample(seed)
    weights = kneighbors_graph(points, 10, mode="distance").toarray()
    weights = np.maximum(weights, weights.T)
    relation = Relation(points) if form == "features" else Relation(sparse.csr_array(weights), form)
    edges = weights if form == "similarity" else weights > 0
    together = ((labels[:, None] == labels) & (labels >= 0)) | np.eye(60, dtype=bool)
    expected = (edges - np.outer(edges.sum(0), edges.sum(0)) / edges.sum())[together].sum()
    assert fitness.modularity(relation, Clustering(labels)) == pytest.approx(expected / edges.sum())


def test_modularity_refuses_negative_weights():
    network = Relation(sparse.csr_array([[0, -1.0], [-1, 0]]), "similarity")
    with pytest.raises(ValueError, match="0 or more"):
        fitness.modularity(network, Clustering([0, 1]))


@pytest.mark.parametrize("seed", [0, 2])
def test_the_indices_are_scikit_learns(seed):
    points, labels = sample(seed)
    arguments = Relation(points), Clustering(labels)
    assert fitness.davies_bouldin(*arguments) == pytest.approx(davies_bouldin_score(points, labels))
    expected = calinski_harabasz_score(points, labels)
    assert fitness.calinski_harabasz(*arguments) == pytest.approx(expected)


def test_calinski_harabasz_ranks_degenerate_clusterings():
    relation = Relation([[0.0], [0], [5], [5]])
    one, each, poor, perfect = (
        fitness.calinski_harabasz(relation, Clustering(labels))
        for labels in ([0, 0, 0, 0], [0, 1, 2, 3], [0, 0, 0, 1], [0, 0, 1, 1])
    )
    assert 0 == one == each < poor < perfect
