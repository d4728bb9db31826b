"""The relation's exact searches beside SciPy's and scikit-learn's, and what repeated rows cost.

    python benchmarks/neighbours.py [CASE ...]

evoclust's time includes validating the data. Every search uses all cores.
"""

import argparse
from functools import partial

import numpy as np
from datasets import blobs
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors, kneighbors_graph
from timing import best_seconds

from evoclust import Relation

K, PLACING_K, CANDIDATES = 24, 6, 10_000
LADDER = 2, 3, 4, 6, 9, 14, 21, 32


def compare(what: str, ours, peer_name: str, peer) -> None:
    seconds, peer_seconds = best_seconds(ours)[0], best_seconds(peer)[0]
    print(f"{what}: {seconds:.3f} s, {peer_seconds / seconds:.1f} times as fast as {peer_name}")


def listed(data, metric: str):
    return Relation(data, metric).neighbours(K)


def placed(data, metric: str):
    return Relation(data, metric).neighbours_among(slice(None), slice(CANDIDATES), PLACING_K)


def by_scikit_learn(known, queries, metric: str, k: int):
    return NearestNeighbors(n_neighbors=k, metric=metric, n_jobs=-1).fit(known).kneighbors(queries)


def points(n: int, width: int) -> None:
    data = np.random.default_rng(0).permutation(blobs(n, width)[0])
    placed(data[:2000], "euclidean")  # loads the kernels
    for search, known, k in (listed, data, K + 1), (placed, data[:CANDIDATES], PLACING_K):
        compare(
            f"{n:,} x {width}, {search.__name__}",
            partial(search, data, "euclidean"),
            "SciPy's kd-tree",
            lambda known=known, k=k: KDTree(known).query(data, k, workers=-1),
        )


def embeddings() -> None:
    rng = np.random.default_rng(0)
    topics = rng.standard_normal((60, 384), np.float32)
    data = topics[rng.integers(60, size=100_000)] + rng.standard_normal((100_000, 384), np.float32)
    placed(data[:2000], "cosine")
    unit = data / np.linalg.norm(data, axis=1, keepdims=True)  # its Euclidean search is its fastest
    peer = partial(by_scikit_learn, unit[:CANDIDATES], unit, "euclidean", PLACING_K)
    compare("100,000 x 384, placed", partial(placed, data, "cosine"), "scikit-learn", peer)


def documents() -> None:
    rng = np.random.default_rng(0)
    words = (50_000 ** rng.random(2_000_000)).astype(int) - 1  # Zipf's law
    cells = np.log1p(words + 1.0), (np.arange(len(words)) // 100, words)
    data = sparse.csr_array(cells, shape=(20_000, 50_000))
    listed(data[:2000], "cosine")
    peer = partial(by_scikit_learn, data, data, "cosine", K + 1)
    compare("20,000 x 50,000 sparse, listed", partial(listed, data, "cosine"), "scikit-learn", peer)


def matrix() -> None:
    data = cdist(*[blobs(10_000, 8)[0]] * 2)
    listed(data[:2000, :2000], "precomputed")
    peer = partial(by_scikit_learn, data, data, "precomputed", K + 1)
    compare("10,000² matrix, listed", partial(listed, data, "precomputed"), "scikit-learn", peer)


def repeats() -> None:
    def cost(data, metric="euclidean"):
        def work():
            relation = Relation(data, metric)
            return relation.distinct(), relation.density_trees(LADDER)

        return best_seconds(work, 1)[0]

    plain = blobs(100_000, 2)[0]
    print(f"identical rows: {cost(np.ones_like(plain)) / cost(plain):.1f} times the usual cost")
    crowded = plain[::2].copy()
    crowded[::10] = crowded[1]
    graphs = (kneighbors_graph(each, 32, mode="distance") for each in (crowded, plain[::2]))
    with_repeats, usual = (cost(graph, "precomputed") for graph in graphs)
    print(f"a graph with 10% repeats: {with_repeats / usual:.1f} times the usual cost")


CASES = {
    "100k-2": partial(points, 100_000, 2),
    "1m-2": partial(points, 1_000_000, 2),
    "100k-8": partial(points, 100_000, 8),
    **{case.__name__: case for case in (embeddings, documents, matrix, repeats)},
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; default: all")
    for name in parser.parse_args().cases or CASES:
        CASES[name]()
