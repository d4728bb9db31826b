"""What a genome is: how to draw one, vary it, and hold it to its bounds."""

import random
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import le
from typing import Any, ClassVar, TypeAlias

import numpy as np
from deap import tools
from numpy.typing import ArrayLike, NDArray

from evoclust._support.checks import check_count, count_range
from evoclust.core.individual import (
    BitIndividual,
    Individual,
    IntegerIndividual,
    ListIndividual,
    RealIndividual,
)
from evoclust.operators.bits import flip_bits, numpy_generator, random_bits

Length: TypeAlias = int | tuple[int, int] | range

_RESIZE_RATE = 0.3  # of the mutations, if the length may vary
_CROSSOVER_ETA, _MUTATION_ETA = 15, 20  # the usual distribution indices
_SHORT = 24  # genes that Python checks sooner than NumPy would
_AS_BITS = bytes([0] + [1] * 255)


class Representation(ABC):
    """A kind of genome. A subclass writes `sample` and `mutate`, and its genomes are lists.

    For checkpoints, genes must be made of numbers, text, tuples, lists, sets and dictionaries.
    """

    individual_type: ClassVar[type[Individual]] = ListIndividual

    @abstractmethod
    def sample(self) -> Iterable[Any]:
        """Return the genes of a random genome."""

    def mate(self, first: Any, second: Any) -> tuple[Any, Any]:
        """Cross two genomes in place and return them; by default at one point."""
        if min(len(first), len(second)) > 1:
            tools.cxOnePoint(first, second)
        return first, second

    @abstractmethod
    def mutate(self, genome: Any) -> tuple[Any]:
        """Change a genome in place and return it in a tuple."""

    def check(self, genes: Any) -> None:  # noqa: B027
        """Raise a ValueError that names the fault, unless the genes fit."""

    def confine(self, genome: Any) -> None:  # noqa: B027
        """Make a genome fit again after an operator that knows nothing of its bounds."""

    def individual(self, genes: Any, weights: tuple[float, ...]) -> Any:
        """Return an unscored individual with these genes."""
        return self.individual_type(genes, weights)


class _Vector(Representation):
    """Numbers between inclusive bounds, which repeat along a longer genome."""

    _dtype: ClassVar[type[np.generic]]

    def __init__(self, low: ArrayLike, high: ArrayLike, length: Length) -> None:
        self.lengths = length if isinstance(length, range) else count_range("length", length, 1)
        if not self.lengths or self.lengths.start < 1 or self.lengths.step < 1:
            raise ValueError(f"length must be a rising range from 1 up, not {length!r}")
        low, high = np.broadcast_arrays(self._numbers(np.ravel(low)), self._numbers(np.ravel(high)))
        if not (low <= high).all():
            raise ValueError(f"low exceeds high at place {(low > high).argmax()}")
        if not low.size or self.lengths[-1] % low.size:
            raise ValueError(f"{low.size} bounds do not fit a length of {self.lengths[-1]}")
        self._bounds = low.astype(self._dtype), high.astype(self._dtype)

    @cached_property
    def low(self) -> NDArray[Any]:
        """The least value of each gene."""
        return np.tile(self._bounds[0], self.lengths[-1] // len(self._bounds[0]))

    @cached_property
    def high(self) -> NDArray[Any]:
        """The greatest value of each gene."""
        return np.tile(self._bounds[1], self.lengths[-1] // len(self._bounds[1]))

    @cached_property
    def _bound_lists(self) -> tuple[list[Any], list[Any]]:
        return self.low.tolist(), self.high.tolist()

    def __getstate__(self) -> dict[str, Any]:
        cached = "low", "high", "_bound_lists", "_open_bounds"
        return {name: value for name, value in vars(self).items() if name not in cached}

    def sample(self) -> Any:
        """Return uniformly random genes, of a uniformly random length."""
        return self._draw((), 0, random.choice(self.lengths))

    def mutate(self, genome: Any) -> tuple[Any]:
        """Change one gene on average, or sometimes insert or delete genes if the length varies."""
        if len(self.lengths) == 1 or random.random() >= _RESIZE_RATE:
            self._perturb(genome)
            return (genome,)
        step = self.lengths.step
        grows = len(genome) <= self.lengths[0] or (
            len(genome) < self.lengths[-1] and random.random() < 0.5
        )
        start = random.randrange(0, len(genome) + grows, step)
        if grows:
            genome[start:start] = self._draw(genome, start, start + step)
        else:
            del genome[start : start + step]
        return (genome,)

    def check(self, genes: Any) -> None:
        """Raise a ValueError that names the first gene that does not fit, or the length."""
        values = self._numbers(genes)
        if len(values) not in self.lengths:
            first, last, step = self.lengths[0], self.lengths[-1], self.lengths.step
            wanted = f"{first} to {last} in steps of {step}" if last > first else first
            raise ValueError(f"there are {len(values)} genes, not {wanted}")
        low, high = self.low[: len(values)], self.high[: len(values)]
        if (outside := (values < low) | (values > high)).any():
            place = outside.argmax()
            raise ValueError(
                f"gene {place} is {values[place]}, outside {low[place]} to {high[place]}"
            )

    def confine(self, genome: Any) -> None:
        """Cut or randomly extend a genome to an allowed length, and clip it to the bounds."""
        size = len(genome)
        if size not in self.lengths:
            size = min(self.lengths, key=lambda length: abs(length - len(genome)))
            del genome[size:]
            if len(genome) < size:
                genome[len(genome) :] = self._draw(genome, len(genome), size)
        self._clip(genome)

    def individual(self, genes: Any, weights: tuple[float, ...]) -> Any:
        """Return an unscored individual, or raise a ValueError for genes of the wrong kind."""
        return self.individual_type(self._numbers(genes).astype(self._dtype), weights)

    def _numbers(self, genes: Any) -> NDArray[Any]:
        values = np.asarray(bytearray(genes) if isinstance(genes, bytes) else genes)
        if values.ndim != 1 or values.dtype.kind not in "biuf":
            raise ValueError(
                f"genes must be a flat sequence of numbers, not {values.dtype} "
                f"of shape {values.shape}"
            )
        if values.dtype.kind == "f":
            is_real = self._dtype is np.float64
            fits = np.isfinite(values) & (is_real | (values == values.round()))
            if not fits.all():
                kind = "a finite" if is_real else "a whole"
                raise ValueError(f"{values[~fits][0]} at {fits.argmin()} is not {kind} number")
        return values

    def _clip(self, genome: Any) -> None:
        size = len(genome)
        if size < _SHORT:
            low, high = self._bound_lists
            if all(map(le, low, genome)) and all(map(le, genome, high)):
                return
        values = np.asarray(genome)
        np.minimum(np.maximum(values, self.low[:size]), self.high[:size], out=values)
        if isinstance(genome, list):  # as `deap.creator` makes them, of which `values` is a copy
            genome[:] = values.tolist()

    @abstractmethod
    def _draw(self, genome: Any, start: int, stop: int) -> Any:
        """Return random genes for these places of a genome."""

    @abstractmethod
    def _perturb(self, genome: Any) -> None:
        """Change one gene on average."""


class Bits(_Vector):
    """A `bytearray` of 0s and 1s, varied by one-point crossover and bit flips.

    Args:
        length: A number of bits, an inclusive pair `(fewest, most)`, or a `range`.
    """

    individual_type = BitIndividual
    _dtype = np.uint8

    def __init__(self, length: Length) -> None:
        super().__init__(0, 1, length)

    def individual(self, genes: Any, weights: tuple[float, ...]) -> Any:
        """Return an unscored individual, or raise a ValueError for genes that are not bits."""
        values = self._numbers(genes)
        if values.min(initial=0) < 0 or values.max(initial=0) > 1:
            self.check(values)
        return BitIndividual(values.astype(np.uint8), weights)

    def _draw(self, genome: Any, start: int, stop: int) -> bytearray:
        return random_bits(stop - start)

    def _perturb(self, genome: Any) -> None:
        flip_bits(genome, 1 / len(genome))

    def _clip(self, genome: Any) -> None:
        if isinstance(genome, bytearray) and len(genome) < 1000:  # where NumPy's call costs more
            genome[:] = genome.translate(_AS_BITS)
        else:
            values = np.asarray(genome)
            if values.max() > 1 or values.min() < 0:
                genome[:] = (values > 0).astype(np.uint8).tolist()


class Integers(_Vector):
    """Whole numbers, varied by one-point crossover and by drawing genes anew.

    Args:
        low: The least value, or an array of them that repeats along the genome.
        high: The greatest value, likewise.
        length: A number of genes, an inclusive pair `(fewest, most)`, or a `range`.
    """

    individual_type = IntegerIndividual
    _dtype = np.int64

    def _draw(self, genome: Any, start: int, stop: int) -> NDArray[np.int64]:
        low, high = self.low[start:stop], self.high[start:stop]
        return numpy_generator().integers(low, high, endpoint=True)

    def _perturb(self, genome: Any) -> None:
        # DEAP's `mutUniformInt` would draw a number per gene.
        (chosen,) = flip_bits(bytearray(len(genome)), 1 / len(genome))
        for place in np.flatnonzero(chosen).tolist():
            genome[place] = random.randint(int(self.low[place]), int(self.high[place]))


class Reals(_Vector):
    """Floats, varied by simulated binary crossover and polynomial mutation, as in NSGA-II.

    Args:
        low: The least value, or an array of them that repeats along the genome.
        high: The greatest value, likewise.
        length: A number of genes, an inclusive pair `(fewest, most)`, or a `range`.
    """

    individual_type = RealIndividual
    _dtype = np.float64

    def mate(self, first: Any, second: Any) -> tuple[Any, Any]:
        """Cross two genomes in place by DEAP's `cxSimulatedBinaryBounded`."""
        tools.cxSimulatedBinaryBounded(first, second, _CROSSOVER_ETA, *self._open_bounds)
        return first, second

    def confine(self, genome: Any) -> None:
        """Hold a genome to its length and bounds, with as many step sizes as genes."""
        super().confine(genome)
        if len(self.lengths) == 1:
            return
        steps = getattr(genome, "__dict__", {}).get("strategy")
        if isinstance(steps, list) and len(steps) != len(genome):
            genome.strategy = np.resize(steps, len(genome)).tolist()

    def individual(self, genes: Any, weights: tuple[float, ...]) -> Any:
        """Return an unscored individual, whose `strategy` starts at a tenth of the mean range."""
        individual = super().individual(genes, weights)
        individual.first_step = float(np.mean(self._bounds[1] - self._bounds[0])) / 10
        return individual

    @cached_property
    def _open_bounds(self) -> tuple[list[float], list[float]]:
        # DEAP divides by the range, so a fixed gene gets one, and `confine` undoes its change.
        high = np.where(self.high > self.low, self.high, self.low + np.abs(self.low) + 1)
        return self.low.tolist(), high.tolist()

    def _draw(self, genome: Any, start: int, stop: int) -> NDArray[np.float64]:
        return numpy_generator().uniform(self.low[start:stop], self.high[start:stop])

    def _perturb(self, genome: Any) -> None:
        tools.mutPolynomialBounded(genome, _MUTATION_ETA, *self._open_bounds, 1 / len(genome))


class Permutation(_Vector):
    """Distinct numbers below `size`, in an order, varied by ordered crossover and inversion.

    Args:
        size: How many numbers there are.
        length: How many of them a genome holds, as for `Integers`; by default all. A shorter
            genome is crossed at one point, and half of its mutations bring in another number.
    """

    individual_type = IntegerIndividual
    _dtype = np.int64

    def __init__(self, size: int, length: Length | None = None) -> None:
        check_count("size", size, 1)
        super().__init__(0, size - 1, size if length is None else length)
        if self.lengths[-1] > size:
            raise ValueError(f"a length of {self.lengths[-1]} is more than size={size}")
        self.size = size

    def mate(self, first: Any, second: Any) -> tuple[Any, Any]:
        """Cross two genomes in place, by DEAP's `cxOrdered` if both hold all the numbers."""
        if len(first) == len(second) == self.size > 1:
            tools.cxOrdered(first, second)
            return first, second
        return super().mate(first, second)

    def check(self, genes: Any) -> None:
        """Raise a ValueError that names a gene that is out of range or comes twice."""
        super().check(genes)
        values, counts = np.unique_counts(self._numbers(genes))
        if counts.max() > 1:
            raise ValueError(f"{values[counts.argmax()]} comes {counts.max()} times")

    def confine(self, genome: Any) -> None:
        """Drop repeats and numbers out of range, and fill the genome up with unused ones."""
        kept = [gene for gene in dict.fromkeys(genome) if 0 <= gene < self.size]
        if len(kept) < len(genome):
            genome[:] = kept
        super().confine(genome)

    def _draw(self, genome: Sequence[int], start: int, stop: int) -> list[int]:
        used, count = set(genome), stop - start
        drawn = random.sample(range(self.size), count + len(used))
        return [gene for gene in drawn if gene not in used][:count]

    def _perturb(self, genome: Any) -> None:
        if len(genome) < self.size and (len(genome) == 1 or random.random() < 0.5):
            (genome[random.randrange(len(genome))],) = self._draw(genome, 0, 1)
        elif len(genome) > 1:
            # DEAP's `mutInversion` never moves the last gene.
            first, last = sorted(random.sample(range(len(genome)), 2))
            genome[first : last + 1] = genome[first : last + 1][::-1]

    def _clip(self, genome: Any) -> None:
        pass
