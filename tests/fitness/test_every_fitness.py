"""Every problem runs with every fitness that applies to it."""

from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from sklearn.cluster import DBSCAN
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score

from evoclust import Relation, evolve, make_toolbox, problems
from evoclust.fitness import CRITERIA, coverage, dbcv, get_objective

POINTS, TRUTH = make_blobs(60, centers=[[0, 0], [20, 0], [0, 20]], random_state=0)
DATA = {"features": (POINTS, "euclidean"), "matrix": (pdist(POINTS), "precomputed")}
PROBLEMS = {
    "dbscan": problems.DBSCANRCProblem,
    "paper": problems.PaperDBSCANRCProblem,
    "multi-density": problems.MultiDensityProblem,
    "smcr": partial(problems.SMCRProblem, n_clusters=3),
}
STANDARD = {
    "centroids": partial(problems.CentroidProblem, n_clusters=(2, 5)),
    "medoids": partial(problems.MedoidProblem, n_clusters=(2, 5)),
    "labels": partial(problems.LabelProblem, n_clusters=(2, 5)),
    "links": problems.LocusProblem,
    "estimator": partial(problems.EstimatorProblem, estimator=DBSCAN(), space={"eps": [0.3, 5]}),
}
FITNESSES = CRITERIA | {"sum": 0.8 * dbcv + 0.2 * coverage, "scikit-learn": silhouette_score}
FIND_THE_BLOBS = {"valleys", "dbcv", "silhouette", "density_silhouette", "sum", "scikit-learn"}


@pytest.mark.parametrize("data", DATA)
@pytest.mark.parametrize("name", FITNESSES)
@pytest.mark.parametrize("problem_name", PROBLEMS)
def test_one_objective(problem_name, name, data):
    problem, objective = (
        PROBLEMS[problem_name](Relation(*DATA[data])),
        get_objective(FITNESSES[name]),
    )
    is_bare = data == "matrix" and not problem.has_map
    lacks = (objective.needs_features and data == "matrix") or (
        objective.needs_coordinates and is_bare
    )
    if lacks or (objective.needs_map and not problem.has_map):
        with pytest.raises(ValueError, match=r"scores a map|needs features"):
            make_toolbox(problem, objective)
        return
    best = evolve(make_toolbox(problem, objective), 30, 6, seed=0).best
    assert best.scores == pytest.approx({objective.name: objective(Relation(*DATA[data]), best)})
    if name in FIND_THE_BLOBS:
        assert adjusted_rand_score(TRUTH, best.labels) > 0.9


@pytest.mark.parametrize("problem_name", PROBLEMS)
def test_all_objectives_at_once(problem_name):
    problem = PROBLEMS[problem_name](POINTS)
    names = [name for name in CRITERIA if problem.has_map or not CRITERIA[name].needs_map]
    front = evolve(make_toolbox(problem, names), 20, 4, seed=0).front
    gains = np.array(
        [
            [CRITERIA[name].sign * CRITERIA[name](problem.relation, c) for name in names]
            for c in front
        ]
    )
    assert list(front[0].scores) == names
    for gain in gains:
        assert not ((gains >= gain).all(axis=1) & (gains > gain).any(axis=1)).any()


@pytest.mark.parametrize("problem_name", STANDARD)
def test_a_standard_problem_runs_with_each_fitness_of_labels(problem_name):
    problem = STANDARD[problem_name](Relation(POINTS))
    for objective in map(get_objective, FITNESSES.values()):
        if not objective.needs_map:
            best = evolve(make_toolbox(problem, objective), 6, 2, seed=0).best
            assert best.scores == pytest.approx({objective.name: objective(problem.relation, best)})
