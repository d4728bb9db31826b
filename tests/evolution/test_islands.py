import numpy as np
import pytest
from halves import contents, cut, halves, ones

from evoclust import evolve
from evoclust.checkpoint import read
from evoclust.islands import evolve_islands, evolve_many


def still_islands(generations, **options):
    """Return each island's scores when nothing varies, so that only migration changes them."""
    options |= {"crossover_rate": 0, "mutation_rate": 0, "migration_interval": 2, "seed": 0}
    result = evolve_islands(halves(), 4, 5, generations, **options)
    return np.reshape([one.fitness.values for one in result.population], (4, 5))


def test_the_best_replace_the_worst_of_the_next_island():
    start = still_islands(0)
    np.testing.assert_array_equal(still_islands(2), start)
    expected = np.hstack([start[:, :3], np.roll(start, 1, axis=0)[:, :2]])
    np.testing.assert_array_equal(np.sort(still_islands(3)), np.sort(expected))


def test_without_migrants_the_islands_stay_apart():
    start = still_islands(0)
    assert len(np.unique(start)) == start.size
    np.testing.assert_array_equal(still_islands(7, n_migrants=0), start)


@pytest.mark.parametrize("fitness", [cut, [cut, ones]])
def test_the_result_covers_all_islands(fitness):
    result = evolve_islands(halves(fitness), 3, 8, 11, migration_interval=4, seed=0)
    scores = np.array([one.fitness.values for one in result.population])
    assert len(scores) == 24
    assert result.logbook.select("gen") == list(range(12))
    assert result.logbook[0]["nevals"] == 24
    assert result.logbook[-1]["mean"] == pytest.approx(scores.mean(axis=0).squeeze())
    assert result.front[0].scores["cut"] == scores[:, 0].max()


@pytest.mark.parametrize(
    "bad", [{"n_islands": 1}, {"migration_interval": 0}, {"n_migrants": -1}, {"n_migrants": 50}]
)
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        evolve_islands(halves(), **bad)


def test_many_runs_equal_single_ones(tmp_path):
    path = tmp_path / "run.npz"
    runs = [1, {"seed": 2, "generations": 5, "checkpoint": path}]
    first, second = evolve_many(halves(), runs, population_size=8, generations=3)
    assert contents(first.population) == contents(evolve(halves(), 8, 3, seed=1).population)
    assert contents(second.population) == contents(evolve(halves(), 8, 5, seed=2).population)
    assert read(path).population == second.population


def test_many_runs_may_not_share_a_checkpoint(tmp_path):
    with pytest.raises(ValueError, match="of its own"):
        evolve_many(halves(), [1, 2], checkpoint=tmp_path / "run.npz")
