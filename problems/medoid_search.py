"""The swaps of FasterPAM (Schubert and Rousseeuw, 2021), tried on nearby entities only.

A new medoid changes nothing for an entity whose two nearest medoids are nearer. So each candidate
lists the entities that have it in their vicinity, and only entities whose second medoid lies
beyond their vicinity are tried against every candidate. The swaps found are the same.
"""

from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import kernel, map_ranges, summing_kernel
from evoclust._support.memory import require_memory
from evoclust.fitness.pairs import far
from evoclust.relation import Relation

_CLUSTERS_PER_VICINITY = 6
_NO_MEDOID = 2.0  # farther than any scaled distance
_CLEAR_GAIN = 1e-10  # of the deviation, so that rounding swaps nothing back and forth


class Vicinities(NamedTuple):
    """Each entity's radius; and by candidate, as in CSR, who has it within that, and how far."""

    radii: Floats
    starts: Ints
    entities: Ints
    distances: Floats


class Nearest(NamedTuple):
    """Each entity's two nearest medoids, as places in the genome, and its distances to them."""

    first: Ints
    second: Ints
    to_first: Floats
    to_second: Floats


class _Remote(NamedTuple):
    """The entities whose second medoid lies beyond their vicinity, in a run for each first one."""

    entities: Ints
    to_first: Floats
    to_second: Floats
    owners: Ints
    bounds: Ints


def scaled_matrix(relation: Relation) -> Floats:
    """Return all distances in single precision, from 0 to 1, which stands for infinitely far."""
    n = len(relation)
    require_memory(4 * n * n, f"the distances of {n:,} entities", "Cluster a sample.")
    matrix, ceiling = np.empty((n, n), np.float32), far(relation.largest)

    def fill(start: int, stop: int) -> None:
        for rows, block in relation.blocks(slice(start, stop)):
            matrix[rows] = np.minimum(block, ceiling, out=block) / ceiling

    map_ranges(fill, n, n * n)
    return matrix


def vicinities(relation: Relation, n_clusters: int) -> Vicinities:
    """Return vicinities of a few clusters' worth, or empty ones if those would be too large."""
    matrix, n = relation.cached(scaled_matrix), len(relation)
    size = _CLUSTERS_PER_VICINITY * n // n_clusters
    size = size if size <= n // 4 else 0
    require_memory(24 * n * size, f"{size:,} neighbours of {n:,} entities", "Cluster a sample.")
    radii = np.array([np.partition(row, size)[size] for row in matrix])
    lists = [np.flatnonzero(row < radii).astype(np.uint32) for row in matrix]
    distances = np.concatenate([row[near] for row, near in zip(matrix, lists, strict=True)])
    return Vicinities(radii, np.cumsum([0, *map(len, lists)]), np.concatenate(lists), distances)


@kernel
def nearest_medoids(matrix: Floats, medoids: Ints) -> Nearest:
    """Return each entity's two nearest medoids."""
    n = len(matrix)
    nobody, far_off = np.zeros(n, np.int32), np.full(n, _NO_MEDOID, np.float32)
    nearest = Nearest(nobody, nobody.copy(), far_off, far_off.copy())
    for place, medoid in enumerate(medoids):
        _offer(nearest, place, matrix[medoid], 0, n)
    return nearest


@kernel
def _offer(nearest: Nearest, place: int, distances: Floats, start: int, stop: int) -> None:
    """Let the entities from `start` to `stop` take a medoid as their first or second."""
    first, second, to_first, to_second = nearest
    for i in range(np.uint64(start), np.uint64(stop)):  # without a branch, so that it vectorises
        new, one, two, held = distances[i], to_first[i], to_second[i], first[i]
        second[i] = held if new < one else np.int32(place) if new < two else second[i]
        to_second[i] = one if new < one else new if new < two else two
        first[i] = np.int32(place) if new < one else held
        to_first[i] = new if new < one else one


@kernel
def swap_medoids(matrix: Floats, near: Vicinities, medoids: Ints) -> None:
    """Take each swap that lowers the deviation at once, until a whole round finds none."""
    n, nearest = len(matrix), nearest_medoids(matrix, medoids)
    first, _, to_first, to_second = nearest
    losses, changes = np.empty(len(medoids)), np.empty(len(medoids))
    is_medoid, row = np.zeros(n, np.bool_), np.empty(n, np.float32)
    for medoid in medoids:
        is_medoid[medoid] = True
    remote, deviation, cheapest = _tally(nearest, near.radii, losses)
    candidate, untried = n - 1, n
    while untried:
        candidate, untried = (candidate + 1) % n, untried - 1
        if is_medoid[candidate]:
            continue
        # What the candidate saves whichever medoid goes, and what each one's going then adds.
        saving, place = 0.0, cheapest
        for other in range(len(medoids)):
            changes[other] = losses[other]
        for step in range(near.starts[candidate], near.starts[candidate + 1]):
            i, distance = near.entities[step], near.distances[step]
            if distance < to_second[i] <= near.radii[i]:
                own = first[i]
                gain, relief = _effects(distance, to_first[i], to_second[i])
                saving, changes[own] = saving + gain, changes[own] - relief
                place = own if changes[own] < changes[place] else place
        for t in range(len(remote.entities)):
            row[t] = matrix[candidate, np.uint64(remote.entities[t])]
        for run, own in enumerate(remote.owners):
            gain, relief = _run_effects(row, remote, remote.bounds[run], remote.bounds[run + 1])
            saving, changes[own] = saving + gain, changes[own] - relief
            place = own if changes[own] < changes[place] else place
        if changes[place] - saving < -_CLEAR_GAIN * (deviation + losses[place]):
            is_medoid[medoids[place]], is_medoid[candidate] = False, True
            medoids[place], untried = candidate, n
            _replace(matrix, medoids, nearest, place)
            remote, deviation, cheapest = _tally(nearest, near.radii, losses)


@kernel
def _effects(distance: float, to_first: float, to_second: float) -> tuple[float, float]:
    """Return what a new medoid saves an entity, and how much less it would miss its own."""
    to_first, to_second = np.float64(to_first), np.float64(to_second)
    return max(to_first - distance, 0.0), max(to_second - max(distance, to_first), 0.0)


@summing_kernel
def _run_effects(distances: Floats, remote: _Remote, start: int, stop: int) -> tuple[float, float]:
    gains = reliefs = 0.0
    for t in range(np.uint64(start), np.uint64(stop)):
        gain, relief = _effects(distances[t], remote.to_first[t], remote.to_second[t])
        gains, reliefs = gains + gain, reliefs + relief
    return gains, reliefs


@kernel
def _replace(matrix: Floats, medoids: Ints, nearest: Nearest, place: int) -> None:
    """Update `nearest` for a new medoid in `place`."""
    first, second, to_first, to_second = nearest
    orphans = np.flatnonzero((first == place) | (second == place))
    _offer(nearest, place, matrix[medoids[place]], 0, len(matrix))
    for i in orphans:
        to_first[i] = to_second[i] = _NO_MEDOID
    for other, medoid in enumerate(medoids):
        distances = matrix[medoid]
        for i in orphans:
            if distances[i] < to_second[i]:
                _offer(nearest, other, distances, int(i), int(i) + 1)


@kernel
def _tally(nearest: Nearest, radii: Floats, losses: Floats) -> tuple[_Remote, float, int]:
    """Fill in each medoid's removal loss.

    Return the remote entities, the deviation, and the medoid with the least loss.
    """
    first, _, to_first, to_second = nearest
    losses[:] = 0
    counts, deviation = np.zeros(len(losses), np.int64), 0.0
    for i in range(len(first)):
        losses[first[i]] += np.float64(to_second[i]) - to_first[i]
        deviation += to_first[i]
    unsorted = np.flatnonzero(to_second > radii)
    for own in first[unsorted]:
        counts[own] += 1
    ends, owners = counts.cumsum(), np.flatnonzero(counts)
    entities, bounds = np.empty_like(unsorted), np.zeros(len(owners) + 1, np.int64)
    for run, own in enumerate(owners):
        bounds[run + 1] = ends[own]
    for entity in unsorted[::-1]:
        ends[first[entity]] -= 1
        entities[ends[first[entity]]] = entity
    remote = _Remote(entities, to_first[entities], to_second[entities], owners, bounds)
    return remote, deviation, int(losses.argmin())
