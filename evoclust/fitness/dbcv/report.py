"""DBCV of any labelling, outside a search."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from evoclust._support.arrays import NOISE, Ints
from evoclust.core.clustering import Clustering
from evoclust.fitness.dbcv.global_variant import global_validities
from evoclust.fitness.dbcv.objective import check_dim, dimension, overall, validities
from evoclust.operators.labels import rgf_reorder
from evoclust.relation import Relation

Variant = Literal["authors", "global"]


@dataclass(frozen=True)
class DBCVReport:
    """A DBCV score and its parts.

    Attributes:
        score: The sum over the clusters of their validity times their share of all entities.
        clusters: Each cluster's validity, from -1 to 1, by its label.
        dim: The number of dimensions that was used.
    """

    score: float
    clusters: dict[Any, float]
    dim: float


def dbcv(
    X: Any,
    labels: ArrayLike,
    metric: Any = "euclidean",
    dim: float | None = None,
    variant: Variant = "authors",
) -> float:
    """Return the Density-Based Clustering Validation index, from -1 (worst) to 1 (best).

    Args:
        X: Features, a matrix or a `Relation`.
        labels: Each entity's cluster, as numbers or text; -1 is noise.
        metric: As for `Relation`, such as "precomputed" for a matrix of distances.
        dim: The number of dimensions. By default the number of features; for a matrix, an
            estimate, which `dbcv_report` returns.
        variant: "authors" follows the code of Moulavi et al. (2014). "global" follows
            Christopher Jenness's package, for comparing with numbers published from it.

    >>> round(dbcv([[0], [1], [2], [10], [11], [12], [50]], [0, 0, 0, 1, 1, 1, -1]), 3)
    0.843
    """
    return dbcv_report(X, labels, metric, dim, variant).score


def dbcv_report(
    X: Any,
    labels: ArrayLike,
    metric: Any = "euclidean",
    dim: float | None = None,
    variant: Variant = "authors",
) -> DBCVReport:
    """Like `dbcv`, but return each cluster's validity and the dimension along with the score."""
    if variant not in ("authors", "global"):
        raise ValueError(f"variant must be 'authors' or 'global', not {variant!r}")
    check_dim(dim)
    relation = Relation.of(X, metric)
    names, codes = _number(labels, len(relation), with_noise=variant == "authors")
    clustering, dim = Clustering(codes), dim or dimension(relation)
    if variant == "authors":
        validity = validities(relation, clustering, dim)
    else:
        validity = global_validities(relation, clustering, dim, names)
    clusters = dict(zip(names, validity.tolist(), strict=True))
    return DBCVReport(overall(clustering, validity), clusters, dim)


def _number(labels: ArrayLike, size: int, with_noise: bool) -> tuple[list[Any], Ints]:
    """Return the clusters' names in order of appearance, and each entity's place among them."""
    is_whole = isinstance(labels, np.ndarray) and labels.dtype.kind == "i"
    # As objects, a NaN among strings is not turned into the string "nan".
    array = np.asarray(labels, dtype=None if is_whole else object)
    if array.shape != (size,):
        raise ValueError(
            f"labels must hold one label for each of the {size} entities, "
            f"but has the shape {array.shape}"
        )
    if is_whole and with_noise:
        numbers = rgf_reorder(array)
        named = np.empty(numbers.max() + 2, array.dtype)  # the spare last entry serves noise
        named[numbers] = array
        return named[:-1].tolist(), numbers
    values = array.tolist()
    codes = dict.fromkeys(values, NOISE)
    for name in codes:
        if not isinstance(name, str | bytes | Real | np.bool_) or name != name:
            raise ValueError(
                f"label {[value is name for value in values].index(True)} is {name!r}; "
                "labels must be numbers or text, with -1 for noise"
            )
    names = [name for name in codes if not (with_noise and name in (NOISE, str(NOISE)))]
    codes.update(zip(names, range(len(names)), strict=True))
    return names, np.fromiter(map(codes.get, values), np.int32, size)
