"""Fitness functions: pure scores of a relation and a clustering."""

from collections.abc import Callable
from typing import Any, TypeAlias

from evoclust.core.objective import Objective

# Importing every criterion here, at once, keeps a module from hiding the object named after it.
from evoclust.fitness.cmeans import cmeans, make_cmeans
from evoclust.fitness.counts import coverage, n_clusters
from evoclust.fitness.davies_bouldin import davies_bouldin
from evoclust.fitness.dbcv.objective import dbcv, make_dbcv
from evoclust.fitness.density_silhouette import density_silhouette, make_density_silhouette
from evoclust.fitness.silhouette import silhouette
from evoclust.fitness.stress import stress
from evoclust.fitness.valleys import make_valleys, valleys

__all__ = [
    "CRITERIA",
    "FitnessLike",
    "cmeans",
    "coverage",
    "davies_bouldin",
    "dbcv",
    "density_silhouette",
    "get_objective",
    "make_cmeans",
    "make_dbcv",
    "make_density_silhouette",
    "make_valleys",
    "n_clusters",
    "silhouette",
    "stress",
    "valleys",
]

FitnessLike: TypeAlias = str | Objective | Callable[..., Any]

CRITERIA = {
    objective.name: objective
    for objective in (
        valleys,
        dbcv,
        cmeans,
        silhouette,
        density_silhouette,
        coverage,
        n_clusters,
        stress,
        davies_bouldin,
    )
}
"""The built-in criteria by name."""


def get_objective(fitness: FitnessLike) -> Objective:
    """Return the objective that a name or a function to maximise stands for."""
    if isinstance(fitness, Objective):
        return fitness
    if not isinstance(fitness, str):
        return Objective(fitness)
    if fitness not in CRITERIA:
        raise ValueError(f"unknown fitness {fitness!r}; the known ones are {', '.join(CRITERIA)}")
    return CRITERIA[fitness]
