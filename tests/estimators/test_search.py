"""Tuning scikit-learn's clusterers without labels."""

import os

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import loguniform, randint
from sklearn.base import BaseEstimator, clone
from sklearn.cluster import DBSCAN, HDBSCAN, KMeans
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import Pipeline

from evoclust import EstimatorSearch, Relation, check_problem
from evoclust.problems import EstimatorProblem

X, TRUTH = make_blobs(150, centers=[[0, 0], [9, 0], [0, 9], [9, 9]], random_state=0)


class Stripes(BaseEstimator):
    """Notes each fit in a file, fails for a negative count, and spoils its input."""

    def __init__(self, log=None, count=2, axis=0):
        self.log, self.count, self.axis = log, count, axis

    def fit_predict(self, X):
        with self.log.open("a") as file:
            print(os.getpid(), self.count, self.axis, file=file)
        self.cuts_ = np.linspace(-4, 13, self.count + 1)[1:-1]
        labels = np.digitize(X[:, self.axis], self.cuts_)
        X[:] = 0
        return labels


@pytest.mark.parametrize(
    ("estimator", "space"),
    [
        (KMeans(), {"n_clusters": randint(2, 12)}),
        (DBSCAN(), {"eps": loguniform(0.01, 30), "min_samples": np.arange(2, 8)}),
        (HDBSCAN(copy=True), {"min_cluster_size": randint(2, 80)}),
        (GaussianMixture(), {"n_components": range(1, 8)}),
    ],
)
def test_it_finds_the_blobs(estimator, space):
    search = clone(EstimatorSearch(estimator, space, fitness="silhouette", random_state=0)).fit(X)
    assert adjusted_rand_score(TRUTH, search.labels_) > 0.97
    assert search.best_params_.keys() == space.keys()
    assert search.best_params_.items() <= search.best_estimator_.get_params().items()
    np.testing.assert_array_equal(search.labels_, clone(search.best_estimator_).fit_predict(X))
    assert hasattr(search, "predict") == hasattr(estimator, "predict")
    if hasattr(search, "predict"):
        np.testing.assert_array_equal(search.predict(X), search.labels_)


def test_a_pipeline_gets_the_data_frame_and_its_steps_can_be_searched():
    columns = make_column_transformer(("passthrough", ["x", "y"]))
    pipeline = Pipeline([("columns", columns), ("cluster", DBSCAN())])
    space = [
        {"cluster": [DBSCAN()], "cluster__eps": [0.01, 100]},
        {"cluster": [KMeans()], "cluster__n_clusters": [2, 4]},
    ]
    search = EstimatorSearch(pipeline, space, random_state=0).fit(
        pd.DataFrame(X, columns=["x", "y"])
    )
    assert search.best_params_["cluster__n_clusters"] == 4
    assert not hasattr(space[1]["cluster"][0], "labels_")
    check_problem(EstimatorProblem(X, pipeline[1:], space), trials=3)


def test_a_matrix_is_passed_as_it_is():
    matrix = cdist(X, X)
    search = EstimatorSearch(
        DBSCAN(metric="precomputed"), {"eps": [0.1, 2.5]}, metric="precomputed"
    )
    assert search.fit(matrix).best_params_ == {"eps": 2.5}
    with pytest.raises(ValueError, match="pass the matrix"):
        search.fit(Relation(matrix, "precomputed"))


@pytest.mark.parametrize("n_workers", [None, 2])
def test_no_setting_is_fitted_twice_and_failures_lose(tmp_path, n_workers):
    log, points = tmp_path / "fits", X.copy()
    space = {"count": randint(-7, 7), "axis": [0, 1]}
    options = {"fitness": "silhouette", "random_state": 0, "n_workers": n_workers}
    search = EstimatorSearch(Stripes(log), space, generations=8, **options)
    search.fit(points)
    fits = pd.read_csv(log, sep=" ", names=["pid", "count", "axis"])
    assert not fits.duplicated(["count", "axis"]).any()
    assert (fits["count"] < -1).any()
    assert (os.getpid() in set(fits["pid"])) == (n_workers is None)
    assert len(search.best_estimator_.cuts_) == search.best_params_["count"] - 1 > 0
    np.testing.assert_array_equal(points, X)


def test_it_says_why_if_every_setting_fails():
    with pytest.raises(ValueError, match=r"every setting failed.*n_clusters.*should be >="):
        EstimatorSearch(KMeans(), {"n_clusters": [500, 600]}).fit(X)


def test_it_resumes(tmp_path):
    def fit(generations, **options):
        space = {"eps": loguniform(0.01, 30)}
        options |= {"generations": generations, "random_state": 0}
        return EstimatorSearch(DBSCAN(), space, population_size=4, **options).fit(X)

    fit(1, checkpoint=tmp_path / "run.npz")
    np.random.random()  # noqa: NPY002  # which a SciPy distribution refers to
    for _ in range(2):
        resumed = fit(3, checkpoint=tmp_path / "run.npz")
        assert resumed.best_estimator_.eps == fit(3).best_params_["eps"]


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({"k": [2]}, "KMeans has no parameter 'k'"),
        ({"n_clusters": []}, "n_clusters needs a list"),
        ({"init": "random"}, "init needs a list"),
        ([], "a dictionary or a list"),
    ],
)
def test_a_bad_space_is_refused(space, message):
    with pytest.raises(ValueError, match=message):
        EstimatorSearch(KMeans(), space).fit(X)
