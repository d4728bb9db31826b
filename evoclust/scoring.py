"""Evaluate a generation without scoring any clustering twice."""

import sys
from collections.abc import Sequence
from typing import Any

import xxhash
from cachetools import FIFOCache
from deap import base

from evoclust.distributed.ambient import default_map
from evoclust.individual import Individual
from evoclust.toolbox import Evaluator

Scores = tuple[float, ...]

_CACHE_SIZE = 100_000  # entries of about 200 bytes


class Scorer:
    """Gives individuals their fitness, through a bounded cache that lives in this process."""

    def __init__(self, toolbox: base.Toolbox) -> None:
        self._toolbox = toolbox
        evaluator = getattr(toolbox.evaluate, "func", None)
        # An `evaluate` that the user registered may read the genes, so it is cached by genome only.
        self._evaluator = evaluator if isinstance(evaluator, Evaluator) else None
        self._by_genome: FIFOCache[bytes, Scores] = FIFOCache(_CACHE_SIZE)
        self._by_clustering: FIFOCache[bytes, Scores] = FIFOCache(_CACHE_SIZE)

    def __call__(self, individuals: Sequence[Individual]) -> int:
        """Score those that lack a fitness, and return how many evaluations that took."""
        evaluations = 0
        waiting: dict[bytes, list[Individual]] = {}
        scored_here = _runs_here(self._toolbox.map)
        for individual in individuals:
            if individual.fitness.valid:
                continue
            key = genome_key = xxhash.xxh3_128_digest(individual)
            scores = self._by_genome.get(genome_key)
            if scores is None and self._evaluator:
                clustering = self._evaluator.problem.decode(individual)
                key = clustering.digest
                scores = self._by_clustering.get(key)
                if scores is None and scored_here:  # saves decoding again
                    scores = self._by_clustering[key] = self._evaluator.score(clustering)
                    evaluations += 1
            if scores is None:
                waiting.setdefault(key, []).append(individual)
            else:
                individual.fitness.values = self._by_genome[genome_key] = scores

        genomes = [twins[0] for twins in waiting.values()]
        results = self._toolbox.map(self._toolbox.evaluate, genomes) if genomes else []
        cache = self._by_clustering if self._evaluator else self._by_genome
        for (key, twins), scores in zip(waiting.items(), results, strict=True):
            cache[key] = scores
            for individual in twins:
                individual.fitness.values = scores
        return evaluations + len(genomes)


def _runs_here(mapper: Any) -> bool:
    under_scoop = getattr(sys.modules.get("scoop"), "IS_RUNNING", False)
    return getattr(mapper, "func", None) is default_map and not under_scoop
