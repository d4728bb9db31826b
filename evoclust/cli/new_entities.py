"""Read a file of new entities, and match it by name to what a model was fitted to."""

import re
import shutil
import sys
import tempfile
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from evoclust._support.text import listing
from evoclust.cli.paths import naming, read_input
from evoclust.cli.spelling import KINDS
from evoclust.estimators.density import DensityClusterer
from evoclust.preparation import Preparation
from evoclust.readers import Reading
from evoclust.relation import Relation

_NO_REMEDY = re.compile(r", or pass (missing='drop'|drop=\[.*?\])")


def read_new(arguments: Namespace, model: DensityClusterer) -> tuple[Reading, Any]:
    """Return how FILE was read, and its entities in the form that `model.place` takes."""
    known = model._known
    kind = KINDS.get(str(known.metric), "features")
    if arguments.kind not in (None, kind):
        raise ValueError(f"--kind {arguments.kind} contradicts the model, whose data holds {kind}")
    try:
        if known.features is None:
            return _against_fitted(arguments, model, kind)
        return _features(arguments, model)
    except ValueError as error:  # the model has settled which columns count, and what a gap means
        raise ValueError(_NO_REMEDY.sub("", str(error))) from error


def _features(arguments: Namespace, model: DensityClusterer) -> tuple[Reading, Any]:
    known = model._known
    if arguments.columns:
        raise ValueError("the model chooses its own columns of features: drop --columns")
    if model.preparation_:
        reading = read_input(arguments, preparation=model.preparation_)
        return reading, reading
    if sparse.issparse(known.features):
        reading = read_input(arguments, kind="features", scale="none")
        return reading, reading.relation.features
    reading = _as_written(arguments, known.column_names, known.features.shape[1])
    return reading, reading.table if known.column_names else reading.table.to_numpy()


def _as_written(arguments: Namespace, titles: tuple[str, ...] | None, width: int) -> Reading:
    """Read the columns with these titles, or else all `width` of them, without any preparation."""
    if titles:
        steps = Preparation(list(titles), metric="nan_euclidean", missing="keep")
        # Any stated `missing` lets infinite values through.
        reading = read_input(arguments, preparation=steps, missing="drop")
        return replace(reading, table=reading.table[list(titles)], notes=())
    reading = read_input(arguments, kind="features", scale="none", metric="nan_euclidean")
    with naming(arguments.file):
        if reading.table is None:
            raise ValueError(
                "the model takes a dense table or a list of pairs, not a sparse matrix"
            )
        if reading.table.shape[1] != width:
            raise ValueError(
                f"the model has no names for its {width:,} columns, so the file must have just "
                f"those, in order, but it has {reading.table.shape[1]:,}"
            )
    return replace(reading, notes=("columns were matched by position",))


def _against_fitted(
    arguments: Namespace, model: DensityClusterer, kind: str
) -> tuple[Reading, Any]:
    """Read a column for each fitted entity, or else pairs among the fitted and the new."""
    if arguments.file == "-":  # it may be read twice
        with tempfile.TemporaryDirectory() as folder:
            with (copy := Path(folder, "standard input")).open("wb") as file:
                shutil.copyfileobj(sys.stdin.buffer, file)
            return _against_fitted(Namespace(**vars(arguments) | {"file": str(copy)}), model, kind)
    # Without logarithms, the small similarities of a square would be lost in its distances.
    known, scale = model._known, "log" if model.log_scale_ else "none"
    try:
        reading = _as_written(arguments, known.names, len(known))
    except ValueError as not_columns:
        try:
            return _from_pairs(read_input(arguments, kind=kind, scale=scale), known)
        except ValueError as not_pairs:
            if str(not_pairs) == str(not_columns):
                raise
            raise ValueError(
                f"expected a row for each new entity and a column for each fitted one "
                f"({not_columns}), or a list of pairs ({not_pairs})"
            ) from None
    cells = reading.table.to_numpy(float)
    if np.isnan(cells).any() and not set(reading.ids).isdisjoint(known.names or ()):
        # A triangle of old and new.
        return _from_pairs(read_input(arguments, kind=kind, scale=scale), known)
    cells = np.where(np.isnan(cells), -np.inf if known.is_similarity else np.inf, cells)
    return replace(reading, kind=kind, layout="table against the fitted entities"), cells


def _from_pairs(reading: Reading, known: Relation) -> tuple[Reading, Any]:
    """Return the entities that were not fitted, or all if all were, against the fitted ones."""
    fitted = pd.Index(known.names or np.arange(len(known)).astype(str))
    places, relation = fitted.get_indexer(reading.ids), reading.relation
    old, new = np.flatnonzero(places >= 0), np.flatnonzero(places < 0)
    if not len(old) or not (relation.names or len(relation) == len(known)):
        raise ValueError(f"the file names none of the fitted {listing(list(fitted), 3)}")
    new = new if len(new) else old
    if relation.edges is not None:
        cells = relation.edges[new][:, old].tocoo()
        rows, columns, values = cells.row, cells.col, cells.data
    else:
        block = relation.block(new, old)
        rows, columns = np.nonzero(block < np.inf)
        top, values = relation.top_similarity, block[rows, columns]
        values = values if top is None else top - values
    if reading.log_scale:  # the model takes the file's values, and has an offset of its own
        values = reading.log_scale.undo(values)
    data = sparse.csr_array((values, (rows, places[old][columns])), (len(new), len(known)))
    notes = (*reading.notes, f"{len(old):,} of the {len(known):,} fitted entities occur")
    return replace(reading, relation=relation.subset(new), notes=notes), data
