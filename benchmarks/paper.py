"""`DBSCANRC.paper()` beside the same search written the usual way, on a 1,000-entity matrix."""

import random
from functools import cache, partial

import numpy as np
from datasets import paper_gaussians
from deap import algorithms, base, creator, tools
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN
from timing import best_seconds

from evoclust import DBSCANRC

POPULATION = GENERATIONS = 50
creator.create("Highest", base.Fitness, weights=(1.0,))
creator.create("Genome", list, fitness=creator.Highest)


def usual_search(matrix: np.ndarray, seed: int) -> float:
    """DEAP, scikit-learn's DBSCAN and a NumPy fitness, with scores memoised by genome."""
    scaled = matrix / matrix.max()

    @cache
    def fitness(bits: tuple[int, ...]) -> float:
        radius, share = np.packbits(bits) / 255
        dbscan = DBSCAN(radius + 1e-12, min_samples=max(1, round(share * len(matrix))) + 1)
        labels = dbscan.set_params(metric="precomputed").fit_predict(scaled)
        coverage = np.mean(labels >= 0)
        if coverage <= 0.5:
            return 0.0
        clusters = [np.flatnonzero(labels == label) for label in range(labels.max() + 1)]
        spread = np.mean([scaled[np.ix_(members, members)].mean() for members in clusters])
        return 0.5 * (1 - spread) + 0.5 * coverage

    def scored(genomes):
        for genome in genomes:
            genome.fitness.values = (fitness(tuple(genome)),)
        return genomes

    random.seed(seed)
    toolbox = base.Toolbox()
    toolbox.register("mate", tools.cxOnePoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=1 / 16)
    population = scored([creator.Genome(random.choices((0, 1), k=16)) for _ in range(POPULATION)])
    for _ in range(GENERATIONS):
        parents = tools.selTournament(population, POPULATION, 2)
        offspring = scored(algorithms.varAnd(parents, toolbox, 0.8, 1.0))
        population = tools.selBest(population + offspring, POPULATION)
    return population[0].fitness.values[0]


def our_search(matrix: np.ndarray, seed: int) -> float:
    sizes = {"population_size": POPULATION, "generations": GENERATIONS}
    model = DBSCANRC.paper(metric="precomputed", random_state=seed, **sizes).fit(matrix)
    return model.result_.best.scores["cmeans"]


if __name__ == "__main__":
    points, _ = paper_gaussians(noise=100)
    matrix = cdist(points, points)
    our_search(matrix, 9)  # loads the kernels
    for seed in range(5):
        ours, our_best = best_seconds(partial(our_search, matrix, seed), 1)
        usual, usual_best = best_seconds(partial(usual_search, matrix, seed))
        print(
            f"seed {seed}: evoclust {ours:.3f} s (fitness {our_best:.4f}), "
            f"usual {usual:.2f} s (fitness {usual_best:.4f}), {usual / ours:.0f} times as fast"
        )
