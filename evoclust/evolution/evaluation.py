"""Evaluate a generation without decoding a genome twice, or scoring a clustering twice."""

import math
import secrets
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median
from typing import Any, NamedTuple

from evoclust._support.kernels import map_if_slow
from evoclust._support.seeding import seeded
from evoclust.core.clustering import Clustering
from evoclust.core.individual import genome_digest
from evoclust.distributed.maps import maps_here
from evoclust.evolution.toolbox import Evaluator, Toolbox

Scores = tuple[float, ...]

_CACHE_SIZE = 200_000  # entries of about 200 bytes
# A decoder that takes under this share of the scoring time runs in the caller, who can then keep
# two workers from scoring one clustering.
_CHEAP_DECODING = 0.02


class Scorer:
    """Gives individuals their fitness, through bounded caches that last for one run.

    Attributes:
        latest: Each individual of the last call whose clustering was new, with that, by its `id`.
    """

    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox
        self._evaluator = toolbox.evaluator
        self._judge = _Judge(self._evaluator, secrets.token_hex(8))
        self._decodes_here = False
        self.latest: dict[int, tuple[Any, Clustering]] = {}
        self._digests: dict[bytes, bytes] = {}  # of each genome's clustering
        self._scores: dict[bytes, Scores] = {}  # by those digests

    def __call__(self, individuals: Sequence[Any]) -> int:
        """Score those that lack a fitness, and return how many clusterings were new."""
        if len(self._digests) > _CACHE_SIZE:
            self._digests, self._scores = {}, {}
        waiting = [(genome_digest(one), one) for one in individuals if not one.fitness.valid]
        unknown: dict[bytes, Any] = {}
        for key, individual in waiting:
            if key not in self._digests:
                unknown.setdefault(key, individual)
        before, self.latest = len(self._scores), {}
        if unknown:
            self._learn(unknown)
        for key, individual in waiting:
            individual.fitness.values = self._scores[self._digests[key]]
        return len(self._scores) - before

    def identity(self, individual: Any) -> bytes:
        """Return the digest of an individual's clustering if that is known, or of its genes."""
        key = genome_digest(individual)
        return self._digests.get(key, key)

    def _learn(self, genomes: dict[bytes, Any]) -> None:
        toolbox = self._toolbox
        if not toolbox.scores_clusterings:
            results = toolbox.map(toolbox.evaluate, list(genomes.values()))
            for (key, genome), scores in zip(genomes.items(), results, strict=True):
                self._digests[key], self._scores[key] = key, _checked(scores, genome)
        elif self._decodes_here or maps_here(toolbox.map):
            self._decode_and_send(genomes)
        else:
            verdicts = toolbox.map(self._judge, list(genomes.values()))
            for (key, genome), verdict in zip(genomes.items(), verdicts, strict=True):
                if verdict.clustering is not None and verdict.digest not in self._scores:
                    self.latest[id(genome)] = genome, verdict.clustering
                self._digests[key], self._scores[verdict.digest] = verdict.digest, verdict.scores
            self._place_decoding(median(verdict.decoding for verdict in verdicts), verdicts)

    def _place_decoding(self, seconds: float, verdicts: list["_Verdict"]) -> None:
        # The least time, since a worker's first score includes building its caches.
        if scoring := min((verdict.scoring for verdict in verdicts if verdict.scoring), default=0):
            self._decodes_here = seconds < _CHEAP_DECODING * scoring

    def _decode_and_send(self, genomes: dict[bytes, Any]) -> None:
        evaluator, mapper = self._evaluator, self._toolbox.map
        new: dict[bytes, Clustering] = {}
        start = time.perf_counter()
        for key, genome in genomes.items():
            clustering = evaluator.decode(genome)
            digest = self._digests[key] = clustering.digest
            if digest not in self._scores and digest not in new:
                new[digest], self.latest[id(genome)] = clustering, (genome, clustering)
        if maps_here(mapper):
            thread_safe = all(objective.thread_safe for objective in evaluator.objectives)
            scores = map_if_slow(evaluator.score, list(new.values()), thread_safe)
        else:
            seconds = (time.perf_counter() - start) / len(genomes)
            verdicts = mapper(self._judge, list(new.values()))
            self._place_decoding(seconds, verdicts)
            scores = [verdict.scores for verdict in verdicts]
        self._scores.update(zip(new, scores, strict=True))


class _Verdict(NamedTuple):
    """What a worker decoded, if it did; the scores; and the seconds of each, 0 for known scores."""

    clustering: Clustering | None
    digest: bytes
    scores: Scores
    decoding: float
    scoring: float


@dataclass(eq=False)
class _Judge:
    """Scores a genome or a clustering on a worker, which remembers the scores of this run."""

    evaluator: Evaluator
    run: str
    known: dict[bytes, Scores] = field(default_factory=dict)

    def __call__(self, subject: Any) -> _Verdict:
        start = time.perf_counter()
        clustering = subject if isinstance(subject, Clustering) else self.evaluator.decode(subject)
        digest, decoded = clustering.digest, time.perf_counter()
        found = None if clustering is subject else clustering
        if scores := self.known.get(digest):
            return _Verdict(found, digest, scores, decoded - start, 0)
        if len(self.known) > _CACHE_SIZE:
            self.known.clear()
        scores = self.known[digest] = self.evaluator.score(clustering)
        return _Verdict(found, digest, scores, decoded - start, time.perf_counter() - decoded)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Judge, (self.evaluator, self.run)


def _checked(scores: Any, individual: Any) -> Scores:
    count = len(individual.fitness.weights)
    if not hasattr(scores, "__len__") or len(scores) != count or any(map(math.isnan, scores)):
        raise ValueError(
            f"`evaluate` must return a tuple of {count} number{'s' * (count > 1)}, one per "
            f"objective of `make_toolbox`, not {scores!r}"
        )
    return tuple(scores)


def improve_all(toolbox: Toolbox, individuals: list[Any], *key: object) -> list[Any]:
    """Return the individuals after a local search from each unscored one, seeded by `key`."""
    places = [place for place, one in enumerate(individuals) if not one.fitness.valid]
    thread_safe = toolbox.improves_on_threads
    starts = [(individuals[place], None if thread_safe else (*key, place)) for place in places]
    search = _LocalSearch(toolbox.improve)
    here = maps_here(toolbox.map)
    ends = map_if_slow(search, starts, thread_safe) if here else toolbox.map(search, starts)
    improved = list(individuals)
    with seeded(*key, "repair"):
        for place, individual in zip(places, ends, strict=True):
            toolbox.make_valid(individual)
            improved[place] = individual
    return improved


@dataclass(frozen=True)
class _LocalSearch:
    improve: Callable[[Any], object]

    def __call__(self, start: tuple[Any, tuple[object, ...] | None]) -> Any:
        individual, key = start
        if key is None:
            self.improve(individual)
        else:
            with seeded(*key):
                self.improve(individual)
        return individual
