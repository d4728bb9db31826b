"""Settle doubtful points among classes by the directions in which the classes differ."""

import numpy as np
from scipy import sparse
from scipy.special import softmax

from evoclust._support.arrays import Floats, Ints

_ROUNDS, _SHRINKAGE = 5, 0.01
_LEAST_LIKELIHOOD = 0.1  # classes need not be Gaussian, so this may not overrule long odds


def discriminate(points: Floats, weights: Floats, candidates: Ints, odds: Floats) -> Ints:
    """Return one of each point's candidate classes, given their odds on other evidence.

    This is linear discriminant analysis, fitted to its own soft labels by EM (McLachlan, 1975).
    """
    n, width = candidates.shape
    rows, shares = np.arange(n).repeat(width), odds**2
    points = points - np.average(points, axis=0, weights=weights)
    total = (points.T * weights) @ points
    ridge = np.eye(len(total))
    for _ in range(_ROUNDS):
        masses = shares * (weights / shares.sum(axis=1))[:, None]
        members = sparse.csr_array((masses.ravel(), (candidates.ravel(), rows)))
        sums = members @ points
        means = sums / members.sum(axis=1)[:, None]
        within = total - sums.T @ means
        floor = _SHRINKAGE * np.trace(within) / len(total) + 1e-9 * np.trace(total) + 1e-100
        axes = np.linalg.solve(within + floor * ridge, means.T).T * weights.sum()
        logs = [np.sum(axes[each] * (points - means[each] / 2), axis=1) for each in candidates.T]
        shares = odds**2 * (softmax(np.transpose(logs) / 2, axis=1) + _LEAST_LIKELIHOOD) ** 2
    won: Ints = candidates[np.arange(n), shares.argmax(axis=1)]
    return won
