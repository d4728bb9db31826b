"""Bit strings: random ones, the numbers that they code, and mutation."""

import math
import random

import numpy as np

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


def flip_bits(genome: bytearray, rate: float) -> tuple[bytearray]:
    """Flip each bit with probability `rate`, like DEAP's `mutFlipBit` but with a draw per flip."""
    if not 0 <= rate <= 1:
        raise ValueError(f"rate must be between 0 and 1, not {rate}")
    if rate > 0:
        log_keep = math.log1p(-rate) if rate < 1 else -math.inf
        position = -1
        # The gaps between flips are geometric.
        while (position := position + 1 + int(math.log1p(-random.random()) / log_keep)) < len(
            genome
        ):
            genome[position] ^= 1
    return (genome,)
