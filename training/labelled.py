"""Read a folder of labelled sets; docs/training.md describes the two layouts."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial.distance import squareform
from sklearn.preprocessing import scale

from training.tasks import Task

FOLDS = 3
# Public tables that circulate under two names must not end up in different folds.
_SAME_CORPUS = {
    "digits": "optdigits",
    "sfld": "sfld_amidohydrolases",
    "statlog": "segment",
    "wine": "wine27",
    "wdbc": "breast_wisconsin",
}


def labelled(folder: Path) -> Iterator[Task]:
    """Yield the sets below `folder`, in either layout."""
    for index in sorted(folder.glob("**/index.csv")):
        for name, corpus in pd.read_csv(index)[["set", "corpus"]].to_numpy():
            yield _from_archive(index.parent, name, _SAME_CORPUS.get(corpus, corpus))
    for path in sorted([*folder.glob("**/*.data.gz"), *folder.glob("**/*.dist.gz")]):
        yield _from_text(path)


def folds(tasks: list[Task], count: int = FOLDS) -> dict[str, int]:
    """Deal the corpora to folds in turn, so that each group of sets is spread over all."""
    corpora = dict.fromkeys(task.corpus for task in tasks)
    return {corpus: place % count for place, corpus in enumerate(corpora)}


def _from_archive(folder: Path, name: str, corpus: str) -> Task:
    with np.load(folder / f"{name}.npz") as file:
        references = [file[key].astype(int) for key in sorted(file) if key.startswith("y")]
        metric, n = str(file["metric"]), len(references[0])
        if metric == "graph":
            links = sparse.csr_array(
                (file["weight"].astype(float), (file["row"], file["col"])), (n, n)
            )
            return Task(links + links.T, references, "similarity", name, corpus)
        data = file["X"].astype(np.promote_types(file["X"].dtype, np.float32))
    return Task(
        squareform(data) if metric == "precomputed" else data, references, metric, name, corpus
    )


def _from_text(path: Path) -> Task:
    stem, kind, _ = path.name.split(".")
    data = np.loadtxt(path, ndmin=2)
    if path.parent.name == "uci":  # the suite's tables of mixed units
        data = scale(data[:, np.ptp(data, axis=0) > 0])
    files = sorted(path.parent.glob(f"{stem}.labels*.gz"))
    references = [np.loadtxt(file, dtype=int) - 1 for file in files]
    metric = "precomputed" if kind == "dist" else "euclidean"
    corpus = re.sub(r"[_\d].*", "", stem)
    return Task(
        data, references, metric, f"{path.parent.name}/{stem}", _SAME_CORPUS.get(corpus, corpus)
    )
