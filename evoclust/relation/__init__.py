"""Validated dissimilarities, with cached neighbour lists and density trees."""

from evoclust._support.memory import require_memory
from evoclust.relation.relation import Relation
from evoclust.relation.search.neighbours import Neighbours
from evoclust.relation.storage.store import Metric, Selection
from evoclust.relation.trees.density import DensityTree

__all__ = ["DensityTree", "Metric", "Neighbours", "Relation", "Selection", "require_memory"]
