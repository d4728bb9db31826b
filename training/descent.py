"""Fit a network to weighted probabilities, by AdamW (Loshchilov and Hutter, 2019)."""

from itertools import pairwise

import numpy as np

from evoclust._support.arrays import Floats
from evoclust.hierarchy.network import Network
from training.examples import Rows

_BATCH, _RATE, _WARM_UP = 512, 4e-3, 200


def fit(
    rows: Rows,
    widths: tuple[int, ...],
    steps: int,
    decay: float = 0.15,
    blur: float = 0.1,
    seed: int = 0,
) -> Network:
    """Return a network with hidden layers of these widths, which minimises the cross-entropy."""
    rng = np.random.default_rng(seed)
    batches = rng.choice(len(rows.weights), (steps, _BATCH), p=rows.weights / rows.weights.sum())
    usual = rows.features[batches[:200].ravel()].astype(np.float32)
    shape = pairwise([usual.shape[1], *widths, 1])
    layers = [rng.standard_normal((a + 1, b), np.float32) * (1 / a) ** 0.5 for a, b in shape]
    network = Network(np.array([usual.mean(axis=0), usual.std(axis=0) + 0.01]), layers)
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    # Noise on the inputs keeps the network from telling the few real sets apart by their details.
    noise = blur * rng.standard_normal((64 * _BATCH, usual.shape[1]), np.float32)
    targets = rows.targets.astype(np.float32)

    for step, batch in enumerate(batches):
        inputs = network.inputs(rows.features[batch])
        inputs += noise[rng.integers(len(noise) - _BATCH) :][:_BATCH]
        rate = _RATE * min((step + 1) / _WARM_UP, 1 - step / steps)
        gradients = _gradients(layers, inputs, targets[batch])
        for layer, gradient, mean, square in zip(layers, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient + 1e-18 - square)
            layer[:-1] *= 1 - rate * decay
            layer -= rate * mean / np.sqrt(square)
            if step % 100 == 0:  # a dead unit's numbers would decay into slow subnormal ones
                for array in layer, mean:
                    array[np.abs(array) < 1e-12] = 0
    return network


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
