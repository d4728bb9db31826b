"""What SCOOP workers gain and cost, beside `multiprocessing`. Needs two idle cores.

python benchmarks/workers.py [SECTION ...]

The sections are costly, decode, executors, overheads, matrix, killed, runs and checkpoint.
"""

import math
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from distributed import Client, LocalCluster
from scipy.spatial.distance import cdist
from timing import seconds

from evoclust import Clustering, Problem, evolve, make_toolbox, scoop_pool
from evoclust.islands import evolve_islands, evolve_many
from evoclust.problems import DBSCANRCProblem


class Bipartition(Problem):
    """Next to free to decode, and with hardly a clustering that comes twice."""

    n_bits = 100

    def __init__(self):
        super().__init__(np.random.default_rng(0).normal(size=(self.n_bits, 2)))

    def decode(self, genome):
        return Clustering(np.frombuffer(bytes(genome), np.uint8))


def spin(steps, relation, clustering):
    total = 0
    for step in range(steps):
        total += step * step
    return clustering.labels @ np.sin(np.arange(len(relation)))


def toolbox_of(steps, map=None):
    return make_toolbox(Bipartition(), partial(spin, steps), map=map)


def steps_for(duration):
    toolbox = toolbox_of(500_000)
    taken = min(seconds(toolbox.evaluate, toolbox.individual()) for _ in range(5))
    return round(500_000 * duration / taken)


def warm(pool):
    """Have the workers import evoclust, which a run pays for once."""
    evolve(toolbox_of(steps_for(0.02), pool.map), 20, 0)


def costly():
    steps = steps_for(0.05)

    def run(map=None):
        return seconds(evolve, toolbox_of(steps, map), 40, 2, seed=0)

    serial = run()
    with scoop_pool(2) as pool:
        warm(pool)
        ours = run(pool.map)
    with multiprocessing.Pool(2) as peer:
        warm(peer)
        theirs = run(peer.map)
    print(f"50 ms fitness in pure Python, 40 individuals, 3 generations: serial {serial:.2f} s")
    print(f"  2 workers        {ours:.2f} s, {serial / ours:.2f} times as fast")
    print(f"  multiprocessing  {theirs:.2f} s, {serial / theirs:.2f} times as fast")


def decode():
    steps, problem = steps_for(0.03), Bipartition()

    def run(map=None):
        def slow_decode(genome):
            spin(steps, problem.relation, clustering := problem.decode(genome))
            return clustering

        toolbox = toolbox_of(0, map)
        toolbox.register("decode", slow_decode)
        return seconds(evolve, toolbox, 40, 2, seed=0)

    with scoop_pool(2) as pool:
        warm(pool)
        serial, spread = np.min([(run(), run(pool)) for _ in range(2)], axis=0)
    print(f"30 ms decode in pure Python: serial {serial:.2f} s, 2 workers {spread:.2f} s")
    print(f"  {serial / spread:.2f} times as fast")


def executors():
    """A search that is costly to send: 3,000 points as a 72 MB matrix."""
    points = np.random.default_rng(0).normal(size=(3000, 2))
    problem = DBSCANRCProblem(cdist(points, points), "precomputed")
    fitness = partial(spin, steps_for(0.02))

    def run(map=None, seed=0):
        return seconds(evolve, make_toolbox(problem, fitness, map=map), 40, 5, seed=seed)

    def show(name, map):
        first, later = run(map, 1), run(map)
        print(f"  {name:13} first {first:.2f} s, then {later:.2f} s: {serial / later:.2f} times")

    run(seed=1)
    serial = run()
    print(f"20 ms fitness in pure Python, on a 72 MB matrix: serial {serial:.2f} s")
    with scoop_pool(2) as pool:
        show("SCOOP", pool)
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as executor:
        show("process pool", executor)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(2, threads_per_worker=1, **loopback) as cluster, Client(cluster) as client:
        show("Dask", client)


def overheads():
    toolbox = toolbox_of(0)
    start = time.perf_counter()
    with scoop_pool(2) as pool:
        started = time.perf_counter() - start
        imported = seconds(pool.map, toolbox.evaluate, toolbox.population(2))
        warm(pool)
        # Four items on two workers make four tasks.
        per_task = min(seconds(pool.map, abs, range(4)) for _ in range(200)) / 4
        toolbox.register("map", pool.map)
        per_individual = seconds(evolve, toolbox, 1000, 9, seed=0) / 10_000
    print(f"starting 2 workers {started:.2f} s, and their first evaluation {imported:.2f} s")
    print(f"per task {per_task * 1e3:.2f} ms, per individual {per_individual * 1e3:.3f} ms")

    workers, size = 100, 1000
    n_tasks = 2 * workers * (1 + math.log(size / (2 * workers)))
    print(f"model, not measured: {workers} workers, {size} evaluations per generation")
    for cost in (0.001, 0.01, 0.05, 1):
        generation = n_tasks * per_task + size * per_individual + math.ceil(size / workers) * cost
        print(f"  {cost * 1e3:4.0f} ms fitness: {size * cost / generation:.0f} times as fast")


def matrix():
    line = np.random.default_rng(0).random(3536)
    distances = np.abs(line[:, None] - line)

    def read(_):
        time.sleep(0.5)  # so that each worker takes one task
        return os.getpid(), distances.sum()

    with scoop_pool(2) as pool:
        start = time.perf_counter()
        reached = len(set(pool.map(read, range(2))))
        first = time.perf_counter() - start - 0.5
        again = seconds(pool.map, read, range(2)) - 0.5
    print(f"{distances.nbytes / 1e6:.0f} MB matrix to {reached} workers: {first:.2f} s")
    print(f"  the next map with it: {again:.2f} s")


def killed():
    with scoop_pool(2) as pool:
        whole = seconds(pool.map, time.sleep, [0.05] * 60)
        for state, delay in [("an idle", 0), ("a busy", 0.5)]:
            (victim,) = pool.map(lambda _: os.getpid(), [0])
            killer = threading.Timer(delay, os.kill, [victim, signal.SIGKILL])
            killer.start()
            if not delay:
                killer.join()
            lost = seconds(pool.map, time.sleep, [0.05] * 60) - whole
            print(f"killing {state} worker costs {lost:.2f} s")


def runs():
    jobs = {
        "one population": lambda toolbox: evolve(toolbox, 50, 200, seed=0),
        "4 islands": lambda toolbox: evolve_islands(toolbox, 4, 50, 100, seed=0),
        "8 seeds": lambda toolbox: evolve_many(toolbox, range(8), generations=40),
    }
    print("a fitness that costs next to nothing, on 2 workers:")
    with scoop_pool(2) as pool:
        warm(pool)
        for name, job in jobs.items():
            serial, spread = (
                min(seconds(job, toolbox_of(0, map)) for _ in range(3)) for map in (None, pool.map)
            )
            print(f"  {name:15} serial {serial:.2f} s, {serial / spread:.2f} times as fast")


def checkpoint():
    run = partial(seconds, evolve, toolbox_of(0), 50, 300, seed=0)
    with tempfile.TemporaryDirectory() as folder:
        pairs = [(run(), run(checkpoint=Path(folder, f"{number}.npz"))) for number in range(5)]
    plain, saved = np.min(pairs, axis=0)
    print(f"300 cheap generations: {plain:.2f} s, with a checkpoint {saved / plain:.2f} times that")


if __name__ == "__main__":
    sections = {
        f.__name__: f
        for f in (costly, decode, executors, overheads, matrix, killed, runs, checkpoint)
    }
    for name in sys.argv[1:] or sections:
        sections[name]()
