"""How well the default estimators cluster, cross-validated by corpus, beside the peers.

    python -m training DATA --folds build/folds
    PYTHONPATH=. python benchmarks/quality.py DATA [SECTION ...]

DATA holds the folders `field`, `battery` and `real`; docs/benchmarks.md describes them. Each real
set is scored with the weights in build/folds that never saw its corpus.
"""

import os
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from datasets import noisy_iris, paper_gaussians, wisconsin
from scipy import sparse
from sections import run_sections
from sklearn.semi_supervised import LabelSpreading
from unseen import UNSEEN

from evoclust import DBSCANRC, MultiDensityRC, Relation
from training.draws import count, with_background
from training.forms import shuffled
from training.labelled import folds, labelled
from training.plain import PLAIN
from training.tasks import Task, is_right

ESTIMATORS = {"MultiDensityRC": MultiDensityRC, "DBSCANRC": DBSCANRC}
FIELD_PEERS = ["hdbscan", "hdbscan_min15", "umap_hdbscan", "evoc", "leiden", "infomap"]
FOLDS = Path("build/folds")
FRESH = 2027  # training draws from single seeds; these are pairs, so none is the same

warnings.filterwarnings("ignore", "The number of unique classes")


@cache
def real_sets(data: Path):
    return list(labelled(data))


def use_fold(fold):
    """Make the default fitness use the weights that omit a fold, or for None the shipped ones."""
    os.environ["EVOCLUST_WEIGHTS"] = "" if fold is None else str(FOLDS / f"fold{fold}.npz")


def held_out(data: Path, table: str):
    """Yield the sets that a table lists, each as a relation, while its corpus is left out."""
    names, fold_of = set(pd.read_csv(data / table)["set"]), folds(real_sets(data))
    for task in real_sets(data):
        if task.name in names:
            use_fold(fold_of[task.corpus])
            yield task, Relation(task.data, task.metric)


def fit(relation, estimator=MultiDensityRC, known_labels=None, **parameters):
    return estimator(random_state=0, **parameters).fit(relation, known_labels=known_labels)


def by_group(table: pd.DataFrame) -> pd.DataFrame:
    means = table.groupby(lambda name: name.split("/")[0]).mean()
    means.loc["all"] = table.mean()
    return means


def beside_peers(data: Path, table: str, peers: list[str]) -> None:
    ours = {
        task.name: {
            name: task.score(fit(relation, each).labels_) for name, each in ESTIMATORS.items()
        }
        for task, relation in held_out(data, table)
    }
    scores = pd.DataFrame(ours).T.join(pd.read_csv(data / table, index_col="set")[peers])
    means = by_group(scores)
    means["over the best"] = means["MultiDensityRC"] - means[peers].max(axis=1)
    print(means.round(3).to_string())
    print("On the sets that every peer but EVoC takes:")
    print(scores.drop(columns="evoc", errors="ignore").dropna().mean().round(3).to_dict())
    print("Worst:", scores["MultiDensityRC"].nsmallest(8).round(2).to_dict())


def on_field(data: Path) -> None:
    """Mean ARI on real sets by domain, beside the scores that come with them."""
    beside_peers(data, "field/index.csv", FIELD_PEERS)


def on_battery(data: Path) -> None:
    """The same on the battery, which is mostly shapes."""
    beside_peers(data, "battery/peers.csv", ["hdbscan", "hdbscan_min15", "plscan", "dbscan_knee"])


def judged(data: Path) -> None:
    """Confidence, levels, a known k, and what evolution adds to the start, on the real sets."""
    rows = []
    for task, relation in held_out(data, "field/index.csv"):
        model, k = fit(relation), len(set(task.labels) - {-1})
        found = {
            "default": model,
            "start": fit(relation, generations=0),
            "given k": fit(relation, n_clusters=k),
            "start, given k": fit(relation, n_clusters=k, generations=0),
            "DBSCANRC": fit(relation, DBSCANRC),
            "DBSCANRC's start": fit(relation, DBSCANRC, generations=0),
        }
        row = {name: task.score(each.labels_) for name, each in found.items()}
        rows.append(
            row
            | {"confidence": model.confidence_, "best level": max(map(task.score, model.levels_))}
        )
    table = pd.DataFrame(rows)
    print(table.mean().round(3).to_string())
    misses = table["confidence"] - table["default"]
    print(f"Confidence: correlation {table['confidence'].corr(table['default']):.3f}, ", end="")
    print(f"mean error {misses.mean():.3f}, mean absolute error {misses.abs().mean():.3f}")


def three_known(labels: np.ndarray, seed: int) -> np.ndarray:
    order = np.random.default_rng(seed).permutation(len(labels))
    is_known = pd.Series(labels[order]).groupby(labels[order]).cumcount().to_numpy() < 3
    return np.where(is_known[order.argsort()], labels, -1)


def label_spreading(relation: Relation, known: np.ndarray) -> np.ndarray:
    """scikit-learn's, on a network's links or on each entity's ten nearest."""
    links, n = relation.edges, len(relation)
    if links is None:
        heads = relation.neighbours(10).indices.flatten()
        links = sparse.csr_array((np.ones(10 * n), heads, np.arange(n + 1) * 10), (n, n))
    links = sparse.csr_matrix(links.maximum(links.T))
    peer = LabelSpreading(kernel=lambda *_: links, alpha=0.9, max_iter=300)
    return peer.fit(np.zeros((n, 1)), known).transduction_


def steered(data: Path) -> None:
    """Three known entities of each class, over two draws; the ARI counts all entities."""
    rows = []
    for task, relation in held_out(data, "field/index.csv"):
        default = task.score(fit(relation).labels_)
        for known in (three_known(task.labels, seed) for seed in range(2)):
            ours, peer = fit(relation, known_labels=known).labels_, label_spreading(relation, known)
            rows.append(
                {"default": default, "known": task.score(ours), "LabelSpreading": task.score(peer)}
            )
    print(pd.DataFrame(rows).mean().round(3).to_string())


def on_plain_inputs(_: Path) -> None:
    """The share of fresh plain inputs that are right, of the trained kinds and of others."""
    use_fold(None)
    for families in PLAIN, UNSEEN:
        right = {}
        for place, family in enumerate(families):
            for draw in range(30):
                rng = np.random.default_rng([FRESH, place, draw])
                task = shuffled(rng, family(rng, count(rng, 100, 3000)))
                labels = fit(Relation(task.data, task.metric)).labels_
                right[f"{family.__name__}/{draw}"] = {"right": is_right(task.labels, labels)}
        print(by_group(pd.DataFrame(right).T.astype(float)).round(3).to_string())


def with_typos(data: Path) -> None:
    """The real tables cut to 2,000 rows, with one more row or 2% more that have a huge value."""
    rows, rng = [], np.random.default_rng(FRESH)
    for whole, _ in held_out(data, "field/index.csv"):
        if whole.metric == "euclidean":
            task, row = shuffled(rng, whole, 2000), {}
            for name, number in ("none", 0), ("one", 1), ("2%", len(task) // 50):
                wrong = task.data[:number].astype(float)
                wrong[:, 0] += np.ptp(task.data) * 10 ** rng.uniform(1, 4, number)
                labels = fit(Relation(np.vstack([task.data, wrong]))).labels_
                row[name] = task.score(labels[: len(task)])
            rows.append(row)
    print(len(rows), "tables:", pd.DataFrame(rows).mean().round(3).to_dict())


def across_sizes(_: Path) -> None:
    """One mixture of Gaussians at each size, without and with 10% noise: clusters, and the ARI."""
    use_fold(None)
    for dimensions, noise in (2, 0), (2, 0.1), (8, 0), (8, 0.1), (50, 0):
        centres, found = (
            9 * np.pad(np.indices((3, 2)).reshape(2, -1).T, ((0, 0), (0, dimensions - 2))),
            {},
        )
        for n in 300, 3000, 30_000, 300_000:
            rng = np.random.default_rng([FRESH, n])
            labels = rng.choice(6, n, p=[0.3, 0.2, 0.2, 0.1, 0.1, 0.1])
            task = Task(centres[labels] + rng.normal(size=(n, dimensions)), [labels])
            task = with_background(rng, task, noise, 0.2) if noise else task
            model = fit(task.data)
            found[n] = f"{model.n_clusters_} ({task.score(model.labels_):.3f})"
        print(f"{dimensions} dimensions, {noise:.0%} noise:", found)


def sampled(data: Path) -> None:
    """What reading a sample costs: the real sets of over 5,000, and embeddings cut to half."""
    rows = {}
    for task, relation in held_out(data, "field/index.csv"):
        is_large = len(relation.distinct()[0]) > 5000
        if is_large or task.metric == "cosine":
            some = fit(relation, sample_size=5000 if is_large else len(task) // 2)
            scores = {
                "all": task.score(fit(relation, sample_size=None).labels_),
                "sample": task.score(some.labels_),
            }
            rows[f"{'large' if is_large else 'embeddings'}/{task.name}"] = scores
    print(by_group(pd.DataFrame(rows).T).round(3).to_string())


def misclassified(truth: np.ndarray, labels: np.ndarray) -> float:
    """The share of entities outside their class's largest cluster, or wrong about being noise."""
    counts = pd.crosstab(truth, labels)
    right = counts.drop(index=-1, columns=-1, errors="ignore").max(axis=1).sum()
    return 1 - (right + np.sum((truth < 0) & (labels < 0))) / len(truth)


def on_the_papers_data(data: Path) -> None:
    """The paper's three experiments with noise, over 60 draws."""
    cases, _ = wisconsin(data / "real")
    fold_of = folds(real_sets(data))
    missing, rows = np.isnan(cases), []
    for seed, (name, estimator) in ((s, item) for s in range(60) for item in ESTIMATORS.items()):
        row = {"estimator": name}
        use_fold(fold_of["gauss"])
        points, truth = paper_gaussians(seed, noise=100)
        labels = estimator(random_state=seed).fit_predict(points)
        row["Gaussians, % wrong"] = 100 * misclassified(truth, labels)
        for share in (0.1, 0.2, 0.3):
            use_fold(fold_of["iris"])
            points, truth = noisy_iris(share, seed)
            kept = estimator(random_state=seed).fit_predict(points) >= 0
            row[f"iris {share:.0%}"] = 50 * (kept[truth >= 0].mean() + 1 - kept[truth < 0].mean())
        use_fold(fold_of["breast_wisconsin"])
        drawn = np.random.default_rng(seed).integers(50, 500, cases.shape)
        model = estimator(metric="manhattan", random_state=seed)
        labels = model.fit_predict(np.where(missing, drawn, cases))
        row["Wisconsin outliers"] = np.sum(labels[missing.any(axis=1)] < 0)
        rows.append(row)
    summary = pd.DataFrame(rows).groupby("estimator").agg(["mean", "min", "max"])
    print(summary.T.round(2).to_string())


SECTIONS = {
    "field": on_field,
    "battery": on_battery,
    "judged": judged,
    "steered": steered,
    "plain": on_plain_inputs,
    "typos": with_typos,
    "sizes": across_sizes,
    "sampled": sampled,
    "paper": on_the_papers_data,
}

if __name__ == "__main__":
    run_sections(__doc__, SECTIONS)
