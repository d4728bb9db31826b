"""A whole default fit beside one fit of the fastest peer, with the ARI of each.

    python benchmarks/scale.py [CASE ...]

Each fit runs in a process of its own, after a small fit that loads the compiled code.
"""

import argparse
import multiprocessing
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from datasets import add_noise, ari
from generated import shapes
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs

import evoclust


def blobs(n: int, dimensions: int):
    """Ten Gaussians of unequal spread, and a tenth as many points of uniform noise."""
    rng = np.random.default_rng(7)
    spreads, inliers = rng.uniform(0.5, 1.5, 10), round(n / 1.1)
    box = (-40, 40) if dimensions == 2 else (-10, 10)
    points, labels = make_blobs(
        inliers, dimensions, centers=10, cluster_std=spreads, center_box=box, random_state=7
    )
    return add_noise(points, labels, n / inliers - 1, rng)


def outlines(n: int, _: int):
    """Arcs, bars, waves and discs, with 5% noise."""
    rng = np.random.default_rng(7)
    points, labels = shapes(rng, 3000)
    # Drawn large, the shapes would be set a hair apart; each point is spread into many instead.
    chosen = rng.integers(len(points), size=round(n / 1.05))
    jittered = points[chosen] + rng.normal(0, 0.06, (len(chosen), 2))
    return add_noise(jittered, labels[chosen], 0.05, rng)


# The maker, the number of entities and of features, the metric, and the peers.
CASES = {
    "matrix-1k": (blobs, 1_000, 8, "precomputed", ["hdbscan"]),
    "matrix-10k": (blobs, 10_000, 8, "precomputed", ["hdbscan"]),
    "blobs-100k-8": (blobs, 100_000, 8, "euclidean", ["hdbscan", "fast-hdbscan"]),
    "blobs-100k-2": (blobs, 100_000, 2, "euclidean", ["fast-hdbscan"]),
    "shapes-100k-2": (outlines, 100_000, 2, "euclidean", ["fast-hdbscan"]),
    "blobs-1m-2": (blobs, 1_000_000, 2, "euclidean", ["fast-hdbscan"]),
    "cosine-20k-384": (blobs, 20_000, 384, "cosine", ["scikit-learn"]),
}


def clusterer(name: str, metric: str):
    if name == "hdbscan":
        import hdbscan

        return hdbscan.HDBSCAN(metric=metric)
    if name == "fast-hdbscan":
        import fast_hdbscan

        return fast_hdbscan.HDBSCAN()
    if name == "scikit-learn":
        from sklearn.cluster import HDBSCAN

        return HDBSCAN(metric=metric, copy=False, n_jobs=-1)
    return getattr(evoclust, name)(metric=metric, random_state=0)


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()


def measure(case: str, name: str) -> tuple[float, float, float]:
    """Return the seconds of the best of up to three fits, the extra megabytes, and the ARI."""
    make, n, dimensions, metric, _ = CASES[case]
    points, truth = make(n, dimensions)
    data = cdist(points, points) if metric == "precomputed" else points
    some = slice(None, None, max(1, n // 2000))
    clusterer(name, metric).fit(
        data[some, some].copy() if data is not points else data[some].copy()
    )
    before, times = resident_bytes(), []
    while len(times) < 3 and sum(times) < 8:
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
        for name in [*CASES[case][-1], "DBSCANRC", "MultiDensityRC"]:
            with ProcessPoolExecutor(1, context) as process:
                seconds, megabytes, score = process.submit(measure, case, name).result()
            ours = name.endswith("RC")
            fastest = fastest if ours else min(fastest, seconds)
            ratio = f"{fastest / seconds:5.1f} times as fast" if ours else ""
            figures = f"{seconds:8.3f} s {megabytes:6.0f} MB  ARI {score:.3f}"
            print(f"{case:15} {name:15}{figures}  {ratio}", flush=True)


if __name__ == "__main__":
    main()
