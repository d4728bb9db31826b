"""Fitness functions: pure scores of a relation and a clustering."""

from collections.abc import Callable
from importlib import import_module
from typing import Any, TypeAlias

from evoclust.objective import Objective

FitnessLike: TypeAlias = str | Objective | Callable[..., Any]

_HOMES = {"cmeans": "cmeans", "valleys": "valleys"}


def get_objective(fitness: FitnessLike) -> Objective:
    """Return the objective that a name or a function to maximise stands for."""
    if isinstance(fitness, Objective):
        return fitness
    if not isinstance(fitness, str):
        return Objective(fitness)
    if fitness not in _HOMES:
        raise ValueError(f"unknown fitness {fitness!r}; the known ones are {', '.join(_HOMES)}")
    objective: Objective = getattr(import_module(f"evoclust.fitness.{_HOMES[fitness]}"), fitness)
    return objective
