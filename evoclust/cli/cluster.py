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
from evoclust.cli.knowledge import account, read_with_knowledge
from evoclust.cli.paths import check_outputs
from evoclust.cli.summary import describe, outline, summarise
from evoclust.cli.tables import check_fits, save, write_table
from evoclust.cli.trust import judge
from evoclust.fitness import get_objective
from evoclust.readers import Reading

_PICTURE_SUFFIXES = (".png", ".pdf", ".svg", ".jpg", ".jpeg")
_DENSITY_ONLY = (
    *("max_noise", "sample_size", "outlier_scores", "probabilities", "levels", "summary", "save"),
    *("weight", "known", "must_link", "cannot_link"),
)


def run(arguments: Namespace) -> None:
    """Check what can be checked at once, then read, search and write."""
    output, plot = None if arguments.output == "-" else arguments.output, arguments.plot
    outputs = {"-o": output} | _options(arguments, "summary", "save", "plot")
    inputs = _options(arguments, "known", "must_link", "cannot_link")
    check_outputs(arguments.file, outputs | _options(arguments, "checkpoint"), inputs)
    if plot and Path(plot).suffix.lower() not in _PICTURE_SUFFIXES:
        raise ValueError(f"--plot {plot} must end in one of {', '.join(_PICTURE_SUFFIXES)}")
    estimator = _make_estimator(arguments)
    reading, known = read_with_knowledge(arguments)
    ids = reading.by_row(reading.ids)
    check_fits(output, ids)

    has_report = arguments.method != "smcr"
    result = estimator.fit(reading if has_report else reading.relation, **known).result_
    summary = summarise(reading, result.best) | {
        "method": arguments.method,
        "seed": arguments.seed,
        "generations": len(result.logbook) - 1,
        "wrote": [path for path in outputs.values() if path],
    }
    summary |= judge(estimator) if has_report else {}
    summary |= {"given": account(known)} if known else {}
    if len(result.best.scores) > 1:
        summary["front"] = [outline(reading, clustering) for clustering in result.front]
    columns = {"id": ids} | _columns(arguments, estimator, reading)
    if arguments.json and not output:
        summary["labels"] = columns
    else:
        write_table(output, columns)
    if arguments.summary:
        table = estimator.summary().reset_index().astype(object)
        write_table(arguments.summary, table.where(table.notna(), None).to_dict("list"), "clusters")
    if arguments.save:
        estimator.save(arguments.save)
    if plot:
        _draw(plot, estimator, reading)
    if arguments.json:
        print(json.dumps(summary))
    else:
        print(describe(str(reading), summary), file=sys.stdout if output else sys.stderr)


def _options(arguments: Namespace, *names: str) -> dict[str, Any]:
    return {f"--{name.replace('_', '-')}": getattr(arguments, name) for name in names}


def _columns(arguments: Namespace, estimator: Any, reading: Reading) -> dict[str, list[Any]]:
    columns: dict[str, tuple[Any, float]] = {"cluster": (estimator.labels_, NOISE)}
    if arguments.probabilities:
        columns["probability"] = estimator.probabilities_, 0.0
    if arguments.outlier_scores:
        columns["outlier_score"] = estimator.outlier_scores_, math.inf
    if arguments.levels:
        columns |= {f"level_{at}": (each, NOISE) for at, each in enumerate(estimator.levels_, 1)}
    return {title: reading.by_row(each.tolist(), fill) for title, (each, fill) in columns.items()}


def _make_estimator(arguments: Namespace) -> Any:
    if arguments.method == "smcr":
        if not isinstance(arguments.clusters, int):
            raise ValueError("--method smcr needs one number of clusters, such as --clusters 3")
        options = _options(arguments, *_DENSITY_ONLY)
        if asked := [
            flag for flag, value in options.items() if value is not None and value is not False
        ]:
            raise ValueError(f"--method smcr has no density model: drop {' and '.join(asked)}")
    objectives = [get_objective(name) for name in arguments.fitness or ()]
    parameters = {
        "fitness": objectives[0] if len(objectives) == 1 else objectives or None,
        "n_clusters": arguments.clusters,
        "min_cluster_size": arguments.min_cluster_size,
        "max_noise": arguments.max_noise,
        "sample_size": arguments.sample_size,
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
