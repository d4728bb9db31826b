"""Saving a model, loading it and placing new entities."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_blobs
from sklearn.neighbors import kneighbors_graph

from evoclust import DBSCANRC, MultiDensityRC, Relation, load, read
from evoclust.hierarchy import model as modelling

STORED = Path(__file__).parents[1] / "data" / "models-v1"
CENTRES = np.array([[10, 0], [30, 20], [0, 50]])
POINTS, _ = make_blobs(150, centers=CENTRES, random_state=0)
NEW = np.vstack([make_blobs(20, centers=CENTRES, random_state=1)[0], [[-300, -300]]])
NAMES = [f"p{row}" for row in range(len(POINTS))]
WIDEN = sparse.random_array((2, 60), density=0.3, random_state=0)
FORMS = {
    "features": ("euclidean", POINTS, NEW),
    "whitened": ("mahalanobis", POINTS, NEW),
    "frame": (
        "manhattan",
        pd.DataFrame(POINTS, columns=["a", "b"]),
        pd.DataFrame(NEW[:, ::-1], columns=["b", "a"]),
    ),
    "relation of a frame": (
        "euclidean",
        Relation(pd.DataFrame(POINTS, NAMES, ["a", "b"])),
        pd.DataFrame(NEW[:, ::-1], columns=["b", "a"]),
    ),
    "sparse": ("cosine", *(sparse.csr_array(each @ WIDEN) for each in (POINTS, NEW))),
    "distances": (
        "precomputed",
        pd.DataFrame(cdist(POINTS, POINTS), NAMES, NAMES),
        pd.DataFrame(cdist(NEW, POINTS), columns=NAMES).iloc[:, ::-1],
    ),
    "similarities": ("similarity", -5 - cdist(POINTS, POINTS), -5 - cdist(NEW, POINTS)),
    "graph": ("precomputed", kneighbors_graph(POINTS, 15, mode="distance"), cdist(NEW, POINTS)),
}
ATTRIBUTES = (
    *("labels_", "n_clusters_", "outlier_scores_", "confidence_", "cluster_confidences_"),
    *("probabilities_", "levels_", "level_confidences_", "medoid_indices_", "n_modelled_"),
)


@pytest.fixture(params=[MultiDensityRC, DBSCANRC])
def make(request):
    return partial(request.param, random_state=0)


@pytest.mark.parametrize("form", FORMS)
def test_a_loaded_model_is_the_saved_one_and_needs_no_network(make, form, tmp_path, monkeypatch):
    metric, data, new = FORMS[form]
    model = make(metric=metric, n_clusters=(2, 9), generations=3).fit(data)
    model.save(tmp_path / "model")
    monkeypatch.delattr(modelling, "stages")
    load(tmp_path / "model").save(tmp_path / "again")
    loaded = load(tmp_path / "again")
    assert loaded.get_params() == model.get_params()
    for name in ATTRIBUTES:
        np.testing.assert_array_equal(getattr(loaded, name), getattr(model, name))
    pd.testing.assert_frame_equal(loaded.summary(), model.summary())
    np.testing.assert_array_equal(loaded.place(new), model.place(new))
    assert loaded.predict(new)[-1] == -1 < np.median(loaded.predict(new))
    assert (tmp_path / "model").stat().st_size < len(POINTS) ** 2 * 4


def test_new_rows_are_prepared_as_the_fitted_ones_were(tmp_path):
    table = pd.DataFrame(POINTS * [1000, 1], NAMES, ["grams", "age"]).assign(seen="2024-01-01")
    table.to_csv(tmp_path / "old.csv")
    model = MultiDensityRC(random_state=0).fit(read(tmp_path / "old.csv"))
    model.save(tmp_path / "model.npz")
    new = table[["age", "grams"]][:6].copy()
    new.iloc[4, 0] = new.iloc[5] = np.nan
    loaded = load(tmp_path / "model.npz")
    assert loaded.predict(new).tolist() == [*model.labels_[:5], -1]
    assert loaded.score(table) == pytest.approx(model.confidence_, abs=0.02)
    pd.testing.assert_frame_equal(loaded.summary(), model.summary())
    with pytest.raises(ValueError, match="no column 'grams'"):
        loaded.predict(new[["age"]])


@pytest.mark.parametrize("name", ["multi-density", "dbscan"])
def test_a_model_of_format_1_still_predicts(name):
    """It was fitted to three groups of 20 rows, in order, about these means."""
    model = load(STORED / f"{name}.npz")
    new = pd.DataFrame({"age": [20, 50, 80, 50], "grams": [1000, 5000, 1000, 90_000]})
    assert model.predict(new).tolist() == [0, 1, 2, -1]
    assert model.summary()["commonest ward"].tolist() == ["A", "B", "C"]
    assert model.confidence_ > 0.8


def test_other_files_are_refused_and_never_unpickled(tmp_path):
    path, whole = tmp_path / "model.npz", (STORED / "dbscan.npz").read_bytes()
    with np.load(STORED / "dbscan.npz") as file:
        arrays = dict(file)
    path.write_bytes(whole[: len(whole) // 2])
    with pytest.raises(ValueError, match="is damaged"):
        load(path)
    np.savez(path, **arrays | {"0": arrays["0"].astype(object)})
    with pytest.raises(ValueError, match="is damaged") as refusal:
        load(path)
    assert "pickle" in str(refusal.value.__cause__)
    np.savez(path, evoclust_model=np.frombuffer(json.dumps({"version": 7}).encode(), np.uint8))
    with pytest.raises(ValueError, match=r"format 7.*upgrade"):
        load(path)


def test_a_model_that_cannot_be_saved_leaves_the_old_file(tmp_path):
    (path := tmp_path / "model.npz").write_text("old")
    model = DBSCANRC(metric=lambda a, b: abs(a - b), random_state=0).fit([0, 1, 2, 50, 51, 52])
    with pytest.raises(ValueError, match="function as the metric"):
        model.save(path)
    assert path.read_text() == "old"


@pytest.mark.parametrize("seed", range(4))
def test_a_remote_point_is_rejected_whatever_the_seed(make, seed):
    placed = make(random_state=seed).fit(POINTS).place([[1e6, 0], [60, 60], CENTRES[0]])
    assert (placed.labels == -1).tolist() == [True, True, False]
    assert placed.probabilities[0] == 0 < placed.probabilities[2]
    assert (np.diff(placed.outlier_scores) < 0).all()


def test_random_pixels_are_no_digits(make):
    digits = np.random.default_rng(0).permutation(load_digits().data)
    model = make().fit(digits[:900])
    assert set(model.predict(np.random.default_rng(0).integers(0, 17, (200, 64)))) == {-1}
    assert np.mean(model.predict(digits[900:]) != -1) > 0.6
