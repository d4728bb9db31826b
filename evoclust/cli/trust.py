"""Say in words how far a clustering can be trusted."""

from collections.abc import Mapping
from typing import Any

import numpy as np

# Grades of the expected adjusted Rand index, each with its lower end.
_GRADES = {
    "high": (0.8, "the clusters are clear"),
    "moderate": (0.55, "the main groups are likely, but some are split, merged or blurred"),
    "low": (0.35, "take the clusters as a suggestion, and check them against what you know"),
    "very low": (-np.inf, "there is no clear structure, and these clusters may well be arbitrary"),
}
_RIVAL_GAP = 0.05  # a level whose confidence is this near may as well be the right one


def judge(estimator: Any) -> dict[str, Any]:
    """Return a density estimator's confidence and levels, and the same in sentences."""
    confidence, count = estimator.confidence_, estimator.n_clusters_
    levels = [
        {"n_clusters": int(labels.max()) + 1, "confidence": own}
        for labels, own in zip(estimator.levels_, estimator.level_confidences_, strict=True)
    ]
    grade = _grade(confidence)
    if count < 2:
        found = "the entities form one group" if count else "every entity is noise"
        trust = [f"there is no clear structure: {found} (confidence {confidence:.2f})"]
    else:
        trust = [f"{grade} (confidence {confidence:.2f} of 1): {_GRADES[grade][1]}"]
    rivals = [
        f"{level['n_clusters']:,}"
        for level in levels
        if level["n_clusters"] != count and level["confidence"] >= confidence - _RIVAL_GAP
    ]
    if rivals and grade != "very low":
        trust.append(
            f"the level is doubtful: {' or '.join(rivals)} clusters fit about as well as "
            f"{count:,}; --levels writes them all"
        )
    modelled, total = estimator.n_modelled_, len(estimator.labels_)
    if modelled < total and hasattr(estimator, "eps_"):  # DBSCAN itself labels every entity
        trust.append(f"the clusters were judged on a sample of {modelled:,} entities")
    elif modelled < total:
        trust.append(
            f"a sample of {modelled:,} entities was modelled, and the other {total - modelled:,} "
            "were placed by their neighbours"
        )
    return {"confidence": confidence, "levels": levels, "n_modelled": modelled, "trust": trust}


def explain(scores: Mapping[str, float]) -> list[str]:
    """Return what the scores that `evoclust score` gives by default mean."""
    meanings = []
    if "valleys" in scores:
        meanings.append(
            "valleys is the agreement (adjusted Rand index) to expect between these labels and the "
            f"true groups, from 0 for chance to 1; this is {_grade(scores['valleys'])}"
        )
    if "dbcv" in scores:
        meanings.append(
            "dbcv runs from -1 to 1, and is positive if the clusters are denser than the gaps "
            "between them"
        )
    return meanings


def _grade(confidence: float) -> str:
    return next(grade for grade, (least, _) in _GRADES.items() if confidence >= least)
