"""SMC-R's genome: for each entity in turn, the bits of its position and then of its label."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evoclust._support.arrays import Floats, Ints
from evoclust.operators.bits import decode_integers, encode_integers


@dataclass(frozen=True)
class MapCode:
    """Reads and writes the two parts of a genome.

    Attributes:
        dimensions: The number of coordinates in a position.
        coordinate_bits: The bits of one coordinate, whose levels run evenly from `low` to `high`.
        label_bits: The bits of a label.
    """

    dimensions: int
    coordinate_bits: int
    label_bits: int
    low: float
    high: float

    @property
    def entity_bits(self) -> int:
        """The bits that one entity takes."""
        return self.dimensions * self.coordinate_bits + self.label_bits

    def points(self, genome: bytearray) -> Floats:
        """Return the positions, a row per entity."""
        return self.low + self._step * decode_integers(self._coordinates(genome))

    def labels(self, genome: bytearray) -> Ints:
        """Return the labels as they are written, in no particular order."""
        return decode_integers(self._rows(genome)[:, -self.label_bits :])

    def write_points(self, genome: bytearray, points: Floats) -> None:
        """Set each coordinate to the nearest level."""
        levels = np.rint((points.clip(self.low, self.high) - self.low) / self._step)
        self._coordinates(genome)[:] = encode_integers(levels.astype(int), self.coordinate_bits)

    def write_labels(self, genome: bytearray, labels: Ints) -> None:
        """Set the labels."""
        self._rows(genome)[:, -self.label_bits :] = encode_integers(labels, self.label_bits)

    @property
    def _step(self) -> float:
        return (self.high - self.low) / ((1 << self.coordinate_bits) - 1)

    def _rows(self, genome: bytearray) -> NDArray[np.uint8]:
        return np.frombuffer(genome, np.uint8).reshape(-1, self.entity_bits)

    def _coordinates(self, genome: bytearray) -> NDArray[np.uint8]:
        positions = self._rows(genome)[:, : -self.label_bits]
        return positions.reshape(-1, self.dimensions, self.coordinate_bits)  # still a view
