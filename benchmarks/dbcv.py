"""Time DBCV beside dbcv-revisit, and a search for the best DBCV beside Optuna.

dbcv-revisit needs Python 3.12 or later: `pip install dbcv-revisit`.
"""

import argparse
import tracemalloc
import warnings
from functools import partial
from importlib.util import find_spec

import numpy as np
from datasets import blobs
from timing import best_seconds

import evoclust


def peak_megabytes(function) -> float:
    """The most memory held at once by Python, NumPy and numba's kernels."""
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def index(sizes: list[int]) -> None:
    peer = None
    if find_spec("DBCV"):
        from DBCV import DBCV_score as peer
    else:
        print("dbcv-revisit is not installed (it needs Python 3.12), so evoclust runs alone.")
    evoclust.dbcv(*blobs(300, 2))  # loads the kernels
    print("points features  evoclust   memory  dbcv-revisit   ratio  scores")
    for n in sizes:
        for dimensions in (2, 8, 16):
            data = blobs(n, dimensions)
            ours = partial(evoclust.dbcv, *data)
            seconds, score = best_seconds(ours)
            line = f"{n:6} {dimensions:8} {seconds:7.4f} s {peak_megabytes(ours):5.1f} MB"
            if peer:
                peer_seconds, peer_score = best_seconds(partial(peer, *data))
                line += f" {peer_seconds:11.4f} s {peer_seconds / seconds:6.1f}x"
                line += f"  {score:.4f} {peer_score:.4f}"
            print(line, flush=True)


def optuna_labels(points: np.ndarray, trials: int) -> np.ndarray:
    """Tune scikit-learn's DBSCAN by hdbscan's DBCV, the usual way."""
    import optuna
    from hdbscan.validity import validity_index
    from sklearn.cluster import DBSCAN

    diameter = np.linalg.norm(np.ptp(points, axis=0))

    def objective(trial: optuna.Trial) -> float:
        eps = trial.suggest_float("eps", diameter / 1000, diameter / 2, log=True)
        labels = DBSCAN(eps, min_samples=trial.suggest_int("min_samples", 2, 50)).fit_predict(
            points
        )
        if labels.max() < 1:
            return -1.0
        try:
            return np.nan_to_num(validity_index(points, labels), nan=-1.0)
        except ValueError:  # a cluster of one
            return -1.0

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=0))
    with warnings.catch_warnings(action="ignore"):
        study.optimize(objective, trials)
    return DBSCAN(**study.best_params).fit_predict(points)


def search(features: list[int]) -> None:
    estimator = evoclust.DBSCANRC(fitness="dbcv", random_state=0)
    estimator.fit(blobs(2000, 3)[0])  # loads the kernels
    optuna_labels(blobs(100, 2)[0], trials=1)  # and the peer's modules
    print("2,000 points\nfeatures  evoclust    dbcv    Optuna    dbcv   ratio")
    for dimensions in features:
        points, _ = blobs(2000, dimensions)
        seconds, labels = best_seconds(partial(estimator.fit_predict, points))
        peer_seconds, peer_labels = best_seconds(partial(optuna_labels, points, trials=100))
        print(
            f"{dimensions:8} {seconds:7.3f} s {evoclust.dbcv(points, labels):7.4f}"
            f" {peer_seconds:7.2f} s {evoclust.dbcv(points, peer_labels):7.4f}"
            f" {peer_seconds / seconds:6.1f}x",
            flush=True,
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="*", default=[300, 10_000, 50_000])
    parser.add_argument("--search-features", type=int, nargs="*", default=[2, 16])
    arguments = parser.parse_args()
    if arguments.sizes:
        index(arguments.sizes)
    if arguments.search_features:
        search(arguments.search_features)
