"""A whole default fit beside one fit of the fastest peer, with the ARI of each.

    PYTHONPATH=. python benchmarks/scale.py [CASE ...]

Each fit runs in a process of its own, after a small fit that loads the compiled code.
EVoC takes some minutes to compile the first time, and keeps the result if it is not interrupted.
"""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from datasets import add_noise, blobs
from scipy.spatial.distance import cdist
from sklearn.datasets import make_moons

import evoclust
from training.tasks import ari

BOTH, DEFAULT = ["DBSCANRC", "MultiDensityRC"], ["MultiDensityRC"]


def moons(n: int, _: int):
    """Two moons, with 5% noise."""
    points, labels = make_moons(round(0.95 * n), noise=0.06, random_state=7)
    return add_noise(points, labels, 1 / 19, np.random.default_rng(7))


def topics(n: int, dimensions: int, apart: float = 1):
    """Sixty topics of unequal size, each spread in a few directions and blurred in all."""
    rng = np.random.default_rng(7)
    labels = rng.choice(60, n, p=rng.dirichlet(np.full(60, 4)))
    points = rng.standard_normal((n, dimensions), np.float32)
    for topic in range(60):
        rows = np.flatnonzero(labels == topic)
        centre, *axes = rng.standard_normal((9, dimensions), np.float32)
        spread = 0.25 * rng.standard_normal((len(rows), 8), np.float32) @ axes
        points[rows] += apart * centre + spread
    return points, labels


def close_topics(n: int, dimensions: int):
    """Topics that overlap, so that only near neighbours show them."""
    return topics(n, dimensions, 0.3)


def pairs(n: int, dimensions: int):
    """Records that each have one near copy, so that the model must read them all."""
    rng, labels = np.random.default_rng(7), np.arange(n) // 2
    points = rng.standard_normal((n // 2, dimensions), np.float32)[labels]
    return points + 0.1 * rng.standard_normal(points.shape, np.float32), labels


# The maker, the number of entities and of features, the metric, the peers, and our estimators.
CASES = {
    "matrix-1k": (blobs, 1_000, 8, "precomputed", ["hdbscan"], BOTH),
    "matrix-10k": (blobs, 10_000, 8, "precomputed", ["hdbscan"], BOTH),
    "blobs-100k-8": (blobs, 100_000, 8, "euclidean", ["fast-hdbscan"], BOTH),
    "blobs-100k-2": (blobs, 100_000, 2, "euclidean", ["fast-hdbscan"], BOTH),
    "moons-100k-2": (moons, 100_000, 2, "euclidean", ["fast-hdbscan"], BOTH),
    "blobs-1m-2": (blobs, 1_000_000, 2, "euclidean", ["fast-hdbscan"], BOTH),
    "topics-100k-384": (topics, 100_000, 384, "cosine", ["evoc"], DEFAULT),
    "close-100k-384": (close_topics, 100_000, 384, "cosine", ["evoc"], DEFAULT),
    "topics-1m-384": (topics, 1_000_000, 384, "cosine", [], DEFAULT),
    "pairs-100k-64": (pairs, 100_000, 64, "euclidean", [], DEFAULT),
}


def clusterer(name: str, metric: str):
    if name == "hdbscan":
        import hdbscan

        return hdbscan.HDBSCAN(metric=metric)
    if name == "fast-hdbscan":
        import fast_hdbscan

        return fast_hdbscan.HDBSCAN()
    if name == "evoc":
        import evoc

        return evoc.EVoC()
    return getattr(evoclust, name)(metric=metric, random_state=0)


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def measure(case: str, name: str) -> tuple[float, float, float]:
    """Return the seconds of the best of up to three fits, the extra megabytes, and the ARI."""
    make, n, dimensions, metric, *_ = CASES[case]
    points, truth = make(n, dimensions)
    data = cdist(points, points) if metric == "precomputed" else points
    some = slice(None, None, max(1, n // 6000))
    clusterer(name, metric).fit(
        data[some, some].copy() if data is not points else data[some].copy()
    )
    before, times = resident_bytes(), []
    while len(times) < 3 and sum(times) < 4:
        start = time.perf_counter()
        labels = clusterer(name, metric).fit_predict(data)
        times.append(time.perf_counter() - start)
        if len(times) == 1:
            extra = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 - before
    return min(times), extra / 1e6, ari(truth, labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; default: all")
    context = multiprocessing.get_context("spawn")
    for case in parser.parse_args().cases or CASES:
        fastest = np.inf
        for name in [*CASES[case][-2], *CASES[case][-1]]:
            with ProcessPoolExecutor(1, context) as process:
                seconds, megabytes, score = process.submit(measure, case, name).result()
            ours = name.endswith("RC")
            fastest = fastest if ours else min(fastest, seconds)
            ratio = f"{fastest / seconds:5.1f} times as fast" if ours and fastest < np.inf else ""
            figures = f"{seconds:8.3f} s {megabytes:6.0f} MB  ARI {score:.3f}"
            print(f"{case:15} {name:15}{figures}  {ratio}", flush=True)


if __name__ == "__main__":
    main()
