"""Neighbour lists and density trees of every store, against SciPy and scikit-learn."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist, squareform
from sklearn.cluster import DBSCAN
from sklearn.metrics.pairwise import haversine_distances

from evoclust.relation import Relation, index
from evoclust.relation.storage import store, stores

FAR = 1e300


@pytest.fixture(params=["small", "large", "large MinPts"])
def route(request, monkeypatch):
    """Send a few hundred entities down each route that the real sizes would choose."""
    if request.param != "small":
        monkeypatch.setattr(index, "SMALL", 0)
        monkeypatch.setattr(stores, "SMALL", 0)
        monkeypatch.setattr(store, "BLOCK_CELLS", 8000)
    if request.param == "large MinPts":
        monkeypatch.setattr(index, "_LONGEST_LIST", 3)
        monkeypatch.setattr(index, "_SHORT_LIST", 2)


def blobs(rng, width, n=230):
    centres = rng.uniform(-12, 12, (5, width))
    points = centres[rng.integers(5, size=n)] + rng.normal(size=(n, width))
    points[: n // 10] = rng.uniform(-12, 12, (n // 10, width))
    return rng.permutation(points)


def grid(rng, width, side, n=230):
    return rng.integers(side, size=(n, width)).astype(float)


def features(points, metric="euclidean"):
    return points, metric, cdist(points, points, metric)


def globe(places):
    return places, "haversine", haversine_distances(places)


def given(distances, convert=np.asarray):
    return convert(distances), "precomputed", distances


def symmetric(cells):
    return np.triu(cells, 1) + np.triu(cells, 1).T


def rounded(rng):
    exact = features(grid(rng, 2, 12))[2]
    noisy = exact + rng.integers(-1, 2, exact.shape) * 1e-9
    expected = np.maximum(noisy, noisy.T).clip(0)
    np.fill_diagonal(expected, 0)
    return noisy, "precomputed", expected


def graph(rng, edges, n=230):
    weights = symmetric(rng.integers(4, size=(n, n)).astype(float))
    stored = rng.random((n, n)) < edges / n
    expected = np.where(stored | stored.T | np.eye(n, dtype=bool), weights, np.inf)
    return sparse.coo_array((weights[stored], np.nonzero(stored)), (n, n)), "precomputed", expected


def similarity(rng):
    distances = graph(rng, 3)[2]
    return 7 - distances, "similarity", distances


CASES = {
    "blobs": lambda rng: features(blobs(rng, 2)),
    "line": lambda rng: features(np.sort(blobs(rng, 1), axis=0)),
    "grid": lambda rng: features(grid(rng, 2, 16)),
    "duplicates": lambda rng: features(grid(rng, 2, 2)),
    "outlier": lambda rng: features(np.vstack([blobs(rng, 3), [[1e12] * 3]])),
    "manhattan": lambda rng: features(grid(rng, 3, 8), "cityblock"),
    "chebyshev": lambda rng: features(blobs(rng, 3), "chebyshev"),
    "haversine": lambda rng: globe(grid(rng, 2, 20) / 20),
    "wide": lambda rng: features(blobs(rng, 80)),
    "wide offset": lambda rng: features(blobs(rng, 80) + 1e9 * grid(rng, 1, 2)),
    "wide outlier": lambda rng: features(np.vstack([blobs(rng, 80), [[1e30] * 80]])),
    "wide ties": lambda rng: features(grid(rng, 80, 2)),
    "wide duplicates": lambda rng: features(blobs(rng, 80, 9)[rng.integers(9, size=230)]),
    "wide manhattan": lambda rng: features(grid(rng, 80, 3), "cityblock"),
    "hamming": lambda rng: features(grid(rng, 8, 2), "hamming"),
    "non-metric": lambda rng: given(symmetric(rng.exponential(size=(230, 230)) ** 3)),
    "integers": lambda rng: given(symmetric(grid(rng, 230, 60)), np.uint8),
    "condensed": lambda rng: given(features(blobs(rng, 2))[2], squareform),
    "infinite": lambda rng: given(graph(rng, 2)[2], np.asfortranarray),
    "signed zeros": lambda rng: given(symmetric(grid(rng, 230, 60)), lambda d: -(0 - d)),
    "rounded": rounded,
    "similarity": similarity,
    "graph": lambda rng: graph(rng, 6),
    "scattered graph": lambda rng: graph(rng, 0.6),
}


@pytest.fixture(params=CASES)
def case(request, route):
    data, metric, distances = CASES[request.param](np.random.default_rng(0))
    relation = Relation(data, metric)
    block = relation.block(slice(None), slice(None))
    np.testing.assert_allclose(block, distances, rtol=1e-12)
    return relation, block


def assert_exact(tree, distances, min_pts):
    n = len(distances)
    core = np.sort(distances)[:, min_pts] if min_pts < n else np.full(n, np.inf)
    np.testing.assert_array_equal(tree.core, core)
    levels = np.maximum(distances, core)
    np.testing.assert_array_equal(tree.reach, levels.min(axis=1))
    np.testing.assert_array_equal(tree.reach, levels[np.arange(n), tree.anchor])
    assert sorted(tree.order) == list(range(n))
    assert tree.joins[0] == np.inf
    if n > 1:
        # Every pair must meet at the level at which single linkage joins it.
        mutual = np.maximum(levels, levels.T)[np.ix_(tree.order, tree.order)].clip(max=FAR)
        expected = cophenet(linkage(squareform(mutual, checks=False), "single"))
        meetings = [np.maximum.accumulate(tree.joins[t:]) for t in range(1, n)]
        np.testing.assert_array_equal(np.concatenate(meetings).clip(max=FAR), expected)


def test_neighbours_are_the_nearest_others(case):
    relation, distances = case
    n = len(relation)
    everyone = np.arange(n)[:, None]
    others = np.where(np.eye(n, dtype=bool), np.inf, distances)
    for k in 0, 1, 9, 4, n + 5:
        indices, found = relation.neighbours(k)
        assert indices.dtype == np.int32
        np.testing.assert_array_equal(found, np.sort(others)[:, : min(k, n - 1)])
        np.testing.assert_array_equal(found, others[everyone, indices])
        np.testing.assert_array_equal(indices == everyone, found == np.inf)
        assert all(len(set(row) - {i}) == (row != i).sum() for i, row in enumerate(indices))
    assert relation.largest == distances[distances < np.inf].max()


def test_trees_are_exact_in_any_order_of_asking(case):
    relation, distances = case
    for min_pts in 1, 16, 11, 2, 0, 4, 100, len(relation) - 1, len(relation):
        assert_exact(relation.density_tree(min_pts), distances, min_pts)


def test_trees_do_not_depend_on_what_was_cached(case):
    relation, _ = case
    alone = pickle.loads(pickle.dumps(relation)).density_tree(5)
    relation.neighbours(20)
    for built, expected in zip(relation.density_trees([5, 20, 8])[0], alone, strict=True):
        np.testing.assert_array_equal(built, expected)


@pytest.mark.parametrize("name", ["blobs", "grid", "integers", "graph"])
def test_cuts_match_scikit_learn(name, route):
    data, metric, distances = CASES[name](np.random.default_rng(1))
    relation = Relation(data, metric)
    for min_pts, tree in zip([8, 3], relation.density_trees([8, 3]), strict=True):
        radii = np.unique(tree.joins[(tree.joins > 0) & (tree.joins < np.inf)])
        for eps in radii[:: 1 + len(radii) // 5]:
            peer = DBSCAN(eps, min_samples=min_pts + 1, metric="precomputed")
            peer.fit(distances.clip(max=FAR))
            is_core = tree.core <= eps
            run = np.cumsum(tree.joins > eps)[np.argsort(tree.order)]
            np.testing.assert_array_equal(np.flatnonzero(is_core), peer.core_sample_indices_)
            np.testing.assert_array_equal(tree.reach > eps, peer.labels_ == -1)
            ours, theirs = run[is_core], peer.labels_[is_core]
            np.testing.assert_array_equal(ours[:, None] == ours, theirs[:, None] == theirs)


@pytest.mark.parametrize("n", [1, 2, 3, 12, 32, 33, 65])
def test_few_entities(n, route):
    points, _, distances = features(grid(np.random.default_rng(n), 2, 5, n))
    for relation in Relation(points), Relation(distances, "precomputed"):
        assert relation.neighbours(64).indices.shape == (n, n - 1)
        assert relation.largest == distances.max()
        for min_pts in 64, 2, 1, 0:
            assert_exact(relation.density_tree(min_pts), distances, min_pts)


@pytest.mark.parametrize(("width", "metric"), [(2, "euclidean"), (3, "cosine"), (90, "cosine")])
def test_real_sizes_match_scipy_on_any_number_of_threads(width, metric, monkeypatch):
    points = blobs(np.random.default_rng(2), width, index.SMALL + 100)
    relation, ladder = Relation(points, metric), [23, 16, 6, 300, 1]
    with ThreadPoolExecutor(4) as threads:
        trees = list(threads.map(relation.density_tree, ladder))
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    for tree, serial in zip(trees, Relation(points, metric).density_trees(ladder), strict=True):
        np.testing.assert_array_equal(tree, serial)
    distances = cdist(points, points, metric)
    core = np.sort(distances)[:, 6]
    spanning = minimum_spanning_tree(
        np.triu(np.maximum(distances, np.maximum.outer(core, core)), 1)
    )
    np.testing.assert_allclose(np.sort(trees[2].joins[1:]), np.sort(spanning.data), atol=1e-14)


def test_very_long_lists(route):
    data, metric, distances = graph(np.random.default_rng(4), 100, n=400)
    np.fill_diagonal(distances, np.inf)
    indices, found = Relation(data, metric).neighbours(390)
    np.testing.assert_array_equal(found, np.sort(distances)[:, :390])
    np.testing.assert_array_equal(found, np.take_along_axis(distances, indices, axis=1))


def test_caches_are_shared_read_only_and_bounded(monkeypatch):
    monkeypatch.setattr(index, "_TREE_CACHE_BYTES", 0)
    relation = Relation(blobs(np.random.default_rng(3), 2))
    lists, tree = relation.neighbours(9), relation.density_tree(4)
    assert np.shares_memory(lists.distances, relation.neighbours(3).distances)
    assert relation.density_tree(4) is tree
    assert not any(array.flags.writeable for array in (*lists, *tree))
    assert len(relation.density_trees(range(5, 50))) == 45
    assert relation.density_tree(4) is not tree


def test_distances_that_differ_in_their_last_bits_give_the_least_tree():
    upper = np.triu(1 + np.random.default_rng(0).integers(300, size=(90, 90)) * 2.0**-52, 1)
    relation = Relation(upper + upper.T, "precomputed")
    least = minimum_spanning_tree(upper).data
    np.testing.assert_array_equal(np.sort(relation.density_tree(1).joins[1:]), np.sort(least))
    assert relation.least_cores[7] == relation.density_tree(7).core.min()
