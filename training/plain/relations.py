"""Plain inputs: matrices and networks."""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from training import forms
from training.draws import (
    Rng,
    apart,
    between,
    count,
    directions,
    pick,
    sizes,
)
from training.tasks import Task


def outbreaks(rng: Rng, n: int) -> Task:
    """A matrix of SNP counts: a few within each outbreak, and hundreds between."""
    k, most = count(rng, 2, 25), count(rng, 2, 8)
    labels = np.repeat(np.arange(k), sizes(rng, min(n, 40 * k), k, 4))
    sites, mean = pick(rng, 3 * most, 200), rng.uniform(0.2, 0.6) * most
    genomes = np.zeros((len(labels), sites))
    for genome in genomes:
        genome[rng.integers(sites, size=min(rng.poisson(mean), most))] = 1
    roots = np.round(between(rng, 40, 1500) * rng.uniform(1, pick(rng, 1.02, 1.3, 3), k))[labels]
    own = roots + genomes.sum(axis=1) * rng.integers(2)
    matrix = np.where(
        labels[:, None] == labels, cdist(genomes, genomes, "cityblock"), own[:, None] + own
    )
    return Task(matrix, [labels], "precomputed")


def families(rng: Rng, _: int) -> Task:
    """A small matrix of a few families, whose members have drifted unequally far from a founder."""
    k, width = count(rng, 2, 8), 40
    counts = rng.integers(3, count(rng, 5, 40), k).tolist() + [1] * pick(rng, 0, 0, 1, 2, 4)
    labels, between_most = np.repeat(np.arange(len(counts)), counts), between(rng, 1.6, 15)
    drifts = rng.uniform(rng.uniform(0, 0.9), 1, (len(labels), 1)) ** pick(rng, 0.5, 1)
    points = directions(rng, len(labels), pick(rng, 3, 8, width, width)) * drifts
    inside, roots = (
        cdist(points, points) ** pick(rng, 1, 2),
        rng.uniform(1, pick(rng, 1.05, 1.5, 2), (len(counts),) * 2),
    )
    apart = (roots + roots.T)[labels][
        :, labels
    ] / 2 * between_most * inside.max() + inside * rng.random()
    matrix = np.where(labels[:, None] == labels, inside, apart)
    if rng.random() < 0.7:
        return Task(matrix, [labels], "precomputed")
    listed = np.triu(rng.random(matrix.shape) < rng.uniform(0, 0.4), 1) | (
        labels[:, None] == labels
    )
    return Task(sparse.csr_array(matrix * (listed | listed.T)), [labels], "precomputed")


def blocks(rng: Rng, n: int) -> Task:
    """A matrix of blocks with unrelated noise in each cell, all lower inside than between."""
    k = count(rng, 2, 10)
    counts = sizes(rng, pick(rng, min(n, 600), count(rng, 4 * k, 12 * k), 8 * k), k, 4)
    labels, inner = np.repeat(np.arange(k), counts), rng.uniform(0, 0.7)
    cells = rng.beta(shape := between(rng, 1, 5), shape, (len(labels), len(labels)))
    levels = between(rng, 1.3, 6) * rng.uniform(1, pick(rng, 1.03, 1.15, 1.6), (k, k))
    outside = levels[labels][:, labels] * (1 + between(rng, 0.01, 0.4) * cells)
    inside = inner + (1 - inner) * cells * rng.uniform(pick(rng, 1, 0.6), 1, k)[labels]
    inside[rng.random(inside.shape) < pick(rng, 0, 0, 0.03)] = 0
    matrix = np.triu(np.where(labels[:, None] == labels, inside, outside), 1)
    return Task(matrix + matrix.T, [labels], "precomputed")


def unrelated(rng: Rng, n: int) -> Task:
    """A matrix or a network in which every pair is drawn alike, so that there is one group."""
    n = pick(rng, min(n, 800), count(rng, 20, 300))
    low, high = pick(rng, np.ones(2), np.ones(2), rng.uniform(1, 6, 2))
    cells = rng.beta(low, high, (n, n))
    if rng.random() < 0.15:
        links = np.triu(rng.random((n, n)) < between(rng, 8, 30) / max(n, 60), 1)
        return Task(
            sparse.csr_array(links + links.T, dtype=float), [np.zeros(n, int)], "similarity"
        )
    matrix = np.triu(cells + pick(rng, 0, 0, between(rng, 0.05, 3)), 1)
    return Task(matrix + matrix.T, [np.zeros(n, int)], "precomputed")


def communities(rng: Rng, n: int, mixing: float = 0.12) -> Task:
    """A network from a degree-corrected block model (Karrer and Newman, 2011)."""
    k = count(rng, 2, min(30, n // 25))
    labels = np.repeat(np.arange(k), counts := sizes(rng, n, k, 20))
    activity = rng.lognormal(0, pick(rng, 0, 0.4, 5 * mixing**1.5 + 0.3), len(labels))
    degree = between(rng, 10, 30) if mixing < 0.2 else between(rng, 4, 30)
    tails = np.repeat(
        np.arange(len(labels)), 1 + rng.poisson(degree / 2 * activity / activity.mean())
    )
    edges, bounds = activity.cumsum(), np.append(0, activity.cumsum()[counts.cumsum() - 1])
    inside = rng.uniform(bounds[labels[tails]], bounds[labels[tails] + 1])
    is_stray = rng.random(len(tails)) < rng.uniform(0.1, 1) * mixing
    heads = edges.searchsorted(np.where(is_stray, rng.uniform(0, edges[-1], len(tails)), inside))
    links = sparse.csr_array((np.ones(len(tails)), (tails, heads)), [len(labels)] * 2)
    links = sparse.triu(links + links.T, 1).sign()
    return Task((links + links.T).tocsr(), [labels], "similarity")


def small_communities(rng: Rng, n: int) -> Task:
    """A network of one or two large communities, and a few that are far smaller."""
    large = sizes(rng, min(max(n, 200), 1500), pick(rng, 1, 1, 2), 100)
    counts = np.append(large, rng.integers(15, 40, rng.integers(1, 5)))
    labels, degree = np.repeat(np.arange(len(counts)), counts), between(rng, 10, 30)
    inside = np.minimum(degree / counts, rng.uniform(0.6, 0.9))[labels]
    chances = np.where(labels[:, None] == labels, inside, between(rng, 0.2, 1.5) / len(labels))
    links = np.triu(rng.random(chances.shape) < chances, 1)
    return Task(sparse.csr_array(links + links.T, dtype=float), [labels], "similarity")


def teams(rng: Rng, n: int) -> Task:
    """A network of small groups that are nearly cliques, with a link or a few out of each."""
    k, typical = count(rng, 3, min(60, n // 8)), count(rng, 5, 16)
    counts = (typical + rng.poisson(pick(rng, 0, 1, 4), k)).tolist()
    labels = np.repeat(np.arange(k), counts)
    density = pick(rng, 1, rng.uniform(1 - typical / 50, 1))
    links = (labels[:, None] == labels) & (rng.random([len(labels)] * 2) < density)
    strays = rng.integers(len(labels), size=(2, int(k * between(rng, 1, typical**2 / 20))))
    links[strays.min(axis=0), strays.max(axis=0)] = True
    links = np.triu(links, 1)
    return Task(sparse.csr_array(links + links.T, dtype=float), [labels], "similarity")


def connectivities(rng: Rng, n: int) -> Task:
    """Gaussians given as UMAP's weighted neighbour graph, as scanpy stores it."""
    counts = sizes(rng, n, count(rng, 2, min(15, n // 40)), 30).tolist()
    return forms.as_connectivities(rng, apart(rng, counts, count(rng, 5, 50), between(rng, 7, 15)))
