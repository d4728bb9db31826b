"""Time reading large files beside pandas' bare parser, and the command line on a small file.

evoclust's time includes working out the layout, combining directions and validating the values.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist, squareform

import evoclust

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


def seconds(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the files' sizes")
    scale = parser.parse_args().scale
    rows = round(1_000_000 * scale)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        for write, size in (matrix, round(5000 * scale**0.5)), (table, rows), (pairs, rows):
            path.write_text("\n".join(write(1100)))
            evoclust.read(path)  # imports and compiles
            path.write_text("\n".join(write(size)))
            ours, bare = (seconds(partial(read, path)) for read in (evoclust.read, pd.read_csv))
            print(
                f"{write.__name__} of {size:,} rows: {ours:.2f} s, "
                f"{ours / bare:.1f} times pandas.read_csv ({bare:.2f} s)"
            )
    for arguments in ["--help"], ["cluster", SMALL]:
        command = [sys.executable, "-m", "evoclust", *arguments]
        run = partial(subprocess.run, command, capture_output=True, check=True)
        print(f"evoclust {arguments[0]}: {min(seconds(run) for _ in range(3)):.2f} s")


if __name__ == "__main__":
    main()
