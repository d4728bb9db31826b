"""Operators on bit strings and label vectors, for any DEAP run. They draw from `random`."""

from evoclust.operators.bits import (
    cross_one_point,
    cross_uniform,
    decode_integers,
    encode_integers,
    flip_bits,
    numpy_generator,
    random_bits,
    to_fraction,
    to_integer,
)
from evoclust.operators.labels import merge_to_k, repair_labels, rgf_reorder, split_to_k
from evoclust.operators.survival import (
    crowded_tournament,
    keep_best,
    keep_distinct,
    keep_undominated,
)

__all__ = [
    "cross_one_point",
    "cross_uniform",
    "crowded_tournament",
    "decode_integers",
    "encode_integers",
    "flip_bits",
    "keep_best",
    "keep_distinct",
    "keep_undominated",
    "merge_to_k",
    "numpy_generator",
    "random_bits",
    "repair_labels",
    "rgf_reorder",
    "split_to_k",
    "to_fraction",
    "to_integer",
]
