"""Validated dissimilarities, with cached neighbour lists and density trees."""

from evoclust.relation.density import DensityTree
from evoclust.relation.memory import require_memory
from evoclust.relation.neighbours import Neighbours
from evoclust.relation.relation import Relation
from evoclust.relation.store import Metric, Selection

__all__ = ["DensityTree", "Metric", "Neighbours", "Relation", "Selection", "require_memory"]
