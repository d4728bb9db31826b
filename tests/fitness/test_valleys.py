"""The default fitness ranks clusterings as a person would."""

import random

import numpy as np
import pytest
from sklearn.datasets import make_blobs

from evoclust import Clustering, Relation, make_toolbox
from evoclust.fitness import coverage, make_valleys, valleys
from evoclust.problems import MultiDensityProblem
from training.tasks import ari

BLOBS, CLASSES = make_blobs(600, centers=[[0, 0], [7, 0], [0, 20]], random_state=0)
POINTS = np.vstack([BLOBS, np.random.default_rng(0).uniform(-30, 40, (60, 2))])
TRUTH = np.append(CLASSES, np.full(60, -1))
RELATION = Relation(POINTS)
WRONG = {
    "merged": np.where(TRUTH == 2, 1, TRUTH.clip(max=0)),
    "split": np.where((TRUTH == 2) & (POINTS[:, 0] > 0), 3, TRUTH),
    "noise swallowed": np.where(TRUTH < 0, 2, TRUTH),
    "noise as a cluster": np.where(TRUTH < 0, 3, TRUTH),
    "cluster dropped": np.where(TRUTH == 2, -1, TRUTH),
    "one cluster": np.zeros_like(TRUTH),
    "all noise": np.full_like(TRUTH, -1),
    "all alone": np.arange(len(TRUTH)),
    "random": np.random.default_rng(0).permutation(TRUTH),
}


def score(labels, relation=RELATION, fitness=valleys):
    return fitness(relation, Clustering(labels))


@pytest.mark.parametrize("fault", WRONG)
def test_the_truth_beats_each_fault(fault):
    assert score(TRUTH) > score(WRONG[fault]) + 0.001


def test_the_score_is_near_the_true_adjusted_rand_index():
    assert score(TRUTH) > 0.9
    for labels in WRONG.values():
        assert score(labels) == pytest.approx(ari(TRUTH, labels), abs=0.08)


@pytest.mark.parametrize("source", [-1, 2], ids=["of noise", "off a cluster"])
def test_a_clump_of_three_costs_more_than_its_few_pairs(source):
    rows = np.flatnonzero(np.equal(TRUTH, source))
    clump = rows[np.argsort(-POINTS[rows, 1])[:3]]
    as_noise, as_cluster = TRUTH.copy(), TRUTH.copy()
    as_noise[clump], as_cluster[clump] = -1, 3
    assert score(as_noise) - score(as_cluster) == pytest.approx(0.01 / 4, abs=3e-4)


def test_one_cloud_is_best_left_whole():
    cloud = np.random.default_rng(0).normal(size=(400, 3))
    whole, halves = np.zeros(400, int), (cloud[:, 0] > 0).astype(int)
    assert score(whole, Relation(cloud)) > score(halves, Relation(cloud)) + 0.15


def test_neither_order_nor_unit_matters():
    order = np.random.default_rng(0).permutation(len(POINTS))
    other = Relation(POINTS[order] * 1e6)
    assert score(WRONG["split"][order], other) == pytest.approx(score(WRONG["split"]), abs=1e-6)


def test_a_known_number_of_clusters_changes_the_favourite():
    given_two = make_valleys(counts=(2, 2))
    nearest_joined = np.where(TRUTH == 2, 1, TRUTH.clip(max=0))
    farthest_joined = np.where(TRUTH == 2, 1, TRUTH)
    assert score(nearest_joined, fitness=given_two) > score(farthest_joined, fitness=given_two)
    assert score(nearest_joined, fitness=given_two) > score(nearest_joined) + 0.1


@pytest.mark.parametrize("fitness", [None, "valleys", valleys + 0 * coverage])
def test_a_problem_passes_its_constraints_on_however_the_fitness_is_named(fitness):
    toolbox = make_toolbox(MultiDensityProblem(RELATION, n_clusters=2), fitness)
    genome = toolbox.individual()
    expected = make_valleys(counts=(2, 2))(RELATION, toolbox.decode(genome))
    assert toolbox.evaluate(genome) == pytest.approx((expected,))


@pytest.mark.parametrize("ones", [0, 0.02, 0.5, 1])
def test_any_genome_decodes_to_clusters_numbered_without_gaps(ones):
    problem, rng = MultiDensityProblem(RELATION), random.Random(0)
    for _ in range(10):
        found = problem.decode(bytearray(rng.random() < ones for _ in range(problem.n_bits)))
        assert len(found.labels) == len(POINTS)
        assert found.sizes.min(initial=2) >= 2
