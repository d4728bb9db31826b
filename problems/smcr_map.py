"""Draw a Sammon map and improve it. Maps are in the unit of their `Targets`."""

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust._support.kernels import summing_kernel
from evoclust.fitness.stress import FAR, Targets, as_axes, axes_stress, targets_of
from evoclust.hierarchy.embedding import scale_classically
from evoclust.operators.bits import numpy_generator
from evoclust.relation import Relation

_LANDMARKS = 300
_SWEEPS_PER_CHECK = 10
_MOST_CHECKS = 100
_SETTLED = 1e-3  # the share of the stress that a round of sweeps must remove to earn another
_EXACT = 1e-11  # a stress that is only rounding
_OVERSHOOT = 1.9  # any factor below 2 still lowers the stress, and a large one does so soonest
_NO_SLACK = 1e-15  # just keeps the weights finite
_HOPS = 12
_STEPS_PER_HOP = 6
_STEPS_AFTER_HOPS = 200


def starting_map(relation: Relation, dimensions: int) -> Floats:
    """Return Sammon's mapping from a classical start. It draws nothing from `random`."""
    targets = targets_of(relation)
    generator = np.random.default_rng(0)
    size = len(targets.matrix)
    landmarks = generator.permutation(size)[:_LANDMARKS]
    points = scale_classically(targets.matrix[landmarks].T.astype(float), landmarks, dimensions)[0]
    axes = as_axes(points.clip(-FAR, FAR))  # landmarks that lie together throw the others far
    # Entities that classical scaling stacks, or an axis that it leaves flat, need a nudge.
    axes[:dimensions] += generator.normal(0, 1e-7, (dimensions, size))
    # Near-duplicates weigh so much that they pin each other, so most sweeps give them some slack.
    slack = _NO_SLACK + targets.total / size**3
    stress = axes_stress(targets, axes)
    for _ in range(_MOST_CHECKS):
        if stress < _EXACT:
            break
        for _ in range(_SWEEPS_PER_CHECK):
            _step(targets.matrix, axes, generator.permutation(size), _OVERSHOOT, slack)
        _step(targets.matrix, axes, np.arange(size), 1.0, _NO_SLACK)
        before, stress = stress, axes_stress(targets, axes)
        if before - stress < _SETTLED * stress:
            break
    return axes[:dimensions].T.astype(np.float64, order="C")


def improve_map(targets: Targets, points: Floats) -> Floats:
    """Return a map after trying a few entities elsewhere and taking Sammon steps with others.

    Steps alone leave an entity that is on the wrong side of its neighbours where it is.
    """
    generator = numpy_generator()
    axes = as_axes(points)
    for entity, landing in generator.integers(len(points), size=(_HOPS, 2)):
        home = axes[:, entity].copy()
        error = _step(targets.matrix, axes, np.full(1, entity), 0.0, _NO_SLACK)
        axes[:, entity] = axes[:, landing]
        if _step(targets.matrix, axes, np.full(_STEPS_PER_HOP, entity), 1.0, _NO_SLACK) >= error:
            axes[:, entity] = home
    entities = generator.integers(len(points), size=_STEPS_AFTER_HOPS)
    _step(targets.matrix, axes, entities, 1.0, _NO_SLACK)
    return axes[: points.shape[1]].T.astype(np.float64, order="C")


@summing_kernel
def _step(matrix: Floats, axes: Floats, entities: Ints, overshoot: float, slack: float) -> float:
    """Move each entity in turn downhill, and return the last one's error before its move.

    The move is `overshoot` times the way to the bottom of a bowl that lies above the entity's
    error (majorisation). A pair weighs `1 / (r + slack)`.
    """
    zero = error = np.float32(0)
    for i in entities:
        x, y, z = axes[0, i], axes[1, i], axes[2, i]
        pull_x = pull_y = pull_z = stiffness = error = zero
        for j in range(len(matrix)):
            dx, dy, dz = axes[0, j] - x, axes[1, j] - y, axes[2, j] - z
            distance = np.sqrt(dx * dx + dy * dy + dz * dz + np.float32(1e-20))
            target = matrix[i, j]
            share = np.float32(target > zero) / (distance * (target + np.float32(slack)))
            pull = share * (distance - target)
            pull_x += pull * dx
            pull_y += pull * dy
            pull_z += pull * dz
            stiffness += share * distance
            error += pull * distance * (distance - target)
        if stiffness > 0:
            axes[0, i] += overshoot * pull_x / stiffness
            axes[1, i] += overshoot * pull_y / stiffness
            axes[2, i] += overshoot * pull_z / stiffness
    return float(error)
