import pickle
import subprocess
import sys

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_samples

from evoclust import Clustering, Objective, Relation, fitness
from evoclust.fitness import CRITERIA, get_objective, pairs

ON_LABELS = [name for name, objective in CRITERIA.items() if not objective.needs_map]


def sample(seed, n=120):
    """Blobs with noise and a cluster of one; in odd seeds, some points are mislabelled."""
    rng = np.random.default_rng(seed)
    k = 2 + 2 * seed
    labels = rng.integers(k, size=n)
    points = rng.normal(0, 30, (k, 2))[labels] + rng.normal(size=(n, 2))
    labels[: seed % 2 * 9] = rng.integers(k, size=seed % 2 * 9)
    labels[-10:], labels[-11] = -1, k
    return points, labels


def expected_cmeans(matrix, labels, w1=0.5):
    r = matrix / matrix.max()
    spread = np.mean([r[labels == c][:, labels == c].mean() for c in set(labels) - {-1}])
    return w1 * (1 - spread) + (1 - w1) * np.mean(labels >= 0)


def expected_silhouette(matrix, labels):
    kept = labels >= 0
    widths = silhouette_samples(matrix[kept][:, kept], labels[kept], metric="precomputed")
    return widths.sum() / len(labels)


def density_distances(matrix, min_pts):
    """The least heaviest edge over all paths, by Floyd and Warshall's method."""
    core = np.sort(matrix)[:, min_pts]
    paths = np.maximum(matrix, np.maximum.outer(core, core))
    for via in range(len(paths)):
        paths = np.minimum(paths, np.maximum.outer(paths[via], paths[via]))
    np.fill_diagonal(paths, 0)
    return paths


def with_far(matrix):
    return np.minimum(matrix, 2 * matrix[np.isfinite(matrix)].max())


@pytest.fixture(params=["kept", "streamed"])
def any_size(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(pairs, "_KEPT_CELLS", 2000)


@pytest.mark.usefixtures("any_size")
@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_cmeans_and_silhouette(seed, metric):
    points, labels = sample(seed, n=2500 if seed == 0 else 120)
    matrix, clustering = cdist(points, points, metric), Clustering(labels)
    for relation in Relation(points, metric), Relation(matrix, "precomputed"):
        for objective, expected in [
            (fitness.cmeans, expected_cmeans(matrix, labels)),
            (fitness.make_cmeans(0.9), expected_cmeans(matrix, labels, 0.9)),
            (fitness.silhouette, expected_silhouette(matrix, labels)),
        ]:
            assert objective(relation, clustering) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("outlier", [0, 1e15])
def test_pair_scores_do_not_depend_on_the_clusterings_scored_before(outlier):
    points, labels = sample(2, n=900)
    points[0] += outlier
    rng, relation, matrix = np.random.default_rng(0), Relation(points), cdist(points, points)
    for step in range(12):
        labels = rng.permutation(labels.max() + 1)[labels] if step % 4 == 0 else labels.copy()
        labels[rng.integers(900, size=40)] = rng.integers(-1, 7, size=40)
        labels[labels == step] = 0  # a merger
        for objective, oracle in [
            (fitness.cmeans, expected_cmeans),
            (fitness.silhouette, expected_silhouette),
        ]:
            score = objective(relation, Clustering(labels))
            assert score == objective(Relation(points), Clustering(labels))
            assert score == pytest.approx(oracle(matrix, labels), abs=1e-10)


def test_cmeans_of_many_small_clusters():
    points = np.random.default_rng(0).normal(size=(3100, 2))
    labels = np.arange(3100) % 22
    score = fitness.cmeans(Relation(points), Clustering(labels))
    assert score == pytest.approx(expected_cmeans(cdist(points, points), labels), abs=1e-12)


@pytest.mark.parametrize("seed", range(14))
@pytest.mark.parametrize("min_pts", [0, 2, 5])
def test_density_silhouette(seed, min_pts):
    points, labels = sample(seed)
    expected = expected_silhouette(density_distances(cdist(points, points), min_pts), labels)
    score = fitness.make_density_silhouette(min_pts)(Relation(points), Clustering(labels))
    assert score == pytest.approx(expected, abs=1e-12)


@pytest.mark.usefixtures("any_size")
def test_a_missing_distance_counts_as_twice_the_largest():
    points, labels = sample(1)
    matrix = cdist(points, points)
    relation = Relation(csr_array(np.where(matrix < 2, matrix, 0)), "precomputed")
    matrix[matrix >= 2] = np.inf
    for objective, expected in [
        (fitness.cmeans, expected_cmeans(with_far(matrix), labels)),
        (fitness.silhouette, expected_silhouette(with_far(matrix), labels)),
        (
            fitness.density_silhouette,
            expected_silhouette(with_far(density_distances(matrix, 5)), labels),
        ),
    ]:
        assert objective(relation, Clustering(labels)) == pytest.approx(expected, abs=1e-12)


def test_cmeans_needs_more_than_half_covered():
    relation = Relation([[0], [1], [2], [4]])
    assert fitness.cmeans(relation, Clustering([0, 0, -1, -1])) == 0
    assert fitness.cmeans(relation, Clustering([0, 0, 1, -1])) == (1 - 1 / 16) / 2 + 3 / 8


def test_counts():
    relation, clustering = Relation(np.eye(5)), Clustering([0, 0, 1, 2, -1])
    assert fitness.coverage(relation, clustering) == 0.8
    assert fitness.n_clusters(relation, clustering) == 3
    assert fitness.coverage.maximize
    assert not fitness.n_clusters.maximize


@pytest.mark.parametrize("name", ["dbcv", "silhouette", "density_silhouette"])
@pytest.mark.parametrize("labels", [[-1] * 8, [0] * 8, [0] * 7 + [-1], list(range(8))])
def test_nothing_to_compare_scores_zero(name, labels):
    assert CRITERIA[name](Relation(np.arange(8.0)[:, None]), Clustering(labels)) == 0


@pytest.mark.parametrize("name", ["cmeans", "silhouette", "density_silhouette"])
@pytest.mark.parametrize("n", [4, 20])
def test_identical_points(name, n):
    score = CRITERIA[name](Relation(np.ones((n, 2))), Clustering(np.arange(n) % 2))
    assert score == (name == "cmeans")


@pytest.mark.parametrize("name", ON_LABELS)
def test_criteria_survive_pickling(name):
    points, labels = sample(2)
    arguments = Relation(points), Clustering(labels)
    assert pickle.loads(pickle.dumps(CRITERIA[name]))(*arguments) == CRITERIA[name](*arguments)


def test_names_give_the_importable_objects():
    for name in CRITERIA:
        assert get_objective(name) is getattr(fitness, name)
        assert isinstance(getattr(fitness, name), Objective)


def test_importing_a_module_first_does_not_hide_its_object():
    script = (
        "import evoclust.fitness.dbcv, evoclust.fitness.stress\n"
        "from evoclust.fitness import coverage, dbcv, stress\n"
        "print((0.8 * dbcv + 0.2 * coverage - stress).name)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output.strip() == "0.8 * dbcv + 0.2 * coverage - stress"


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(ValueError, match=r"'dbvc'.*dbcv, .*coverage"):
        get_objective("dbvc")


@pytest.mark.parametrize(
    ("make", "value", "name"),
    [
        (fitness.make_cmeans, 1.5, "w1"),
        (fitness.make_dbcv, -2, "dim"),
        (fitness.make_density_silhouette, 2.5, "min_pts"),
    ],
)
def test_bad_settings_are_named(make, value, name):
    with pytest.raises(ValueError, match=name):
        make(value)
