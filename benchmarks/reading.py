"""Time the readers beside pandas' bare parsers, the plots, and the command line on a small file.

evoclust's time includes working out the layout, combining directions and validating the values.
A plot's time includes saving it as PNG.
"""

import argparse
import io
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import make_blobs
from timing import seconds

import evoclust
from evoclust import plots

SMALL = Path(__file__).parent.parent / "tests" / "data" / "formats" / "pandas.csv"
rng = np.random.default_rng(0)


def matrix(size):
    names = [f"s{row}" for row in range(size)]
    yield ",".join(["", *names])
    for name, row in zip(names, squareform(pdist(rng.random((size, 3)))).round(4), strict=True):
        yield ",".join([name, *map(str, row.tolist())])


def table(size):
    yield "id,x,y"
    yield from (f"p{row},{x:.6f},{y:.6f}" for row, (x, y) in enumerate(rng.random((size, 2))))


def pairs(size):
    points = rng.random((size // 10, 2))
    distances, indices = (found[:, 1:].ravel() for found in KDTree(points).query(points, 11))
    yield "a,b,distance"
    yield from (f"p{at // 10},p{indices[at]},{distances[at]:.6f}" for at in range(len(indices)))


def compare(what, path, bare_reader):
    ours, bare = (seconds(partial(read, path)) for read in (evoclust.read, bare_reader))
    print(f"{what}: {ours:.2f} s, {ours / bare:.1f} times {bare_reader.__name__} ({bare:.2f} s)")


def time_readers():
    sizes = {matrix: (1000, 3200), table: (100_000, 1_000_000), pairs: (100_000, 1_000_000)}
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        for write in sizes:
            path.write_text("\n".join(write(1100)))
            evoclust.read(path)  # imports and compiles
            for size in sizes[write]:
                path.write_text("\n".join(write(size)))
                compare(f"{write.__name__} of {size:,} rows", path, pd.read_csv)
        path = Path(folder) / "data.xlsx"
        for size in 5000, 50_000:
            pd.read_csv(io.StringIO("\n".join(table(size)))).to_excel(path, index=False)
            compare(f"workbook of {size:,} rows", path, pd.read_excel)


def draw(plot, *arguments):
    figure = Figure()
    plot(*arguments, ax=figure.add_subplot())
    figure.savefig(io.BytesIO())


def time_plots():
    for size in 300, 10_000, 100_000:  # the first warms up
        relation = evoclust.Relation(make_blobs(size, 3, centers=7, random_state=0)[0])
        model = evoclust.DBSCANRC(random_state=0).fit(relation)
        for plot, *arguments in (
            (plots.plot_map, relation, model.labels_),
            (plots.plot_matrix, relation, model.labels_),
            (plots.plot_convergence, model.result_),
            (plots.plot_landscape, model, relation),
        ):
            took = seconds(partial(draw, plot, *arguments))
            if size > 300:
                print(f"{plot.__name__} of {size:,} entities: {took:.2f} s")


def time_commands():
    for arguments in ["--help"], ["cluster", SMALL]:
        command = [sys.executable, "-m", "evoclust", *arguments]
        run = partial(subprocess.run, command, capture_output=True, check=True)
        print(f"evoclust {arguments[0]}: {min(seconds(run) for _ in range(3)):.2f} s")
    with tempfile.TemporaryDirectory() as empty:
        first = seconds(partial(run, env=os.environ | {"NUMBA_CACHE_DIR": empty}))
    print(f"evoclust cluster, compiling: {first:.1f} s")


def main():
    parts = {"readers": time_readers, "plots": time_plots, "commands": time_commands}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts, help="time one part")
    only = parser.parse_args().only
    for name in [only] if only else parts:
        parts[name]()


if __name__ == "__main__":
    main()
