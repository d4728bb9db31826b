"""The trainer, from a folder of sets to weights that the package reads."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.datasets import make_blobs
from sklearn.metrics import log_loss

from evoclust import MultiDensityRC, Relation
from evoclust.hierarchy import sample
from evoclust.hierarchy.context import COUNT_FEATURES
from evoclust.hierarchy.description import Description
from evoclust.hierarchy.network import SHIPPED, Network, Weights, save, stages
from training.descent import Recipe, fit
from training.examples import Rows, example
from training.labelled import folds, labelled
from training.tasks import Task, ari
from training.trainer import _shares

POINTS, CLASSES = make_blobs(120, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "a").mkdir()
    np.savez(tmp_path / "a" / "table.npz", X=POINTS, y=CLASSES, metric="euclidean")
    np.savez(tmp_path / "a" / "matrix.npz", X=pdist(POINTS), y=CLASSES, metric="precomputed")
    (tmp_path / "index.csv").write_text("set,corpus\na/table,one\na/matrix,one\n")
    for name in "dots_1", "dots_2":
        np.savetxt(tmp_path / "a" / f"{name}.data.gz", POINTS)
        np.savetxt(tmp_path / "a" / f"{name}.labels0.gz", CLASSES + 1, "%d")
    return tmp_path


def test_a_fold_gives_its_corpora_no_weight(folder):
    tasks = list(labelled(folder))
    assert [task.corpus for task in tasks] == ["one", "one", "dots", "dots"]
    assert all(task.score(CLASSES) == 1 for task in tasks)
    shares = _shares(["", "one", "dots"], tasks, folds(tasks)["dots"])
    assert (shares > 0).tolist() == [True, True, False]


def test_an_earlier_stages_mistakes_weigh_more_on_plain_tasks_alone():
    def weight(labels, is_plain):
        task = Task(POINTS, [labels], is_plain=is_plain)
        return example(np.random.default_rng(0), task, stages(True)[0]).merges.weights.sum()

    joined = CLASSES % 2  # no stage expects two of these far blobs to be one
    assert weight(joined, True) > 1.5 * weight(joined, False)
    assert weight(CLASSES, True) < 1.5 * weight(CLASSES, False)


def test_only_the_last_features_tell_the_number_of_classes():
    def table(count):
        return described.with_context(described.opinion(stages(True)[0]), count).tables[0]

    described = Description.of(sample.read(Relation(POINTS), np.arange(120), np.ones(120), False))
    assert np.array_equal(table(3)[:, :-COUNT_FEATURES], table(None))
    assert (table(3) != table(5))[:, -COUNT_FEATURES:].all()


def test_stored_weights_give_nearly_the_same_probabilities(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    layers = [rng.normal(size=(6, 8)) * np.geomspace(0.01, 1, 8), rng.normal(size=(9, 1))]
    network, rows = Network(np.array([[0.0] * 5, [1] * 5]), layers), rng.normal(size=(200, 5))
    save(tmp_path / "w.npz", Weights(*[network] * len(Weights._fields)))
    monkeypatch.setenv("EVOCLUST_WEIGHTS", str(tmp_path / "w.npz"))
    assert stages(True)[1].merge(rows) == pytest.approx(network(rows), abs=0.02)


def test_descent_learns_probabilities():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(20_000, 3)).astype(np.float16)
    truth = 1 / (1 + np.exp(-3 * features[:, :2].astype(float).prod(axis=1)))
    outcomes = rng.random(len(truth)) < truth
    network = fit(
        Rows(features, outcomes, np.ones(len(truth))), Recipe((16, 8), 0.01, 0), 1500, (None, 2)
    )
    assert log_loss(outcomes, network(features)) < log_loss(outcomes, truth) + 0.01


def test_the_command_makes_weights_that_cluster(folder, monkeypatch):
    command = [
        sys.executable,
        "-m",
        "training",
        folder,
        "-o",
        folder / "w.npz",
        "--effort",
        "0.005",
    ]
    root = Path(__file__).parents[1]
    subprocess.run(command, check=True, cwd=root, env=os.environ | {"PYTHONPATH": str(root)})
    shipped = MultiDensityRC(random_state=0).fit(POINTS)
    monkeypatch.setenv("EVOCLUST_WEIGHTS", str(folder / "w.npz"))
    retrained = MultiDensityRC(random_state=0).fit(POINTS)
    assert ari(CLASSES, retrained.labels_) > 0.9
    assert retrained.confidence_ != shipped.confidence_


def test_the_shipped_weights_are_small():
    assert SHIPPED.stat().st_size < 300_000
