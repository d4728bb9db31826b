"""Individuals that DEAP's operators accept, and that copy and pickle cheaply.

`deap.creator` is avoided because its classes are global and are made anew by each unpickling.
"""

from collections.abc import Iterable
from functools import cache
from typing import Any, Self, SupportsIndex

from deap import base


class Fitness(base.Fitness):  # type: ignore[misc]
    """A DEAP fitness that pickles; `new_fitness` makes one with given weights."""

    def __reduce__(self) -> tuple[Any, ...]:
        return new_fitness, (self.weights,), self.__dict__


@cache
def _fitness_class(weights: tuple[float, ...]) -> type[Fitness]:
    return type("Fitness", (Fitness,), {"weights": weights})


def new_fitness(weights: tuple[float, ...]) -> Fitness:
    """Return a fitness that is not evaluated yet; a weight of 1 maximises and -1 minimises."""
    return _fitness_class(weights)()


class Individual(bytearray):
    """A genome of one byte, 0 or 1, per bit, with a `fitness`."""

    def __init__(self, bits: Iterable[int], weights: tuple[float, ...]) -> None:
        super().__init__(bits)
        self.fitness = new_fitness(weights)

    def clone(self) -> Self:
        """Return an independent copy with the same score."""
        twin = type(self)(self, self.fitness.weights)
        twin.fitness.wvalues = self.fitness.wvalues
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.clone()

    def __reduce_ex__(self, protocol: SupportsIndex) -> tuple[Any, ...]:
        return type(self), (bytes(self), self.fitness.weights), self.__dict__
