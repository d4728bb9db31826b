"""Tell distances from similarities, or ask."""

from typing import Any

import numpy as np

from evoclust._support.arrays import Floats, Ints
from evoclust.readers.reading import Job

FEWEST_TELLING = 8  # entities whose values show what they are
_JUDGES = 150  # entities whose rows are looked at
# Evidence is in standard deviations of a sign test, scaled to a number of votes in this range: a
# handful of votes then proves little, and among very many only a clear majority counts.
_VOTES = (8, 20)
_PROVES_DISTANCE = 1.6
_REFUTES_DISTANCE = -2.2
_UNSURE = "alike entities have large values, yet the diagonal is zero or absent"


def likely_kind(values: Any) -> tuple[str | None, str]:
    """Return the kind that a symmetric matrix, dense or CSR, seems to be, if any, and why.

    NaN marks what the file does not give.
    """
    diagonal = values.diagonal()
    judges = np.unique(np.linspace(0, len(diagonal) - 1, _JUDGES).astype(int))
    largest = np.array([_row(values, entity)[1].max(initial=-np.inf) for entity in judges])
    own = diagonal[~np.isnan(diagonal)]
    if (np.abs(own) > 1e-3 * largest.max(initial=0)).any():
        # Alignment scores and the like are now and then higher for a pair than for oneself.
        if (own > 0).all() and np.mean(diagonal[judges] < largest) <= 0.1:
            return "similarity", "each entity scores highest with itself"
        return None, "the diagonal is neither zero nor the largest value of each row"
    if (evidence := _evidence_for_distance(values, judges)) <= _REFUTES_DISTANCE:
        return "similarity", _UNSURE
    if len(own):
        return "distance", "the diagonal is zero"
    if evidence >= _PROVES_DISTANCE:
        return "distance", "alike entities have small values"
    return None, "there is no diagonal to tell by"


def find_kind(job: Job, values: Any) -> str:
    """Return the kind that the caller states or that the values show, or ask."""
    if job.kind:
        return job.kind
    kind, reason = likely_kind(values)
    if not kind and job.usually_distance and np.isnan(values.diagonal()).all():
        kind, reason = "distance", "as is usual in this format"
    if not kind or reason == _UNSURE:
        kinds = [kind] if kind else ["distance", "similarity"]
        choices = " or ".join(f"kind={each!r}" for each in kinds)
        raise ValueError(f"cannot tell what the values are: {reason}; pass {choices}")
    job.notes.insert(0, f"taken as {kind}: {reason}")
    return kind


def spans_magnitudes(cells: Floats) -> bool:
    """Tell whether values run over dozens of orders of magnitude, as E-values and p-values do."""
    sample = np.unique(cells.flat[:: 1 + cells.size // 20_011])
    orders = np.log10(sample[(sample > 0) & (sample < np.inf)], dtype=float)
    least, low, high, most = np.percentile(orders if len(orders) > 3 else [0], [0, 25, 75, 100])
    return bool(most - least > 20 and high - low > 3)


def _evidence_for_distance(values: Any, judges: Ints) -> float:
    """Ask whether an entity resembles its lowest-valued partner more than its highest-valued.

    It does if the values are distances, and the reverse holds for similarities.
    """
    votes = []
    for entity in judges:
        partners, cells = _row(values, entity)
        if len(partners) > 2:
            lowest = _unlikeness(values, entity, partners[cells.argmin()])
            highest = _unlikeness(values, entity, partners[cells.argmax()])
            lead = highest - lowest
            votes.append(np.sign(lead) * (np.abs(lead) > (0.15, 0)))  # a stray gap says nothing
    cast = max(_VOTES[0], np.nansum(np.abs(votes)))
    return float(np.nansum(votes) / cast * np.sqrt(min(cast, _VOTES[1])))


def _unlikeness(values: Any, first: int, second: int) -> Floats:
    """Return the share of partners that two entities lack in common, and how the rest differ."""
    (partners, cells), (others, other_cells) = _row(values, first), _row(values, second)
    _, mine, theirs = np.intersect1d(partners, others, assume_unique=True, return_indices=True)
    unshared = 1 - len(mine) / max(1, np.sqrt((len(partners) - 1) * (len(others) - 1)))
    gaps = cells[mine] - other_cells[theirs]
    spread = np.abs(gaps - gaps.mean()).mean() if len(gaps) > 1 else np.nan
    return np.array([unshared, spread])


def _row(values: Any, entity: int) -> tuple[Ints, Floats]:
    """Return the other entities for which `entity` has a finite value, and those values."""
    if isinstance(values, np.ndarray):
        partners, cells = np.arange(len(values)), values[entity]
    else:
        stored = slice(*values.indptr[entity : entity + 2])
        partners, cells = values.indices[stored], values.data[stored]
    known = np.isfinite(cells) & (partners != entity)
    return partners[known], cells[known].astype(np.float64)
