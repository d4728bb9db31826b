"""`evoclust cluster`: from a file to labels, a summary and a picture."""

import io
import json
import math
import sys
import warnings
from argparse import Namespace
from pathlib import Path
from typing import Any

import evoclust
from evoclust._support.arrays import NOISE
from evoclust.cli.arguments import METHODS
from evoclust.cli.labels import check_fits, save, write_labels
from evoclust.cli.paths import check_outputs, read_input
from evoclust.cli.summary import describe, outline, summarise
from evoclust.fitness import get_objective
from evoclust.readers import Reading

_PICTURE_SUFFIXES = (".png", ".pdf", ".svg", ".jpg", ".jpeg")


def run(arguments: Namespace) -> None:
    """Check what can be checked at once, then read, search and write."""
    output, plot = None if arguments.output == "-" else arguments.output, arguments.plot
    check_outputs(
        arguments.file, {"-o": output, "--plot": plot, "--checkpoint": arguments.checkpoint}
    )
    if plot and Path(plot).suffix.lower() not in _PICTURE_SUFFIXES:
        raise ValueError(f"--plot {plot} must end in one of {', '.join(_PICTURE_SUFFIXES)}")
    estimator = _make_estimator(arguments)
    reading = read_input(arguments)
    ids = reading.by_row(reading.ids)
    check_fits(output, ids)

    result = estimator.fit(reading.relation).result_
    columns = {"cluster": reading.by_row(estimator.labels_.tolist(), NOISE)}
    if arguments.outlier_scores:
        columns["outlier_score"] = reading.by_row(estimator.outlier_scores_.tolist(), math.inf)
    summary = summarise(reading, result.best) | {
        "method": arguments.method,
        "seed": arguments.seed,
        "generations": len(result.logbook) - 1,
        "wrote": [path for path in (output, plot) if path],
    }
    if len(result.best.scores) > 1:
        summary["front"] = [outline(reading, clustering) for clustering in result.front]
    if arguments.json and not output:
        summary["labels"] = {"id": list(ids), **columns}
    else:
        write_labels(output, ids, columns)
    if plot:
        _draw(plot, estimator, reading)
    if arguments.json:
        print(json.dumps(summary))
    else:
        print(describe(reading, summary), file=sys.stdout if output else sys.stderr)


def _make_estimator(arguments: Namespace) -> Any:
    if arguments.method == "smcr":
        if not isinstance(arguments.clusters, int):
            raise ValueError("--method smcr needs one number of clusters, such as --clusters 3")
        if arguments.max_noise is not None or arguments.outlier_scores:
            raise ValueError("--method smcr marks no noise: drop --max-noise and --outlier-scores")
    objectives = [get_objective(name) for name in arguments.fitness or ()]
    parameters = {
        "fitness": objectives[0] if len(objectives) == 1 else objectives or None,
        "n_clusters": arguments.clusters,
        "min_cluster_size": arguments.min_cluster_size,
        "max_noise": arguments.max_noise,
        "population_size": arguments.population_size,
        "generations": arguments.generations,
        "random_state": arguments.seed,
        "n_workers": arguments.workers,
        "checkpoint": arguments.checkpoint,
    }
    given = {name: value for name, value in parameters.items() if value is not None}
    return getattr(evoclust, METHODS[arguments.method])(**given)


def _draw(path: str, estimator: Any, reading: Reading) -> None:
    from matplotlib.figure import Figure

    from evoclust.plots import plot_overview

    picture = io.BytesIO()
    figure = plot_overview(estimator, reading.relation, unit=reading.unit, figure=Figure())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # one for each letter that the font lacks
        figure.savefig(picture, format=Path(path).suffix[1:].lower(), dpi=130)
    save(path, picture.getvalue())
