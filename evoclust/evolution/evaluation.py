"""Evaluate a generation without scoring any clustering twice."""

import math
import sys
import time
from collections.abc import Sequence
from typing import Any

import xxhash
from cachetools import FIFOCache
from deap import base

from evoclust._support.kernels import map_threads
from evoclust.core.clustering import Clustering
from evoclust.core.individual import Individual
from evoclust.core.toolbox import Evaluator
from evoclust.distributed.ambient import default_map

Scores = tuple[float, ...]

_CACHE_SIZE = 200_000  # entries of about 200 bytes
_SECONDS_WORTH_THREADS = 1e-3


class Scorer:
    """Gives individuals their fitness, through a bounded cache that lives in this process."""

    def __init__(self, toolbox: base.Toolbox) -> None:
        self._toolbox = toolbox
        evaluator = getattr(toolbox.evaluate, "func", None)
        # An `evaluate` that the user registered may read the genes, so it is cached by genome only.
        self._evaluator = evaluator if isinstance(evaluator, Evaluator) else None
        self._cache: FIFOCache[bytes, Scores] = FIFOCache(_CACHE_SIZE)

    def __call__(self, individuals: Sequence[Individual]) -> int:
        """Score those that lack a fitness, and return how many evaluations that took."""
        waiting: dict[bytes, list[Individual]] = {}
        decoded: dict[bytes, Clustering] = {}  # kept only if they are scored in this process
        runs_here = _runs_here(self._toolbox.map)
        for individual in individuals:
            if individual.fitness.valid:
                continue
            key = _genome_key(individual)
            if self._evaluator and key not in self._cache:
                clustering = self._evaluator.problem.decode(individual)
                key = clustering.digest
                if runs_here and key not in self._cache:
                    decoded[key] = clustering
            if key in self._cache:
                self._assign(individual, self._cache[key])
            else:
                waiting.setdefault(key, []).append(individual)
        if not waiting:
            return 0

        if self._evaluator and runs_here:
            results = _score_here(self._evaluator, list(decoded.values()))
        else:
            genomes = [twins[0] for twins in waiting.values()]
            results = self._toolbox.map(self._toolbox.evaluate, genomes)
        for (key, twins), scores in zip(waiting.items(), results, strict=True):
            self._cache[key] = scores
            for individual in twins:
                self._assign(individual, scores)
        return len(waiting)

    def _assign(self, individual: Individual, scores: Scores) -> None:
        individual.fitness.values = self._cache[_genome_key(individual)] = scores


def _genome_key(individual: Individual) -> bytes:
    return b"genome" + xxhash.xxh3_128_digest(individual)  # never a clustering's digest


def _score_here(evaluator: Evaluator, clusterings: list[Clustering]) -> list[Scores]:
    """Score one alone, which fills the relation's caches and shows whether threads would pay."""
    start = time.perf_counter()
    first = evaluator.score(clusterings[0])
    is_slow = time.perf_counter() - start > _SECONDS_WORTH_THREADS
    threaded = is_slow and all(objective.thread_safe for objective in evaluator.objectives)
    return [first, *map_threads(evaluator.score, clusterings[1:], math.inf if threaded else 0)]


def _runs_here(mapper: Any) -> bool:
    under_scoop = getattr(sys.modules.get("scoop"), "IS_RUNNING", False)
    return getattr(mapper, "func", None) is default_map and not under_scoop
