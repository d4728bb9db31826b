import random
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from halves import Halves, contents, cut, halves, line, ones

from evoclust import Objective, evolve, make_toolbox


def test_it_finds_what_exhaustive_search_finds():
    toolbox = make_toolbox(Halves(line(10)), cut)
    (optimum,) = max(toolbox.evaluate(bytearray(bits)) for bits in product([0, 1], repeat=10))
    assert evolve(toolbox, 30, 40, seed=0).best.scores == {"cut": pytest.approx(optimum)}


def test_it_finds_the_front_that_exhaustive_search_finds():
    toolbox = make_toolbox(Halves(line(8)), [cut, Objective(ones, maximize=False)])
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
        {"crossover_rate": 1.5},
        {"mutation_rate": np.nan},
    ],
)
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        evolve(halves(), **bad)
