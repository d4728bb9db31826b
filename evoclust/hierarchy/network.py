"""The small networks, and the file that holds their weights."""

import os
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import xxhash

from evoclust._support.arrays import Floats
from evoclust._support.files import atomic_write

SHIPPED = Path(__file__).with_name("weights.npz")
LARGEST_INPUT = 5
"""Inputs are clipped to this many deviations, so that no feature can decide alone."""


class Network(NamedTuple):
    """A perceptron with rectified hidden layers and logistic outputs, whose mean counts.

    Attributes:
        standard: The mean and the deviation of each input.
        layers: Each layer's weights, with its biases for a last row.
    """

    standard: Floats
    layers: list[Floats]

    def inputs(self, rows: Floats) -> Floats:
        """Return features as the first layer reads them."""
        scaled: Floats = rows - self.standard[0]
        scaled /= self.standard[1]
        np.clip(scaled, -LARGEST_INPUT, LARGEST_INPUT, out=scaled)
        return scaled

    def __call__(self, rows: Floats) -> Floats:
        """Return a probability for each row of features."""
        values = self.inputs(rows)
        for layer in self.layers:
            values = values @ layer[:-1]
            values += layer[-1]
            if layer is not self.layers[-1]:
                np.maximum(values, 0, out=values)
        probabilities: Floats = np.mean(
            1 / (1 + np.exp(-values.T.clip(-30, 30), dtype=float)), axis=0
        )
        return probabilities


class Stage(NamedTuple):
    """One network for the pairs across a merge, and one for whether a point is not noise."""

    merge: Network
    point: Network


class Weights(NamedTuple):
    """The first stage, and the second's networks, of which three are for merges."""

    first_merge: Network
    first_point: Network
    shape_merge: Network
    general_merge: Network
    counted_merge: Network
    second_point: Network


def stages(is_shape: bool, is_counted: bool = False) -> tuple[Stage, Stage]:
    """Return the two stages for shapes, for other data, or for a known number of clusters.

    Shapes and embeddings part by other signs, and one small network learns neither as well. The
    weights are the shipped ones, or those in the file that EVOCLUST_WEIGHTS names.
    """
    weights = _load(_path())
    merge = weights.shape_merge if is_shape else weights.general_merge
    merge = weights.counted_merge if is_counted else merge
    return Stage(weights.first_merge, weights.first_point), Stage(merge, weights.second_point)


def save(path: Path, weights: Weights) -> None:
    """Write each weight as a byte, which counts in steps that each unit has of its own."""
    arrays: dict[str, Any] = {}
    for name, (standard, layers) in weights._asdict().items():
        arrays[f"{name}_standard"] = standard
        for at, layer in enumerate(layers):
            steps = (np.abs(layer).max(axis=0) / 127 + 1e-12).astype(np.float32)
            arrays[f"{name}_layer{at}"] = np.round(layer / steps).astype(np.int8)
            arrays[f"{name}_steps{at}"] = steps
    with atomic_write(path) as file:
        np.savez_compressed(file, **arrays)


def revision() -> str:
    """Return a hash of the weights in use."""
    return xxhash.xxh3_64_hexdigest(_path().read_bytes())


def _path() -> Path:
    return Path(os.environ.get("EVOCLUST_WEIGHTS") or SHIPPED)


@cache
def _load(path: Path) -> Weights:
    with np.load(path) as file:
        arrays = {key: file[key].astype(np.float32) for key in sorted(file)}

    def network(name: str) -> Network:
        keys = [key for key in arrays if key.startswith(f"{name}_layer")]
        layers = [arrays[key] * arrays[key.replace("layer", "steps")] for key in keys]
        return Network(arrays[f"{name}_standard"], layers)

    return Weights(*map(network, Weights._fields))
