"""The paper's data sets, Gaussians at any size, and noise for any other. Noise is -1."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_iris, make_blobs
from sklearn.preprocessing import minmax_scale


def paper_gaussians(seed: int = 0, noise: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """The paper's 900 points in three 8-dimensional Gaussians, plus `noise` uniform points."""
    rng = np.random.default_rng(seed)
    covariance = np.full((8, 8), 0.05) + 0.45 * np.eye(8)
    parts = [rng.multivariate_normal(np.full(8, centre), covariance, 300) for centre in (1, 4, 7)]
    points = np.vstack([*parts, rng.uniform(1, 7, (noise, 8))])
    labels = np.repeat([0, 1, 2, -1], [300, 300, 300, noise])
    order = rng.permutation(len(points))
    return points[order], labels[order]


def add_noise(
    points: np.ndarray, labels: np.ndarray, share: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Append `share` times as many points, uniform in the bounding box."""
    count = round(share * len(points))
    noise = rng.uniform(points.min(axis=0), points.max(axis=0), (count, points.shape[1]))
    return np.vstack([points, noise]), np.concatenate([labels, np.full(count, -1)])


def blobs(n: int, dimensions: int) -> tuple[np.ndarray, np.ndarray]:
    """Six Gaussians with centres within 25 of 0, and 10% uniform noise."""
    inliers = round(0.9 * n)
    points, labels = make_blobs(
        inliers, dimensions, centers=6, center_box=(-25, 25), random_state=7
    )
    return add_noise(points, labels, n / inliers - 1, np.random.default_rng(7))


def noisy_iris(share: float, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Fisher's iris, each feature scaled to [0, 1], with uniform noise."""
    points, labels = load_iris(return_X_y=True)
    return add_noise(minmax_scale(points), labels, share, np.random.default_rng(seed))


def wisconsin(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    """The 699 breast cancer cases, with NaN for the 16 missing values; malignant is 1."""
    features = pd.read_csv(folder / "wisconsin699_features.csv", index_col="id")
    labels = pd.read_csv(folder / "wisconsin699_labels.csv")["label"] == "malignant"
    return features.to_numpy(float), labels.to_numpy(int)
