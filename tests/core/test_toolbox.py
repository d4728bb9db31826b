"""The toolbox in DEAP's own hands."""

import pickle
import random
import threading
import time

import numpy as np
import pytest
from deap import algorithms, base, tools
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from evoclust import Clustering, Objective, Problem, evolve, make_toolbox
from evoclust._support.kernels import thread_count
from evoclust.problems import DBSCANRCProblem, MultiDensityProblem, SMCRProblem

POINTS, TRUTH = make_blobs(150, centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
PROBLEMS = {
    "dbscan": lambda: DBSCANRCProblem(POINTS),
    "multi-density": lambda: MultiDensityProblem(POINTS),
    "smcr": lambda: SMCRProblem(POINTS, n_clusters=3),
}
LOOPS = {
    "eaSimple": {},
    "eaMuPlusLambda": {"mu": 20, "lambda_": 30},
    "eaMuCommaLambda": {"mu": 20, "lambda_": 30},
}


@pytest.mark.parametrize("loop", LOOPS)
@pytest.mark.parametrize("problem", PROBLEMS)
def test_runs_in_deaps_algorithms_with_stock_operators(problem, loop):
    random.seed(0)
    toolbox = make_toolbox(PROBLEMS[problem](), mate=tools.cxTwoPoint)
    toolbox.register("select", tools.selTournament, tournsize=3)
    fame, stats = tools.HallOfFame(1), tools.Statistics(lambda one: one.fitness.values)
    stats.register("mean", np.mean)
    settings = {"cxpb": 0.5, "mutpb": 0.4, "ngen": 10, "stats": stats, "halloffame": fame}
    _, log = getattr(algorithms, loop)(toolbox.population(20), toolbox, **settings, **LOOPS[loop])
    assert type(toolbox) is base.Toolbox
    assert np.isfinite(log.select("mean")).all()
    assert adjusted_rand_score(TRUTH, toolbox.decode(fame[0]).labels) > 0.95


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_pickled_toolbox_gives_the_same_run(problem):
    toolbox = make_toolbox(PROBLEMS[problem]())
    population = evolve(toolbox, 10, 3, seed=0).population
    again = evolve(pickle.loads(pickle.dumps(toolbox)), 10, 3, seed=0).population
    assert again == population
    copies = pickle.loads(pickle.dumps(population))
    assert [one.fitness.values for one in copies] == [one.fitness.values for one in again]


class Threshold(Problem):
    n_bits = 10

    def decode(self, genome):
        return Clustering((self.relation.features[:, 0] > sum(genome)).astype(int))


def test_a_new_problem_needs_only_a_decoder():
    result = evolve(make_toolbox(Threshold(POINTS), "silhouette"), 10, 10, seed=0)
    np.testing.assert_array_equal(result.best.labels, TRUTH == 1)


def test_no_clustering_is_scored_twice():
    seen = []
    toolbox = make_toolbox(Threshold(POINTS), lambda _, found: seen.append(found.digest) or 0)
    result = evolve(toolbox, 20, 10, seed=0)
    assert len(seen) == len(set(seen)) == sum(result.logbook.select("nevals"))


@pytest.mark.parametrize("thread_safe", [False, True])
def test_only_a_fitness_that_says_so_runs_on_threads(thread_safe):
    threads = set()

    def slow(_, found):
        threads.add(threading.get_ident())
        time.sleep(0.005)
        return found.noise_share

    evolve(make_toolbox(DBSCANRCProblem(POINTS), Objective(slow, thread_safe=thread_safe)), 10, 1)
    assert (len(threads) > 1) == (thread_safe and thread_count() > 1)


def test_a_decoder_with_too_few_labels_is_named():
    problem = Threshold(POINTS)
    problem.decode = lambda _: Clustering(np.zeros(3, int))
    with pytest.raises(ValueError, match=r"Threshold\.decode gave 3 labels for 150"):
        evolve(make_toolbox(problem, "coverage"))
