"""The default fitness, and the landscape's measures against plain computations."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from evoclust import Clustering, Relation
from evoclust.fitness import valleys
from evoclust.landscape.basins import find_basins
from evoclust.landscape.borders import link_flows
from evoclust.landscape.branches import find_branches
from evoclust.landscape.ideal import Ideal
from evoclust.landscape.outliers import measure_remoteness
from evoclust.landscape.relief import measure_relief
from evoclust.landscape.terrain import survey
from evoclust.problems import MultiDensityProblem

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


@pytest.mark.parametrize("fault", WRONG)
def test_the_truth_beats(fault):
    assert valleys(RELATION, Clustering(TRUTH)) > valleys(RELATION, Clustering(WRONG[fault]))


@pytest.mark.parametrize("labels", [TRUTH, WRONG["split"], WRONG["merged"]])
def test_scale_row_order_names_and_storage_do_not_matter(labels):
    order = np.random.default_rng(1).permutation(len(POINTS))
    renamed = np.where(labels < 0, -1, labels.max() - labels)[order]
    other = Relation(1e7 * cdist(POINTS[order], POINTS[order]), "precomputed")
    expected = valleys(RELATION, Clustering(labels))
    assert valleys(other, Clustering(renamed)) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("dimensions", [1, 2, 5])
def test_the_intrinsic_dimension_is_found(dimensions):
    rng = np.random.default_rng(0)
    flat = (
        rng.normal(size=(3000, dimensions)) @ np.linalg.qr(rng.normal(size=(9, 9)))[0][:dimensions]
    )
    assert survey(Relation(flat)).dimension == pytest.approx(dimensions, rel=0.15)


def test_leaks_and_depths_match_sums_over_the_links():
    basins = find_basins(RELATION)
    terrain, flows = basins.terrain, link_flows(basins.terrain).astype(float)
    labels = np.random.default_rng(0).integers(-1, 4, len(basins.sizes), dtype=np.int32)
    relief, of_site = measure_relief(basins, labels), labels[basins.basin_of]
    dense = np.zeros((len(terrain),) * 2)
    np.put_along_axis(dense, terrain.neighbours[:, : flows.shape[1]].astype(int), flows, axis=1)
    dense += dense.T
    levels = terrain.levels
    passes = np.maximum(np.maximum(levels[:, None], levels[terrain.neighbours]), terrain.lengths)
    for cluster in range(4):
        inside = of_site == cluster
        typical = np.sqrt(dense[inside].sum(axis=1)).mean() ** 2
        depths = passes[inside[:, None] != inside[terrain.neighbours]].min() - levels[inside]
        assert relief.sizes[cluster] == inside.sum()
        assert relief.leaks[cluster] == pytest.approx(dense[inside][:, ~inside].sum() / typical)
        assert relief.depths[cluster] == pytest.approx(
            depths.sum(where=depths > 0) / max(1, np.sum(depths > 0)), abs=1e-6
        )


@pytest.mark.parametrize("fault", ["merged", "split", "cluster dropped", "random"])
def test_agreement_is_the_adjusted_rand_index(fault):
    remoteness, labels = measure_remoteness(RELATION), WRONG[fault].astype(np.int32)
    territories = np.arange(len(remoteness.basins.sizes), dtype=np.int32) % 3
    outliers, alone = remoteness.outliers(territories), -1 - np.arange(len(labels))
    kept = np.where(outliers.excess <= outliers.limit, outliers.cluster_of, alone)
    found = Ideal.of(remoteness, territories).agreement(labels, np.bincount(labels + 1)[1:])
    assert found == pytest.approx(adjusted_rand_score(kept, np.where(labels < 0, alone, labels)))


def test_branches_nest():
    branches = find_branches(RELATION, 1)
    starts, stops = branches.starts, branches.stops
    for branch in range(len(branches)):
        within = (starts >= starts[branch]) & (stops <= stops[branch])
        overlapping = (starts < stops[branch]) & (stops > starts[branch])
        assert np.flatnonzero(within).tolist() == [branch, *branches.inside(branch)]
        around = np.flatnonzero(overlapping & ~within)
        assert around.max(initial=-1) == branches.parents[branch]


@pytest.mark.parametrize("ones", [0, 0.02, 0.5, 1])
def test_any_genome_decodes_to_clusters_numbered_without_gaps(ones):
    problem, rng = MultiDensityProblem(RELATION), np.random.default_rng(0)
    for _ in range(10):
        found = problem.decode(bytearray((rng.random(problem.n_bits) < ones).tobytes()))
        assert found.n_clusters == found.labels.max() + 1 > 0
