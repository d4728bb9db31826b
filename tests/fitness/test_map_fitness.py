import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.metrics import davies_bouldin_score

from evoclust import Clustering, Relation
from evoclust.fitness.davies_bouldin import davies_bouldin
from evoclust.fitness.stress import stress
from evoclust.problems.smcr_ellipses import spread

POINTS = np.random.default_rng(0).normal(size=(90, 2)) + 8 * np.repeat(np.eye(3, 2), 30, axis=0)
LABELS = np.repeat([0, 1, 2], 30)
RELATION = Relation(POINTS)


def stress_of(relation, points):
    return stress(relation, Clustering(np.zeros(len(relation), int), points))


@pytest.mark.parametrize(("size", "dimensions"), [(5, 1), (70, 2), (200, 3), (4100, 2)])
def test_stress_follows_its_formula(size, dimensions):
    rng = np.random.default_rng(size)
    data, points = 50 * rng.random((size, 4)), 1e6 + 50 * rng.random((size, dimensions))
    data[1] = data[0]
    r, d = pdist(data), pdist(points)
    expected = ((r - d)[r > 0] ** 2 / r[r > 0]).sum() / r.sum()
    assert stress_of(Relation(data), points) == pytest.approx(expected, rel=1e-5)


def test_stress_is_0_for_a_perfect_map_and_1_for_a_collapsed_one():
    assert stress_of(RELATION, POINTS) < 1e-12
    assert stress_of(RELATION, 0 * POINTS) == pytest.approx(1)


def test_infinity_counts_as_twice_the_largest_distance():
    relation = Relation([[0, 3, np.inf], [3, 0, 3], [np.inf, 3, 0]], "precomputed")
    assert stress_of(relation, np.array([[0.0], [3], [6]])) == 0


@pytest.mark.parametrize("points", [None, POINTS[:5], POINTS[:, 0], np.zeros((90, 4))])
def test_stress_refuses_a_map_of_the_wrong_shape(points):
    with pytest.raises(ValueError, match="map"):
        stress_of(RELATION, points)


@pytest.mark.parametrize("dimensions", [1, 2, 3])
def test_davies_bouldin_matches_scikit_learn_without_the_noise(dimensions):
    rng = np.random.default_rng(dimensions)
    points, labels = rng.normal(size=(90, dimensions)), rng.integers(-1, 5, 90)
    expected = davies_bouldin_score(points[labels >= 0], labels[labels >= 0])
    assert davies_bouldin(RELATION, Clustering(labels, points)) == pytest.approx(expected)


@pytest.mark.parametrize("objective", [davies_bouldin, spread()])
def test_shrinking_a_map_changes_nothing_and_collapsing_it_is_worst(objective):
    score = objective(RELATION, Clustering(LABELS, POINTS))
    assert objective(RELATION, Clustering(LABELS, POINTS / 1000)) == pytest.approx(score)
    assert objective(RELATION, Clustering(LABELS, 0 * POINTS)) == objective.penalty(0)
    assert objective(RELATION, Clustering(np.roll(LABELS, 3), POINTS)) > score
    assert objective(RELATION, Clustering(0 * LABELS, POINTS)) > score


def test_spread_follows_its_formula():
    labels = np.repeat([0, 1], [30, 60])
    shares = np.array([1 / 3, 2 / 3])
    covariances = np.array([np.cov(POINTS[labels == label].T, bias=True) for label in (0, 1)])
    padding = 0.05 * shares @ np.trace(covariances, axis1=1, axis2=2) / 2
    radii = (np.linalg.det(covariances + padding * np.eye(2)) / shares) ** (1 / 4)
    expected = np.prod(radii**shares) / np.sqrt(POINTS.var(axis=0).mean())
    assert spread()(RELATION, Clustering(labels, POINTS)) == pytest.approx(expected)
