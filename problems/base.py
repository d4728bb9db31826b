"""The interface between a clustering method and the search."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

from deap import tools

from evoclust.core.clustering import Clustering
from evoclust.fitness import FitnessLike
from evoclust.operators.bits import flip_bits, random_bits
from evoclust.relation import Relation


class Problem(ABC):
    """A family of clusterings, each coded as a bit string.

    A subclass sets `n_bits` and writes `decode`; the other methods have working defaults.
    Methods draw from the `random` module or `operators.numpy_generator()`, which `evolve` seeds.

    Attributes:
        relation: The dissimilarities that are clustered.
        n_bits: The length of a genome.
        default_fitness: What `make_toolbox` optimises unless told otherwise.
        has_map: Whether `decode` gives an embedding too.
        keeps_duplicates: Whether survival lets equal scores fill the population, as in the paper.
    """

    n_bits: int
    default_fitness: FitnessLike = "valleys"
    has_map = False
    keeps_duplicates = False

    def __init__(self, data: Any, metric: Any = "euclidean") -> None:
        self.relation = Relation.of(data, metric)

    @abstractmethod
    def decode(self, genome: bytearray) -> Clustering:
        """Return the clustering that `genome` stands for. Accept any bits, and draw nothing."""

    def sample(self) -> Iterable[int]:
        """Return the bits of a starting genome."""
        return random_bits(self.n_bits)

    def mate(self, first: bytearray, second: bytearray) -> tuple[bytearray, bytearray]:
        """Cross two genomes in place and return them."""
        if len(first) > 1:
            tools.cxOnePoint(first, second)
        return first, second

    def mutate(self, genome: bytearray) -> tuple[bytearray]:
        """Change a genome in place and return it in a tuple; by default one flip on average."""
        return flip_bits(genome, 1 / len(genome))

    def repair(self, genome: bytearray) -> None:  # noqa: B027
        """Make a varied genome valid again, in place."""

    def shortfall(self, clustering: Clustering) -> float:
        """Return 0 if a clustering meets the constraints, and more the further it is off."""
        return 0.0
