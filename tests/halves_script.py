"""A user's script: `halves_script.py FOLDER [WORKERS [GENERATION_TO_DIE_AT]]`.

It keeps a checkpoint in FOLDER, and leaves there a file per evaluating process and the result.
"""

import json
import os
import signal
import sys
import time
from contextlib import nullcontext
from pathlib import Path

from halves import contents, cut, halves

from evoclust import evolve, scoop_pool


def main(folder, n_workers=0, fatal_generation=None):
    def fitness(relation, clustering):
        Path(folder, f"{os.getpid()}.pid").touch()
        deadline = time.monotonic() + 60  # so that a slow starter gets its turn
        while len(list(Path(folder).glob("*.pid"))) < 2 and time.monotonic() < deadline:
            time.sleep(0.01)
        return cut(relation, clustering)

    def die(population, logbook):
        if logbook[-1]["gen"] == fatal_generation:
            os.kill(os.getpid(), signal.SIGKILL)

    with scoop_pool(n_workers) if n_workers else nullcontext() as pool:
        toolbox = halves(fitness, map=pool and pool.map)
        result = evolve(toolbox, 12, 8, seed=3, callbacks=[die], checkpoint=f"{folder}/run.npz")
    report = {"population": contents(result.population), "pid": os.getpid()}
    Path(folder, "result.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
