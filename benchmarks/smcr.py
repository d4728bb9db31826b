"""SMC-R beside FasterPAM, a plain Sammon mapping, and scikit-learn's MDS with KMeans.

Usage: PYTHONPATH=. python benchmarks/smcr.py DATA [SECTION...]; DATA holds `battery/` and `real/`.
"""

import timeit
from pathlib import Path

import kmedoids
import numpy as np
import pandas as pd
from datasets import paper_gaussians, wisconsin
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform
from sections import run_sections
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, load_wine, make_blobs
from sklearn.manifold import MDS
from sklearn.preprocessing import scale

from evoclust import SMCR, Clustering, Relation
from evoclust.fitness.stress import stress
from training.labelled import labelled
from training.tasks import ari


def seconds(function, repeat: int = 1) -> float:
    return min(timeit.repeat(function, number=1, repeat=repeat))


def complete_wisconsin(data: Path) -> tuple[np.ndarray, np.ndarray]:
    cases, malignant = wisconsin(data / "real")
    complete = ~np.isnan(cases).any(axis=1)
    return cases[complete], malignant[complete]


def classical_scaling(distances: np.ndarray) -> np.ndarray:
    centring = np.eye(len(distances)) - 1 / len(distances)
    values, vectors = np.linalg.eigh(-centring @ distances**2 @ centring / 2)
    return vectors[:, -2:] * np.sqrt(values[-2:])


def converged_sammon_stress(distances: np.ndarray) -> float:
    """The reference: L-BFGS from a classical start, run until it stops by itself."""
    weights = np.divide(1, distances, out=np.zeros_like(distances), where=distances > 0)

    def error_and_gradient(flat):
        points = flat.reshape(-1, 2)
        mapped = squareform(pdist(points))
        slopes = weights * (mapped - distances)
        pulls = slopes / np.maximum(mapped, 1e-12)
        gradient = 4 * (pulls.sum(axis=1)[:, None] * points - pulls @ points)
        return (slopes * (mapped - distances)).sum(), gradient.ravel()

    start = classical_scaling(distances).ravel()
    return minimize(error_and_gradient, start, jac=True, method="L-BFGS-B").fun / distances.sum()


def accuracy(data: Path) -> None:
    """The paper's data, over 10 seeds"""
    points, truth = paper_gaussians()
    scores = [ari(truth, SMCR(3, random_state=seed).fit_predict(points)) for seed in range(10)]
    print(f"900 Gaussian points: perfect for {scores.count(1.0)} seeds of 10 (target 10)")
    cases, malignant = complete_wisconsin(data)
    fits = [SMCR(2, metric="manhattan", random_state=seed).fit(cases) for seed in range(10)]
    agreements = np.array([np.mean(fit.labels_ == malignant) for fit in fits])
    right = np.maximum(agreements, 1 - agreements)
    print(f"{len(cases)} Wisconsin cases: {right.min():.1%} to {right.max():.1%} (target 95%)")


def quality(data: Path) -> None:
    """The battery's sets with k <= 8, given k: the best starting individual and the evolved one"""
    rows = {}
    for task in labelled(data / "battery"):
        if (k := int(task.references[0].max()) + 1) > 8:
            continue
        relation = Relation(task.data, task.metric)
        start = SMCR(k, generations=0, random_state=0).fit(relation)
        evolved = SMCR(k, random_state=0).fit(relation)
        medoids = kmedoids.fasterpam(relation.block(slice(None), slice(None)), k, random_state=0)
        fitness = evolved.result_.logbook.select("best")
        rows[task.name] = row = {
            "FasterPAM": task.score(medoids.labels.astype(int)),
            "start": task.score(start.labels_),
            "evolved": task.score(evolved.labels_),
            "fitness gain": 1 - fitness[-1] / fitness[0],
            "generations": len(fitness) - 1,
        }
        print(f"{task.name:28}", *(f"{name} {value:6.3f} " for name, value in row.items()))
    table = pd.DataFrame(rows).T
    print(f"means over {len(table)} sets:\n{table.mean().round(3).to_string()}")
    for other in "FasterPAM", "start":
        lead = table["evolved"] - table[other]
        print(f"over 0.02 from {other}: {sum(lead > 0.02)} better, {sum(lead < -0.02)} worse")


def many_clusters(data: Path) -> None:
    """Blobs on a square grid: the best starting individual and the evolved one, over 3 seeds"""
    for side in 2, 4, 6, 8:
        k = side**2
        points, truth = make_blobs(
            25 * k, centers=8 * np.argwhere(np.ones((side, side))), random_state=0
        )
        start, evolved = (
            np.mean(
                [ari(truth, SMCR(k, random_state=s, **how).fit_predict(points)) for s in range(3)]
            )
            for how in ({"generations": 0}, {})
        )
        print(f"k = {k:2}: adjusted Rand index {start:.3f} at the start, {evolved:.3f} evolved")


def maps(data: Path) -> None:
    """Stress beside a converged Sammon mapping (target: a ratio of at most 1.05)"""
    sets = {
        "Gaussians": (squareform(pdist(paper_gaussians()[0])), 3),
        "Wisconsin": (squareform(pdist(complete_wisconsin(data)[0], "cityblock")), 2),
        "iris": (squareform(pdist(load_iris().data)), 3),
        "wine": (squareform(pdist(scale(load_wine().data))), 3),
    }
    for task in labelled(data / "battery"):
        if task.metric == "precomputed":
            sets[task.name] = task.data, int(task.references[0].max()) + 1
    for name, (distances, k) in sets.items():
        start = SMCR(k, metric="precomputed", generations=0, random_state=0).fit(distances).stress_
        final = SMCR(k, metric="precomputed", random_state=0).fit(distances).stress_
        reference = converged_sammon_stress(distances)
        print(
            f"{name:22} start {start:.5f}  evolved {final:.5f}  "
            f"Sammon {reference:.5f}  ratio {final / reference:.3f}"
        )


def literal(data: Path) -> None:
    """The paper's method on its Gaussians, over 3 seeds"""
    points, truth = paper_gaussians()
    for size in 12, 30, 90, 900:
        fits = [SMCR.paper(3, random_state=seed).fit(points[:size]) for seed in range(3)]
        scores = [ari(truth[:size], fit.labels_) for fit in fits]
        default = SMCR(3, random_state=0).fit(points[:size])
        print(
            f"{size:3} points: adjusted Rand index {min(scores):.2f} to {max(scores):.2f}, "
            f"mean stress {np.mean([fit.stress_ for fit in fits]):.3f}; "
            f"the default {ari(truth[:size], default.labels_):.2f} and {default.stress_:.3f}"
        )


def speed(data: Path) -> None:
    """Time on the 900 Gaussian points, once compiled"""
    points, _ = paper_gaussians()
    fitted = SMCR(3, random_state=0).fit(points)
    ours = seconds(lambda: SMCR(3, random_state=0).fit(points), repeat=3)
    for start in "random", "classical_mds":
        mds = MDS(init=start, random_state=0)
        peer = seconds(lambda mds=mds: KMeans(3).fit(mds.fit_transform(points)), repeat=2)
        print(
            f"fit {ours:.2f} s; MDS from a {start} start and KMeans {peer:.2f} s; "
            f"{peer / ours:.1f} times faster (target 2)"
        )
    relation, clustering = Relation(points), Clustering(fitted.labels_, fitted.embedding_)
    targets = pdist(points)
    total = targets.sum()
    ours = seconds(lambda: stress(relation, clustering), repeat=200)
    peer = seconds(lambda: ((targets - pdist(fitted.embedding_)) ** 2 / targets).sum() / total, 200)
    print(
        f"one stress {ours * 1e3:.3f} ms; NumPy and pdist {peer * 1e3:.3f} ms; "
        f"{peer / ours:.1f} times faster (target 10)"
    )


def scaling(data: Path) -> None:
    """Time for 5 blobs in 8 dimensions, once compiled"""
    SMCR(3).fit(paper_gaussians()[0][:100])
    for size in 900, 3_000, 10_000:
        points, _ = make_blobs(size, 8, centers=5, random_state=0)
        taken = seconds(lambda points=points: SMCR(5, random_state=0).fit(points))
        print(f"{size:6,} entities: {taken:.2f} s")


if __name__ == "__main__":
    runs = accuracy, maps, literal, many_clusters, speed, scaling, quality
    run_sections(__doc__, {run.__name__: run for run in runs})
