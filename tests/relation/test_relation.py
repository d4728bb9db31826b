"""What a Relation accepts and refuses, and the distances that it gives."""

import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, squareform
from sklearn.metrics import pairwise_distances
from sklearn.neighbors import kneighbors_graph

from evoclust._support import memory
from evoclust.relation import Relation, require_memory
from evoclust.relation.storage import stores

ALL = slice(None)
NAMES = list("abcdefghijkl")
POINTS = np.random.default_rng(0).normal(size=(12, 3))
DISTANCES = cdist(POINTS, POINTS)


def whole(relation):
    return relation.block(ALL, ALL)


def changed(array, *cells):
    array = array.copy()
    for at, value in cells:
        array[at] = value
    return array


def both_ways(value, i=1, j=4):
    return changed(DISTANCES, ((i, j), value), ((j, i), value))


@pytest.mark.parametrize(
    "convert",
    [
        np.asfortranarray,
        np.float32,
        np.float16,
        np.longdouble,
        np.uint8,
        np.ndarray.tolist,
        squareform,
        pd.DataFrame,
        sparse.csr_matrix,
        sparse.lil_array,
        lambda matrix: sparse.triu(matrix.astype(int)),
        lambda matrix: matrix.astype(">f8"),
        lambda matrix: pd.DataFrame(matrix).astype("Int64"),
        lambda matrix: np.kron(matrix, np.ones((2, 2)))[::2, ::2],
    ],
)
def test_every_form_of_a_matrix_gives_the_same_distances(convert):
    distances = np.ceil(DISTANCES * 20)
    relation = Relation(convert(distances), "precomputed")
    assert (len(relation), relation.features, relation.names) == (12, None, None)
    assert relation.largest == distances.max()
    picks = [ALL, slice(9, 2, -3), np.array([3, -1, 3, 0]), np.array([], int)]
    for rows in picks:
        for columns in picks:
            block = relation.block(rows, columns)
            assert (block.dtype, block.flags.c_contiguous) == (np.float64, True)
            np.testing.assert_array_equal(block, distances[rows][:, columns])
            block[:] = -1


@pytest.mark.parametrize(
    "metric",
    [
        *("euclidean", "l1", "l2", "manhattan", "chebyshev", "sqeuclidean", "minkowski", "cosine"),
        *("correlation", "seuclidean", "mahalanobis", "canberra", "braycurtis", "nan_euclidean"),
        lambda a, b: np.abs(a - b).sum() ** 0.5,
    ],
)
@pytest.mark.parametrize("small", [1200, 0])
def test_metrics_match_scikit_learn(metric, small, monkeypatch):
    monkeypatch.setattr(stores, "SMALL", small)
    relation, expected = Relation(POINTS, metric), pairwise_distances(POINTS, metric=metric)
    rows, columns = np.array([5, 0, 7]), slice(0, 6)
    np.testing.assert_allclose(relation.block(rows, columns), expected[rows, columns])
    np.testing.assert_allclose(relation.neighbours(3).distances, np.sort(expected)[:, 1:4])
    assert relation.largest == pytest.approx(expected.max())
    # New rows are measured with the parameters of the old ones.
    found = relation.neighbours_of(POINTS[:2], 99)
    np.testing.assert_allclose(found.distances, np.sort(expected)[:2], atol=1e-7)
    np.testing.assert_array_equal(found.indices, np.argsort(expected)[:2])


def test_haversine_and_yes_no_metrics(monkeypatch):
    monkeypatch.setattr(stores, "SMALL", 0)
    places = np.random.default_rng(1).uniform([-1.5, -3], [1.5, 3], (200, 2))
    expected = np.sort(pairwise_distances(places, metric="haversine"))[:, 1:6]
    np.testing.assert_allclose(Relation(places, "haversine").neighbours(5).distances, expected)
    counts = np.array([[3, 0, 1], [1, 2, 0], [5, 0, 9]])
    np.testing.assert_allclose(
        whole(Relation(counts > 0, "dice")), cdist(counts > 0, counts > 0, "dice")
    )


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_wide_duplicates_are_at_exactly_zero(metric, monkeypatch):
    monkeypatch.setattr(stores, "SMALL", 0)
    points = np.random.default_rng(2).normal(1e6, size=(50, 100))
    relation = Relation(np.vstack([points, points]), metric)
    indices, distances = relation.neighbours(2)
    np.testing.assert_array_equal(indices[:, 0], (np.arange(100) + 50) % 100)
    assert distances[:, 0].max() == 0 < distances[:, 1].min()
    assert relation.neighbours_of(points, 2).distances.max() == 0
    far = points[:2] * 1e40
    expected = np.sort(cdist(far, points, metric))[:, :1]
    np.testing.assert_allclose(relation.neighbours_of(far, 1).distances, expected, atol=1e-14)


def test_similarity_is_subtracted_from_the_largest():
    cells = np.array([[np.nan, 3, -np.inf], [3, 5, -1], [-np.inf, -1, 0]])
    relation = Relation(cells, "similarity")
    np.testing.assert_array_equal(whole(relation), [[0, 2, np.inf], [2, 0, 6], [np.inf, 6, 0]])
    assert relation.largest == 6
    found = relation.neighbours_of([[4, 9, -np.inf]], 3)
    np.testing.assert_array_equal(found, [[[1, 0, -1]], [[0, 1, np.inf]]])
    graph = Relation(sparse.coo_array(([3, 1], ([0, 2], [1, 1])), (3, 3)), "similarity")
    np.testing.assert_array_equal(whole(graph), [[0, 0, np.inf], [0, 0, 2], [np.inf, 2, 0]])


def test_a_neighbour_graph_is_symmetrised_and_left_unchanged():
    graph = kneighbors_graph(POINTS, 3, mode="distance")
    before = graph.indices.copy()
    relation, is_edge = Relation(graph, "precomputed"), (graph + graph.T).toarray() > 0
    expected = np.where(is_edge | np.eye(12, dtype=bool), DISTANCES, np.inf)
    np.testing.assert_allclose(whole(relation), expected)
    np.testing.assert_allclose(
        relation.neighbours_of(graph, 2).distances, np.sort(DISTANCES)[:, 1:3]
    )
    np.testing.assert_array_equal(graph.indices, before)
    assert Relation(sparse.csr_array((4, 4)), "precomputed").largest == 0


def test_rounding_is_absorbed_without_touching_the_input():
    noisy = both_ways(-1e-9) + np.random.default_rng(3).uniform(0, 1e-9, (12, 12))
    noisy[2, 2] = 1e-4
    before, block = noisy.copy(), whole(Relation(noisy, "precomputed"))
    np.testing.assert_array_equal(block, block.T)
    np.testing.assert_allclose(block, both_ways(0), atol=1e-8)
    assert block.min() == block.trace() == 0
    np.testing.assert_array_equal(noisy, before)
    assert noisy.flags.writeable


@pytest.mark.parametrize(
    ("data", "metric", "message"),
    [
        (both_ways(np.nan), "precomputed", "row 'b', column 'e' is NaN.*inf"),
        (squareform(both_ways(np.nan, 1, 11), checks=False), "precomputed", "'b', column 'l'"),
        (squareform(both_ways(-1, 1, 2)), "precomputed", "'b', column 'c' is negative"),
        (sparse.csr_array(both_ways(-1)), "precomputed", "'b', column 'e' is negative"),
        (both_ways(-np.inf), "precomputed", "'b', column 'e' is negative.*similarity"),
        (both_ways(np.inf), "similarity", "'b', column 'e' is inf"),
        (changed(DISTANCES, ((4, 1), np.inf)), "precomputed", "'e', column 'b' holds inf"),
        (changed(both_ways(1e15, 0, 2), ((4, 1), 9)), "precomputed", "'e', column 'b' holds 9"),
        (sparse.csr_array(changed(DISTANCES, ((4, 1), 9))), "precomputed", "not symmetric"),
        (np.triu(DISTANCES), "precomputed", "not symmetric.*triangle"),
        (np.exp(-DISTANCES), "precomputed", "'a', column 'a' holds 1.*metric='similarity'"),
        (POINTS, "precomputed", r"square.*\(12, 3\)"),
        (np.ones(5), "precomputed", "no n gives 5"),
        (POINTS[:5], "euclidean", "12 names for 5 entities"),
        (POINTS[:0], "euclidean", "nothing to cluster"),
        (POINTS[:, 0], "euclidean", "reshape"),
        (POINTS * 1j, "euclidean", "Complex"),
        (np.ma.masked_less(POINTS, 0), "euclidean", "masked"),
        (pd.DataFrame({"id": NAMES, "x": 1}), "euclidean", "only numbers.*'a'"),
        (changed(POINTS, ((2, 1), np.nan)), "euclidean", "row 'c', column 1 is NaN"),
        (changed(POINTS, ((2, 1), -np.inf)), "cosine", "row 'c', column 1 is -inf"),
        (changed(POINTS, (2, 0)), "cosine", "row 'c', whose features are all zero"),
        (changed(POINTS, (2, 0.1)), "correlation", "row 'c', whose features are all equal"),
        (changed(POINTS, ([2, 3], 0)), "braycurtis", "nan between row 'c' and row 'd'"),
        (POINTS * [1, 0, 1], "seuclidean", "Column 1 is constant"),
        (POINTS[:, [0, 1, 1]], "mahalanobis", "redundant"),
        (POINTS[:, :2] * 40, "haversine", "radians"),
        (POINTS, "euclidian", "'euclidian'.* euclidean,"),
        (POINTS, None, "Unknown metric None"),
        (POINTS, lambda a, b: a @ b, "0 or more"),
        (POINTS, lambda a, b: abs(a[0] - b[1]), "not symmetric"),
    ],
)
def test_errors_name_the_place_and_the_remedy(data, metric, message):
    with pytest.raises(ValueError, match=message):
        Relation(data, metric, names=NAMES)


@pytest.mark.parametrize("at", [(3, 590), (590, 3), (300, 301)])
@pytest.mark.parametrize("order", "CF")
def test_one_bad_cell_is_found_anywhere(at, order):
    matrix = np.array(changed(1 - np.eye(600), (at, np.nan)), order=order)
    with pytest.raises(ValueError, match=f"row {at[0]}, column {at[1]} is NaN"):
        Relation(matrix, "precomputed")


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_quick_check_of_a_large_matrix_misses_nothing(dtype, monkeypatch):
    monkeypatch.setattr("evoclust.relation.storage.matrix._CELLS_WORTH_COMPILING", 0)
    plain, at, mirror = 1 - np.eye(600), (3, 599), (599, 3)

    def read(here, there, metric="precomputed"):
        return Relation(changed(plain, (at, here), (mirror, there)).astype(dtype), metric)

    for here, there, fault in [
        (np.nan, 1, "row 3, column 599 is NaN"),
        (1, np.nan, "row 599, column 3 is NaN"),
        (np.nan, np.nan, "is NaN"),
        (1, 1.01, "not symmetric"),
        (np.inf, 1, "not symmetric"),
        (-1, -1, "negative"),
    ]:
        with pytest.raises(ValueError, match=fault):
            read(here, there)
    with pytest.raises(ValueError, match="is inf"):
        read(np.inf, np.inf, "similarity")
    assert read(np.inf, np.inf).largest == 1
    assert read(2, 2.00001).largest == read(2, 2.00001).pairs(3, 599) == dtype(2.00001)
    assert read(2, 2.00001, "similarity").top_similarity == 2


def test_distances_read_as_features_warn():
    with pytest.warns(UserWarning, match="metric='precomputed'") as caught:
        Relation(DISTANCES)
    assert caught[0].filename == __file__


def test_frames_are_matched_by_name():
    frame = pd.DataFrame(DISTANCES, NAMES, NAMES)
    relation = Relation(frame.iloc[:, ::-1], "precomputed")
    assert relation.names == tuple(NAMES)
    np.testing.assert_array_equal(whole(relation), DISTANCES)
    assert relation.neighbours_of(frame.iloc[2:4, ::-1], 1).indices.tolist() == [[2], [3]]
    with pytest.raises(ValueError, match="No column is named 'a'"):
        relation.neighbours_of(frame.rename(columns={"a": "z"}), 1)
    table = pd.DataFrame(POINTS, NAMES, list("xyz"))
    assert Relation(table).neighbours_of(table.iloc[5:6, ::-1], 1).indices.tolist() == [[5]]


def test_bad_queries_are_refused():
    table, matrix = Relation(POINTS), Relation(DISTANCES, "precomputed")
    with pytest.raises(ValueError, match="2 features"):
        table.neighbours_of(POINTS[:, :2], 1)
    with pytest.raises(ValueError, match="12 known"):
        matrix.neighbours_of(POINTS, 1)
    with pytest.raises(ValueError, match="row 1, column 4 is NaN"):
        matrix.neighbours_of(both_ways(np.nan), 1)
    with pytest.raises(ValueError, match="min_pts must be 0 or more"):
        table.density_tree(-1)


def test_a_mapped_float32_matrix_is_neither_copied_nor_widened(tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    line = np.random.default_rng(4).random(4000, np.float32)
    np.save(tmp_path / "matrix.npy", np.abs(line[:, None] - line))
    matrix = np.load(tmp_path / "matrix.npy", mmap_mode="r")
    Relation(matrix[:1300, :1300], "precomputed").density_trees([8, 4])  # compile first
    tracemalloc.start()
    Relation(matrix, "precomputed").density_trees([8, 4])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < matrix.nbytes / 4


def test_blocks_cover_the_chosen_rows():
    points = np.random.default_rng(5).normal(size=(1500, 2))
    rows = np.arange(1400, 100, -1)
    some, blocks = zip(*Relation(points).blocks(rows), strict=True)
    assert len(blocks) > 1
    np.testing.assert_array_equal(np.concatenate(some), rows)
    np.testing.assert_allclose(np.vstack(blocks), cdist(points[rows], points))


def test_a_pickle_leaves_the_caches_behind():
    relation = Relation(np.random.default_rng(6).normal(size=(1500, 2)))
    assert Relation.of(relation, "cosine") is relation
    first = relation.cached(lambda _: object())
    assert relation.cached(whole) is relation.cached(whole) is not first
    relation.density_tree(5)
    assert len(pickle.dumps(relation)) < relation.features.nbytes + 2000
    copy = pickle.loads(pickle.dumps(relation))
    assert copy.fingerprint == relation.fingerprint
    assert not copy.features.flags.writeable
    np.testing.assert_array_equal(copy.density_tree(5), relation.density_tree(5))


def test_fingerprints_follow_the_content():
    relations = [
        Relation(POINTS),
        Relation(POINTS, "cosine"),
        Relation(changed(POINTS, ((11, 2), 0))),
        Relation(POINTS, lambda a, b: abs(a[0] - b[0])),
        Relation(POINTS, lambda a, b: abs(a[1] - b[1])),
        Relation(DISTANCES, "precomputed"),
        Relation(DISTANCES, "similarity"),
        Relation(sparse.csr_array(DISTANCES), "precomputed"),
        Relation(sparse.csr_array(both_ways(1)), "precomputed"),
    ]
    assert len({relation.fingerprint for relation in relations}) == len(relations)
    assert Relation(np.asfortranarray(POINTS)).fingerprint == relations[0].fingerprint


@pytest.mark.skipif(sys.platform != "linux", reason="limits are read on Linux only")
def test_a_job_beyond_the_address_space_limit_is_refused():
    script = """
import resource, numpy, psutil
from evoclust.relation import Relation
relation = Relation(numpy.arange(200_000.0)[:, None])
resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 300_000_000,) * 2)
relation.neighbours(500)
"""
    error = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr
    assert "MemoryError: 1.2 GB of memory is needed for 500 neighbours" in error


@pytest.mark.skipif(sys.platform != "linux", reason="limits are read on Linux only")
@pytest.mark.parametrize(
    ("line", "file"), [("0::/a/b", "a/memory.max"), ("4:memory:/a", "memory/memory.limit_in_bytes")]
)
def test_a_job_beyond_the_container_limit_is_refused(line, file, tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "_OWN_CGROUPS", tmp_path / "own")
    (tmp_path / "own").write_text(line + "\n")
    require_memory(1e8, "the job", "Shrink it.")
    (tmp_path / file).parent.mkdir()
    (tmp_path / file).write_text("50000000\n")
    with pytest.raises(MemoryError, match=r"100 MB .* the job.* Shrink it"):
        require_memory(1e8, "the job", "Shrink it.")
