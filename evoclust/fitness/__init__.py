"""Fitness functions: pure scores of a relation and a clustering."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias

from evoclust.core.objective import Objective

# Importing every criterion here, at once, keeps a module from hiding the object named after it.
from evoclust.fitness.calinski_harabasz import calinski_harabasz
from evoclust.fitness.cmeans import cmeans, make_cmeans
from evoclust.fitness.connectivity import connectivity
from evoclust.fitness.counts import coverage, n_clusters
from evoclust.fitness.davies_bouldin import davies_bouldin
from evoclust.fitness.dbcv.objective import dbcv, make_dbcv
from evoclust.fitness.density_silhouette import density_silhouette, make_density_silhouette
from evoclust.fitness.deviation import deviation
from evoclust.fitness.modularity import modularity
from evoclust.fitness.silhouette import silhouette
from evoclust.fitness.squared_error import squared_error
from evoclust.fitness.stress import stress
from evoclust.fitness.valleys import make_valleys, valleys

__all__ = [
    "CRITERIA",
    "FitnessLike",
    "calinski_harabasz",
    "cmeans",
    "connectivity",
    "coverage",
    "davies_bouldin",
    "dbcv",
    "density_silhouette",
    "deviation",
    "get_objective",
    "make_cmeans",
    "make_dbcv",
    "make_density_silhouette",
    "make_valleys",
    "modularity",
    "n_clusters",
    "register_fitness",
    "silhouette",
    "squared_error",
    "stress",
    "valleys",
]

FitnessLike: TypeAlias = str | Objective | Callable[..., Any]
"""A name in `CRITERIA`, an objective, or a function to maximise."""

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
        calinski_harabasz,
        connectivity,
        deviation,
        modularity,
        squared_error,
    )
}
"""The criteria by name: the built-in ones, and those of `register_fitness`."""

_BUILT_IN = frozenset(CRITERIA)


def register_fitness(name: str, fitness: FitnessLike) -> Objective:
    """Let `name` stand for an objective or a function to maximise, and return the objective."""
    if not isinstance(name, str) or not name or name in _BUILT_IN:
        raise ValueError(f"a fitness needs a name that no built-in one has, not {name!r}")
    CRITERIA[name] = replace(get_objective(fitness), name=name)
    return CRITERIA[name]


def get_objective(fitness: FitnessLike) -> Objective:
    """Return the objective that a name or a function to maximise stands for."""
    if isinstance(fitness, Objective):
        return fitness
    if not isinstance(fitness, str):
        return Objective(fitness)
    if fitness not in CRITERIA:
        raise ValueError(f"unknown fitness {fitness!r}; the known ones are {', '.join(CRITERIA)}")
    return CRITERIA[fitness]
