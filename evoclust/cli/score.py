"""`evoclust score`: score labels that came from anywhere."""

import json
from argparse import Namespace

from evoclust.cli.labels import read_labels
from evoclust.cli.paths import naming, read_input
from evoclust.cli.summary import describe, summarise
from evoclust.cli.trust import explain
from evoclust.core.clustering import Clustering
from evoclust.fitness import get_objective


def run(arguments: Namespace) -> None:
    """Print each criterion's score of the labels."""
    objectives = [get_objective(name) for name in arguments.fitness or ["valleys", "dbcv"]]
    for objective in objectives:
        if objective.needs_map:
            raise ValueError(f"{objective.name} scores a map, and labels alone have none")
    reading = read_input(arguments)
    with naming(arguments.labels):
        labels, how = read_labels(
            arguments.labels, reading, arguments.label_column, arguments.label_encoding
        )
    scores = {each.name: each(reading.relation, Clustering(labels)) for each in objectives}
    summary = summarise(reading, Clustering(labels, scores=scores)) | {"matched": how}
    summary["meaning"] = explain(scores)
    print(json.dumps(summary) if arguments.json else describe(str(reading), summary))
