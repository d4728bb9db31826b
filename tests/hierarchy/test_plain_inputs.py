"""The default on inputs whose answer anyone can see, and under constraints."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, make_swiss_roll
from sklearn.neighbors import kneighbors_graph

from evoclust import Clustering, MultiDensityRC, Relation
from evoclust.fitness import valleys
from evoclust.hierarchy import rare
from evoclust.hierarchy.answer import Answer, Request
from evoclust.hierarchy.learning import learn
from evoclust.hierarchy.lists import within_cells
from training.draws import count, stack, with_background, with_noise
from training.forms import shuffled
from training.plain import PLAIN
from training.plain.relations import small_communities
from training.tasks import ari, is_right

DRAWS = 6


def fit(data, **parameters):
    return MultiDensityRC(random_state=0, **parameters).fit(data)


def blobs(sizes, centres, seed=0):
    rng, centres = np.random.default_rng(seed), np.array(centres, float)
    return stack(
        [rng.normal(at, 1, (size, len(at))) for size, at in zip(sizes, centres, strict=True)]
    )


def test_nearly_all_fresh_plain_inputs_are_right():
    right = np.zeros((len(PLAIN), DRAWS), bool)
    for place, draw in np.ndindex(right.shape):
        rng = np.random.default_rng([1, place, draw])  # training seeds are single numbers
        task = shuffled(rng, [*PLAIN][place](rng, count(rng, 100, 1000)), 20_000)
        right[place, draw] = is_right(task.labels, fit(task.data, metric=task.metric).labels_)
    assert right.mean() >= 0.95
    assert right.sum(axis=1).min() >= DRAWS - 2


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([1] * 20 + [0] * 20 + [-1] * 4, True),
        ([0] * 40 + [-1] * 4, False),
        ([0] * 10 + [2] * 10 + [1] * 20 + [-1] * 4, False),
        ([0] * 15 + [-1] * 5 + [1] * 20 + [-1] * 4, False),
        ([0] * 20 + [1] * 24, False),
    ],
)
def test_what_counts_as_right(labels, expected):
    assert is_right(np.repeat([0, 1, -1], [20, 20, 4]), np.array(labels)) == expected


@pytest.mark.parametrize("dimensions", [2, 5, 20])
def test_a_background_that_holds_most_of_the_points_is_noise(dimensions):
    rng = np.random.default_rng(0)
    task = blobs([60] * 3, np.outer([20, 50, 80], np.ones(dimensions)))
    task = with_noise(task, rng.uniform(0, 100, (1000, dimensions)))
    assert is_right(task.labels, fit(task.data).labels_)


@pytest.mark.parametrize("seed", range(3))
def test_small_clusters_far_from_a_large_one_stay_apart(seed):
    task = blobs([3000, 25, 25, 25], [[0, 0], [60, 40], [68, 40], [60, 48]], seed)
    assert is_right(task.labels, fit(task.data).labels_)


@pytest.mark.parametrize(
    "errors", [[9999], [1e12], [-999] * 20, [500, 9999, 1e6], np.geomspace(300, 1e6, 25)]
)
def test_remote_rows_hardly_change_how_the_others_are_clustered(errors):
    points = load_digits().data[:500]
    wrong = points[: len(errors)].copy()
    wrong[:, 20] = errors
    clean, labels = fit(points).labels_, fit(np.vstack([points, wrong])).labels_
    assert ari(clean, labels[:500]) > 0.95
    assert set(labels[500:]) & set(labels[:500]) <= {-1}


def test_a_large_community_is_not_judged_apart_from_small_ones():
    rng = np.random.default_rng(0)
    tasks = [small_communities(rng, 800) for _ in range(10)]
    right = [is_right(task.labels, fit(task.data, metric="similarity").labels_) for task in tasks]
    assert sum(right) >= 9


def test_a_matrix_of_correlations_gives_the_clusters_of_its_table():
    points = load_digits().data[:500] + np.random.default_rng(0).random((500, 64))
    table, matrix = fit(points, metric="correlation"), fit(np.corrcoef(points), metric="similarity")
    assert ari(table.labels_, matrix.labels_) > 0.999


@pytest.mark.parametrize("seed", range(3))
def test_one_spiral_is_one_cluster(seed):
    assert fit(make_swiss_roll(800, noise=0.3, random_state=seed)[0][:, ::2]).n_clusters_ == 1


@pytest.mark.parametrize("n", [300, 3000, 60_000])
def test_a_mixture_gives_the_same_clusters_at_any_size(n):
    task = blobs(np.array([3, 2, 2, 1]) * n // 8, [[0, 0], [9, 0], [0, 9], [9, 9]])
    task = with_background(np.random.default_rng(0), task, 0.1, 1)
    model = fit(task.data)
    assert model.n_clusters_ == 4
    assert task.score(model.labels_) > 0.93


def test_the_order_of_the_rows_does_not_change_the_sample():
    points = blobs([4000, 3000], [[0, 0], [3.5, 0]]).data
    order = np.random.default_rng(0).permutation(len(points))
    assert ari(fit(points).labels_[order], fit(points[order] * 1000).labels_) > 0.999


def test_a_group_too_rare_for_the_sample_is_found():
    task = blobs([20_000, 20_000, 25], [[0, 0], [12, 0], [0, 60]])
    model = fit(task.data, sample_size=1000)
    assert model.n_modelled_ < 1100
    assert is_right(task.labels, model.labels_)


@pytest.mark.parametrize("seed", range(2))
def test_a_rare_group_is_not_taken_for_a_clusters_tail(seed):
    task = blobs([40_000, 50], [[0, 0], [11, 0]], seed)
    assert is_right(task.labels, fit(task.data, sample_size=2000).labels_)


@pytest.mark.parametrize("seed", range(2))
def test_two_rare_groups_are_not_taken_for_one(seed):
    task = blobs([20_000, 60, 60], [[0, 0], [60, 0], [60, 11]], seed)
    assert is_right(task.labels, fit(task.data, sample_size=1500).labels_)


def test_a_hotspot_too_rare_for_the_sample_is_found_on_a_background():
    task = blobs([20_000, 20_000, 40], [[0, 0], [100, 100], [0, 60]])
    task = with_background(np.random.default_rng(0), task, 0.05, 0.2)
    assert is_right(task.labels, fit(task.data).labels_)


@pytest.mark.parametrize("seed", range(3))
def test_noise_that_is_cut_off_by_the_searchs_limit_is_no_rare_group(seed, monkeypatch):
    monkeypatch.setattr(rare, "_MOST_SEARCHED", 2000)
    task = blobs([5000] * 6, 9 * np.indices((3, 2)).reshape(2, -1).T, seed)
    task = with_background(np.random.default_rng(seed), task, 0.15, 0.2)
    model = learn(Relation(task.data), None, 1000, False)
    assert rare.rare_groups(model, Answer(model).placement[1]) == ()


@pytest.mark.parametrize("seed", range(3))
def test_no_scraps_are_left_between_clusters_that_overlap(seed):
    assert fit(blobs([2000, 2000], [[0, 0], [3.5, 0]], seed).data).n_clusters_ == 2


@pytest.mark.parametrize(("gap", "is_plain"), [(12, True), (3.5, False)])
def test_a_part_of_the_sample_will_do_only_if_it_leaves_no_doubt(gap, is_plain):
    task = blobs([3000, 3000, 3000], [[0, 0], [gap, 0], [0, gap]])
    assert fit(task.data).n_modelled_ == (1500 if is_plain else 5000)


@pytest.mark.parametrize("seed", range(2))
def test_a_part_of_the_sample_will_not_do_if_one_small_cluster_is_in_doubt(seed):
    task = blobs([3000] * 3 + [200] * 2, [[0, 0], [30, 0], [0, 30], [30, 30], [35.5, 30]], seed)
    assert fit(task.data).n_clusters_ == 5


@pytest.mark.parametrize("seed", range(3))
def test_a_patch_of_a_clusters_fringe_is_no_rare_group(seed):
    task = blobs([15_000] * 6, 14 * np.indices((3, 2)).reshape(2, -1).T, seed)
    task = with_background(np.random.default_rng(seed), task, 0.11)
    model = learn(Relation(task.data), None, 1500, False)
    assert rare.rare_groups(model, Answer(model).placement[1]) == ()


def test_a_clump_that_the_sample_does_not_show_costs_something():
    task = blobs([4000, 4000], [[0, 0], [12, 0]])
    relation, with_clump = Relation(task.data), task.labels.copy()
    with_clump[Answer.of(relation, Request()).model.unsampled[0][:5]] = 2
    assert valleys(relation, Clustering(with_clump)) < valleys(relation, Clustering(task.labels))


def test_a_count_does_not_split_a_sure_cluster_to_even_out_the_sizes():
    task = blobs([600] + [40] * 4, [[0, 0], [20, 0], [22.5, 0], [0, 20], [2.5, 20]], 3)
    assert np.bincount(fit(task.data, n_clusters=5).labels_ + 1).max() > 590


@pytest.mark.parametrize("sample_size", [100, 500])
def test_the_sample_grows_until_it_shows_tiny_groups(sample_size):
    centres = np.random.default_rng(0).normal(size=(2000, 8)) * 100
    task = blobs([2] * 2000, centres)
    assert task.score(fit(task.data, sample_size=sample_size).labels_) > 0.97


def test_pairs_are_not_swamped_by_the_many_others_in_large_data():
    centres = np.random.default_rng(0).normal(size=(8000, 16)) * 30
    task = blobs([2] * 8000, centres)
    model = fit(task.data, sample_size=None)
    assert task.score(model.labels_) > 0.99
    assert model.confidence_ > 0.7


def test_a_large_graph_is_contracted_to_its_sample():
    task = blobs([3000, 2000, 1000], [[0, 0, 0], [9, 0, 0], [0, 9, 0]])
    graph = kneighbors_graph(task.data, 12, mode="distance")
    assert task.score(fit(graph, metric="precomputed", sample_size=800).labels_) > 0.98


def test_approximate_lists_hold_nearly_all_the_nearest():
    rng = np.random.default_rng(0)
    points = blobs([100] * 30, 2 * rng.normal(size=(30, 40))).data
    indices, distances = within_cells(Relation(points), 32)
    exact = np.sort(cdist(points, points), axis=1)[:, 1:11]
    assert np.isclose(distances[:, :10], exact).mean() > 0.95
    np.testing.assert_allclose(
        np.linalg.norm(points[indices[:, 5]] - points, axis=1), distances[:, 5]
    )


@pytest.mark.parametrize("sizes", [[200, 200, 200], [300, 300, 15], [50, 400, 100]])
def test_fewer_clusters_join_the_nearest_and_lose_none(sizes):
    task = blobs(sizes, [[0, 0], [15, 0], [1000, 0]])
    labels = fit(task.data, n_clusters=2).labels_
    assert ari(task.labels // 2, labels) > 0.99


@pytest.mark.parametrize("k", [1, 2, 7, 29, 59, 60])
def test_any_number_of_clusters_is_met(k):
    points = blobs([20, 20, 19, 1], [[0, 0], [15, 0], [0, 15], [90, 90]]).data
    assert fit(np.vstack([points, points[:5]]), n_clusters=k).n_clusters_ == k


@pytest.mark.parametrize("seed", range(6))
def test_a_count_is_not_made_up_with_a_single_entity(seed):
    task = blobs([300, 300, 300], [[0, 0], [2.2, 0], [40, 0]], seed)
    assert np.bincount(fit(task.data, n_clusters=3).labels_ + 1)[1:].min() > 1


def test_more_clusters_split_the_least_certain():
    task = blobs([300, 300, 300], [[0, 0], [2.2, 0], [40, 0]])
    labels = fit(task.data, n_clusters=3).labels_
    assert len(set(labels[task.labels == 2]) - {-1}) == 1
    assert np.bincount(labels + 1)[1:].min() > 60
