import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from random import random as captured_random

import numpy as np
import pytest
from halves import Halves, contents, cut, halves, line, ones

from evoclust import Objective, evolve, make_toolbox


def test_it_finds_what_exhaustive_search_finds():
    toolbox = make_toolbox(Halves(line(10)), cut)
    (optimum,) = max(toolbox.evaluate(bytearray(bits)) for bits in product([0, 1], repeat=10))
    assert evolve(toolbox, 30, 40, seed=0).best.scores == {"cut": pytest.approx(optimum)}


def test_it_finds_the_front_that_exhaustive_search_finds():
    toolbox = make_toolbox(Halves(line(8)), [cut, Objective(ones, maximize=False)], pick="ideal")
    scores = {toolbox.evaluate(bytearray(bits)) for bits in product([0, 1], repeat=8)}
    front = {a for a in scores if not any(b != a and b[0] >= a[0] and b[1] <= a[1] for b in scores)}
    result = evolve(toolbox, 30, 60, seed=0)
    assert {tuple(member.scores.values()) for member in result.front} == front
    assert result.best in result.front[1:-1]


def test_a_seed_repeats_a_run_even_among_threads_and_spares_the_callers_state():
    state = random.getstate()
    first = evolve(halves(), 10, 10)
    with ThreadPoolExecutor(3) as threads:
        seeds = [first.seed, first.seed + 1, first.seed]
        runs = list(threads.map(lambda seed: evolve(halves(), 10, 10, seed=seed), seeds))
    same = [contents(run.population) == contents(first.population) for run in runs]
    assert same == [True, False, True]
    assert random.getstate() == state


def jumble(genome):
    genome[int(24 * captured_random())] ^= 1
    genome[np.random.randint(24)] ^= 1  # noqa: NPY002
    return (genome,)


@pytest.mark.parametrize(
    "draw",
    [
        lambda: random.random(),
        lambda: random.randrange(10**9),
        lambda: np.random.random(),  # noqa: NPY002
    ],
)
def test_a_run_and_a_thread_that_draws_leave_each_other_alone(draw, request):
    def start_sequences():
        random.seed(1)
        np.random.seed(1)  # noqa: NPY002

    def keep_drawing():
        while not done.is_set():
            draws.append(draw())

    def mutate(genome):
        done.wait(1e-4)  # lets the other thread in
        return jumble(genome)

    alone = contents(evolve(halves(mutate=jumble), 6, 10, seed=0).population)
    request.addfinalizer(partial(sys.setswitchinterval, sys.getswitchinterval()))
    sys.setswitchinterval(1e-4)
    draws, done = [], threading.Event()
    start_sequences()
    (thread := threading.Thread(target=keep_drawing)).start()
    try:
        disturbed = contents(evolve(halves(mutate=mutate), 6, 10, seed=0).population)
    finally:
        done.set()
        thread.join()
    assert disturbed == alone
    start_sequences()
    assert draws == [draw() for _ in draws] != []


@pytest.mark.parametrize("fitness", [[cut], [cut, Objective(ones, maximize=False)]])
def test_the_front_covers_the_whole_run(fitness):
    seen = set()

    def forget(individuals, k):
        seen.update(individual.fitness.wvalues for individual in individuals)
        return individuals[-k:]

    toolbox = halves(fitness, survive=forget, select=lambda individuals, _: individuals)
    result = evolve(toolbox, 4, 40, seed=0)
    front = {a for a in seen if not any(b != a and min(np.subtract(b, a)) >= 0 for b in seen)}
    assert {individual.fitness.wvalues for individual in result.front_individuals} == front
    assert not front <= {individual.fitness.wvalues for individual in result.population}
    assert toolbox.decode(result.best_individual).digest == result.best.digest


def test_any_fitness_picks_from_the_front():
    def near_five(_, clustering):
        return -abs(clustering.labels.sum() - 5)

    toolbox = halves([cut, Objective(ones, maximize=False)], pick=near_five)
    assert evolve(toolbox, 20, 30, seed=0).best.scores["ones"] == 5


def test_it_stops_once_the_evaluations_are_spent():
    spent = np.cumsum(evolve(halves(), 10, 50, seed=0, max_evaluations=45).logbook.select("nevals"))
    assert spent[-2] < 45 <= spent[-1]


def test_the_logbook_describes_each_generation():
    scores, calls = [], []
    toolbox = halves(Objective(lambda r, c: calls.append(1) or cut(r, c), maximize=False))
    note = [lambda population, _: scores.append(sorted(x.fitness.values[0] for x in population))]
    logbook = evolve(toolbox, 10, 6, seed=0, callbacks=note).logbook
    assert logbook.select("gen") == list(range(7))
    assert sum(logbook.select("nevals")) == len(calls)
    assert logbook.select("best") == sorted((row[0] for row in scores), reverse=True)
    np.testing.assert_allclose(logbook.select("elite"), np.mean(np.array(scores)[:, :5], axis=1))
    np.testing.assert_allclose(logbook.select("mean"), np.mean(scores, axis=1))


@pytest.mark.parametrize(
    ("stop", "rows"),
    [
        ({"callbacks": [lambda _, logbook: len(logbook) == 3]}, 3),
        ({"until": lambda logbook: logbook[-1]["gen"] == 3}, 4),
        ({"max_seconds": -1}, 1),
        ({"tolerance": np.inf, "patience": 4}, 5),
    ],
)
def test_it_stops_early(stop, rows):
    assert len(evolve(halves(), 10, 50, **stop).logbook) == rows


@pytest.mark.parametrize(
    "bad",
    [
        {"population_size": 1},
        {"generations": -1},
        {"generations": 2.5},
        {"patience": 0},
        {"max_evaluations": 0},
        {"crossover_rate": 1.5},
        {"mutation_rate": np.nan},
    ],
)
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        evolve(halves(), **bad)
