"""Coordinates for entities that have only distances."""

from typing import NamedTuple

import numpy as np

from evoclust._support.arrays import Floats, Ints

_SHORTCUT, _LEAST_MISFIT, _ROOT_GAIN = 1.05, 0.03, 30  # margins for rounding


class Embedding(NamedTuple):
    """Points whose Euclidean distances approximate the given ones.

    Attributes:
        points: The coordinates, widest axis first.
        residuals: Each point's squared distance from the space that the axes span.
        variances: The variance of the landmarks along every axis, of which some may be negative.
    """

    points: Floats
    residuals: Floats
    variances: Floats


def scale_classically(to_landmarks: Floats, landmarks: Ints, dimensions: int) -> Embedding:
    """Return landmark MDS (de Silva and Tenenbaum, 2004) in at most so many dimensions.

    Args:
        to_landmarks: The finite distances from each entity to each landmark.
        landmarks: The rows that are the landmarks.
        dimensions: The most axes to keep.
    """
    squares = np.square(to_landmarks)
    means = squares[landmarks].mean(axis=0)
    from_centre = squares.mean(axis=1) - means.mean() / 2
    products = (from_centre[:, None] + (means - means.mean() / 2) - squares) / 2
    values, axes = np.linalg.eigh(products[landmarks])
    values, axes = values[::-1], axes[:, ::-1]
    # An axis that is no wider than the most negative one only shows that the data is not Euclidean.
    floor = max(-values[-1], 1e-13 * values[0], np.finfo(float).tiny)
    kept = np.clip(np.count_nonzero(values > floor), 1, dimensions)
    points = products @ (axes[:, :kept] / np.sqrt(np.maximum(values[:kept], floor)))
    residuals = (from_centre - np.square(points).sum(axis=1)).clip(min=0)
    return Embedding(points, residuals, values / len(landmarks))


def are_squares(distances: Floats) -> bool:
    """Tell whether a matrix holds squares of Euclidean distances, as 1 less a correlation does.

    Such a matrix breaks the triangle inequality often, and not just in a wrong cell or two. It is
    far from Euclidean, while its root is not.
    """
    detours = (distances[:, :, None] + distances).min(axis=1)
    if np.count_nonzero(distances > _SHORTCUT * detours) <= len(distances):
        return False
    given, root = (_non_euclidean_share(distances**power) for power in (1, 0.5))
    return given > max(_LEAST_MISFIT, _ROOT_GAIN * root)


def _non_euclidean_share(distances: Floats) -> float:
    variances = scale_classically(distances, np.arange(len(distances)), 1).variances
    return float(-variances[-1] / variances[0])


def principal_axes(points: Floats, dimensions: int) -> Floats:
    """Return the points, centred, along at most so many of their widest axes."""
    centred = points - points.mean(axis=0)
    along: Floats = centred @ np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :dimensions]
    return along
