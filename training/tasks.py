"""Data with reference labels, in which noise is -1, and the score of a clustering against them."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix

from evoclust._support.arrays import NOISE, Floats, Ints, noise_apart


@dataclass(frozen=True)
class Task:
    """Something to cluster, and its right answers.

    Attributes:
        data: Features, a square matrix or a sparse graph.
        references: One or more labellings.
        metric: As for `Relation`.
        name: "group/set".
        corpus: What sets that share data or an origin have in common; they stay in one fold.
        weights: How many times each entity counts; the last thing to be set on a task.
        is_plain: Whether anyone can see the right answer.
    """

    data: Any
    references: list[Ints]
    metric: str = "euclidean"
    name: str = ""
    corpus: str = ""
    weights: Floats | None = None
    is_plain: bool = False

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def labels(self) -> Ints:
        """The first reference."""
        return self.references[0]

    @property
    def n_classes(self) -> int:
        """The number of classes in the first reference."""
        return len(set(self.labels.tolist()) - {NOISE})

    @property
    def is_table(self) -> bool:
        """Whether the data is features."""
        return self.metric not in ("precomputed", "similarity")

    def only(self, rows: Ints) -> "Task":
        """Return the task for some of the entities."""
        data = self.data[rows] if self.is_table else self.data[rows][:, rows]
        return replace(self, data=data, references=[each[rows] for each in self.references])

    def score(self, labels: Ints) -> float:
        """Return the best adjusted Rand index over the references."""
        return max(ari(reference, labels) for reference in self.references)


def ari(first: Ints, second: Ints) -> float:
    """Return the adjusted Rand index, with every noise point as a cluster of its own."""
    return float(adjusted_rand_score(noise_apart(first), noise_apart(second)))


def is_right(truth: Ints, labels: Ints) -> bool:
    """Tell whether all groups are found and whole, with no more, and noise is told from them.

    A tenth of the members may be called noise, a twentieth of a group may lie in another, and a
    quarter of the noise, such as what falls inside a group, may be missed. Singletons are noise.
    """
    truth = np.where(np.bincount(truth + 1)[truth + 1] > 1, truth, -1)
    table = contingency_matrix(np.append(truth, -1), np.append(labels, -1))
    groups = table[1:, 1:]
    if groups.shape[0] != groups.shape[1] or len(set(groups.argmax(axis=1))) < len(groups):
        return False
    is_whole = (groups.max(axis=1) >= np.maximum(1, 0.95 * groups.sum(axis=1) - 1)).all()
    keeps_members = table[1:, 0].sum() <= 0.1 * table[1:].sum()
    return bool(is_whole and keeps_members and table[0, 0] - 1 >= 0.75 * (table[0].sum() - 1))
