"""What a command found: a dictionary for scripts, and the same in lines for people."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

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
    return {
        "n_clusters": clustering.n_clusters,
        "cluster_sizes": clustering.sizes.tolist(),
        "n_noise": len(clustering.labels) - int(clustering.sizes.sum()),
        "parameters": _plain(parameters),
        "scores": _plain(clustering.scores),
    }


def describe(reading: Reading, summary: dict[str, Any]) -> str:
    """Return the summary as text."""
    sizes, noise = summary["cluster_sizes"], summary["n_noise"]
    shown = ", ".join(map(str, sizes[:_SIZES_SHOWN])) + ", ..." * (len(sizes) > _SIZES_SHOWN)
    lines = {
        "Read": str(reading),
        "Labels": summary.get("matched") and f"matched {summary['matched']}",
        "Search": summary.get("method")
        and "{method}, seed {seed}, {generations} generations".format_map(summary),
        "Clusters": f"{len(sizes)} (sizes {shown})" if sizes else "0",
        "Noise": f"{noise:,} ({noise / summary['n_entities']:.1%})",
        "Parameters": _pairs(summary["parameters"]),
        "Scores": _pairs(summary["scores"]),
        "Front": "front" in summary and f"{len(summary['front'])} clusterings; --json lists them",
        "Wrote": ", ".join(summary.get("wrote", ())),
    }
    return "\n".join(f"{title}: {text}" for title, text in lines.items() if text)


def _plain(numbers: Mapping[str, Any]) -> dict[str, float | None]:
    return {
        name: np.asarray(value).item() if math.isfinite(value) else None
        for name, value in numbers.items()
    }


def _pairs(numbers: Mapping[str, float | None]) -> str:
    return ", ".join(
        f"{name} = {math.inf if value is None else value:.6g}" for name, value in numbers.items()
    )
