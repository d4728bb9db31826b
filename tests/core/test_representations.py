"""Every kind of genome, under DEAP's operators, in the cache, on islands and in checkpoints."""

import random
from functools import partial

import numpy as np
import pytest
from deap import algorithms, cma, tools
from genomes import REPRESENTATIONS, Centres, Hashed, blobs
from halves import ones
from sklearn.metrics import adjusted_rand_score

from evoclust import (
    Bits,
    Integers,
    Permutation,
    Reals,
    check_problem,
    evolve,
    evolve_islands,
    make_toolbox,
)

X, TRUTH = blobs()
every_representation = pytest.mark.parametrize("name", REPRESENTATIONS)


def genes(population):
    return [(list(one), one.fitness.values) for one in population]


@every_representation
def test_default_variation_stays_within_the_representation_and_reaches_every_length(name):
    representation, lengths, seen = REPRESENTATIONS[name], set(), set()
    toolbox = make_toolbox(Hashed(representation), ones)
    random.seed(0)
    pair = toolbox.population(2)
    for _ in range(400):
        pair = algorithms.varAnd(pair, toolbox, 0.5, 1)
        for individual in pair:
            representation.check(individual)
            lengths.add(len(individual))
            seen.add(tuple(individual))
    assert lengths == set(getattr(representation, "lengths", lengths))
    assert len(seen) > 100


@every_representation
def test_the_contract_holds(name):
    assert check_problem(Hashed(REPRESENTATIONS[name]), trials=3) is None


@every_representation
def test_cached_scores_are_true_and_islands_resume(name, tmp_path):
    toolbox = make_toolbox(Hashed(REPRESENTATIONS[name]), ones)
    run = partial(evolve_islands, toolbox, 2, 6, migration_interval=2, seed=0)
    run(3, checkpoint=tmp_path / "run.npz")
    resumed = run(6, checkpoint=tmp_path / "run.npz").population
    assert genes(resumed) == genes(run(6).population)
    assert all(one.fitness.values == toolbox.evaluate(one) for one in resumed)


@pytest.mark.parametrize(
    ("name", "mate", "mutate"),
    [
        ("bits", tools.cxMessyOnePoint, partial(tools.mutUniformInt, low=0, up=9, indpb=0.5)),
        ("integers", tools.cxTwoPoint, partial(tools.mutUniformInt, low=-99, up=99, indpb=0.5)),
        ("some reals", tools.cxMessyOnePoint, partial(tools.mutESLogNormal, c=1, indpb=0.5)),
        (
            "reals",
            partial(tools.cxBlend, alpha=5),
            partial(tools.mutGaussian, mu=0, sigma=9, indpb=1),
        ),
        ("permutation", tools.cxOrdered, partial(tools.mutShuffleIndexes, indpb=0.3)),
        ("permutation", tools.cxTwoPoint, partial(tools.mutUniformInt, low=-5, up=20, indpb=0.3)),
        ("some of a permutation", tools.cxMessyOnePoint, tools.mutInversion),
    ],
)
def test_bounds_hold_after_registered_stock_operators(name, mate, mutate):
    representation = REPRESENTATIONS[name]
    toolbox = make_toolbox(Hashed(representation), ones)
    toolbox.register("mate", mate)
    toolbox.register("mutate", mutate)
    random.seed(0)
    population, _ = algorithms.eaSimple(toolbox.population(20), toolbox, 1, 0.5, 5, verbose=False)
    for one in population:
        assert len(one) in representation.lengths
        assert (representation.low[: len(one)] <= one).all()
        assert (representation.high[: len(one)] >= one).all()
        assert "permutation" not in name or len(set(one)) == len(one)


BOUNDS = {"eta": 10, "low": X.min(), "up": X.max()}
REAL_OPERATORS = {
    "default": (None, None),
    "blend": (
        partial(tools.cxBlend, alpha=0.5),
        partial(tools.mutGaussian, mu=0, sigma=2, indpb=0.2),
    ),
    "sbx": (
        partial(tools.cxSimulatedBinaryBounded, **BOUNDS),
        partial(tools.mutPolynomialBounded, **BOUNDS, indpb=0.2),
    ),
    "es": (tools.cxESTwoPoint, partial(tools.mutESLogNormal, c=1, indpb=0.3)),
    "es blend": (
        partial(tools.cxESBlend, alpha=0.1),
        partial(tools.mutESLogNormal, c=1, indpb=0.3),
    ),
}


@pytest.mark.parametrize("name", REAL_OPERATORS)
def test_real_operators_find_the_blobs_and_resume(name, tmp_path):
    mate, mutate = REAL_OPERATORS[name]
    toolbox = make_toolbox(Centres(X, 5), "silhouette", mate=mate, mutate=mutate)
    start = evolve(toolbox, 20, 0, seed=0)
    assert adjusted_rand_score(TRUTH, start.best.labels) < 0.9
    evolve(toolbox, 20, 5, seed=0, checkpoint=tmp_path / "run.npz")
    result = evolve(toolbox, 20, 40, checkpoint=tmp_path / "run.npz")
    assert adjusted_rand_score(TRUTH, result.best.labels) > 0.95
    assert genes(result.population) == genes(evolve(toolbox, 20, 40, seed=0).population)


def test_cma_finds_the_blobs():
    toolbox, fame = make_toolbox(Centres(X, 5), "silhouette"), tools.HallOfFame(1)
    strategy = cma.Strategy(np.tile(X.mean(axis=0), 5), sigma=5, lambda_=30)
    toolbox.register("generate", strategy.generate, toolbox.from_genes)
    toolbox.register("update", strategy.update)
    np.random.seed(0)  # noqa: NPY002
    algorithms.eaGenerateUpdate(toolbox, 30, halloffame=fame, verbose=False)
    assert adjusted_rand_score(TRUTH, toolbox.decode(fame[0]).labels) > 0.95


@pytest.mark.parametrize(
    ("representation", "sample", "message"),
    [
        (Bits(4), np.array([0.7, -1.5, 256, 700]), "0.7 at 0 is not a whole number"),
        (Bits(4), np.array([0, 1, 256, 0]), "gene 2 is 256, outside 0 to 1"),
        (Bits(4), [0, 1], "2 genes, not 4"),
        (Integers(0, [3, 5], (2, 4)), [1, 5, 4], "gene 2 is 4, outside 0 to 3"),
        (Reals(0, 1, 2), [0, np.nan], "nan at 1 is not a finite number"),
        (Reals(0, 1, 4), np.zeros((2, 2)), "flat sequence"),
        (Permutation(3), [2, 0, 2], "2 comes 2 times"),
    ],
)
def test_a_sample_that_does_not_fit_is_an_error(representation, sample, message):
    problem = Hashed(representation)
    problem.sample = lambda: sample
    with pytest.raises(ValueError, match=rf"Hashed\.sample does not fit.*{message}"):
        make_toolbox(problem, ones).individual()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Bits(0), "length"),
        (lambda: Bits((5, 2)), "length"),
        (lambda: Integers(0, 2.5, 3), "whole number"),
        (lambda: Reals([0, 2], 1, 4), "low exceeds high at place 1"),
        (lambda: Reals(0, np.inf, 4), "finite"),
        (lambda: Reals([0, 0, 0], 1, 4), "3 bounds"),
        (lambda: Permutation(3, 4), "more than size=3"),
    ],
)
def test_bad_bounds_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def overwrite(genome):
    genome[0] = 7


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        ({"sample": lambda _: [9] * 12}, "sample genes that fit"),
        ({"sample": lambda _: np.random.default_rng().integers(2, size=12)}, "seed repeats"),
        ({"mate": lambda _, first, second: None}, "from `mate`"),
        ({"mutate": lambda _, genome: genome}, "from `mutate`"),
        ({"improve": lambda _, genome: genome[::-1]}, "in place in `improve`"),
        ({"repair": lambda _, genome: overwrite(genome)}, "`repair`, and keep it within bounds"),
        ({"decode": lambda _, genome: np.zeros(24, int)}, "to a Clustering"),
        ({"decode": lambda self, g: Hashed.decode(self, [random.random()])}, "draw nothing"),
        ({"decode": lambda self, g: overwrite(g) or Hashed.decode(self, g)}, "as it is"),
        ({"decode": lambda self, g: Hashed.decode(self, [id(self)])}, "after pickling"),
        ({"has_map": True}, "has_map"),
        ({"shortfall": lambda *_: -1}, "shortfall"),
    ],
)
def test_a_broken_promise_is_named(broken, message):
    with pytest.raises(ValueError, match=message):
        check_problem(type("Broken", (Hashed,), broken)(Bits(12)))
