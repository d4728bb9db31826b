"""Pairs, subsets, repeats and searches among candidates, for every way of storing a relation."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, squareform
from sklearn.neighbors import kneighbors_graph

from evoclust.relation import Relation
from evoclust.relation.storage import points, store

FORMS = ["narrow", "wide", "fitted", "few", "scipy", "square", "similar", "condensed", "graph"]


def example(form):
    """Return a relation with repeats, its distances by SciPy, and what each entity repeats."""
    rng = np.random.default_rng(0)
    n = 1300 if form in ("narrow", "wide", "fitted") else 150
    source = rng.permutation(np.append(np.arange(n - 30), rng.integers(10, size=30)))
    X = rng.uniform(1, 2, size=(n, 40 if form == "wide" else 3))[source]
    metric = {"wide": "cosine", "fitted": "seuclidean", "scipy": "canberra"}.get(form, "euclidean")
    D = cdist(X, X, metric, **({"V": X.var(axis=0, ddof=1)} if form == "fitted" else {}))
    if form == "graph":
        graph = kneighbors_graph(X, 12, mode="distance")
        is_edge = kneighbors_graph(X, 12).toarray() + np.eye(n)
        return Relation(graph, "precomputed"), np.where(is_edge + is_edge.T, D, np.inf), source
    given = {
        "square": (D, "precomputed"),
        "similar": (7 - D, "similarity"),
        "condensed": (squareform(D, checks=False), "precomputed"),
    }
    return Relation(*given.get(form, (X, metric))), D, source


@pytest.mark.parametrize("form", FORMS)
def test_parts_of_a_relation_have_its_distances(form):
    relation, D, source = example(form)
    rng, n = np.random.default_rng(1), len(D)
    i, j = rng.integers(n, size=(2, 3000))
    np.testing.assert_allclose(relation.pairs(i, j), D[i, j], atol=1e-12)

    rows = rng.permutation(n)[: n - 40]
    part, among = relation.subset(rows), D[np.ix_(rows, rows)]
    np.testing.assert_allclose(part.block(slice(None), slice(None)), among, atol=1e-12)
    np.testing.assert_allclose(part.neighbours(5).distances, np.sort(among)[:, 1:6], atol=1e-12)
    assert part.largest == pytest.approx(among[among < np.inf].max())

    places, distances = relation.neighbours_among(i[:200], rows[:60], 4)
    np.testing.assert_allclose(distances, np.sort(D[i[:200]][:, rows[:60]])[:, :4], atol=1e-12)
    found = np.where(places < 0, np.inf, D[i[:200, None], rows[places]])
    np.testing.assert_allclose(found, distances, atol=1e-12)

    first, inverse = relation.distinct()
    np.testing.assert_array_equal(first, np.sort(np.unique(source, return_index=True)[1]))
    np.testing.assert_array_equal(source[first[inverse]], source)


@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int16])
@pytest.mark.parametrize("jitter", [0, 1e-6])
@pytest.mark.parametrize("k", [1, 7, 90])
def test_searches_of_a_matrix_give_ties_to_the_first(dtype, jitter, k):
    rng, n = np.random.default_rng(k), 700
    upper = np.triu(rng.integers(0, 60, (n, n)), 1)
    given = ((upper + upper.T) * (1 + jitter * rng.integers(2, size=(n, n)))).astype(dtype)
    relation, D = Relation(given, "precomputed"), np.maximum(given, given.T).astype(float)

    def assert_sorts(found, block):
        np.testing.assert_array_equal(found.indices, block.argsort(kind="stable")[:, :k])
        np.testing.assert_array_equal(found.distances, np.sort(block)[:, :k])

    some, apart = rng.permutation(n)[:400], D + np.diag(np.full(n, np.inf))
    assert_sorts(relation.neighbours(k), apart)
    assert_sorts(relation.subset(some).neighbours(k), apart[np.ix_(some, some)])
    assert_sorts(relation.neighbours_among(slice(None), some, k), D[:, some])


@pytest.mark.parametrize("convert", [np.asarray, sparse.csr_array])
def test_a_saturated_score_alone_does_not_make_a_repeat(convert):
    S = np.array([[9, 9, 9, 2], [9, 9, 9, 5], [9, 9, 9, 5], [2, 5, 5, 9]])
    assert Relation(convert(S), "similarity").distinct()[1].tolist() == [0, 1, 1, 2]


def test_the_nodes_of_an_unweighted_ring_are_distinct():
    ring = sparse.csr_array(np.roll(np.eye(9), 1, axis=1))
    assert len(Relation(ring, "similarity").distinct()[0]) == 9


def test_a_huge_column_does_not_hide_the_others_from_the_search_for_repeats():
    X = np.array([[1e30, 1], [1e30, 2], [1e30, 0.0], [1e30, 2], [1e30, -0.0]])
    assert Relation(X).distinct()[1].tolist() == [0, 1, 2, 1, 2]


def test_a_graph_shows_its_edges_as_given():
    upper = np.array([[9, 3, 0], [0, 9, 5], [0, 0, 9]])
    relation = Relation(sparse.csr_array(upper), "similarity", names="abc")
    assert relation.is_similarity
    assert relation.edges.toarray().tolist() == [[0, 3, 0], [3, 0, 5], [0, 5, 0]]
    part = relation.subset(np.array([2, 1]))
    assert (part.names, part.edges.toarray().tolist()) == (("c", "b"), [[0, 5], [5, 0]])
    assert Relation(upper).edges is None
    with pytest.raises(ValueError, match="none twice"):
        relation.subset(np.array([1, 1]))


def test_a_large_table_is_measured_without_a_double_precision_copy(monkeypatch):
    monkeypatch.setattr(points, "_MOST_KEPT", 10_000)
    monkeypatch.setattr(store, "BLOCK_CELLS", 20_000)
    X = np.random.default_rng(0).standard_normal((20_000, 200), np.float32)
    X[5], some = X[2], np.arange(0, 20_000, 500)
    expected = cdist(X, X[some], "cosine")
    Relation(X[:1300], "cosine").neighbours_among(some[:2], slice(40), 2)  # loads the kernels
    tracemalloc.start()
    relation = Relation(X, "cosine")
    nearest = relation.neighbours_among(slice(None), some, 2).distances
    row, pairs = relation.block(some[:1], slice(None)), relation.pairs(some, some[1])
    count, peak = len(relation.distinct()[0]), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * X.nbytes
    assert count == 19_999
    np.testing.assert_allclose(nearest, np.sort(expected)[:, :2], atol=1e-12)
    np.testing.assert_allclose(row[0], expected[:, 0], atol=1e-12)
    np.testing.assert_allclose(pairs, expected[some, 1], atol=1e-12)
