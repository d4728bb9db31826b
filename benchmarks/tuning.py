"""Choosing without labels: the pick from a front, and the search over HDBSCAN.

    python -m training DATA --folds build/folds
    PYTHONPATH=. python benchmarks/tuning.py DATA [SECTION ...]

DATA holds the folders `battery` and `field`.
Each set is judged by the weights that never saw its corpus.
"""

import time
from pathlib import Path

import numpy as np
import optuna
import pandas as pd
from quality import held_out
from scipy.stats import randint
from sections import run_sections
from sklearn.cluster import HDBSCAN

from evoclust import EstimatorSearch, Relation, dbcv, evolve, make_toolbox
from evoclust.problems import DBSCANRCProblem, LocusProblem

PICKS = "valleys", "ideal"
MOST_ENTITIES = 500  # for the search, which fits HDBSCAN a hundred times per set
SPACE = {"min_cluster_size": randint(2, 80), "cluster_selection_method": ["eom", "leaf"]}


def picks(data: Path) -> None:
    """Mean ARI of each pick from the front of 50 individuals after 30 generations."""
    for kind, fitness in (LocusProblem, None), (DBSCANRCProblem, ["dbcv", "coverage"]):
        scores = []
        for task, relation in held_out(data, "battery/peers.csv"):
            toolboxes = {pick: make_toolbox(kind(relation), fitness, pick=pick) for pick in PICKS}
            front = evolve(toolboxes["ideal"], 50, 30, seed=0).front
            row = {pick: task.score(one.pick(front).labels) for pick, one in toolboxes.items()}
            scores.append(row | {"best": max(task.score(member.labels) for member in front)})
        table = pd.DataFrame(scores)
        print(kind.__name__, table.mean().round(3).to_dict())
        print("  within 0.1 of the best:", table.ge(table["best"] - 0.1, axis=0).sum().to_dict())


def search(data: Path) -> None:
    """Mean ARI of HDBSCAN: untuned, by EstimatorSearch, and by Optuna with DBCV in as long."""
    for table in "battery/peers.csv", "field/index.csv":
        tasks = (task for task, _ in held_out(data, table) if task.metric != "similarity")
        rows = pd.DataFrame(map(tuned, tasks))
        print(f"{table}, {len(rows)} sets:", rows.mean().round(3).to_dict())


def tuned(task) -> dict[str, float]:
    task = task.only(np.sort(np.random.default_rng(0).permutation(len(task))[:MOST_ENTITIES]))
    matrix = Relation(task.data, task.metric).block(slice(None), slice(None))
    matrix = np.maximum(matrix, matrix.T)
    untuned = HDBSCAN(metric="precomputed", copy=True)

    start = time.perf_counter()
    ours = EstimatorSearch(untuned, SPACE, metric="precomputed", random_state=0).fit(matrix)
    seconds = time.perf_counter() - start

    found, relation = {}, Relation(task.data, task.metric)

    def objective(trial: optuna.Trial) -> float:
        model = HDBSCAN(
            trial.suggest_int("min_cluster_size", 2, min(79, len(task))),
            cluster_selection_method=trial.suggest_categorical("method", ["eom", "leaf"]),
            metric="precomputed",
            copy=True,
        )
        found[trial.number] = model.fit_predict(matrix)
        return dbcv(relation, found[trial.number])

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(objective, timeout=seconds)
    return {
        "untuned": task.score(untuned.fit_predict(matrix)),
        "EstimatorSearch": task.score(ours.labels_),
        "Optuna": task.score(found[study.best_trial.number]),
        "seconds": seconds,
        "Optuna's trials": len(found),
    }


if __name__ == "__main__":
    run_sections(__doc__, {"picks": picks, "search": search})
