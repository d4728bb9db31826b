"""The density estimators' features through each interface, at a usual size and ten times it."""

import pickle
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import blobs
from timing import best_seconds

from evoclust import DBSCANRC, MultiDensityRC, Relation, evolve, make_toolbox
from evoclust.fitness import CRITERIA
from evoclust.problems import MultiDensityProblem

SIZES = 1_000, 10_000
FITNESSES = "valleys", "dbcv", "cmeans", "silhouette", "density_silhouette"


def jobs(size: int, folder: Path):
    points, _ = blobs(size, 4)
    for estimator in (DBSCANRC, MultiDensityRC):
        name, make = estimator.__name__, partial(estimator, random_state=0)
        fitted = make().fit(points)
        for fitness in FITNESSES:
            yield f"{name}(fitness={fitness})", partial(make(fitness=fitness).fit, points)
        yield f"{name}(n_clusters=5)", partial(make(n_clusters=5).fit, points)
        yield f"{name}, Pareto", partial(make(fitness=["valleys", "coverage"]).fit, points)
        yield f"{name}.predict", partial(fitted.predict, points + 0.1)
        yield f"{name}, pickled", partial(pickle.dumps, fitted)

    def by_toolbox(**options):
        evolve(make_toolbox(MultiDensityProblem(points)), 20, 10, seed=0, **options)
        (folder / "run.npz").unlink(missing_ok=True)

    yield "evolve", by_toolbox
    yield "evolve with a checkpoint", partial(by_toolbox, checkpoint=folder / "run.npz")
    for name in FITNESSES:
        score = CRITERIA[name]
        yield f"{name}, once", lambda score=score: score(Relation(points), fitted.result_.best)

    np.savetxt(folder / "points.csv", points, "%.5f", ",", header="a,b,c,d", comments="")
    for command in ("cluster points.csv -o labels.csv", "score points.csv labels.csv"):
        words = [sys.executable, "-m", "evoclust", *command.split()]
        run = partial(subprocess.run, words, cwd=folder, check=True, capture_output=True)
        yield f"evoclust {words[3]}", run


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for _, job in jobs(1300, Path(folder)):  # loads the kernels
            job()
        table = {
            n: {name: best_seconds(job)[0] for name, job in jobs(n, Path(folder))} for n in SIZES
        }
    print("Seconds, by the number of entities\n", pd.DataFrame(table).round(3).to_string())
