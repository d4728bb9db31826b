"""The second view, which doubtful data gets."""

import numpy as np
import pytest
from sklearn.datasets import load_digits, make_blobs
from sklearn.metrics import silhouette_score

from evoclust import MultiDensityRC, Relation
from evoclust.hierarchy import learning
from evoclust.hierarchy.model import knowing_count
from evoclust.hierarchy.whitening import whitened_by_clusters
from training.tasks import ari

DIGITS = load_digits().data[:600] + np.random.default_rng(0).random((600, 64))


def model_of(data):
    return learning.learn(Relation(data), None, 5000, False)


def labels_of(model):
    return model.best.labels[model.point_of]


def test_whitening_makes_clusters_rounder_and_ignores_noise():
    rng, classes = np.random.default_rng(0), np.arange(300) % 2
    points = rng.normal(size=(300, 8)) * [6, *[1] * 7] + np.outer(7 * classes, np.eye(8)[7])
    white = whitened_by_clusters(points, classes)
    assert silhouette_score(white, classes) > silhouette_score(points, classes) + 0.1
    noisy = np.vstack([points, rng.normal(0, 100, (50, 8))])
    with_noise = whitened_by_clusters(noisy, np.append(classes, [-1] * 50))
    np.testing.assert_allclose(with_noise[:300], white)


def test_only_doubtful_data_has_a_second_view():
    assert len(model_of(DIGITS).views) == 2
    assert len(model_of(make_blobs(600, 10, random_state=0)[0]).views) == 1


def test_a_second_view_helps_where_all_classes_vary_along_the_same_axes(monkeypatch):
    classes = np.arange(600) % 6
    spread = np.random.default_rng(0).normal(size=(8, 600, 20)) * [*[1] * 17, 4, 4, 4]
    tables = spread + 4.5 * np.eye(20)[classes]

    def mean_error():
        return 1 - np.mean([ari(classes, labels_of(model_of(table))) for table in tables])

    with_two = mean_error()
    monkeypatch.setattr(learning, "_may_gain", lambda _: False)
    assert with_two < 0.75 * mean_error()


def test_neither_order_nor_unit_changes_it():
    order = np.random.default_rng(0).permutation(len(DIGITS))
    assert ari(labels_of(model_of(DIGITS))[order], labels_of(model_of(1e6 * DIGITS[order]))) == 1


@pytest.mark.parametrize("count", [4, 15])
def test_a_count_moves_both_views_and_leaves_remote_points_apart(count):
    data = np.vstack([DIGITS, DIGITS[:3] + 1e4])
    model = model_of(data)
    counted = knowing_count(model, count).pairs
    assert [len(view) for view in model.views] == [600, 600]
    assert (np.array(counted.together) != model.pairs.together).any(axis=1).all()
    assert not counted.between(model.point_of[:600], model.point_of[[600] * 600]).any()
    assert MultiDensityRC(n_clusters=count).fit(data).n_clusters_ == count


@pytest.mark.parametrize("seed", range(2))
def test_many_classes_that_no_few_axes_show_are_found_by_their_neighbours(seed):
    rng, classes = np.random.default_rng(seed), np.arange(2000) % 40
    points = rng.normal(size=(2000, 384)) + rng.normal(0, 0.38, (40, 384))[classes]
    assert ari(classes, labels_of(model_of(points))) > 0.8
