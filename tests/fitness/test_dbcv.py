import doctest
import json
import pickle
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist, pdist
from scipy.special import logsumexp

from evoclust import Clustering, Relation, dbcv, dbcv_report, fitness

DATA = Path(__file__).parents[1] / "data" / "dbcv"
EXPECTED = json.loads((DATA / "expected.json").read_text())


def load(name):
    table = np.loadtxt(DATA / f"{name}.csv", delimiter=",", skiprows=1)
    return table[:, :-1], table[:, -1].astype(int)


def blobs(seed, n=90, dimensions=3, k=4, spread=3.0):
    rng = np.random.default_rng(seed)
    labels = rng.integers(k, size=n)
    points = rng.normal(0, spread, (k, dimensions))[labels] + rng.normal(size=(n, dimensions))
    return points, np.where(rng.random(n) < 0.1, -1, labels)


def grid(seed):
    """Points with many equal distances, and duplicates."""
    points, labels = blobs(seed, dimensions=2)
    return np.round(1.5 * points), labels


def lattices(seed):
    """Two boxes of lattice points, on which the rules for ties decide the score."""
    rng = np.random.default_rng(seed)
    first, second = (np.argwhere(np.ones(rng.integers(2, 5, 3))) for _ in range(2))
    points = np.vstack([first, second + rng.integers([4, 0, 0], [7, 2, 2])])
    return points.astype(float), np.repeat([0, 1], [len(first), len(second)])


def by_definition(points, labels, metric="euclidean", dim=None):
    """Each cluster's validity, from full matrices and a plain Prim."""
    dim = dim or points.shape[1]
    squared = cdist(points, points, metric) ** 2
    np.fill_diagonal(squared, 0)
    core, internal, sparseness = np.zeros(len(points)), {}, {}
    for label in set(labels) - {-1}:
        members = sorted(np.flatnonzero(labels == label), key=lambda i: tuple(points[i]))
        if len(members) == 1:
            continue
        for i in members:
            row = np.sort(squared[i, members])
            if row.any():
                log_mean = logsumexp(-dim * np.log(row[row > 0])) - np.log(len(members) - 1)
                core[i] = np.exp(-log_mean / dim)
        root, *waiting = sorted(members, key=core.__getitem__)
        offers = {j: (max(core[root], core[j], squared[root, j]), root) for j in waiting}
        edges = []
        while offers:
            i = min(offers, key=lambda j: offers[j][0])
            edges.append((*offers.pop(i), i))
            for j, (weight, _) in offers.items():
                if max(core[i], core[j], squared[i, j]) < weight:
                    offers[j] = max(core[i], core[j], squared[i, j]), i
        ends = [end for edge in edges for end in edge[1:]]
        inner = [i for i in members if ends.count(i) > 1 or len(members) == 2]
        inner_edges = [edge for edge in edges if edge[1] in inner and edge[2] in inner]
        internal[label], sparseness[label] = inner, max(inner_edges or edges)[0]
    reach = np.maximum(squared, np.maximum.outer(core, core))
    validity = {}
    for label, inner in internal.items():
        others = [i for other in internal if other != label for i in internal[other]]
        p, s = reach[np.ix_(inner, others)].min(), sparseness[label]
        validity[label] = (p - s) / max(p, s) if p != s else 0
    return validity


def assert_as_defined(points, labels, **options):
    report, expected = (
        dbcv_report(points, labels, **options),
        by_definition(points, labels, **options),
    )
    assert report.clusters == pytest.approx(dict.fromkeys(report.clusters, 0) | expected, abs=1e-9)
    assert report.score == pytest.approx(np.mean([expected.get(c, 0) for c in labels]), abs=1e-9)


@pytest.mark.parametrize("name", EXPECTED)
def test_matches_the_authors_code_from_features_and_from_a_matrix(name):
    points, labels = load(name)
    expected = pytest.approx(EXPECTED[name]["default"], abs=1e-12)
    assert dbcv(points, labels) == expected
    assert dbcv(pdist(points), labels, "precomputed", dim=points.shape[1]) == expected


@pytest.mark.parametrize("name", EXPECTED)
def test_global_variant_matches_its_package_or_says_why_not(name):
    points, labels = load(name)
    if EXPECTED[name]["global"] is None:
        with pytest.raises(ValueError, match=r"two different labels|one member|identical members"):
            dbcv(points, labels, variant="global")
        return
    expected = pytest.approx(EXPECTED[name]["global"], abs=1e-12)
    assert dbcv(points, labels, variant="global") == expected
    assert dbcv(points * 2.0**-60, labels, variant="global") == expected


def test_global_variant_uses_the_metric_throughout():
    points, labels = blobs(0)
    score = dbcv(points, labels, "cityblock", variant="global")
    assert score == pytest.approx(
        dbcv(pdist(points, "cityblock"), labels, "precomputed", 3, "global")
    )
    assert score != pytest.approx(dbcv(points, labels, variant="global"))


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("dimensions", [1, 2, 7, 40])
def test_follows_the_definition(seed, dimensions):
    assert_as_defined(*blobs(seed, dimensions=dimensions, k=2 + 3 * seed, spread=seed % 4 + 0.5))


@pytest.mark.parametrize("make", [grid, lattices])
@pytest.mark.parametrize("seed", range(15))
def test_follows_the_definition_through_ties(make, seed):
    assert_as_defined(*make(seed))
    assert_as_defined(*make(seed), metric="cityblock")


@pytest.mark.parametrize("options", [{"metric": "cosine"}, {"dim": 2.5}, {"dim": 11}])
def test_follows_the_definition_with_other_settings(options):
    assert_as_defined(*blobs(1), **options)


@pytest.mark.parametrize("scale", [1e-200, 1e-5, 1, 1e140])
def test_hundreds_of_features_at_any_scale(scale):
    points, labels = blobs(2, dimensions=400, spread=30)
    points *= np.random.default_rng(0).uniform(0.9, 1.1, (len(points), 1))
    points[1], labels[1] = points[0] + 1e-3, labels[0]
    expected = by_definition(points, labels)
    assert dbcv_report(points * scale, labels).clusters == pytest.approx(expected, abs=1e-9)
    matrix = pdist(points) * scale
    assert dbcv_report(matrix, labels, "precomputed", 400).clusters == pytest.approx(expected)


@pytest.mark.parametrize("make", [blobs, grid, lattices])
@pytest.mark.parametrize("seed", range(15))
def test_ignores_row_order_names_and_scale(make, seed):
    points, labels = make(seed)
    rng = np.random.default_rng(seed)
    order, scale = rng.permutation(len(points)), rng.lognormal(0, 5)
    renamed = np.where(labels < 0, -1, 70 - 3 * labels)[order]
    assert dbcv(points[order], renamed) == dbcv(points, labels)
    assert dbcv(points * scale, labels) == pytest.approx(dbcv(points, labels), abs=1e-12)
    assert dbcv(pdist(points[order]) * scale, renamed, "precomputed") == pytest.approx(
        dbcv(pdist(points), labels, "precomputed"), abs=1e-12
    )


def test_large_clusters_agree_between_features_and_a_matrix_read_in_strips():
    points, labels = blobs(3, n=4400, dimensions=5, k=10)
    labels[labels > 1] = 2
    assert (labels == 2).sum() > 3000
    assert dbcv(pdist(points), labels, "precomputed", 5) == pytest.approx(dbcv(points, labels))


def test_needs_no_matrix():
    points, labels = blobs(0, n=8000, k=2)
    dbcv(points[:50], labels[:50])
    tracemalloc.start()
    dbcv(points, labels)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6


@pytest.mark.parametrize("dtype", [np.float32, np.int64, np.uint8])
def test_any_number_type_and_leaves_the_input_alone(dtype):
    points, labels = grid(0)
    typed = np.asfortranarray(5 * (points - points.min()), dtype)
    typed.flags.writeable = labels.flags.writeable = False
    assert dbcv(typed, labels) == pytest.approx(dbcv(points, labels), abs=1e-12)


@pytest.mark.parametrize("convert", [list, np.array, pd.Series, pd.Categorical])
def test_text_labels(convert):
    points, labels = blobs(0)
    report = dbcv_report(points, convert([f"c{label}" if label >= 0 else "-1" for label in labels]))
    expected = {f"c{label}": value for label, value in by_definition(points, labels).items()}
    assert report.clusters == pytest.approx(expected)
    assert report.score == dbcv(points, labels.astype(float))


@pytest.mark.parametrize("labels", [[0, 0, 0, 0], [-1] * 4, [0, 1, 2, 3], [0, 0, 1, -1]])
def test_fewer_than_two_clusters_score_zero(labels):
    assert dbcv([[0], [1], [5], [6]], labels) == 0


def test_identical_points():
    assert dbcv(np.ones((6, 2)), [0, 0, 0, 1, 1, 1]) == 0
    assert dbcv([[0]] * 3 + [[1]] * 3, [0, 0, 0, 1, 1, 1]) == 1


def test_missing_distances_are_infinite():
    def path(*weights):
        return csr_array(np.diag(weights, 1) + np.diag(weights, -1))

    assert dbcv(path(1, 1, 1, 0, 1, 1, 1), [0, 0, 0, 0, 1, 1, 1, 1], "precomputed") == 1
    torn = dbcv_report(path(*[1] * 9), [1, 1, 0, 0, 2, 2, 0, 0, 3, 3], "precomputed")
    assert torn.clusters[0] == -1


@pytest.mark.parametrize("dimensions", [1, 2, 4])
def test_estimates_the_dimension_of_a_matrix(dimensions):
    points, labels = blobs(0, n=600, dimensions=dimensions)
    report = dbcv_report(pdist(points), labels, "precomputed")
    assert report.dim == dimensions
    assert report.score == pytest.approx(dbcv(points, labels))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"labels": [0, 0, 1]}, r"each of the 4 entities.*\(3,\)"),
        ({"labels": [[0, 0, 1, 1]]}, "one label for each"),
        ({"labels": ["a", "a", np.nan, "b"]}, "label 2 is nan"),
        ({"labels": [0, None, 1, 1]}, "label 1 is None"),
        ({"dim": 0}, "dim must be"),
        ({"dim": np.nan}, "dim must be"),
        ({"variant": "best"}, "'authors' or 'global'"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        dbcv([[0], [1], [5], [6]], **{"labels": [0, 0, 1, 1]} | arguments)


def test_the_fitness_is_the_same_whatever_it_has_seen():
    points, labels = blobs(4, k=6)
    relation = Relation(points)
    for dropped in range(6):
        changed = np.where(labels == dropped, 0, labels)
        assert fitness.dbcv(relation, Clustering(changed)) == dbcv(points, changed)
        assert fitness.make_dbcv(7)(relation, Clustering(changed)) == dbcv(points, changed, dim=7)
    assert dbcv(pickle.loads(pickle.dumps(relation)), labels) == dbcv(points, labels)


def test_docstring_example():
    assert doctest.testmod(sys.modules[dbcv.__module__]) == (0, 1)
