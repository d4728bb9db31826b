"""The toolbox in DEAP's own hands."""

import pickle
import random
import threading
import time
from functools import partial

import numpy as np
import pytest
from deap import algorithms, base, tools
from halves import Halves, contents, cut, halves, line, ones
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from evoclust import (
    Clustering,
    InfeasibleError,
    Objective,
    Problem,
    evolve,
    make_toolbox,
    register_fitness,
)
from evoclust._support.kernels import thread_count
from evoclust.fitness import CRITERIA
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
    assert isinstance(toolbox, base.Toolbox)
    assert np.isfinite(log.select("mean")).all()
    assert fame[0].fitness.values == toolbox.evaluate(fame[0])


@pytest.mark.parametrize("loop", LOOPS)
def test_deaps_algorithms_find_what_the_start_lacks(loop):
    def agreement(individual):
        return adjusted_rand_score(TRUTH[:30] == 1, toolbox.decode(individual).labels)

    random.seed(0)
    toolbox, fame = make_toolbox(Halves(POINTS[:30, 0]), cut), tools.HallOfFame(1)
    population = toolbox.population(20)
    assert max(map(agreement, population)) < 0.5
    settings = {"cxpb": 0.4, "mutpb": 0.6, "ngen": 60, "halloffame": fame, "verbose": False}
    getattr(algorithms, loop)(population, toolbox, **settings, **LOOPS[loop])
    assert agreement(fame[0]) > 0.85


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


def by_evolve(toolbox):
    return evolve(toolbox, 8, 3, seed=0).population


def by_ea_simple(toolbox):
    random.seed(0)
    return algorithms.eaSimple(toolbox.population(8), toolbox, 0.8, 1, 3, verbose=False)[0]


in_both_loops = pytest.mark.parametrize("run", [by_evolve, by_ea_simple])


@in_both_loops
def test_a_registered_decode_is_what_is_scored(run):
    toolbox = pickle.loads(pickle.dumps(halves(ones)))
    toolbox.register("decode", lambda genome: Clustering(1 - np.asarray(genome)))
    assert all(one.fitness.values == (one.count(0),) for one in run(toolbox))


@in_both_loops
@pytest.mark.parametrize("hook", ["repair", "improve"])
def test_a_registered_repair_or_local_search_follows_a_registered_operator(run, hook):
    def clear_the_front(genome):
        genome[:10] = bytes(10)

    toolbox = halves(ones)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.5)
    toolbox.register(hook, clear_the_front)
    for individual in run(toolbox):
        assert not any(individual[:10])
        assert individual.fitness.values == (sum(individual),)


def test_evolve_improves_each_newcomer_once_and_seeds_the_local_search():
    def run():
        draws = []
        evolve(halves(improve=lambda _: draws.append(random.random())), 8, 3, seed=0)
        return draws

    assert run() == run()
    assert len(set(run())) == len(run()) == 8 * 4


@in_both_loops
def test_a_registered_individual_fills_the_population(run):
    class Listed(list):
        def __init__(self):
            super().__init__(random.choices([0, 1], k=24))
            self.fitness = halves().individual().fitness

    toolbox = halves()
    toolbox.register("individual", Listed)
    assert {type(individual) for individual in run(toolbox)} == {Listed}


def test_a_registered_evaluate_is_reported_under_its_own_name():
    toolbox = halves()
    toolbox.register("evaluate", lambda genome: (genome[0] + 7,))
    assert evolve(toolbox, 8, 3, seed=0).best.scores == {"evaluate": 8}
    for bad in (1.0, (1.0, 2.0), (np.nan,)):
        toolbox.register("evaluate", lambda _, bad=bad: bad)
        with pytest.raises(ValueError, match="a tuple of 1 number"):
            evolve(toolbox, 8, 3)


def test_a_decorated_evaluate_runs():
    toolbox = halves(ones)
    toolbox.decorate("evaluate", tools.DeltaPenalty(lambda genome: sum(genome) <= 12, -1))
    assert evolve(toolbox, 20, 10, seed=0).best.scores == {"evaluate": 12}


@in_both_loops
def test_history_records_the_parents(run):
    toolbox, history = halves(), tools.History()

    def founder(sample=toolbox.individual):
        history.update([individual := sample()])
        return individual

    toolbox.register("individual", founder)
    toolbox.decorate("mate", history.decorator)
    toolbox.decorate("mutate", history.decorator)
    run(toolbox)
    counts = [len(parents) for parents in history.genealogy_tree.values()]
    assert (counts[:8], set(counts[8:])) == ([0] * 8, {1, 2})


def test_a_clone_shares_no_attribute():
    toolbox = halves()
    individual = toolbox.individual()
    individual.notes = [1]
    toolbox.clone(individual).notes.append(2)
    assert individual.notes == pickle.loads(pickle.dumps(individual)).notes == [1]


TWO = [cut, Objective(ones, maximize=False)]


def test_nsga3_repeats_for_a_seed_and_spares_numpys_state():
    toolbox = halves(TWO)
    toolbox.register("survive", tools.selNSGA3, ref_points=tools.uniform_reference_points(2, 4))
    state = pickle.dumps(np.random.get_state())  # noqa: NPY002
    first = contents(evolve(toolbox, 12, 15, seed=0).population)
    assert pickle.dumps(np.random.get_state()) == state  # noqa: NPY002
    np.random.random()  # noqa: NPY002
    assert contents(evolve(toolbox, 12, 15, seed=0).population) == first


@pytest.mark.parametrize("size", [2, 10, 12])
@pytest.mark.parametrize("survive", [None, tools.selSPEA2])
def test_the_crowded_tournament_runs_at_any_size_after_any_survival(size, survive):
    toolbox = halves(TWO, select=tools.selTournamentDCD, survive=survive)
    assert len(evolve(toolbox, size, 5, seed=0).population) == size


def test_a_run_that_meets_no_constraint_says_so_and_keeps_the_closest():
    problem = Halves(line())
    problem.shortfall = lambda clustering: 1 + clustering.labels.sum()
    with pytest.raises(InfeasibleError, match="no clustering that meets") as caught:
        evolve(make_toolbox(problem, cut), 20, 30, seed=0)
    assert pickle.loads(pickle.dumps(caught.value)).result.best.labels.sum() == 0


def test_a_fitness_is_registered_by_name(request):
    request.addfinalizer(partial(CRITERIA.pop, "mine"))
    register_fitness("mine", Objective(ones, maximize=False))
    assert evolve(halves("mine"), 20, 30, seed=0).best.scores == {"mine": 0}
    with pytest.raises(ValueError, match="no built-in one has"):
        register_fitness("dbcv", ones)


@pytest.mark.parametrize("fitness", [None, "coverage", 2 * CRITERIA["coverage"] + Objective(ones)])
def test_a_problem_adapts_a_fitness_however_it_is_named(fitness):
    class Adapting(Halves):
        default_fitness = "coverage"

        def adapt(self, objective):
            return Objective(lambda *_: 50) if objective.name == "coverage" else objective

    (score,) = make_toolbox(Adapting(line()), fitness).evaluate(bytearray(24))
    assert score == (100 if isinstance(fitness, Objective) else 50)


def test_an_operator_that_forgets_its_tuple_is_named():
    with pytest.raises(TypeError, match="in a tuple"):
        evolve(halves(mutate=lambda genome: genome))
