"""Individuals that DEAP's operators accept, and that copy and pickle cheaply.

`deap.creator` is avoided because its classes are global and are made anew by each unpickling.
"""

import pickle
from array import array
from collections.abc import Iterable, Sequence
from copy import deepcopy
from functools import cache, cached_property
from typing import Any, ClassVar, Self, SupportsIndex

import numpy as np
import xxhash
from deap import base


class Fitness(base.Fitness):  # type: ignore[misc]
    """A DEAP fitness that pickles; `new_fitness` makes one with given weights."""

    def __init__(self, values: Sequence[float] = ()) -> None:
        if len(values):  # DEAP would check the class's weights again for each individual
            self.values = values

    def __reduce__(self) -> tuple[Any, ...]:
        return new_fitness, (self.weights,), self.__dict__


@cache
def _fitness_class(weights: tuple[float, ...]) -> type[Fitness]:
    return type("Fitness", (Fitness,), {"weights": weights})


def new_fitness(weights: tuple[float, ...]) -> Fitness:
    """Return a fitness that is not evaluated yet; a weight of 1 maximises and -1 minimises."""
    return _fitness_class(weights)()


class Individual:
    """A sequence of genes with a `fitness`. A clone has all attributes of its original."""

    fitness: Any

    def __init__(self, genes: Iterable[Any], weights: tuple[float, ...]) -> None:
        self.fitness = new_fitness(weights)

    def _copy_genes(self, memo: dict[int, Any]) -> Any:
        return self

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        twin = type(self)(self._copy_genes(memo), self.fitness.weights)
        twin.fitness.__dict__.update(self.fitness.__dict__)
        for name, value in self.__dict__.items():
            if name != "fitness":
                twin.__dict__[name] = value if type(value) is float else deepcopy(value, memo)
        return twin


class BitIndividual(Individual, bytearray):
    """One byte, 0 or 1, per bit."""

    def __init__(self, genes: Iterable[int], weights: tuple[float, ...]) -> None:
        bytearray.__init__(self, genes)
        self.fitness = new_fitness(weights)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return type(self), (bytes(self), self.fitness.weights), vars(self)


class _ArrayIndividual(Individual, array):  # type: ignore[type-arg]
    """Numbers that `numpy.asarray` views in place, and whose slices are copies, as DEAP needs."""

    code: ClassVar[str]

    def __new__(cls, genes: Any, weights: tuple[float, ...]) -> Self:
        return array.__new__(cls, cls.code, genes if type(genes) is cls else cls._packed(genes))

    @classmethod
    def _packed(cls, genes: Any) -> Any:
        if isinstance(genes, np.ndarray):
            return genes.astype(cls.code, casting="same_kind", copy=False).tobytes()
        return genes

    def __setitem__(self, place: Any, genes: Any) -> None:
        if type(place) is slice:  # a plain array would take only another
            genes = array(self.code, self._packed(genes))
        array.__setitem__(self, place, genes)

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return type(self), (self.tobytes(), self.fitness.weights), vars(self)


class IntegerIndividual(_ArrayIndividual):
    """Integers of 64 bits."""

    code = "q"


class RealIndividual(_ArrayIndividual):
    """Floats of 64 bits."""

    code = "d"
    first_step = 1.0

    @cached_property
    def strategy(self) -> list[float]:
        """A step size per gene, which DEAP's operators for evolution strategies adapt."""
        return [self.first_step] * len(self)


class ListIndividual(Individual, list[Any]):
    """Genes of any type."""

    def __init__(self, genes: Iterable[Any], weights: tuple[float, ...]) -> None:
        list.__init__(self, genes)
        self.fitness = new_fitness(weights)

    def _copy_genes(self, memo: dict[int, Any]) -> Any:
        return [deepcopy(gene, memo) for gene in self]

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return type(self), (list(self), self.fitness.weights), vars(self)


def clone(individual: Any) -> Any:
    """Return `copy.deepcopy(individual)`, by a shorter way for these individuals."""
    if isinstance(individual, Individual):
        return individual.__deepcopy__({})
    return deepcopy(individual)


def genome_digest(genome: Any) -> bytes:
    """Return a hash of the genes, for these individuals and for those of `deap.creator`."""
    if not isinstance(genome, (bytearray, array)):
        genome = pickle.dumps(list(genome.items() if isinstance(genome, dict) else genome))
    return xxhash.xxh3_128_digest(genome)
