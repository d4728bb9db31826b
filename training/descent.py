"""Fit a network to weighted probabilities, by AdamW (Loshchilov and Hutter, 2019)."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from evoclust._support.arrays import Floats, Ints
from evoclust.hierarchy.network import Network
from training.draws import Rng
from training.examples import Rows

_BATCH, _RATE, _WARM_UP = 512, 4e-3, 200


class Recipe(NamedTuple):
    """The widths of the hidden layers, the weight decay, and the deviation of the inputs' noise."""

    widths: tuple[int, ...]
    decay: float
    noise: float


def fit(rows: Rows, recipe: Recipe, steps: int, inputs: Sequence[int | None] = (None,)) -> Network:
    """Return an ensemble; each of `inputs` says how many of the features one member reads."""
    rng, odds = np.random.default_rng(0), rows.weights / rows.weights.sum()
    usual = rows.features[rng.choice(len(odds), 100_000, p=odds)].astype(np.float32)
    standard = np.array([usual.mean(axis=0), usual.std(axis=0) + 0.01])
    members = []
    for width in inputs:
        batches = rng.choice(len(odds), (steps, _BATCH), p=odds)
        layers = _descend(rng, rows, Network(standard[:, :width], []), recipe, batches)
        unread = np.zeros((standard.shape[1] + 1 - len(layers[0]), recipe.widths[0]), np.float32)
        members.append([np.vstack([layers[0][:-1], unread, layers[0][-1:]]), *layers[1:]])
    first, *later = zip(*members, strict=True)
    side_by_side = [
        np.vstack(
            [
                block_diag(*(layer[:-1] for layer in alike)),
                np.hstack([layer[-1] for layer in alike]),
            ]
        )
        for alike in later
    ]
    return Network(standard, [np.hstack(first), *side_by_side])


def _descend(rng: Rng, rows: Rows, scaling: Network, recipe: Recipe, batches: Ints) -> list[Floats]:
    """Return layers that minimise the cross-entropy."""
    width, targets = scaling.standard.shape[1], rows.targets.astype(np.float32)
    shapes = pairwise([width, *recipe.widths, 1])
    layers = [rng.standard_normal((a + 1, b), np.float32) * a**-0.5 for a, b in shapes]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    # Noise on the inputs keeps the network from telling the few real sets apart by their details.
    noise = recipe.noise * rng.standard_normal((64 * _BATCH, width), np.float32)
    for step, batch in enumerate(batches):
        inputs = scaling.inputs(rows.features[batch, :width])
        inputs += noise[rng.integers(len(noise) - _BATCH) :][:_BATCH]
        rate = _RATE * min((step + 1) / _WARM_UP, 1 - step / len(batches))
        gradients = _gradients(layers, inputs, targets[batch])
        for layer, gradient, mean, square in zip(layers, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient + 1e-18 - square)
            layer[:-1] *= 1 - rate * recipe.decay
            layer -= rate * mean / np.sqrt(square)
            if step % 100 == 0:  # a dead unit's numbers would decay into slow subnormal ones
                for array in layer, mean:
                    array[np.abs(array) < 1e-12] = 0
    return layers


def _gradients(layers: list[Floats], inputs: Floats, targets: Floats) -> list[Floats]:
    values = [inputs]
    for layer in layers[:-1]:
        values.append(np.maximum(values[-1] @ layer[:-1] + layer[-1], 0))
    logits = values[-1] @ layers[-1][:-1] + layers[-1][-1]
    errors = (1 / (1 + np.exp(-logits.clip(-20, 20))) - targets[:, None]) / len(targets)
    gradients = []
    for layer, value in zip(layers[::-1], values[::-1], strict=True):
        gradients.append(np.vstack([value.T @ errors, errors.sum(axis=0)]))
        if value is not inputs:
            errors = errors @ layer[:-1].T * (value > 0)
    return gradients[::-1]
