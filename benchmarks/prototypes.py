"""Centroids and medoids with many clusters, beside their peers in equal time.

python benchmarks/prototypes.py [centroids] [overlaps] [medoids]
"""

import itertools
import sys
import time
from functools import partial

import kmedoids
import numpy as np
from bkmeans import BKMeans
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_sample_image, make_blobs

from evoclust import evolve, make_toolbox
from evoclust.problems import CentroidProblem, MedoidProblem

SECONDS = 3


def sets():
    rng = np.random.default_rng(0)
    for side in 80, 160:
        blobs = make_blobs(6000, centers=150, center_box=(0, side), random_state=0)[0]
        yield f"150 blobs in a square of {side} sd, 6,000 x 2", blobs, 150
    yield "uniform, 5,000 x 2", rng.random((5000, 2)), 100
    yield (
        "200 blobs, 5,000 x 8",
        make_blobs(5000, 8, centers=200, cluster_std=2.5, random_state=0)[0],
        200,
    )
    pixels = load_sample_image("china.jpg").reshape(-1, 3)
    yield "a photo's colours, 5,000 x 3", rng.choice(pixels, 5000).astype(float), 64
    yield "digits, 1,797 x 64", load_digits().data, 50


def restarts(run, start):
    """The lowest cost of the runs that start in time."""
    seeds = itertools.takewhile(lambda _: time.perf_counter() < start + SECONDS, itertools.count())
    return min(map(run, seeds))


def evolved(make, points, k, seconds=SECONDS):
    """The clock covers the setup, and the last generation must end in time."""
    deadline, found = time.perf_counter() + seconds, []

    def note(_, logbook):
        if time.perf_counter() < deadline or not found:
            found.append(logbook[-1]["best"])
        return time.perf_counter() > deadline

    evolve(make_toolbox(make(points, n_clusters=k)), 10, 10**6, seed=0, callbacks=[note])
    return found[-1]


def k_means(points, k, seed, kind=KMeans):
    return kind(n_clusters=k, random_state=seed).fit(points).inertia_


def show(name, k, ours, peers):
    ratios = ", ".join(f"{ours / cost - 1:+.2%} against {peer}" for peer, cost in peers.items())
    print(f"  {name}, k = {k}: {ours:.6g}, {ratios}")


def centroids():
    print(f"squared error after {SECONDS} s")
    evolved(CentroidProblem, np.eye(50), 5, 0.1)  # loads the kernels
    for name, points, k in sets():
        peers = {
            "KMeans": partial(k_means, points, k),
            "bkmeans": partial(k_means, points, k, kind=BKMeans),
        }
        costs = {peer: restarts(run, time.perf_counter()) for peer, run in peers.items()}
        show(name, k, evolved(CentroidProblem, points, k), costs)


def overlaps():
    print(f"6,000 points in 150 blobs, against {SECONDS} s of KMeans, by the blobs' spacing")
    evolved(CentroidProblem, np.eye(50), 5, 0.1)
    for dimensions, spacing in itertools.product((2, 8, 32), (2, 4, 8)):
        rng = np.random.default_rng(0)
        centres = rng.random((150, dimensions))
        centres *= spacing / np.median(np.sort(cdist(centres, centres))[:, 1])
        points = centres.repeat(40, axis=0) + rng.standard_normal((6000, dimensions))
        cost = restarts(partial(k_means, points, 150), time.perf_counter())
        name = f"{dimensions} dimensions, {spacing} sd to the nearest"
        show(name, 150, evolved(CentroidProblem, points, 150), {"KMeans": cost})


def medoids():
    print(f"deviation after {SECONDS} s, with the time to compute the distances")
    evolved(MedoidProblem, np.eye(50), 5, 0.1)
    for name, points, k in sets():
        start, matrix = time.perf_counter(), cdist(points, points).astype(np.float32)

        def pam(seed, points=points, matrix=matrix, k=k):
            chosen = kmedoids.fasterpam(matrix, k, random_state=seed).medoids
            return cdist(points, points[chosen]).min(axis=1).sum()

        cost = restarts(pam, start)
        show(name, k, evolved(MedoidProblem, points, k), {"FasterPAM": cost})


if __name__ == "__main__":
    sections = {f.__name__: f for f in (centroids, overlaps, medoids)}
    for name in sys.argv[1:] or sections:
        sections[name]()
