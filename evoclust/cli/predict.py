"""`evoclust predict`: place the entities of a new file in a saved model's clusters."""

import json
import math
import sys
from argparse import Namespace

from evoclust._support.arrays import NOISE
from evoclust.cli.new_entities import read_new
from evoclust.cli.paths import check_outputs, naming
from evoclust.cli.summary import counts, describe
from evoclust.cli.tables import check_fits, write_table
from evoclust.estimators.saving import load


def run(arguments: Namespace) -> None:
    """Write each new entity's cluster, probability and outlier score."""
    output = None if arguments.output == "-" else arguments.output
    check_outputs(arguments.file, {"-o": output}, {"MODEL": arguments.model})
    model = load(arguments.model)
    reading, data = read_new(arguments, model)
    ids = reading.by_row(reading.ids)
    check_fits(output, ids)
    with naming(arguments.file):
        placed = model.place(data)
    columns = {
        "id": ids,
        "cluster": reading.by_row(placed.labels.tolist(), NOISE),
        "probability": reading.by_row(placed.probabilities.tolist(), 0.0),
        "outlier_score": reading.by_row(placed.outlier_scores.tolist(), math.inf),
    }
    summary = {"n_entities": len(reading.ids), **counts(placed.labels, model.n_clusters_)}
    summary["wrote"] = [output] if output else []
    if arguments.json and not output:
        summary["labels"] = columns
    else:
        write_table(output, columns)
    if arguments.json:
        print(json.dumps(summary))
    else:
        print(describe(str(reading), summary), file=sys.stdout if output else sys.stderr)
