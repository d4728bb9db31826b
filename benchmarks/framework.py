"""Searches written for evoclust, beside the same searches in plain DEAP and in pymoo.

python benchmarks/framework.py [centres] [mock]
"""

import random
import sys
from functools import partial

import numpy as np
from deap import algorithms, base, creator, tools
from pymoo.algorithms.soo.nonconvex.ga import GA
from pymoo.optimize import minimize
from pymoo.problems.functional import FunctionalProblem
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from timing import in_turns, seconds

from evoclust import Clustering, Problem, Reals, evolve, make_toolbox
from evoclust.problems import LocusProblem

creator.create("OneCost", base.Fitness, weights=(-1.0,))
creator.create("TwoCosts", base.Fitness, weights=(-1.0, -1.0))
creator.create("Centres", list, fitness=creator.OneCost)
creator.create("Links", list, fitness=creator.TwoCosts)


class Centres(Problem):
    def __init__(self, X, k):
        super().__init__(X)
        self.representation = Reals(X.min(), X.max(), k * X.shape[1])

    def decode(self, genome):
        X = self.relation.features
        return Clustering(cdist(X, np.reshape(genome, (-1, X.shape[1]))).argmin(axis=1))


def squared_error(X, labels):
    sizes = np.maximum(np.bincount(labels), 1)
    means = np.column_stack([np.bincount(labels, axis) / sizes for axis in X.T])
    return np.square(X - means.take(labels, axis=0)).sum()


def plain_loop(toolbox, population, generations, select, survive):
    def scored(individuals):
        for individual in individuals:
            individual.fitness.values = toolbox.evaluate(individual)
        return individuals

    size = len(population)
    population = survive(scored(population), size)
    for _ in range(generations):
        children = algorithms.varAnd(select(population, size), toolbox, 0.8, 1.0)
        population = survive(population + scored(children), size)
    return population


def centres():
    print("k centres by SBX and polynomial mutation, 50 individuals for 50 generations")
    for n, width, k in (150, 2, 3), (2000, 8, 5):
        X = make_blobs(n, width, centers=k, random_state=0)[0]
        searches = {"evoclust": our_centres, "DEAP": deaps_centres, "pymoo": pymoos_centres}
        runs = in_turns({name: partial(search, X, k) for name, search in searches.items()}, 7)
        for name, (taken, error) in runs.items():
            ratio = taken / runs["evoclust"][0]
            print(f"  {n} x {width}, {name:8} {taken:.3f} s ({ratio:.2f} times), error {error:.1f}")


def our_centres(X, k):
    result = evolve(make_toolbox(Centres(X, k), "squared_error"), 50, 50, seed=0)
    return result.best.scores["squared_error"]


def error_of_centres(X, genes):
    return squared_error(X, cdist(X, np.reshape(genes, (-1, X.shape[1]))).argmin(axis=1))


def deaps_centres(X, k):
    random.seed(0)
    low, up, length = float(X.min()), float(X.max()), k * X.shape[1]
    toolbox = base.Toolbox()
    toolbox.register("evaluate", lambda genes: (error_of_centres(X, genes),))
    toolbox.register("mate", tools.cxSimulatedBinaryBounded, eta=15, low=low, up=up)
    toolbox.register("mutate", tools.mutPolynomialBounded, eta=20, low=low, up=up, indpb=1 / length)
    toolbox.register("select", tools.selTournament, tournsize=2)
    start = [creator.Centres(random.uniform(low, up) for _ in range(length)) for _ in range(50)]
    return plain_loop(toolbox, start, 50, toolbox.select, tools.selBest)[0].fitness.values[0]


def pymoos_centres(X, k):
    problem = FunctionalProblem(
        k * X.shape[1], lambda genes: error_of_centres(X, genes), xl=X.min(), xu=X.max()
    )
    return minimize(problem, GA(pop_size=50), ("n_gen", 51), seed=0).F[0]


def mock():
    print("Δ-MOCK on 10,000 points, 100 individuals for 50 generations, after the tree is built")
    evolve(make_toolbox(LocusProblem(make_blobs(3000)[0])), 4, 1)  # loads the kernels
    for width in 2, 20:
        X = make_blobs(10_000, width, centers=20, center_box=(-30, 30), random_state=0)[0]
        problem = LocusProblem(X)
        toolbox = make_toolbox(problem, pick="ideal")
        searches = {
            "evoclust": partial(evolve, toolbox, 100, 50, seed=0),
            "DEAP": partial(deaps_mock, X, problem),
        }
        (ours, _), (plain, _) = in_turns(searches, 5 if width == 2 else 2).values()
        print(f"  {width} features: {ours:.2f} s, DEAP {plain:.2f} s: {plain / ours:.1f} times")
        whole = seconds(lambda X=X: evolve(make_toolbox(LocusProblem(X)), 100, 50, seed=0))
        print(f"    with building the tree, and the pick by valleys: {whole:.2f} s")


def deaps_mock(X, problem):
    """The same links, start and operators, with the criteria computed from the labels."""
    random.seed(0)
    part_of, leaders, targets = problem.links
    neighbours, penalties = problem.relation.neighbours(10).indices, 1 / np.arange(1, 11)
    places = np.arange(len(targets))

    def evaluate(genes):
        ends = targets[:, 1], targets[places, genes]
        graph = sparse.coo_array((np.ones(len(genes)), ends), shape=(len(leaders),) * 2)
        labels = connected_components(graph, directed=False)[1].take(part_of)
        parted = labels.take(neighbours) != labels[:, None]
        return squared_error(X, labels), (parted @ penalties).sum()

    def mutate(genes):
        changed = [place for place, gene in enumerate(genes) if gene]
        if changed and random.random() < 0.5:
            genes[random.choice(changed)] = 0
        else:
            genes[random.randrange(len(genes))] = random.randrange(1, targets.shape[1])
        return (genes,)

    toolbox = base.Toolbox()
    toolbox.register("evaluate", evaluate)
    toolbox.register("mate", tools.cxUniform, indpb=0.5)
    toolbox.register("mutate", mutate)
    start = [creator.Links(problem.sample().tolist()) for _ in range(100)]
    return plain_loop(toolbox, start, 50, tools.selTournamentDCD, tools.selNSGA2)


if __name__ == "__main__":
    sections = {f.__name__: f for f in (centres, mock)}
    for name in sys.argv[1:] or sections:
        sections[name]()
