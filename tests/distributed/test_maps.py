"""Every kind of `map` gives the serial result, with real workers."""

import multiprocessing
import os
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client, LocalCluster
from genomes import REPRESENTATIONS, Hashed
from halves import Halves, contents, cut, halves, line, ones

from evoclust import Relation, evolve, evolve_islands, evolve_many, make_toolbox, scoop_pool
from evoclust.distributed.maps import as_map
from evoclust.operators import flip_bits

SPAWN = multiprocessing.get_context("spawn")


@pytest.fixture(scope="module", params=["scoop", "dask", "processes"])
def workers(request):
    if request.param == "dask":
        loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
        with (
            LocalCluster(2, threads_per_worker=2, **loopback) as cluster,
            Client(cluster) as client,
        ):
            yield client
    else:
        with scoop_pool(2) if request.param == "scoop" else ProcessPoolExecutor(2, SPAWN) as pool:
            yield pool


def runs(toolbox):
    results = [
        evolve(toolbox, 10, 3, seed=0),
        evolve_islands(toolbox, 3, 8, 5, migration_interval=2, seed=1),
        *evolve_many(toolbox, range(6), population_size=8, generations=10),
    ]
    return [(contents(one.population), one.logbook, one.best.digest) for one in results]


@pytest.mark.parametrize(
    "options", [{"fitness": [cut, ones]}, {"improve": lambda genome: flip_bits(genome, 0.1)}]
)
def test_runs_islands_and_local_searches_repeat_the_serial_ones(workers, options):
    assert runs(halves(**options, map=workers)) == runs(halves(**options))


def test_its_map_method_serves_as_well(workers):
    toolbox = halves()
    toolbox.register("map", workers.map)
    assert toolbox.map(lambda x: -x, iter(range(9))) == [-x for x in range(9)]
    assert toolbox.map(abs, []) == []


def test_every_representation_travels(workers):
    for representation in REPRESENTATIONS.values():
        spread, serial = (
            evolve(make_toolbox(Hashed(representation), ones, improve=len, map=map), 4, 0, seed=0)
            for map in (workers, None)
        )
        assert spread.population == serial.population
        assert spread.logbook == serial.logbook


def test_a_worker_keeps_the_data_and_its_caches_from_run_to_run(workers, tmp_path):
    log = tmp_path / "built"

    def fitness(relation, clustering):
        mark = vars(relation).setdefault("mark", os.urandom(8).hex())
        with log.open("a") as file:
            print(os.getpid(), mark, file=file)
        return cut(relation, clustering)

    problem = Halves(line(seed=5))
    for seed in range(10):  # more functions than a worker keeps
        evolve(make_toolbox(problem, fitness, map=workers), 6, 0, seed=seed)
    copies = Counter(build.split()[0] for build in set(log.read_text().splitlines()))
    assert set(copies.values()) == {1}


def test_a_function_may_hold_many_relations(workers):
    relations = [Relation(np.full((3, 1), float(value))) for value in range(12)]
    values = as_map(workers)(lambda place: relations[place].features[0, 0], range(12))
    assert values == list(range(12))


def test_a_worker_that_has_lost_a_function_is_sent_it_again(workers):
    kept, other = as_map(workers), as_map(workers)
    assert kept(abs, [-1, -2]) == [1, 2]
    for k in range(10):
        other(lambda x, k=k: x + k, range(4))
    assert kept(abs, range(0, -20, -1)) == list(range(20))


def test_an_exception_keeps_its_type_and_the_workers_traceback(workers):
    with pytest.raises(ZeroDivisionError) as caught:
        as_map(workers)(lambda x: 1 / x, [1, 0, 2])
    assert "in a worker" in str(caught.value.__cause__)


def test_an_executor_is_sent_the_data_once_per_worker():
    class Metered(ProcessPoolExecutor):
        sent = 0

        def submit(self, function, *arguments):
            self.sent += len(multiprocessing.reduction.ForkingPickler.dumps(arguments))
            return super().submit(function, *arguments)

    problem = Halves(line(500))
    with Metered(1, SPAWN) as executor:
        evolve(make_toolbox(problem, ones, map=executor), 10, 10, seed=0)
    assert 1 < executor.sent / (8 * 500**2) < 1.2


def test_threads_and_plain_maps_repeat_the_serial_runs():
    with ThreadPoolExecutor(3) as threads:
        assert runs(halves(map=threads)) == runs(halves())
    assert runs(halves(map=lambda function, items: map(function, items))) == runs(halves())


def test_something_that_cannot_map_is_refused():
    with pytest.raises(TypeError, match="map must be"):
        halves(map=4)
