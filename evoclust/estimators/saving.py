"""The model file: a NumPy archive of a JSON header and plain arrays, with no pickle."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from evoclust._support.files import atomic_write
from evoclust.estimators.dbscan_rc import DBSCANRC
from evoclust.estimators.density import DensityClusterer
from evoclust.estimators.findings import StoredFindings, StoredReport
from evoclust.estimators.multi_density import MultiDensityRC
from evoclust.preparation import LogScale, Preparation
from evoclust.relation import Relation

VERSION = 2  # format 1 has no log scale, and no whitening in its preparation

_ESTIMATORS = {kind.__name__: kind for kind in (MultiDensityRC, DBSCANRC)}
_ATTRIBUTES = "labels_", "n_clusters_", "n_features_in_", "outlier_scores_"
_CSR_PARTS = "data", "indices", "indptr"


def save(model: DensityClusterer, path: str | PathLike[str]) -> None:
    """Replace `path` with a fitted model."""
    known, findings = model._known, model._findings
    if callable(known.metric):
        raise ValueError(
            "a function as the metric cannot be saved, since a model file holds no code; "
            "fit to the matrix of its distances"
        )
    name, kind = next(each for each in _ESTIMATORS.items() if isinstance(model, each[1]))
    summary = {title: cells.to_numpy() for title, cells in findings.summary.items()}
    content = {
        "version": VERSION,
        "estimator": name,
        "parameters": _parameters(model, kind),
        "attributes": {each: getattr(model, each) for each in (*_ATTRIBUTES, *kind._placing)},
        "feature_names": getattr(model, "feature_names_in_", None),
        "preparation": model.preparation_ and asdict(model.preparation_),
        "log_scale": model.log_scale_ and asdict(model.log_scale_),
        "known": _prediction_data(known),
        "report": {each: getattr(findings.report, each) for each in StoredReport._fields},
        "n_modelled": findings.n_modelled,
        "medoids": findings.medoids,
        "summary": list(summary.items()),
    }
    arrays: dict[str, Any] = {}

    def set_aside(value: Any) -> Any:
        if isinstance(value, np.generic) or value.dtype == object:
            return value.tolist()
        arrays[key := str(len(arrays))] = value
        return {"array": key}

    header = np.frombuffer(json.dumps(content, default=set_aside).encode(), np.uint8)
    with atomic_write(path) as file:
        np.savez(file, evoclust_model=header, **arrays)


def _parameters(model: DensityClusterer, kind: type[DensityClusterer]) -> dict[str, Any]:
    """Return the settings, with a fitness by name and without what belonged to one run."""
    parameters = {name: getattr(model, name) for name in kind().get_params()}
    if model.fitness is not None and hasattr(model, "result_"):
        names = list(model.result_.best.scores)
        parameters["fitness"] = names if len(names) > 1 else names[0]
    if not isinstance(model.random_state, int | np.integer):
        parameters["random_state"] = None
    return parameters | {"checkpoint": None}


def _prediction_data(known: Relation) -> dict[str, Any]:
    """Return what new entities are measured against; they bring a matrix's cells themselves."""
    features = known.features
    if sparse.issparse(features):
        features = {"shape": features.shape} | {p: getattr(features, p) for p in _CSR_PARTS}
    return {
        "metric": known.metric,
        "size": len(known),
        "names": known.names,
        "columns": known.column_names,
        "features": features,
        "top_similarity": known.top_similarity,
    }


def load(path: str | PathLike[str]) -> DensityClusterer:
    """Read what a density estimator's `save` wrote. Nothing in the file is unpickled or run.

    The model predicts and shows its fitted attributes as it did when it was saved. It has no
    `result_` or `front_`.
    """
    with Path(path).open("rb") as file:
        try:
            arrays = np.load(file, allow_pickle=False)
            header = arrays["evoclust_model"].tobytes()
            content = json.loads(header, object_hook=lambda part: _with_array(part, arrays))
            if (version := content["version"]) in range(1, VERSION + 1):
                return _restored(content)
        except MemoryError:
            raise
        except Exception as error:  # zipfile, NumPy and json have many ways to say so
            raise ValueError(f"{path} is damaged, or is not a saved evoclust model") from error
    raise ValueError(
        f"{path} has model format {version}, and this evoclust reads up to {VERSION}: upgrade it"
    )


def _with_array(part: dict[str, Any], arrays: Mapping[str, Any]) -> Any:
    is_reference = len(part) == 1 and isinstance(part.get("array"), str)
    return arrays[part["array"]] if is_reference else part


def _restored(content: dict[str, Any]) -> DensityClusterer:
    model: DensityClusterer = _ESTIMATORS[content["estimator"]](**content["parameters"])
    if isinstance(model.n_clusters, list):
        model.n_clusters = tuple(model.n_clusters)
    for name in *_ATTRIBUTES, *model._placing:
        setattr(model, name, content["attributes"][name])
    if content["feature_names"] is not None:
        model.feature_names_in_ = np.array(content["feature_names"], object)
    model._known = _relation(**content["known"])
    steps, log_scale = content["preparation"], content.get("log_scale")
    model.preparation_ = steps and Preparation(**steps).with_whitening(model._known.features)
    model.log_scale_ = LogScale(**log_scale) if log_scale else None
    model._metric = model._known.metric
    summary = pd.DataFrame(dict(content["summary"])).rename_axis("cluster")
    report = StoredReport(**content["report"])
    model._findings = StoredFindings(report, content["n_modelled"], content["medoids"], summary)
    return model


def _relation(
    metric: str, size: int, names: Any, columns: Any, features: Any, top_similarity: float | None
) -> Relation:
    if features is None:  # a graph without links reads new cells as the whole matrix did
        features = sparse.diags_array(np.full(size, top_similarity or 0.0))
    elif isinstance(features, dict):
        features = sparse.csr_array(
            tuple(features[p] for p in _CSR_PARTS), tuple(features["shape"])
        )
    elif columns:
        features = pd.DataFrame(features, columns=columns, copy=False)
    return Relation(features, metric, names=names)
