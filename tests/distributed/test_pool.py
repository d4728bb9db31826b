import json
import logging
import os
import pickle
import random
import signal
import stat
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import psutil
import pytest
from deap import algorithms
from halves import contents, cut, halves, ones
from processes import is_gone, require_namespaces, wait_until, worker_pids

from evoclust import DBSCANRC, Clustering, evolve, scoop_pool
from evoclust.checkpoint import read
from evoclust.distributed import WorkerError
from evoclust.islands import evolve_islands, evolve_many
from evoclust.operators import flip_bits

SCRIPT = str(Path(__file__).parents[1] / "halves_script.py")


@pytest.fixture(scope="module")
def pool():
    with scoop_pool(2) as pool:
        yield pool


@pytest.fixture(scope="module")
def serial():
    return contents(evolve(halves(), 12, 8, seed=3).population)


def evaluators(folder):
    return {int(path.stem) for path in folder.glob("*.pid")}


@pytest.mark.parametrize("count", [0, 1, 2, 7, 500])
def test_map_keeps_the_order(pool, count):
    assert pool.map(lambda x: x * x, iter(range(count))) == [x * x for x in range(count)]


def test_n_is_the_number_of_other_processes_that_evaluate(pool, tmp_path):
    pids = set(worker_pids(pool, tmp_path / "pids"))
    assert len(pids) == 2
    assert os.getpid() not in pids
    assert set(pool.map(lambda _: os.getpid(), range(100))) <= pids


def test_local_classes_travel_both_ways(pool):
    class Box:
        def __init__(self, content):
            self.content = content

        def plus(self, other):
            return Box(self.content + other.content)

    (total,) = pool.map(Box(1).plus, [Box(2)])
    assert isinstance(total, Box)
    assert total.content == 3


def test_a_function_reaches_each_worker_once(pool, tmp_path):
    class Tracer:
        def __init__(self, path):
            self.path = path

        def __call__(self, number):
            return number + 1

        def __setstate__(self, state):
            vars(self).update(state)
            with self.path.open("a") as file:
                print(os.getpid(), file=file)

    tracer = Tracer(tmp_path / "arrivals")
    for start in range(10):
        assert pool.map(tracer, range(start, start + 20))[0] == start + 1
        assert pool.map(lambda x, start=start: x + start, [0]) == [start]
    arrivals = tracer.path.read_text().split()
    assert 1 <= len(arrivals) == len(set(arrivals))


def test_a_changed_function_is_not_served_stale(pool):
    factor, table = 2, np.ones(3)

    def scale(x):
        return x * factor * table[0]

    assert pool.map(scale, [1]) == [2]
    factor = 3
    assert pool.map(scale, [1]) == [3]
    table[0] = 10
    assert pool.map(scale, [1]) == [30]


def test_a_change_inside_a_private_list_reaches_the_workers(pool):
    class Adder:
        def __init__(self):
            self._terms = [1]

        def __call__(self, number):
            return number + sum(self._terms)

    adder = Adder()
    assert pool.map(adder, [0]) == [1]
    adder._terms.append(2)
    assert pool.map(adder, [0]) == [3]


def test_a_genome_is_decoded_once_and_on_a_worker(pool, tmp_path):
    def decode(genome):
        with (tmp_path / str(os.getpid())).open("a") as file:
            print(bytes(genome).hex(), file=file)
        return Clustering(np.asarray(genome))

    toolbox = halves(ones, map=pool)
    toolbox.register("decode", decode)
    result = evolve(toolbox, 12, 0, seed=0)
    decoded = {int(path.name): path.read_text().split() for path in tmp_path.iterdir()}
    assert os.getpid() not in decoded
    assert sorted(chain(*decoded.values())) == sorted(one.hex() for one in result.population)


def test_a_cheap_decoder_spares_the_workers_a_repeated_clustering(pool, tmp_path):
    def slow(_, clustering):
        with (tmp_path / "scored").open("a") as file:
            print(clustering.digest.hex(), file=file)
        time.sleep(0.1)
        return clustering.labels.sum()

    toolbox = halves(slow, map=pool, mutate=partial(flip_bits, rate=0.5))
    toolbox.register("individual", toolbox.from_genes, bytes(24))
    toolbox.register("decode", lambda genome: Clustering(np.arange(24) < sum(genome[:2])))
    assert sum(evolve(toolbox, 30, 2, seed=0).logbook.select("nevals")) == 3
    assert len((tmp_path / "scored").read_text().split()) == 3


def test_a_pool_starts_with_a_long_tmpdir(tmp_path, monkeypatch):
    (folder := tmp_path / ("long" * 30)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    with scoop_pool(1) as pool:
        assert pool.map(abs, [-1]) == [1]


def test_a_broadcast_at_a_bad_moment_stalls_no_worker(tmp_path):
    def widen_the_gap_before_polling(_):
        from scoop import _control

        communicator = _control.execQueue.socket
        pump = communicator.pumpInfoSocket
        communicator.pumpInfoSocket = lambda: (pump(), time.sleep(0.002))
        time.sleep(0.3)

    def map_new_functions():
        sums.extend(sum(pool.map(lambda x, k=k: k * x, range(6))) for k in range(60))

    sums = []
    with scoop_pool(3) as pool:
        pool.map(widen_the_gap_before_polling, range(3))
        threading.Thread(target=map_new_functions, daemon=True).start()
        wait_until(lambda: len(sums) == 60)
        assert len(set(worker_pids(pool, tmp_path / "pids"))) == 3
    assert sums == [15 * k for k in range(60)]


def test_threads_can_share_a_pool(pool):
    with ThreadPoolExecutor(3) as threads:
        sums = threads.map(lambda k: sum(pool.map(lambda x: k * x, range(10))), range(6))
    assert list(sums) == [45 * k for k in range(6)]


def test_workers_use_one_thread_each(pool):
    def threads(_):
        import numba
        from threadpoolctl import threadpool_info

        from evoclust._support.kernels import thread_count

        libraries = [library["num_threads"] for library in threadpool_info()]
        return {thread_count(), numba.config.NUMBA_NUM_THREADS, *libraries}

    assert pool.map(threads, [0]) == [{1}]


def test_an_exception_keeps_its_type_and_the_workers_traceback(pool):
    def faulty_fitness(relation, clustering):
        return 1 / 0

    with pytest.raises(ZeroDivisionError) as caught:
        evolve(halves(faulty_fitness, map=pool.map), 12, 1)
    assert "in faulty_fitness" in str(caught.value.__cause__)
    assert pool.map(abs, [-1, -2]) == [1, 2]


def test_what_cannot_be_pickled_is_an_error_and_not_the_end_of_the_pool(pool):
    def raise_a_lock(_):
        raise RuntimeError("awkward", threading.Lock())

    with pytest.raises(WorkerError, match="awkward"):
        pool.map(raise_a_lock, [0])
    with pytest.raises(TypeError, match="pickle"):
        pool.map(lambda _: threading.Lock(), [0])
    with pytest.raises(TypeError, match="pickle"):
        pool.map(threading.Lock().acquire, [0])
    assert pool.map(abs, [-1]) == [1]


def test_two_workers_repeat_the_serial_run(pool, serial):
    assert contents(evolve(halves(map=pool.map), 12, 8, seed=3).population) == serial


def test_deaps_own_loop_runs_on_the_pool(pool):
    def run(toolbox):
        random.seed(0)
        return algorithms.eaSimple(toolbox.population(10), toolbox, 0.8, 0.5, 3, verbose=False)[0]

    assert contents(run(halves(map=pool.map))) == contents(run(halves()))


def test_an_estimator_gives_the_same_labels_on_workers():
    rng = np.random.default_rng(0)
    points = np.concatenate([rng.normal(centre, 0.3, (30, 2)) for centre in (0, 5, 10)])
    model = DBSCANRC(population_size=8, generations=2, random_state=0)
    expected = model.fit_predict(points)
    np.testing.assert_array_equal(model.set_params(n_workers=2).fit_predict(points), expected)


def test_a_toolbox_travels_with_the_pools_map_and_then_maps_in_place(pool, serial):
    toolbox = halves(map=pool.map)
    assert pickle.loads(pickle.dumps(toolbox)).map(lambda _: os.getpid(), [0]) == [os.getpid()]
    (result,) = pool.map(lambda seed: evolve(toolbox, 12, 8, seed=seed), [3])
    assert contents(result.population) == serial


@pytest.mark.parametrize("fitness", [cut, [cut, ones]])
def test_whole_runs_on_workers_repeat_the_serial_ones(pool, fitness):
    def runs(toolbox):
        islands = evolve_islands(toolbox, 3, 8, 9, migration_interval=2, seed=1)
        results = [islands, *evolve_many(toolbox, [1, 2], population_size=8, generations=3)]
        return [(contents(result.population), result.logbook) for result in results]

    assert runs(halves(fitness, map=pool.map)) == runs(halves(fitness))


def test_killing_an_idle_worker_changes_nothing(pool, serial, tmp_path):
    victim, _ = worker_pids(pool, tmp_path / "before")
    toolbox = halves(map=pool.map)

    def kill(population, logbook):
        if len(logbook) == 2:
            os.kill(victim, signal.SIGKILL)

    assert contents(evolve(toolbox, 12, 8, seed=3, callbacks=[kill]).population) == serial
    assert len(set(worker_pids(pool, tmp_path / "after")) - {victim}) == 2


def test_killing_every_busy_worker_changes_nothing(pool, serial, tmp_path):
    victims = worker_pids(pool, tmp_path / "pids")

    def fatal(relation, clustering):
        if os.getpid() in victims:
            os.kill(os.getpid(), signal.SIGKILL)
        return cut(relation, clustering)

    assert contents(evolve(halves(fatal, map=pool.map), 12, 8, seed=3).population) == serial
    assert all(map(is_gone, victims))


def test_a_task_that_always_crashes_is_an_error(pool):
    with pytest.raises(WorkerError, match="crashes its process"):
        pool.map(os._exit, [1])
    assert pool.map(abs, [-1]) == [1]


@pytest.mark.skipif(sys.platform != "linux", reason="lists the sockets of other processes")
def test_a_pool_has_only_unix_sockets_in_a_private_folder(pool, tmp_path):
    for pid in worker_pids(pool, tmp_path / "pids"):
        assert psutil.Process(pid).net_connections("inet") == []
    sockets = psutil.Process().net_connections("all")
    assert not [socket for socket in sockets if socket.status == psutil.CONN_LISTEN]
    (folder,) = {Path(socket.laddr).parent for socket in sockets if "evoclust-" in socket.laddr}
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700


def test_a_pool_leaves_no_trace():
    def state():
        return random.getstate(), sys.excepthook, logger.disabled, sorted(Path("/dev/fd").iterdir())

    logger = logging.getLogger("someone else's")
    before = state()
    with scoop_pool(1) as pool:
        (pid,) = pool.map(lambda _: os.getpid(), [0])
        folder = Path(psutil.Process(pid).cmdline()[-2]).parent
    assert is_gone(pid)
    assert not folder.exists()
    wait_until(lambda: state() == before)
    with pytest.raises(ValueError, match="closed"):
        pool.map(abs, [1])


def test_workers_that_cannot_start_are_an_error(monkeypatch):
    monkeypatch.setattr(sys, "executable", "false")
    with pytest.raises(WorkerError, match="could not start workers on localhost"):
        scoop_pool(2)


def test_a_failure_exits_non_zero():
    code = "import evoclust; evoclust.scoop_pool(1).map(lambda x: 1 / x, [0])"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=90)
    assert done.returncode == 1
    assert "in a worker" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="a worker that holds the GIL needs prctl")
@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGINT])
def test_no_worker_outlives_its_parent(blow):
    code = """if True:
        import signal, evoclust
        signal.signal(signal.SIGINT, signal.default_int_handler)
        def hold_the_gil(_):
            print("busy")
            sum(range(10**11))
        with evoclust.scoop_pool(2) as pool:
            pool.map(hold_the_gil, [0])
    """
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        assert parent.stdout.readline() == b"busy\n"
        workers = psutil.Process(parent.pid).children()
        parent.send_signal(blow)
    assert parent.returncode != 0
    assert len(workers) == 2
    wait_until(lambda: all(is_gone(worker.pid) for worker in workers))


def test_a_killed_run_resumes_with_another_number_of_workers(tmp_path, serial):
    killed = subprocess.run([sys.executable, SCRIPT, tmp_path, "2", "4"], timeout=120)
    assert killed.returncode == -signal.SIGKILL
    assert len(evaluators(tmp_path)) == 2
    assert 1 <= len(read(tmp_path / "run.npz").log) <= 5

    subprocess.run([sys.executable, SCRIPT, tmp_path, "1"], check=True, timeout=120)
    report = json.loads((tmp_path / "result.json").read_text())
    assert report["population"] == serial
    assert report["pid"] not in evaluators(tmp_path)


def test_scoops_own_launcher_repeats_the_serial_run(tmp_path, serial):
    require_namespaces()  # the launcher listens on every interface
    isolated = ["unshare", "--net", "--pid", "--kill-child"]  # none of its workers can linger
    isolated += ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    launcher = [sys.executable, "-m", "scoop", "-n", "2", "--hosts", "127.0.0.1", "--quiet"]
    subprocess.run([*isolated, *launcher, SCRIPT, tmp_path], check=True, timeout=90)
    report = json.loads((tmp_path / "result.json").read_text())
    assert report["population"] == serial
    assert evaluators(tmp_path) - {report["pid"]}
