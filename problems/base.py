"""The interface between a clustering method and the search."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from functools import cached_property
from typing import Any

from evoclust.core.clustering import Clustering
from evoclust.core.objective import Objective
from evoclust.core.representation import Bits, Representation
from evoclust.fitness import FitnessLike
from evoclust.relation import Relation


class Problem(ABC):
    """A family of clusterings, each coded as a genome.

    A subclass sets `representation` and writes `decode`; the other methods have working defaults.
    Methods draw from `random`, `numpy.random` or `operators.numpy_generator()`, which `evolve`
    seeds.

    Attributes:
        relation: The dissimilarities that are clustered.
        n_bits: The short way to say `representation = Bits(n_bits)`.
        default_fitness: What `make_toolbox` optimises unless told otherwise.
        has_map: Whether `decode` gives an embedding too.
        keeps_duplicates: Whether survival lets equal scores fill the population, as in the paper.
        thread_safe: Whether `improve` draws nothing and may run on several threads at once.
    """

    n_bits: int
    default_fitness: FitnessLike | list[FitnessLike] = "valleys"
    has_map = False
    keeps_duplicates = False
    thread_safe = False

    def __init__(self, data: Any, metric: Any = "euclidean") -> None:
        self.relation = Relation.of(data, metric)

    @cached_property
    def representation(self) -> Representation:
        """The kind of genome."""
        if not hasattr(type(self), "n_bits") and "n_bits" not in vars(self):
            raise TypeError(f"{type(self).__name__} must set `representation` or `n_bits`")
        return Bits(self.n_bits)

    @property
    def revision(self) -> str:
        """Any text that changes when genomes come to mean something else.

        A checkpoint of another revision starts its population afresh.
        """
        return ""

    @abstractmethod
    def decode(self, genome: Any) -> Clustering:
        """Return the clustering that `genome` stands for. Draw nothing, and change nothing."""

    def sample(self) -> Iterable[Any]:
        """Return the genes of a starting genome."""
        return self.representation.sample()

    def mate(self, first: Any, second: Any) -> tuple[Any, Any]:
        """Cross two genomes in place and return them."""
        return self.representation.mate(first, second)

    def mutate(self, genome: Any) -> tuple[Any]:
        """Change a genome in place and return it in a tuple."""
        return self.representation.mutate(genome)

    def repair(self, genome: Any) -> None:  # noqa: B027
        """Make a varied genome valid again, in place. It already fits the representation."""

    def improve(self, genome: Any) -> None:  # noqa: B027
        """Run a local search from a new genome, in place."""

    def shortfall(self, clustering: Clustering) -> float:
        """Return 0 if a clustering meets the constraints, and more the further it is off."""
        return 0.0

    def accepts(self, clustering: Clustering) -> bool:
        """Tell whether a clustering may be the answer; by default, if it has no shortfall."""
        return not self.shortfall(clustering)

    def adapt(self, objective: Objective) -> Objective:
        """Return an objective, or a term of a weighted sum, as suited to the constraints."""
        return objective
