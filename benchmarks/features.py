"""Each fitness, constraint, problem and interface, at a usual size and at ten times that.

PYTHONPATH=. python benchmarks/features.py [fitnesses] [constraints] [problems] [interfaces]
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import blobs
from deap import algorithms
from sklearn.cluster import KMeans
from timing import seconds

import evoclust
from evoclust import DBSCANRC, SMCR, MultiDensityRC, evolve, make_toolbox
from evoclust.fitness import CRITERIA
from evoclust.problems import (
    CentroidProblem,
    LabelProblem,
    LocusProblem,
    MedoidProblem,
    MultiDensityProblem,
)

SIZES = 1_000, 10_000
WARM_UP = 1_300  # large enough to load the kernels for large data too
K = 6


def both(name, points, known=None, **settings):
    for estimator in MultiDensityRC, DBSCANRC:
        model = estimator(random_state=0, **settings)
        yield f"{name}, {estimator.__name__}", partial(model.fit, points, **known or {})


def search(problem, *arguments, **settings):
    """Ten individuals for ten generations, with the setup."""
    return lambda: evolve(make_toolbox(problem(), *arguments), 10, 10, seed=0, **settings)


def fitnesses(points, truth, folder):
    """Default fits; a count, which means nothing alone, is the second of two objectives."""
    for name, objective in CRITERIA.items():
        if name in ("coverage", "n_clusters"):
            yield from both(f"valleys and {name}", points, fitness=["valleys", name])
        elif not objective.needs_map:  # see SMCR among the problems
            yield from both(name, points, fitness=name)


def constraints(points, truth, folder):
    members = [np.flatnonzero(truth == label)[:3] for label in range(K)]
    known = np.where(np.isin(np.arange(len(truth)), members), truth, -1)
    links = {"must_link": [each[:2] for each in members], "cannot_link": [np.array(members)[:2, 0]]}
    weights = np.random.default_rng(0).integers(1, 5, len(points))
    yield from both("n_clusters", points, n_clusters=K - 1)
    yield from both("min_cluster_size", points, min_cluster_size=20)
    yield from both("max_noise", points, max_noise=0.05)
    yield from both("sample_size=None", points, sample_size=None)
    yield from both("known_labels", points, {"known_labels": known})
    yield from both("links", points, links)
    yield from both("sample_weight", points, {"sample_weight": weights})


def problems(points, truth, folder):
    for problem in CentroidProblem, MedoidProblem, LabelProblem:
        yield problem.__name__, search(partial(problem, points, n_clusters=K))
    yield "LocusProblem", search(partial(LocusProblem, points))
    yield "SMCR", partial(SMCR(K, random_state=0).fit, points)
    yield "DBSCANRC.paper", partial(DBSCANRC.paper(generations=5, random_state=0).fit, points)
    tuner = evoclust.EstimatorSearch(KMeans(), {"n_clusters": range(2, 13)}, random_state=0)
    yield "EstimatorSearch", partial(tuner.fit, points)


def interfaces(points, truth, folder):
    problem = partial(MultiDensityProblem, points)

    def in_deaps_loop():
        toolbox = make_toolbox(problem())
        algorithms.eaSimple(toolbox.population(10), toolbox, 0.8, 1, 10, verbose=False)

    yield "evolve", search(problem)
    yield "with a checkpoint", search(problem, checkpoint=folder / "run.npz")
    yield "DEAP's eaSimple", in_deaps_loop
    yield "evolve_islands", lambda: evoclust.evolve_islands(make_toolbox(problem()), 2, 10, 10)
    sizes = {"population_size": 10, "generations": 10}
    methods, datasets = {"default": MultiDensityProblem}, {"blobs": (points, truth)}
    yield "compare", partial(evoclust.compare, methods, datasets, range(2), **sizes)
    yield "dbcv", partial(evoclust.dbcv, points, truth)

    pd.DataFrame(points).add_prefix("x").round(5).to_csv(folder / "points.csv", index=False)
    for command in "cluster points.csv -o labels.csv", "score points.csv labels.csv":
        words = [sys.executable, "-m", "evoclust", *command.split()]
        run = partial(subprocess.run, words, cwd=folder, check=True, capture_output=True)
        yield f"evoclust {words[3]}", run


def times(section, size):
    with tempfile.TemporaryDirectory() as folder:
        return {name: seconds(job) for name, job in section(*blobs(size, 4), Path(folder))}


if __name__ == "__main__":
    sections = {each.__name__: each for each in (fitnesses, constraints, problems, interfaces)}
    for name in sys.argv[1:] or sections:
        times(sections[name], WARM_UP)
        table = pd.DataFrame({size: times(sections[name], size) for size in SIZES})
        print(f"\n# {name}: seconds, by the number of entities", flush=True)
        print(table.round(3).to_string(), flush=True)
