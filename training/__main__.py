"""Rebuild the weights of the default fitness from generated data and any labelled sets."""

import argparse
import os
from pathlib import Path

# One thread each, set before NumPy loads: the processes share out the work.
os.environ["OMP_NUM_THREADS"] = "1"

from evoclust.hierarchy.network import SHIPPED, save
from training.labelled import labelled
from training.trainer import Budget, train


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, help="a folder of labelled sets")
    parser.add_argument("-o", "--output", type=Path, default=SHIPPED, help="default: the package's")
    parser.add_argument("--folds", type=Path, help="a folder for weights that each omit a fold")
    parser.add_argument("--effort", type=float, default=1, help="scales the data and the steps")
    arguments = parser.parse_args()
    tasks = list(labelled(arguments.data)) if arguments.data else []
    if (arguments.data or arguments.folds) and not tasks:
        parser.error(f"found no labelled sets in {arguments.data or 'a folder that was not named'}")
    for fold, weights in train(tasks, Budget.of(arguments.effort), bool(arguments.folds)):
        path = arguments.output if fold is None else arguments.folds / f"fold{fold}.npz"
        path.parent.mkdir(parents=True, exist_ok=True)
        save(path, weights)
        print(f"wrote {path}")


if __name__ == "__main__":
    main()
