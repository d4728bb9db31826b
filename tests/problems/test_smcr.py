import pickle
import random
import tracemalloc
from functools import partial

import numpy as np
import pytest
from deap import algorithms, tools
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import kneighbors_graph
from sklearn.utils.estimator_checks import check_estimator

from evoclust import SMCR, make_toolbox
from evoclust.fitness.davies_bouldin import davies_bouldin
from evoclust.fitness.stress import MAX_ENTITIES, stress
from evoclust.operators import random_bits
from evoclust.problems import SMCRProblem
from evoclust.problems.smcr_paper import PaperSMCRProblem

X, TRUTH = make_blobs(120, centers=10 * np.eye(3, 4), random_state=0)
D = squareform(pdist(X))


def fit(data, n_clusters=3, **parameters):
    return SMCR(n_clusters, random_state=0, **parameters).fit(data)


def finds_the_blobs(model):
    return adjusted_rand_score(TRUTH, model.labels_[: len(TRUTH)]) == 1


def sammon_stress(data, points):
    r = pdist(data)
    return ((r - pdist(points)) ** 2 / r).sum() / r.sum()


def test_scikit_learn_checks():
    check_estimator(SMCR(population_size=4, generations=1), on_skip=None)


@pytest.mark.parametrize("n_components", [1, 2, 3])
def test_finds_blobs_and_reports_the_stress_of_its_map(n_components):
    model = fit(X, n_components=n_components)
    assert finds_the_blobs(model)
    assert model.embedding_.shape == (120, n_components)
    assert model.stress_ == pytest.approx(sammon_stress(X, model.embedding_), rel=1e-4)


def test_stress_is_that_of_a_converged_sammon_mapping():
    data = X[:40]
    start = PCA(2).fit_transform(data).ravel()
    reference = minimize(lambda flat: sammon_stress(data, flat.reshape(-1, 2)), start).fun
    assert fit(data).stress_ < 1.05 * reference


def test_flat_data_is_mapped_exactly():
    assert pdist(fit(X[:, :2]).embedding_) == pytest.approx(pdist(X[:, :2]), abs=1e-3)


def test_evolution_improves_on_the_start():
    data, truth = make_blobs(600, centers=9 * np.argwhere(np.ones((6, 5))), random_state=0)

    def perfect_seeds(**settings):
        models = (SMCR(30, random_state=seed, **settings) for seed in range(8))
        return sum(adjusted_rand_score(truth, model.fit_predict(data)) == 1 for model in models)

    assert perfect_seeds(generations=0) < 7 <= perfect_seeds()


def test_finds_long_clusters():
    data, truth = make_blobs(200, centers=[[0, 0], [0, 12]], random_state=0)
    assert adjusted_rand_score(truth, fit(data * [9, 1], 2).labels_) == 1


@pytest.mark.parametrize("distance", [40, 1e4])
@pytest.mark.parametrize("clumped", [True, False])
def test_a_few_outliers_get_no_cluster(distance, clumped):
    offsets = np.random.default_rng(0).normal(size=(4, 4))
    assert finds_the_blobs(
        fit(np.vstack([X, distance + offsets if clumped else distance * offsets]))
    )


@pytest.mark.parametrize("dimensions", [2, 5])
def test_a_remote_group_is_a_cluster_even_below_the_preferred_size(dimensions):
    points = np.random.default_rng(0).normal(size=(615, dimensions))
    points[600:, 0] += 100
    assert SMCR(2, random_state=0).fit_predict(points).tolist() == [0] * 600 + [1] * 15


def test_small_clusters_can_be_asked_for():
    model = fit(np.vstack([X, X[:1] + 100]), 4, min_cluster_size=1)
    assert sorted(np.bincount(model.labels_)) == [1, 40, 40, 40]


def test_distorting_the_map_does_not_pay():
    problem = SMCRProblem(X, 3)
    evaluate = make_toolbox(problem).evaluate
    genome = fit(X).result_.population[0]
    points, labels = problem.code.points(genome), problem.code.labels(genome)
    centroids = np.array([points[labels == label].mean(axis=0) for label in labels])
    best = evaluate(genome)
    for distorted in 0 * points, points / 2, centroids, (points + centroids) / 2, points * [1, 0]:
        problem.code.write_points(genome, distorted)
        assert evaluate(genome) > best


@pytest.mark.parametrize(
    "matrix",
    [np.where(D > 6, np.inf, D), D**3, D * 1e-100, kneighbors_graph(X, 15, mode="distance")],
    ids=["infinite", "non-metric", "tiny", "sparse"],
)
def test_awkward_matrices(matrix):
    assert finds_the_blobs(fit(matrix, metric="precomputed"))


def test_duplicates_share_a_position_and_a_label():
    model = fit(np.vstack([X, X]), 7)
    assert np.array_equal(model.labels_[:120], model.labels_[120:])
    assert np.array_equal(model.embedding_[:120], model.embedding_[120:])


@pytest.mark.parametrize("gap", [1e-13, 1e-8, 1e-4])
def test_near_duplicates_do_not_spoil_the_map(gap):
    model = fit(np.vstack([X, X + gap * np.random.default_rng(0).normal(size=X.shape)]))
    assert finds_the_blobs(model)
    assert model.stress_ < 1.05 * fit(X).stress_


@pytest.mark.parametrize("make", [SMCR, SMCR.paper])
@pytest.mark.parametrize(("size", "k"), [(1, 1), (2, 1), (2, 2), (12, 5), (12, 12)])
def test_tiny_inputs(make, size, k):
    model = make(k, population_size=6, generations=3, random_state=0).fit(X[:size])
    assert list(dict.fromkeys(model.labels_)) == list(range(k))
    assert np.isfinite(model.stress_)


def test_one_seed_gives_one_result():
    first, second = fit(X, 6), fit(X, 6)
    assert np.array_equal(first.labels_, second.labels_)
    assert np.array_equal(first.embedding_, second.embedding_)


@pytest.mark.parametrize(
    ("data", "parameters", "message"),
    [
        (np.tile(X[:2], (5, 1)), {}, "distinct entities, which is 2"),
        (X, {"n_clusters": 0}, "n_clusters must be"),
        (X, {"n_clusters": 2.5}, "n_clusters must be"),
        (X, {"n_components": 4}, "n_components must be"),
        (X, {"min_cluster_size": 0}, "min_cluster_size must be"),
        (X, {"min_cluster_size": 50}, "min_cluster_size=50"),
        (np.vstack([X, X[:1] + 1e9]), {}, r"rows \[120\] are so far away"),
    ],
)
def test_bad_input_is_refused(data, parameters, message):
    with pytest.raises(ValueError, match=message):
        fit(data, **parameters)


def test_too_many_entities_are_refused_before_allocating():
    data = np.arange(MAX_ENTITIES + 1.0)[:, None]
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match="at most 20,000 entities"):
            fit(data)
        assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    "fitness", [stress + 0.1 * davies_bouldin, "dbcv", "silhouette", ["stress", "davies_bouldin"]]
)
def test_other_fitnesses(fitness):
    # DBCV scores these blobs higher with one entity moved than as they are.
    least = 0.97 if fitness == "dbcv" else 1
    assert adjusted_rand_score(TRUTH, fit(X, fitness=fitness, generations=3).labels_) >= least


@pytest.mark.parametrize("make", [SMCRProblem, PaperSMCRProblem])
def test_any_genome_decodes_varies_and_repairs(make):
    random.seed(0)
    problem = pickle.loads(pickle.dumps(make(np.vstack([X[:9], X[:3]]), 5)))
    size = problem.n_bits
    for genome in bytearray(size), bytearray([1] * size), *(random_bits(size) for _ in range(20)):
        clustering = problem.decode(genome)
        assert clustering.sizes.all()
        assert np.isfinite(clustering.embedding).all()
        children = problem.mate(genome.copy(), random_bits(size)) + problem.mutate(genome.copy())
        for child in genome, *children:
            before = problem.decode(child).embedding
            problem.repair(child)
            assert list(dict.fromkeys(problem.code.labels(child))) == list(range(5))
            assert np.array_equal(problem.decode(child).embedding, before)


def test_runs_in_stock_deap():
    random.seed(0)
    toolbox = make_toolbox(
        SMCRProblem(D, n_clusters=3, metric="precomputed"),
        mate=tools.cxTwoPoint,
        mutate=partial(tools.mutFlipBit, indpb=1e-4),
    )
    population, _ = algorithms.eaSimple(toolbox.population(20), toolbox, 0.8, 0.2, 5, verbose=False)
    assert {toolbox.decode(individual).n_clusters for individual in population} == {3}
    best = toolbox.decode(tools.selBest(population, 1)[0])
    assert adjusted_rand_score(TRUTH, best.labels) == 1


def test_the_papers_genome_is_position_then_label_per_entity():
    problem = PaperSMCRProblem([[0], [1], [5], [6]], 2)
    genome = bytearray(map(int, "00101" + "01101" + "10000" + "11000"))
    assert problem.n_bits == len(genome)
    clustering = problem.decode(genome)
    assert clustering.labels.tolist() == [0, 0, 1, 1]
    assert clustering.embedding.ravel() == pytest.approx([0, 2, 4, 6])


def test_the_papers_method_runs_every_generation_and_solves_a_small_case():
    model = clone(SMCR.paper(n_clusters=2, population_size=60, generations=40, random_state=0))
    model.fit([[0], [1], [2], [20], [21], [22]])
    assert model.labels_.tolist() == [0, 0, 0, 1, 1, 1]
    assert len(model.result_.logbook) == 41
