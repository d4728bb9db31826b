"""Trees, sums of pair probabilities and cuts, against SciPy and brute force."""

from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.sparse import csgraph
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.neighbors import kneighbors_graph

from evoclust import Relation
from evoclust.hierarchy import graphs, sample
from evoclust.hierarchy.cuts import best_cut, polish
from evoclust.hierarchy.description import Description
from evoclust.hierarchy.embedding import are_squares, scale_classically
from evoclust.hierarchy.linkage import average_linkage, connected, ward_linkage
from evoclust.hierarchy.merge_statistics import Links, measure
from evoclust.hierarchy.pairs import Pairs
from evoclust.hierarchy.remote import with_remote
from evoclust.hierarchy.tree import Tree
from evoclust.hierarchy.whitening import whitened

seeds = pytest.mark.parametrize("seed", range(4))


def random_tree(rng, n):
    return Tree.of(linkage(rng.normal(size=(n, 2)), rng.choice(["single", "ward"]))[:, :2])


def members(tree):
    nodes = [frozenset([point]) for point in range(len(tree.order))]
    for a, b in tree.children:
        nodes.append(nodes[a] | nodes[b])
    return nodes


def merge_matrix(tree):
    n, nodes = len(tree.order), members(tree)
    merges = np.zeros((n, n), int)
    for merge, (a, b) in enumerate(tree.children):
        merges[np.ix_(list(nodes[a]), list(nodes[b]))] = merge
    return merges + merges.T


def random_pairs(rng, n, weights):
    trees = [random_tree(rng, n) for _ in range(3)]
    pairs = Pairs(trees, list(rng.random((3, n - 1)) ** 3), rng.random(n), weights)
    shares = [each[merge_matrix(tree)] for tree, each in zip(trees, pairs.together, strict=True)]
    return pairs, np.mean(shares, axis=0) * (1 - np.eye(n))


def described(points):
    everyone = np.arange(len(points))
    return Description.of(sample.read(Relation(points), everyone, np.ones(len(points)), False))


@seeds
def test_the_merge_that_joins_two_points(seed):
    tree = random_tree(np.random.default_rng(seed), 37)
    i, j = np.triu_indices(37, 1)
    np.testing.assert_array_equal(tree.joining(j, i), merge_matrix(tree)[i, j])


@pytest.mark.parametrize("n_remote", [0, 1, 2, 7])
def test_remote_points_keep_their_own_probabilities_and_share_none(n_remote):
    rng, n = np.random.default_rng(n_remote), 20 + n_remote
    (central, inside), (whole, expected) = (random_pairs(rng, k, np.ones(k)) for k in (20, n))
    points = rng.permutation(n)[:20]
    expected[points] = expected[:, points] = 0
    expected[np.ix_(points, points)] = inside
    pairs, ends = with_remote(central, points, whole), np.triu_indices(n, 1)
    np.testing.assert_allclose(pairs.between(*ends), expected[ends])
    np.testing.assert_array_equal(pairs.membership[points], central.membership)


@pytest.mark.parametrize("step", [1, 2])
def test_lone_points_that_belong_together_find_each_other(step):
    groups = np.arange(36) // (3 * step) * step + np.arange(36) % step
    points = 100.0 * groups[:, None] + np.random.default_rng(0).random((36, 1))
    merges = linkage(points, "single")
    pairs = Pairs([Tree.of(merges[:, :2])], [1.0 * (merges[:, 2] < 2)], np.ones(36), np.ones(36))
    labels = polish(pairs, np.arange(36), Relation(points).neighbours(16).indices, 0.45)
    assert adjusted_rand_score(groups, labels) == 1


@seeds
def test_affinities_are_sums_over_the_members(seed):
    rng = np.random.default_rng(seed)
    pairs, together = random_pairs(rng, 30, rng.uniform(1, 3, 30))
    choices = np.array([rng.permutation(6)[:3] - 1 for _ in range(30)])
    expected = [
        [(c >= 0) * together[i] @ (pairs.masses * (choices[:, 0] == c)) for c in row]
        for i, row in enumerate(choices)
    ]
    np.testing.assert_allclose(pairs.affinities(choices), expected, atol=1e-12)


@seeds
def test_the_expected_index_counts_weights_as_repeats(seed):
    rng = np.random.default_rng(seed)
    weights, labels = rng.integers(1, 4, 25), rng.integers(-1, 4, 25)
    pairs, together = random_pairs(rng, 25, weights.astype(float))
    matrix = together * np.outer(pairs.membership, pairs.membership) + np.diag(pairs.membership)
    rows = np.arange(25).repeat(weights)
    i, j = rows[np.array(np.triu_indices(len(rows), 1))]
    p, same = matrix[i, j], (labels[i] == labels[j]) & (labels[i] >= 0)
    chance = same.sum() * p.mean()
    expected = (p @ same - chance) / ((p.sum() + same.sum()) / 2 - chance)
    assert pairs.expected_ari(labels) == pytest.approx(expected, abs=1e-4)


@seeds
def test_certain_pairs_give_scikit_learns_index(seed):
    rng = np.random.default_rng(seed)
    tree, labels = random_tree(rng, 60), rng.integers(3, size=60)
    together = (tree.sizes[60:] < 15).astype(float)
    truth = csgraph.connected_components(together[merge_matrix(tree)])[1]
    labels = np.where(rng.random(60) < 0.7, truth, labels)
    found = Pairs([tree], [together], np.ones(60), np.ones(60)).expected_ari(labels)
    assert found == pytest.approx(adjusted_rand_score(truth, labels), abs=1e-4)


@seeds
def test_the_best_cut_beats_every_other(seed):
    rng = np.random.default_rng(seed)
    tree, together, masses = random_tree(rng, 11), rng.random(10), rng.uniform(0.5, 2, 11)
    gains = np.outer(masses, masses) * (together[merge_matrix(tree)] - 0.5)
    nodes = members(tree)

    def cuts(node):
        yield [nodes[node]]
        if node >= 11:
            a, b = tree.children[node - 11]
            yield from (left + right for left in cuts(a) for right in cuts(b))

    def gain(parts):
        return sum(gains[pair] for part in parts for pair in combinations(part, 2))

    found = best_cut(tree, together, masses, 0.5)
    parts = [np.flatnonzero(found == label) for label in set(found)]
    assert gain(parts) == pytest.approx(max(map(gain, cuts(20))))


@seeds
def test_average_linkage_on_a_graph_is_scipys(seed):
    rng = np.random.default_rng(seed)
    i, j = np.triu_indices(40, 1)
    affinities = rng.random(len(i)) * (rng.random(len(i)) < 0.3)
    linked, centres = affinities > 0, rng.random((40, 2))
    links = connected(i[linked], j[linked], centres)
    tree = average_linkage(links, affinities[linked], np.ones(40), centres)
    expected = Tree.of(linkage(1 - affinities, "average")[:, :2])
    assert set(members(tree)) == set(members(expected))


@seeds
def test_wards_tree_is_scipys_where_all_are_neighbours(seed):
    points = np.random.default_rng(seed).normal(size=(17, 3))
    found = ward_linkage(connected(*np.triu_indices(17, 1), points), np.ones(17), points)
    assert set(members(found)) == set(members(Tree.of(linkage(points, "ward")[:, :2])))


def test_whitening_discounts_what_all_classes_vary_in():
    rng, classes = np.random.default_rng(0), np.arange(200) % 2
    points = rng.normal(size=(200, 8)) * [*[3] * 3, *[0.1] * 5] + np.outer(
        4 * classes, np.eye(8)[7]
    )
    read = described(points).graph.sample
    classes = classes[read.entities]
    assert silhouette_score(read.wide, classes) < 0.3
    assert silhouette_score(whitened(read).points, classes) > 0.5


def test_each_link_is_booked_to_the_merge_that_joins_its_ends():
    found = described(np.random.default_rng(0).normal(size=(90, 2)))
    links, tree = Links.of(found.graph), found.trees[0]
    measured = measure(
        found.graph, whitened(found.graph.sample), links, found.trees, 0, found.across[0]
    )
    merges = merge_matrix(tree)
    for merge in range(0, 89, 8):
        crossing = merges[links.tails, links.heads] == merge
        np.testing.assert_allclose(measured.cuts[merge], links.amounts[crossing].sum(axis=0), 1e-5)
        np.testing.assert_allclose(measured.saddles[merge], links.heights[crossing].min(axis=0))


@pytest.mark.parametrize("dimensions", [3, 6])
@pytest.mark.parametrize("metric", ["sqeuclidean", "cosine", "euclidean", "cityblock", "chebyshev"])
def test_squared_distances_are_told_from_others_even_if_rounded(metric, dimensions):
    matrix = squareform(pdist(np.random.default_rng(0).normal(size=(90, dimensions)), metric))
    assert are_squares(matrix.round(3)) == (metric in ("sqeuclidean", "cosine"))


def test_one_wrong_cell_does_not_make_distances_look_squared():
    matrix = squareform(pdist(np.random.default_rng(0).normal(size=(40, 60)), "cityblock"))
    matrix[0, 1] = matrix[1, 0] = 2.5 * matrix.max()
    assert not are_squares(matrix)


def test_landmarks_recover_euclidean_distances():
    points, landmarks = np.random.default_rng(0).normal(size=(200, 5)), np.arange(0, 200, 9)
    to_landmarks = cdist(points, points[landmarks])
    np.testing.assert_allclose(
        pdist(scale_classically(to_landmarks, landmarks, 9).points), pdist(points)
    )
    flat, residuals, _ = scale_classically(to_landmarks, landmarks, 2)
    from_centre = np.square(points - points[landmarks].mean(axis=0)).sum(axis=1)
    np.testing.assert_allclose(np.square(flat).sum(axis=1) + residuals, from_centre)


@seeds
def test_lists_by_shortest_path_are_dijkstras(seed):
    graph = kneighbors_graph(np.random.default_rng(seed).random((120, 2)), 3, mode="distance")
    graph = sparse.csr_array(graph.maximum(graph.T))
    expected = np.sort(csgraph.dijkstra(graph), axis=1)[:, 1:21]
    np.testing.assert_allclose(graphs.nearest_by_path(graph, 20).distances, expected)


def test_only_open_triangles_make_a_network():
    points = np.random.default_rng(0).normal(size=(300, 6)) + 20 * (np.arange(300) % 10)[:, None]
    identities = (100 - squareform(pdist(points))).clip(80) - 80
    assert graphs.network_of(Relation(identities, "similarity")) is None
    links = kneighbors_graph(points, 4)
    links = links.maximum(links.T)
    for form in links, links.toarray():
        assert (graphs.network_of(Relation(form, "similarity")) != links).nnz == 0
