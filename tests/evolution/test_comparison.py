import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from halves import Halves, cut, line, ones
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score

from evoclust import DBSCANRC, Objective, Relation, compare, evolve, make_toolbox, scoop_pool
from evoclust.problems import CentroidProblem

X, TRUTH = make_blobs(60, centers=4, random_state=1)
LINES = {"a": line(12)[:, None], "b": line(12, seed=1)[:, None]}


def halves_of(relation, fitness=cut):
    return make_toolbox(Halves(relation.features[:, 0]), fitness, pick="ideal")


def test_a_row_holds_what_the_run_alone_gives():
    methods = {
        "centroids": partial(CentroidProblem, n_clusters=3),
        "k-means": KMeans(5, n_init=1),
        "evolved": DBSCANRC(generations=1),
    }
    datasets = {"labelled": (X, [f"class {label}" for label in TRUTH]), "bare": Relation(X[:30])}
    table = compare(methods, datasets, [3, 4], fitness="silhouette", generations=2)
    assert list(table.columns[:3]) == ["method", "dataset", "seed"]
    table = table.set_index(["dataset", "method", "seed"]).sort_index()
    assert len(table) == 12
    assert table.loc["bare", "ari"].isna().all()

    alone = evolve(make_toolbox(CentroidProblem(X, 3)), generations=2, seed=4)
    assert table.loc[("labelled", "centroids", 4), "evaluations"] == sum(
        alone.logbook.select("nevals")
    )
    k_means = KMeans(5, n_init=1, random_state=4).fit_predict(X)
    for method, labels in ("centroids", alone.best.labels), ("k-means", k_means):
        row = table.loc["labelled", method, 4]
        assert row["ari"] == pytest.approx(adjusted_rand_score(TRUTH, labels))
        assert row["silhouette"] == pytest.approx(silhouette_score(X, labels))
    assert (table["evaluations"].isna() == table.index.isin(["k-means"], "method")).all()
    assert (table["seconds"] > 0).all()


def test_hypervolumes_share_one_scale():
    two = [cut, Objective(ones, maximize=False)]
    options = {"population_size": 4, "generations": 1}
    table = compare({"m": partial(halves_of, fitness=two)}, {"a": LINES["a"]}, range(3), **options)
    runs = [evolve(halves_of(Relation(LINES["a"]), two), **options, seed=seed) for seed in range(3)]
    fronts = [np.array([[-c.scores["cut"], c.scores["ones"]] for c in run.front]) for run in runs]
    everything = np.vstack(fronts)
    for front, volume in zip(fronts, table["hypervolume"], strict=True):
        first, second = ((front - everything.min(0)) / np.ptp(everything, axis=0)).T
        assert volume == pytest.approx(np.diff([*first, 1.1]) @ (1.1 - second) / 1.21)
    assert table["hypervolume"].nunique() == 3


def test_a_run_that_meets_no_constraint_is_marked():
    class Impossible(Halves):
        default_fitness = "coverage"

        def shortfall(self, clustering):
            return 1

    methods = {"no": lambda _: Impossible(line(12)), "yes": halves_of}
    assert compare(methods, LINES, [0], generations=0)["feasible"].tolist() == [False, True] * 2


def test_workers_give_the_serial_table(tmp_path):
    run = partial(compare, {"m": halves_of}, LINES, range(5), population_size=6, generations=2)
    with scoop_pool(2) as pool:
        spread = run(map=pool, checkpoint=tmp_path)
    pd.testing.assert_frame_equal(spread.drop(columns="seconds"), run().drop(columns="seconds"))
    pd.testing.assert_frame_equal(run(checkpoint=tmp_path), spread)  # even the times


SCRIPT = """
import os, sys
from halves import Halves, cut, line
from evoclust import compare, make_toolbox

def method(relation):
    print("run", flush=True)
    if len(os.listdir(sys.argv[1])) == int(os.environ["FATAL"]):
        os.kill(os.getpid(), 9)
    return make_toolbox(Halves(relation.features[:, 0]), cut)

options = {"checkpoint": sys.argv[1], "generations": 1}
print(len(compare({"m": method}, {"a": line()[:, None]}, range(5), **options)))
"""


def test_a_killed_comparison_does_only_the_rest(tmp_path):
    def run(fatal):
        path = os.pathsep.join([str(Path(__file__).parents[1]), *sys.path])
        environment = os.environ | {"FATAL": fatal, "PYTHONPATH": path}
        command = [sys.executable, "-c", SCRIPT, tmp_path]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    assert run("3").returncode == -signal.SIGKILL
    assert run("-1").stdout.split() == ["run", "run", "5"]


def test_a_changed_method_data_set_or_option_is_run_again(tmp_path):
    def count(eps=1.0, points=X, **options):
        compare({"m": DBSCAN(eps)}, {"d": points}, [0], checkpoint=tmp_path, **options)
        return len(list(tmp_path.iterdir()))

    counts = count(), count(), count(eps=2.0), count(points=X + 1), count(fitness="coverage")
    assert counts == (1, 1, 2, 3, 4)
    for file in tmp_path.iterdir():
        file.write_text("[")
    with pytest.raises(ValueError, match="damaged"):
        count()


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="'d' has 60 entities"):
        compare({"m": DBSCAN()}, {"d": (X, TRUTH[:5])})
    with pytest.raises(TypeError, match=r"(?s)gives CentroidProblem.*'m' on 'd' with seed 0"):
        compare({"m": CentroidProblem(X, 2)}, {"d": X})
    with pytest.raises(ValueError, match="at least one"):
        compare({}, {"d": X})
