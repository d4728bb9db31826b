"""What users can count on from both density estimators."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from deap.tools import Logbook
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import make_blobs, make_moons
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info, threadpool_limits

from evoclust import DBSCANRC, MultiDensityRC
from evoclust.fitness import valleys
from evoclust.problems import DBSCANRCProblem

CENTRES = [[0, 0, 0], [12, 0, 0], [0, 12, 0], [0, 0, 12]]


@pytest.fixture(params=[DBSCANRC, MultiDensityRC])
def make(request):
    return lambda **parameters: request.param(**{"random_state": 0} | parameters)


def noisy_blobs(seed=0, n=600):
    points, truth = make_blobs(n, centers=CENTRES, random_state=seed)
    noise = np.random.default_rng(seed).uniform(-15, 27, (n // 10, 3))
    return np.vstack([points, noise]), np.append(truth, np.full(len(noise), -1))


POINTS, TRUTH = noisy_blobs()


RENUMBERED = {
    f"check_sample_weight_equivalence_on_{kind}_data": "shuffling the rows renumbers the clusters"
    for kind in ("dense", "sparse")
}


@parametrize_with_checks(
    [DBSCANRC(), MultiDensityRC()], expected_failed_checks=lambda _: RENUMBERED
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_finds_clusters_and_noise_in_a_pipeline(make):
    labels = make_pipeline(StandardScaler(), make()).fit_predict(POINTS)
    assert adjusted_rand_score(TRUTH, labels) > 0.95


def test_finds_two_moons(make):
    points, truth = make_moons(600, noise=0.06, random_state=0)
    assert adjusted_rand_score(truth, make().fit_predict(points)) > 0.98


@pytest.mark.parametrize("form", ["square", "float32", "condensed", "similarity", "scaled"])
def test_the_form_of_the_data_does_not_matter(make, form):
    square = cdist(POINTS, POINTS)
    data, metric = {
        "square": (square, "precomputed"),
        "float32": (square.astype(np.float32), "precomputed"),
        "condensed": (pdist(POINTS), "precomputed"),
        "similarity": (100 - square, "similarity"),
        "scaled": (POINTS * 1e-12, "euclidean"),
    }[form]
    data.flags.writeable = False
    labels = make(metric=metric).fit_predict(data)
    assert adjusted_rand_score(make().fit_predict(POINTS), labels) > 0.995


def test_the_order_of_the_rows_does_not_matter(make):
    order = np.random.default_rng(0).permutation(len(POINTS))
    shuffled = make().fit_predict(POINTS[order])
    assert adjusted_rand_score(make().fit_predict(POINTS)[order], shuffled) == 1


def test_a_sparse_graph_of_neighbours_is_enough(make):
    graph = kneighbors_graph(POINTS, 10, mode="distance")
    assert adjusted_rand_score(TRUTH, make(metric="precomputed").fit_predict(graph)) > 0.93


@pytest.mark.parametrize("shape", [(300, 2), (1500, 2), (500, 5), (1000, 20), (800, 1)])
@pytest.mark.parametrize("cloud", ["standard_normal", "random"])
def test_no_structure_is_invented(make, cloud, shape):
    model = make().fit(getattr(np.random.default_rng(3), cloud)(shape))
    assert model.n_clusters_ == 1
    assert np.mean(model.labels_ < 0) < 0.1


def test_a_grid_is_one_cluster_without_noise(make):
    assert set(make().fit_predict(np.indices((20, 20)).reshape(2, -1).T)) == {0}


@pytest.mark.parametrize("spoil", ["round", "repeat all", "repeat one"])
def test_ties_and_repeats_are_not_clusters(make, spoil):
    points, truth = make_blobs(900, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
    rows = {"repeat all": np.arange(900) % 200, "repeat one": np.arange(1200).clip(max=899)}
    chosen = rows.get(spoil, slice(None))
    model = make().fit(points.round() if spoil == "round" else points[chosen])
    assert model.n_clusters_ == 3
    assert adjusted_rand_score(truth[chosen], model.labels_) > 0.95


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([5], [0]),
        ([5, 6], [0, 0]),
        ([5] * 12, [0] * 12),
        ([0] * 6 + [5] * 6, [0] * 6 + [1] * 6),
        ([0, 1, 2, 3, 20, 21, 22, 23, 90], [0, 0, 0, 0, 1, 1, 1, 1, -1]),
    ],
)
def test_tiny_data(make, values, expected):
    assert make().fit_predict(np.c_[values]).tolist() == expected


def test_a_rare_cluster_is_found(make):
    points, truth = make_blobs([2000, 30], centers=[[0, 0], [10, 10]], random_state=0)
    labels = make(random_state=1).fit_predict(points)
    assert labels.max() == 1
    assert np.mean(labels[truth == 1] == 1) > 0.6  # it is sparser, so one radius trims it
    assert np.mean(labels[truth == 0] == 0) > 0.98


def test_a_far_clump_is_a_cluster_unless_it_is_too_small(make):
    points, _ = make_blobs(
        [500, 500, 8], centers=[[0, 0], [12, 0], [50, 50]], shuffle=False, random_state=0
    )
    assert make().fit(points).result_.best.sizes.min() == 8
    model = make(min_cluster_size=10).fit(points)
    assert model.n_clusters_ == 2
    assert set(model.labels_[-8:]) == set(model.predict(points[-8:] + 0.01)) == {-1}


def test_many_small_groups_are_found(make):
    points, truth = make_blobs(400, 20, centers=50, random_state=0)
    assert adjusted_rand_score(truth, make().fit_predict(points)) > 0.95


def test_multi_density_serves_densities_that_no_one_radius_can():
    centres, spreads = [[0, 0], [0.2, 0], [40, 0]], [0.02, 0.02, 5]
    points, truth = make_blobs(900, centers=centres, cluster_std=spreads, random_state=0)
    assert adjusted_rand_score(truth, MultiDensityRC(random_state=0).fit_predict(points)) > 0.98
    assert DBSCANRC(random_state=0).fit(points).n_clusters_ == 2


@pytest.mark.parametrize("wanted", [1, 2, 3, 4, 6, (2, 3), (5, 9)])
def test_the_number_of_clusters_is_met(make, wanted):
    found = make(n_clusters=wanted).fit(POINTS).n_clusters_
    assert np.min(wanted) <= found <= np.max(wanted)


def test_the_least_size_is_met(make):
    points, _ = make_blobs([300, 300, 60], centers=CENTRES[:3], random_state=0)
    assert make().fit(points).n_clusters_ == 3
    sizes = make(min_cluster_size=100).fit(points).result_.best.sizes
    assert len(sizes) == 2
    assert sizes.min() >= 100


@pytest.mark.parametrize("share", [0, 0.03])
def test_the_most_noise_is_met(make, share):
    assert np.mean(make(max_noise=share).fit_predict(POINTS) < 0) <= share


def test_an_unmet_constraint_says_how_close_the_search_came(make):
    model = make(n_clusters=4, min_cluster_size=400)
    with pytest.raises(ValueError, match=r"min_cluster_size=400; the closest has \d+ cluster"):
        model.fit(POINTS)
    with pytest.raises(NotFittedError):
        model.predict(POINTS)


@pytest.mark.parametrize(
    "bad",
    [{"n_clusters": 0}, {"n_clusters": (4, 2)}, {"min_cluster_size": 2.5}, {"max_noise": 10}],
)
def test_a_bad_constraint_is_named(make, bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
        make(**bad).fit(POINTS)


def test_outlier_scores_rank_the_noise_first(make):
    model = make().fit(POINTS)
    scores, noise = model.outlier_scores_, model.labels_ < 0
    assert roc_auc_score(TRUTH < 0, scores) > 0.98
    assert scores[noise].min() > scores[~noise].max()


def test_predict_places_new_entities_and_repeats_known_ones(make):
    model = pickle.loads(pickle.dumps(make().fit(POINTS)))
    new, truth = noisy_blobs(seed=1)
    both = np.append(model.labels_, model.predict(new))
    assert adjusted_rand_score(np.append(TRUTH, truth), both) > 0.95
    np.testing.assert_array_equal(model.predict(POINTS), model.labels_)


def test_predict_matches_the_columns_of_a_matrix_by_name(make):
    names, new = [f"e{row}" for row in range(len(POINTS))], noisy_blobs(seed=1, n=100)[0]
    model = make(metric="precomputed").fit(pd.DataFrame(cdist(POINTS, POINTS), names, names))
    distances = pd.DataFrame(cdist(new, POINTS), columns=names)
    expected = make().fit(POINTS).predict(new)
    np.testing.assert_array_equal(model.predict(distances.iloc[:, ::-1]), expected)
    assert model.predict(np.full((1, len(POINTS)), np.inf)).tolist() == [-1]
    with pytest.raises(ValueError, match="660"):
        model.predict(distances.to_numpy()[:, :50])


@pytest.mark.parametrize(("first", "then"), [(2, 6), (0, None), (None, None)])
def test_a_checkpoint_resumes_to_the_same_result(make, first, then, tmp_path):
    make(generations=first, checkpoint=tmp_path / "run.npz").fit(POINTS)
    resumed = make(generations=then, checkpoint=tmp_path / "run.npz").fit(POINTS)
    assert resumed.result_.population == make(generations=then).fit(POINTS).result_.population


def test_only_the_default_search_ends_early_and_it_loses_nothing(make):
    short, long = make().fit(POINTS).result_, make(generations=20).fit(POINTS).result_
    assert len(short.logbook) < 11
    assert len(long.logbook) == 21
    assert short.best.scores["valleys"] > long.best.scores["valleys"] - 0.005
    assert len(make(fitness="silhouette").fit(POINTS).result_.logbook) >= 11


def test_a_search_that_falls_short_of_the_model_goes_on_until_it_stalls():
    points, _ = make_blobs(
        [200] * 3, centers=[[0, 0], [1, 0], [60, 0]], cluster_std=[0.05, 0.05, 9], random_state=0
    )
    assert 6 <= len(DBSCANRC(random_state=0).fit(points).result_.logbook) < 16


def test_a_search_goes_on_while_it_breaks_a_constraint():
    problem = DBSCANRCProblem(POINTS, n_clusters=3)
    broken, poor = Logbook(), Logbook()
    for _ in range(20):
        broken.record(best=problem.adapt(valleys).penalty(1.0))
        poor.record(best=0.1)
    assert not problem.is_settled(broken)
    assert problem.is_settled(poor)


def test_overlapping_fits_restore_the_thread_limit_of_blas(make):
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(3) as threads:
        before = threadpool_info()
        list(threads.map(lambda n: make().fit(POINTS[:n]), [600, 100, 300, 50]))
        assert threadpool_info() == before


def awkward(rng):
    """Small data with ties, repeats, zeros and far pairs in any mixture."""
    n = int(rng.choice([1, 2, 3, 5, 8, 12, 20, 40, 90]))
    points = rng.normal(size=(n, rng.integers(1, 4))) * 10.0 ** rng.integers(-1, 2)
    points = points.round(rng.integers(0, 3))[rng.integers(rng.integers(n) + 1, size=n)]
    if rng.random() < 0.3:
        return points, "euclidean"
    upper = np.triu(cdist(points, points) if rng.random() < 0.6 else rng.integers(0, 4, (n, n)), 1)
    matrix = (upper + upper.T).astype(float)
    far = np.triu(rng.random((n, n)) < rng.choice([0, 0.3, 0.9, 1]), 1)
    matrix[far | far.T] = np.inf
    return matrix, "precomputed"


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(40))
def test_awkward_data_gets_consistent_answers(make, seed):
    data, metric = awkward(np.random.default_rng(seed))
    model = make(metric=metric, generations=3).fit(data)
    scores, noise = model.outlier_scores_, model.labels_ < 0
    assert set(model.labels_[~noise]) == set(range(model.n_clusters_))
    assert scores[noise].min(initial=np.inf) >= scores[~noise].max(initial=0)
    assert set(model.predict(data)) <= {-1, *model.labels_}


@pytest.mark.parametrize("cell", ["north", pd.Timestamp("2020-01-01")])
def test_a_column_without_numbers_is_named(make, cell):
    with pytest.raises(ValueError, match="column 'extra' does not hold numbers"):
        make().fit(pd.DataFrame(POINTS, columns=["x", "y", "z"]).assign(extra=cell))
