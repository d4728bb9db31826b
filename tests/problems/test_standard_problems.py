"""The centroid, medoid, label and locus problems, against exhaustive search and SciPy."""

import random
from functools import partial
from itertools import combinations, product

import numpy as np
import pytest
from scipy import sparse
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph

from evoclust import Clustering, Relation, check_problem, evolve, make_toolbox
from evoclust.fitness import connectivity, squared_error
from evoclust.operators import rgf_reorder
from evoclust.problems import CentroidProblem, LabelProblem, LocusProblem, MedoidProblem
from evoclust.relation.trees.minimum import spanning_edges

X, TRUTH = make_blobs(200, centers=[[0, 0], [9, 0], [0, 9], [9, 9], [20, 20]], random_state=0)
GRAPH = Relation(kneighbors_graph(X, 8, mode="distance"), "precomputed")
COUNTED = [CentroidProblem, MedoidProblem, LabelProblem]


def search(problem, *sizes, **options):
    return evolve(make_toolbox(problem, **options), *sizes, seed=0)


@pytest.mark.parametrize(
    "make",
    [
        *(partial(kind, X, n_clusters=k) for kind, k in product(COUNTED, [1, 4, (1, 6)])),
        *(partial(kind, [[0.0], [0], [0], [1], [5]], n_clusters=(2, 9)) for kind in COUNTED),
        *(partial(kind, GRAPH, n_clusters=(2, 6)) for kind in COUNTED[1:]),
        *(partial(LocusProblem, data) for data in (X, GRAPH, [[0.0], [1]], np.ones((5, 2)))),
    ],
)
def test_the_contract_holds_and_a_search_ends_with_true_scores(make):
    check_problem(make(), trials=4)
    toolbox = make_toolbox(make())
    result = evolve(toolbox, 6, 6, seed=0)
    assert toolbox.evaluate(result.best_individual) == tuple(result.best.scores.values())


@pytest.mark.parametrize("kind", COUNTED)
@pytest.mark.parametrize("n_clusters", [5, (2, 12)])
def test_the_blobs_are_found(kind, n_clusters):
    fitness = None if n_clusters == 5 else "calinski_harabasz"
    result = search(kind(X, n_clusters=n_clusters), 10, 60, fitness=fitness)
    assert adjusted_rand_score(TRUTH, result.best.labels) > 0.97


@pytest.mark.parametrize("kind", COUNTED)
@pytest.mark.parametrize(("k", "message"), [(0, "from 1 up"), ((3, 2), "pair"), (3, "2 distinct")])
def test_an_impossible_number_of_clusters_is_refused(kind, k, message):
    with pytest.raises(ValueError, match=message):
        kind([[0.0], [0], [1]], n_clusters=k)


def test_centroids_refuse_other_relations():
    with pytest.raises(ValueError, match="Euclidean features"):
        CentroidProblem(Relation(X, "cosine"), 3)


@pytest.mark.parametrize(("width", "k", "offset"), [(1, 7, 0), (2, 40, 1e7), (30, 12, 0)])
def test_k_means_ends_where_lloyd_can_do_no_more(width, k, offset):
    rng = np.random.default_rng(width)
    points = rng.normal(size=(600, width))
    problem = CentroidProblem(points + offset, k)
    genome = np.tile(points[0] + offset, k)  # all clusters but one start empty
    problem.improve(genome)
    centres, labels = problem.centres(genome) - offset, problem.decode(genome).labels
    np.testing.assert_array_equal(labels, cdist(points, centres).argmin(axis=1))
    means = [points[labels == label].mean(axis=0) for label in range(k)]
    np.testing.assert_allclose(centres, means, atol=1e-7)


def test_centroids_beat_restarts_of_k_means():
    points = make_blobs(800, centers=40, center_box=(-20, 20), random_state=0)[0]
    result = search(CentroidProblem(points, 40), 8, 20)
    assert result.best.scores["squared_error"] < result.logbook[0]["best"]
    assert (
        result.best.scores["squared_error"]
        < KMeans(40, n_init=30, random_state=0).fit(points).inertia_
    )


@pytest.mark.parametrize("k", [1, 3, 20, 45])
@pytest.mark.parametrize("seed", range(2))
def test_no_swap_improves_on_the_local_search(k, seed):
    rng = np.random.default_rng(seed)
    points = np.vstack([rng.normal(size=(80, 2)), 30 * rng.normal(size=(20, 2))]).round(1)
    matrix, medoids = cdist(points, points, "cityblock"), rng.permutation(100)[:k]
    MedoidProblem(matrix, "precomputed", n_clusters=k).improve(medoids)
    for place in range(k):
        rest = matrix[np.delete(medoids, place)].min(axis=0, initial=np.inf)
        assert np.minimum(matrix, rest).sum(axis=1).min() > matrix[medoids].min(axis=0).sum() - 1e-3


def test_medoids_reach_the_exhaustive_optimum():
    matrix = squareform(np.random.default_rng(0).random(24 * 23 // 2))
    best = min(combinations(range(24), 4), key=lambda some: matrix[list(some)].min(axis=0).sum())
    problem = MedoidProblem(matrix, "precomputed", n_clusters=4)
    result = search(problem, 8, 10)
    medoids = problem.medoids(result.best_individual)
    assert sorted(medoids) == list(best)
    np.testing.assert_array_equal(result.best.labels, matrix[medoids].argmin(axis=0))


@pytest.mark.parametrize("n_clusters", [(4, 4), (3, 6)])
def test_labels_stay_in_restricted_growth_order_with_an_allowed_count(n_clusters):
    toolbox = make_toolbox(LabelProblem(X, n_clusters=n_clusters))
    random.seed(0)
    pair, counts = toolbox.population(2), set()
    for _ in range(150):
        for child in toolbox.mate(*toolbox.mutate(pair[0]), *toolbox.mutate(pair[1])):
            assert list(child) == rgf_reorder(child).tolist()
            counts.add(max(child) + 1)
    assert counts == set(range(n_clusters[0], n_clusters[1] + 1))


def test_labels_find_the_communities_of_a_network():
    rng, truth = np.random.default_rng(0), np.arange(180) % 6
    linked = np.triu(rng.random((180, 180)) < np.where(truth[:, None] == truth, 0.35, 0.02), 1)
    network = sparse.csr_array((linked | linked.T).astype(float))
    result = search(LabelProblem(network, "similarity", n_clusters=(2, 15)), 20, 40)
    assert adjusted_rand_score(truth, result.best.labels) > 0.95


@pytest.mark.parametrize("form", ["features", "matrix", "graph"])
def test_the_spanning_tree_is_minimal(form):
    data = {"features": Relation(X), "matrix": Relation(pdist(X), "precomputed"), "graph": GRAPH}
    tails, heads, weights = spanning_edges(data[form])
    whole = GRAPH.edges if form == "graph" else squareform(pdist(X))
    expected = csgraph.minimum_spanning_tree(whole).data
    np.testing.assert_allclose(np.sort(weights), np.sort(expected))
    np.testing.assert_allclose(weights, np.linalg.norm(X[tails] - X[heads], axis=1))


@pytest.mark.parametrize("n_links", [7, 200])
def test_links_decode_to_their_components_and_delta_scores_are_the_plain_ones(n_links):
    problem = LocusProblem(X, n_links=n_links)
    toolbox, (part_of, leaders, targets) = make_toolbox(problem), problem.links
    assert problem.decode(np.zeros(n_links, int)).n_clusters == 1
    for genes in np.random.default_rng(0).integers(12, size=(10, n_links)):
        ends = targets[:, 1], targets[np.arange(n_links), genes]
        graph = sparse.csr_array((np.ones(n_links), ends), shape=(len(leaders),) * 2)
        found = problem.decode(genes)
        expected = csgraph.connected_components(graph, directed=False)[1][part_of]
        np.testing.assert_array_equal(found.labels, rgf_reorder(expected))
        plain = [score(problem.relation, found) for score in (squared_error, connectivity)]
        assert toolbox.evaluate(genes) == pytest.approx(plain)

    other = Clustering(np.arange(200) % 3)
    toolbox.register("decode", lambda _: other)
    assert toolbox.evaluate(genes)[1] == pytest.approx(connectivity(problem.relation, other))


def test_the_pick_from_the_locus_front_finds_both_rings_and_blobs():
    rings, truth = make_circles(300, noise=0.04, factor=0.4, random_state=0)
    for points, labels in (rings, truth), (X, TRUTH):
        assert adjusted_rand_score(labels, search(LocusProblem(points), 30, 30).best.labels) > 0.97
