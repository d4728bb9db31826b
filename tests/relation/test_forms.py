"""Sparse features, sparse DataFrames, objects under a function, and metrics with conditions."""

import sys
import tracemalloc
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist

from evoclust import DBSCANRC, MultiDensityRC, dbcv
from evoclust._support import progress
from evoclust.relation import Relation
from evoclust.relation.storage.table import OTHER_METRICS

ALL = slice(None)


def documents(size, width):
    rng = np.random.default_rng(0)
    topic = np.arange(size) % 3
    words = topic[:, None] * (width // 3) + rng.integers(25, size=(size, 20))
    cells = rng.uniform(1, 2, words.size), (np.arange(size).repeat(20), words.ravel())
    return sparse.csr_matrix(cells, shape=(size, width)), topic


@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_sparse_features_give_the_distances_of_dense_ones(metric):
    source = np.append(np.arange(1250), [3, 3, 8])
    X = documents(1250, 90)[0][source]
    relation, D = Relation(X, metric), cdist(X.toarray(), X.toarray(), metric)
    assert sparse.issparse(relation.features)
    block, some = relation.block(ALL, ALL), np.arange(5, 1253, 13)
    np.testing.assert_allclose(block, D, atol=1e-9)
    assert (relation.pairs(some, some[::-1]) == block[some, some[::-1]]).all()
    assert (relation.block(ALL, some) == block[:, some]).all()
    assert (relation.distinct()[1] == source).all()
    np.testing.assert_allclose(relation.neighbours(4).distances, np.sort(D)[:, 1:5], atol=1e-9)
    among = relation.neighbours_among(ALL, some, 3).distances
    np.testing.assert_allclose(among, np.sort(D[:, some])[:, :3], atol=1e-9)
    assert relation.neighbours_of(X[10:12].toarray(), 1).indices.tolist() == [[10], [11]]
    labels = np.arange(1253) % 3
    assert dbcv(relation, labels) == pytest.approx(dbcv(X.toarray(), labels, metric=metric))


@pytest.mark.parametrize("estimator", [MultiDensityRC, DBSCANRC])
def test_an_estimator_never_makes_wide_sparse_features_dense(estimator):
    X, topic = documents(300, 600_000)
    tracemalloc.start()
    model = estimator(metric="cosine", random_state=0).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300e6  # dense, they would take 1,440 MB
    assert len(set(zip(topic, model.labels_, strict=True)) - {(0, -1), (1, -1), (2, -1)}) == 3
    assert (model.predict(X[:9]) == model.labels_[:9]).all()


def test_the_absent_cells_of_a_sparse_dataframe_are_far():
    graph = sparse.csr_array(np.array([[0, 2.0, 0], [2, 0, 5], [0, 5, 0]]))
    frame = pd.DataFrame.sparse.from_spmatrix(graph, index=list("abc"), columns=list("abc"))
    relation = Relation(frame[list("cab")], "precomputed")
    assert relation.block(slice(1), ALL).tolist() == [[0, 2, np.inf]]
    assert relation.neighbours_of(frame[:1], 2).distances.tolist() == [[2, np.inf]]


@pytest.mark.parametrize("convert", [list, pd.Series, np.array, lambda w: [*map(list, w)]])
def test_objects_are_clustered_with_one_call_for_each_pair(convert):
    rng, calls = np.random.default_rng(0), Counter()
    stems = ["0000000000", "1111111111", "22222222222"]
    words = list(dict.fromkeys(stems[at % 3] + str(rng.integers(1000)) for at in range(90)))

    def mismatches(a, b):
        calls[frozenset(["".join(a), "".join(b)])] += 1
        return sum(x != y for x, y in zip(a, b, strict=False)) + abs(len(a) - len(b))

    model = DBSCANRC(metric=mismatches, random_state=0).fit(convert(words))
    assert len(set(zip((word[0] for word in words), model.labels_, strict=True))) == 3
    assert calls.total() <= len(words) * (len(words) - 1) / 2 + 15  # a few test the symmetry
    assert model.predict(convert(words[:4])).tolist() == model.labels_[:4].tolist()


def test_a_subset_shares_the_calls_and_repeated_objects_are_found():
    sets, calls = [{1, 2}, {7}, {2, 1}, {8}, {7}] * 4, []

    def jaccard(a, b):
        calls.append(1)
        return 1 - len(a & b) / len(a | b)

    relation = Relation(sets, jaccard)
    assert relation.distinct()[1].tolist() == [0, 1, 0, 2, 1] * 4
    relation.neighbours(3)
    before = len(calls)
    assert relation.subset(np.array([3, 2, 0])).block(slice(2), ALL)[1].tolist() == [1, 0, 0]
    assert len(calls) == before


def test_a_long_stage_shows_a_bar_on_a_terminal_only(capsys, monkeypatch):
    monkeypatch.setattr(progress, "DELAY", 0)
    points = np.random.default_rng(0).random((1500, 3))
    Relation(points, "canberra").neighbours(1)
    assert capsys.readouterr().err == ""
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    Relation(points, "canberra").neighbours(1)
    assert "measuring distances" in capsys.readouterr().err


@pytest.mark.parametrize("metric", OTHER_METRICS)
def test_every_metric_on_offer_works(metric):
    assert Relation([[1, 0, 1, 0], [0, 1, 1, 0], [1, 1, 0, 1]], metric).largest > 0


def test_counts_are_refused_by_a_metric_of_presence():
    with pytest.raises(ValueError, match=r"only 0 and 1, but row 0, column 1 holds 4.*braycurtis"):
        Relation([[1, 4], [2, 3]], "jaccard")


def test_a_rectangle_of_distances_draws_a_warning():
    points = np.random.default_rng(0).random((30, 2))
    frame = pd.DataFrame(cdist(points, points)).add_prefix("s").add_prefix("s", axis=0)
    for rectangle in frame.to_numpy()[:, :8], frame.iloc[:, 9:20]:
        with pytest.warns(UserWarning, match="looks like distances"):
            Relation(rectangle)
