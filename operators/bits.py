"""Bit strings: random ones, the numbers that they code, crossover and mutation."""

import math
import random
from copy import copy
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evoclust._support.arrays import Ints

Genome = TypeVar("Genome", bytearray, list[int], NDArray[Any])

_WIDEST = 32  # bits in a field of `encode_integers`
_DIGITS = bytes.maketrans(b"\0\1", b"01")


def numpy_generator() -> np.random.Generator:
    """Return a NumPy generator seeded from `random`, the one source that DEAP draws from."""
    return np.random.default_rng(random.getrandbits(64))


def random_bits(count: int) -> bytearray:
    """Return `count` fair random bits, one byte each."""
    packed = np.frombuffer(random.randbytes(-(-count // 8)), np.uint8)
    return bytearray(np.unpackbits(packed, count=count).data)


def to_integer(bits: bytes | bytearray, gray: bool = False) -> int:
    """Read bits as one number, most significant first.

    In a Gray code, neighbouring numbers are always one flip apart.
    """
    number = int(bits.translate(_DIGITS), 2)
    shift = 1
    while gray and shift < len(bits):
        number ^= number >> shift
        shift *= 2
    return number


def to_fraction(bits: bytes | bytearray, gray: bool = False) -> float:
    """Read bits as one of evenly spaced numbers from 0 to 1."""
    return to_integer(bits, gray) / ((1 << len(bits)) - 1)


def encode_integers(numbers: ArrayLike, width: int) -> NDArray[np.uint8]:
    """Write each number as `width` bits, most significant first, along a new last axis."""
    given = np.asarray(numbers)
    _check_width(width)
    if (
        given.dtype.kind not in "iub"
        or given.min(initial=0) < 0
        or given.max(initial=0) >= 2**width
    ):
        raise ValueError(f"{width} bits hold only the integers from 0 to {2**width - 1}")
    bits = np.unpackbits(given.astype(">u4").ravel().view(np.uint8))
    return bits.reshape(*given.shape, _WIDEST)[..., -width:]


def decode_integers(bits: ArrayLike) -> Ints:
    """Read the last axis of an array of bits as numbers: the inverse of `encode_integers`."""
    given = np.asarray(bits)
    *shape, width = given.shape
    _check_width(width)
    padded = np.zeros((*shape, _WIDEST), np.uint8)
    padded[..., -width:] = given
    return np.packbits(padded).view(">u4").reshape(shape).astype(np.int64)


def cross_one_point(first: Genome, second: Genome) -> tuple[Genome, Genome]:
    """Swap the tails after a random cut, like DEAP's `cxOnePoint` but right for arrays too."""
    if _common_length(first, second) > 1:
        cut = random.randrange(1, len(first))
        first[cut:], second[cut:] = second[cut:], copy(first[cut:])
    return first, second


def cross_uniform(first: Genome, second: Genome, rate: float = 0.5) -> tuple[Genome, Genome]:
    """Swap each bit with probability `rate`, like DEAP's `cxUniform` but without a Python loop."""
    _check_rate(rate)
    swapped = numpy_generator().random(_common_length(first, second)) < rate
    ones, others = np.asarray(first, np.uint8), np.asarray(second, np.uint8)
    flips = (ones ^ others) * swapped
    first[:], second[:] = (ones ^ flips).data, (others ^ flips).data
    return first, second


def flip_bits(genome: Genome, rate: float) -> tuple[Genome]:
    """Flip each bit with probability `rate`, like DEAP's `mutFlipBit` but with a draw per flip."""
    _check_rate(rate)
    if rate > 0:
        log_keep = math.log1p(-rate) if rate < 1 else -math.inf
        position = 0
        # The gaps between flips are geometric.
        while (gap := math.log1p(-random.random()) / log_keep) < len(genome) - position:
            position += int(gap)
            genome[position] = 1 - genome[position]
            position += 1
    return (genome,)


def _common_length(first: Genome, second: Genome) -> int:
    if len(first) != len(second):
        raise ValueError(f"cannot cross genomes of {len(first)} and {len(second)} bits")
    return len(first)


def _check_rate(rate: float) -> None:
    if not 0 <= rate <= 1:
        raise ValueError(f"rate must be between 0 and 1, not {rate}")


def _check_width(width: int) -> None:
    if not 1 <= width <= _WIDEST:
        raise ValueError(f"a number takes 1 to {_WIDEST} bits, not {width}")
