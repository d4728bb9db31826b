"""The columns of a table in which each cluster differs from the other entities."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from evoclust._support.arrays import Floats, Ints

_MOST_NAMED, _MOST_PROFILED = 3, 50
_LEAST_EFFECT = 0.5  # Cohen's medium effect
_LEAST_Z = 3  # for a column that did not make the clusters, and so may differ by chance


@dataclass(frozen=True)
class _Contrast:
    """One column, with a value in each array for each cluster.

    Attributes:
        statistic: What `typical` is, such as "mean".
        typical: The cluster's value.
        effects: The gap to the others in standard deviations, or Cohen's h for shares.
        counts: n1 n2 / (n1 + n2), whose root turns an effect into a z-score.
        words: Describes the gap for one cluster.
    """

    statistic: str
    typical: Any
    effects: Floats
    counts: Floats
    words: Callable[[int], str]


def contrast_columns(
    table: Any, making: list[str], labels: Ints, weights: Floats
) -> dict[str, Any]:
    """Return the summary's columns about `table`, of which `making` made the clusters."""
    groups = _Groups(labels, weights)
    with np.errstate(invalid="ignore", divide="ignore"):
        found = {
            title: groups.contrast(title, cells)
            for title, cells in table.items()
            if cells.notna().any()
        }
    used = set(making)
    columns = {"set_apart_by": groups.strongest([c for t, c in found.items() if t in used], 0)}
    if describing := {title: each for title, each in found.items() if title not in used}:
        columns["described_by"] = groups.strongest(list(describing.values()), _LEAST_Z)
    few = next((part for part in (found, describing) if len(part) <= _MOST_PROFILED), {})
    return columns | {f"{each.statistic} {title}": each.typical for title, each in few.items()}


class _Groups:
    """Sums over each cluster, and over all the entities outside it."""

    def __init__(self, labels: Ints, weights: Floats) -> None:
        self.places, self.weights, self.count = labels + 1, weights, int(labels.max()) + 1

    def sums(self, values: Any) -> Floats:
        totals = np.bincount(self.places, self.weights * values, self.count + 1)
        return np.array([totals[1:], totals.sum() - totals[1:]])

    def contrast(self, title: str, cells: Any) -> _Contrast:
        kind, is_given = cells.dtype.kind, cells.notna().to_numpy()
        sizes = self.sums(is_given)
        counts = sizes.prod(axis=0) / sizes.sum(axis=0)
        if kind not in "biufM":
            return self._commonest(title, cells, sizes, counts)
        if kind == "M":
            cells = (cells - pd.Timestamp(0, tz=cells.dt.tz)).dt.total_seconds()
        values = np.nan_to_num(cells.to_numpy(float, na_value=np.nan), posinf=0, neginf=0)
        means = self.sums(values) / sizes
        if kind == "b":
            words = partial(_share_words, [title] * self.count, means)
            return _Contrast("share of", means[0], _cohens_h(means), counts, words)
        given = self.weights * is_given
        deviation = np.sqrt(given @ (values - given @ values / given.sum()) ** 2 / given.sum())
        effects = (means[0] - means[1]) / (deviation if np.ptp(values[is_given]) else np.inf)
        if kind == "M":
            dates = [pd.to_datetime(each.round(), unit="s") for each in means]
            words = partial(_mean_words, title, dates, ("earlier", "later"), "%Y-%m-%d")
            return _Contrast("mean", dates[0].to_numpy(), effects, counts, words)
        words = partial(_mean_words, title, means, ("low", "high"), ".4g")
        return _Contrast("mean", means[0], effects, counts, words)

    def _commonest(self, title: str, cells: Any, sizes: Floats, counts: Floats) -> _Contrast:
        codes, levels = pd.factorize(cells)
        has = codes >= 0
        tallies = sparse.csr_array(
            (self.weights[has], (self.places[has], codes[has])), (self.count + 1, len(levels))
        )
        best, inside = tallies.argmax(axis=1)[1:], tallies.max(axis=1).toarray().ravel()[1:]
        shares = np.array([inside, tallies.sum(axis=0)[best] - inside]) / sizes
        typical = [str(levels[at]) if n else "" for at, n in zip(best, inside, strict=True)]
        words = partial(_share_words, [f"{title} = {level}" for level in typical], shares)
        # A value that one member has, such as its name, says nothing of the cluster.
        effects = _cohens_h(shares).clip(min=0) * (inside > 1)
        return _Contrast("commonest", typical, effects, counts, words)

    def strongest(self, contrasts: list[_Contrast], least_z: float) -> list[str]:
        """Put each cluster's largest effects in words."""
        if not contrasts:
            return [""] * self.count
        effects = np.nan_to_num(np.abs([each.effects for each in contrasts]))
        effects *= effects**2 * [each.counts for each in contrasts] >= least_z**2
        leading = np.argsort(-effects, axis=0, kind="stable")[:_MOST_NAMED].T
        return [
            "; ".join(contrasts[c].words(k) for c in columns if effects[c, k] >= _LEAST_EFFECT)
            for k, columns in enumerate(leading)
        ]


def _cohens_h(shares: Floats) -> Floats:
    inside, outside = 2 * np.arcsin(np.sqrt(shares.clip(0, 1)))
    return np.asarray(inside - outside)


def _share_words(names: list[str], shares: Floats, cluster: int) -> str:
    return f"{names[cluster]} ({shares[0, cluster]:.0%}, others {shares[1, cluster]:.0%})"


def _mean_words(title: str, means: Any, ends: tuple[str, str], form: str, cluster: int) -> str:
    own, others = means[0][cluster], means[1][cluster]
    return f"{title} {ends[int(own > others)]} ({own:{form}}, others {others:{form}})"
