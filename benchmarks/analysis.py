"""What follows a fit: levels, the summary, known labels, saving, predicting and drawing."""

import io
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import blobs
from matplotlib.figure import Figure
from timing import seconds

from evoclust import DBSCANRC, MultiDensityRC, load
from evoclust.plots import plot_landscape, plot_map, plot_matrix

SIZES = 10_000, 100_000
COMMANDS = (
    "cluster points.csv",
    "cluster points.csv --levels --probabilities --summary summary.csv --save model.npz",
    "cluster points.csv --known known.csv",
    "predict model.npz points.csv",
)


def known_of(truth):
    """Three entities of each class."""
    return pd.Series(truth)[truth >= 0].groupby(truth[truth >= 0]).head(3)


def python(points, truth, folder):
    """Each step is timed once, since its result is then kept."""
    model, path = MultiDensityRC(random_state=0), folder / "model.npz"
    known = known_of(truth).reindex(range(len(points)), fill_value=-1)
    weights = np.random.default_rng(0).integers(1, 5, len(points))
    yield "fit", partial(model.fit, points)
    for name in "confidence_", "levels_", "probabilities_":
        yield name, partial(getattr, model, name)
    yield "summary", model.summary
    yield "save", partial(model.save, path)
    yield "load and predict", lambda: load(path).predict(points + 0.01)
    yield "fit with known labels", partial(model.fit, points, known_labels=known)
    yield "fit with weights", partial(model.fit, points, sample_weight=weights)
    yield "DBSCANRC", partial(DBSCANRC(random_state=0).fit, points)
    yield "with weights", partial(DBSCANRC(random_state=0).fit, points, sample_weight=weights)


def commands(points, truth, folder):
    pd.DataFrame(points).add_prefix("x").round(5).to_csv(folder / "points.csv", index=False)
    known_of(truth).to_csv(folder / "known.csv", header=False)
    for command in COMMANDS:
        words = [sys.executable, "-m", "evoclust", *command.split(), "-o", "labels.csv"]
        yield command, partial(subprocess.run, words, cwd=folder, check=True, capture_output=True)


def plots(points, truth, folder):
    def draw(plot, *arguments):
        plot(*arguments, ax=Figure().add_subplot()).figure.savefig(io.BytesIO())

    yield "map", partial(draw, plot_map, points, truth)
    yield "matrix", partial(draw, plot_matrix, points, truth)
    yield "landscape", partial(draw, plot_landscape, DBSCANRC(random_state=0).fit(points), points)


def times(section, size, folder):
    return {name: seconds(job) for name, job in section(*blobs(size, 4), Path(folder))}


if __name__ == "__main__":
    sections = {section.__name__: section for section in (python, commands, plots)}
    with tempfile.TemporaryDirectory() as folder:
        for name in sys.argv[1:] or sections:
            times(sections[name], 6000, folder)  # loads the kernels
            table = pd.DataFrame({n: times(sections[name], n, folder) for n in SIZES})
            print("Seconds, by the number of entities\n", table.round(3).to_string(), flush=True)
