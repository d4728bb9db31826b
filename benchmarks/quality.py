"""How well the default estimators cluster, beside the peers.

    python benchmarks/quality.py DATA [SECTION ...]

DATA holds the folders `battery` and `real`; docs/benchmarks.md says where they come from.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from datasets import LabelledSet, ari, battery, noisy_iris, paper_gaussians, wisconsin
from generated import generated, single_clouds
from peers import AUTOMATIC
from sections import run_sections

from evoclust import DBSCANRC, MultiDensityRC, Objective, Relation, evolve, make_toolbox
from evoclust.problems import DBSCANRCProblem, MultiDensityProblem

ESTIMATORS = {"MultiDensityRC": MultiDensityRC, "DBSCANRC": DBSCANRC}
PROBLEMS = {"MultiDensityRC": MultiDensityProblem, "DBSCANRC": DBSCANRCProblem}
UNSEEN_SEED = 2027  # the defaults were fitted on the seeds 1 and 2


def fit(name: str, task: LabelledSet, seed: int = 0, **parameters):
    return ESTIMATORS[name](metric=task.metric, random_state=seed, **parameters).fit(task.data)


def ceiling(name: str, task: LabelledSet) -> float:
    """The best score that a longer search of the same problem finds when it sees the answer."""
    problem = PROBLEMS[name](Relation(task.data, task.metric))
    toolbox = make_toolbox(problem, Objective(lambda _, found: task.score(found.labels)))
    return evolve(toolbox, 30, 30, seed=0, progress=False).best.scores["fitness"]


def show_by_group(scores: dict[str, dict[str, float]]) -> None:
    table = pd.DataFrame(scores).T
    means = table.groupby(lambda name: name.split("/")[0]).mean()
    means.loc["all"] = table.mean()
    print(means.round(3).to_string())


def on_battery(data: Path) -> None:
    """Mean ARI by group, over three seeds, beside the scores that come with the battery."""
    peers = pd.read_csv(data / "battery" / "peers.csv", index_col="set").drop(columns=["n", "k"])
    scores, agreements = {}, []
    for task in battery(data / "battery"):
        runs = {name: [fit(name, task, seed).labels_ for seed in range(3)] for name in ESTIMATORS}
        ours = {name: np.mean([task.score(each) for each in runs[name]]) for name in runs}
        scores[task.name] = ours | peers.loc[task.name].to_dict()
        agreements.append({name: ari(*runs[name][:2]) for name in runs})
    show_by_group(scores)
    print("ARI between two seeds:", pd.DataFrame(agreements).mean().round(3).to_dict())
    worst = pd.DataFrame(scores).loc["MultiDensityRC"].nsmallest(8)
    print("Worst misses:", worst.round(2).to_dict())


def ceilings(data: Path) -> None:
    """What each encoding could reach with a perfect fitness."""
    tasks = battery(data / "battery")
    show_by_group({task.name: {name: ceiling(name, task) for name in PROBLEMS} for task in tasks})


def against_random_search(data: Path) -> None:
    """Evolution, its starting population, and as many random genomes as it made evaluations."""
    rows = []
    for task in battery(data / "battery"):
        relation = Relation(task.data, task.metric)
        for name, estimator in ESTIMATORS.items():
            evolved = estimator(random_state=0).fit(relation).result_
            start = estimator(random_state=0, generations=0).fit(relation).result_.best
            budget = sum(evolved.logbook.select("nevals"))
            drawn = random_search(PROBLEMS[name](relation), budget)
            for search, best in {
                "evolution": evolved.best,
                "start": start,
                "random": drawn,
            }.items():
                rows.append((name, search, task.score(best.labels), best.scores["valleys"], budget))
    table = pd.DataFrame(rows, columns=["estimator", "search", "ARI", "fitness", "evaluations"])
    print(table.groupby(["estimator", "search"]).mean().round(3).to_string())


def random_search(problem, budget: int):
    """The best of `budget` distinct clusterings from random genomes of any density of ones."""
    rng, toolbox, genomes = np.random.default_rng(0), make_toolbox(problem), {}
    for _ in range(20 * budget):
        genome = toolbox.individual()
        ones = 0.5 if isinstance(problem, DBSCANRCProblem) else len(genome) ** -rng.random()
        genome[:] = (rng.random(len(genome)) < ones).tobytes()
        genomes.setdefault(problem.decode(genome).digest, genome)
        if len(genomes) == budget:
            break
    toolbox.register("population", lambda _: list(genomes.values()))
    return evolve(toolbox, 2, 0).best


def on_unseen_data(_: Path) -> None:
    """Generated tasks from a seed that the defaults were not fitted on."""
    scores = {}
    for task in generated(15, UNSEEN_SEED):
        found = {name: fit(name, task).labels_ for name in ESTIMATORS}
        found |= {name: peer(task.data) for name, peer in AUTOMATIC.items()}
        scores[task.name] = {name: task.score(labels) for name, labels in found.items()}
    show_by_group(scores)


def on_single_clouds(_: Path) -> None:
    """The share of draws that come back as one cluster, and the mean share of noise."""
    scores = {}
    for task in single_clouds(300, UNSEEN_SEED):
        found = {name: fit(name, task).result_.best for name in ESTIMATORS}
        scores[task.name] = {name: float(best.n_clusters == 1) for name, best in found.items()}
        scores[task.name] |= {f"{name} noise": best.noise_share for name, best in found.items()}
    show_by_group(scores)


def misclassified(truth: np.ndarray, labels: np.ndarray) -> float:
    """The share of entities outside their class's largest cluster, or wrong about being noise."""
    counts = pd.crosstab(truth, labels)
    right = counts.drop(index=-1, columns=-1, errors="ignore").max(axis=1).sum()
    return 1 - (right + np.sum((truth < 0) & (labels < 0))) / len(truth)


def on_the_papers_data(data: Path) -> None:
    """The paper's three experiments with noise, over 20 draws."""
    cases, _ = wisconsin(data / "real")
    missing, rows = np.isnan(cases), []
    for seed, (name, estimator) in ((s, item) for s in range(20) for item in ESTIMATORS.items()):
        row = {"estimator": name}
        points, truth = paper_gaussians(seed, noise=100)
        labels = estimator(random_state=seed).fit_predict(points)
        row["Gaussians, % wrong"] = 100 * misclassified(truth, labels)
        for share in (0.1, 0.2, 0.3):
            points, truth = noisy_iris(share, seed)
            kept = estimator(random_state=seed).fit_predict(points) >= 0
            row[f"iris {share:.0%}"] = 50 * (kept[truth >= 0].mean() + 1 - kept[truth < 0].mean())
        drawn = np.random.default_rng(seed).integers(50, 500, cases.shape)
        for kind, large in {"drawn": drawn, "all 100": 100}.items():
            model = estimator(metric="manhattan", random_state=seed)
            labels = model.fit_predict(np.where(missing, large, cases))
            row[f"Wisconsin outliers, {kind}"] = np.sum(labels[missing.any(axis=1)] < 0)
        rows.append(row)
    summary = pd.DataFrame(rows).groupby("estimator").agg(["mean", "min", "max"])
    print(summary.T.round(2).to_string())


SECTIONS = {
    "battery": on_battery,
    "unseen": on_unseen_data,
    "clouds": on_single_clouds,
    "paper": on_the_papers_data,
    "search": against_random_search,
    "ceilings": ceilings,
}

if __name__ == "__main__":
    run_sections(__doc__, SECTIONS)
