"""What a command found: a dictionary for scripts, and the same in lines for people."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from evoclust._support.arrays import Ints
from evoclust.core.clustering import Clustering
from evoclust.readers import Reading

_SIZES_SHOWN = 20


def summarise(reading: Reading, clustering: Clustering) -> dict[str, Any]:
    """Return how the file was read and what `clustering` is like, in types that JSON has."""
    source = {"kind": reading.kind, "layout": reading.layout, "notes": list(reading.notes)}
    return {"input": source, "n_entities": len(reading.relation)} | outline(reading, clustering)


def outline(reading: Reading, clustering: Clustering) -> dict[str, Any]:
    """Return a clustering's sizes, parameters and scores."""
    parameters = dict(clustering.parameters)
    if "eps" in parameters and reading.unit != 1:
        parameters["eps_km"] = parameters.pop("eps") * reading.unit
    return counts(clustering.labels) | {
        "parameters": _plain(parameters),
        "scores": _plain(clustering.scores),
    }


def counts(labels: Ints, n_clusters: int = 0) -> dict[str, Any]:
    """Return the sizes of the noise and of at least `n_clusters` clusters."""
    noise, *sizes = np.bincount(labels + 1, minlength=n_clusters + 1).tolist()
    return {"n_clusters": len(sizes), "cluster_sizes": sizes, "n_noise": noise}


def describe(source: str, summary: dict[str, Any]) -> str:
    """Return the summary as text, after an account of its `source`."""
    sizes, noise = summary["cluster_sizes"], summary["n_noise"]
    shown = ", ".join(map(str, sizes[:_SIZES_SHOWN])) + ", ..." * (len(sizes) > _SIZES_SHOWN)
    lines = {
        "Read": source,
        "Given": summary.get("given"),
        "Labels": summary.get("matched") and f"matched {summary['matched']}",
        "Search": summary.get("method")
        and "{method}, seed {seed}, {generations} generation(s)".format_map(summary),
        "Clusters": f"{len(sizes)} (sizes {shown})" if sizes else "0",
        "Noise": f"{noise:,} ({noise / summary['n_entities']:.1%})",
        "Parameters": _pairs(summary.get("parameters", {})),
        "Scores": _pairs(summary.get("scores", {})),
        "Meaning": "\n  - ".join(summary.get("meaning", ())),
        "Trust": "\n  - ".join(summary.get("trust", ())),
        "Levels": _levels(summary.get("levels", ())),
        "Front": "front" in summary and f"{len(summary['front'])} clusterings; --json lists them",
        "Wrote": ", ".join(summary.get("wrote", ())),
    }
    return "\n".join(f"{title}: {text}" for title, text in lines.items() if text)


def _levels(levels: list[dict[str, Any]]) -> str:
    each = (f"{level['n_clusters']:,} ({level['confidence']:.2f})" for level in levels)
    return f"{', '.join(each)} clusters (confidence)" if len(levels) > 1 else ""


def _plain(numbers: Mapping[str, Any]) -> dict[str, float | None]:
    return {
        name: np.asarray(value).item() if math.isfinite(value) else None
        for name, value in numbers.items()
    }


def _pairs(numbers: Mapping[str, float | None]) -> str:
    return ", ".join(
        f"{name} = {math.inf if value is None else value:.6g}" for name, value in numbers.items()
    )
