"""Evolutionary clustering on DEAP."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evoclust.core.clustering import Clustering as Clustering
    from evoclust.core.objective import Objective as Objective
    from evoclust.core.representation import Bits as Bits
    from evoclust.core.representation import Integers as Integers
    from evoclust.core.representation import Permutation as Permutation
    from evoclust.core.representation import Reals as Reals
    from evoclust.core.representation import Representation as Representation
    from evoclust.distributed import scoop_pool as scoop_pool
    from evoclust.estimators.dbscan_rc import DBSCANRC as DBSCANRC
    from evoclust.estimators.multi_density import MultiDensityRC as MultiDensityRC
    from evoclust.estimators.saving import load as load
    from evoclust.estimators.search import EstimatorSearch as EstimatorSearch
    from evoclust.estimators.smcr import SMCR as SMCR
    from evoclust.evolution.comparison import compare as compare
    from evoclust.evolution.contract import check_problem as check_problem
    from evoclust.evolution.loop import evolve as evolve
    from evoclust.evolution.run import InfeasibleError as InfeasibleError
    from evoclust.evolution.run import Result as Result
    from evoclust.evolution.toolbox import make_toolbox as make_toolbox
    from evoclust.fitness import register_fitness as register_fitness
    from evoclust.fitness.dbcv.report import dbcv as dbcv
    from evoclust.fitness.dbcv.report import dbcv_report as dbcv_report
    from evoclust.islands import evolve_islands as evolve_islands
    from evoclust.islands import evolve_many as evolve_many
    from evoclust.problems import Problem as Problem
    from evoclust.readers import read as read
    from evoclust.relation import Relation as Relation

# Names load on first use, so that `evoclust --help` does not wait for numba and scikit-learn.
_HOMES = {
    "Bits": "core.representation",
    "Clustering": "core.clustering",
    "DBSCANRC": "estimators.dbscan_rc",
    "EstimatorSearch": "estimators.search",
    "InfeasibleError": "evolution.run",
    "Integers": "core.representation",
    "MultiDensityRC": "estimators.multi_density",
    "Objective": "core.objective",
    "Permutation": "core.representation",
    "Problem": "problems",
    "Reals": "core.representation",
    "Relation": "relation",
    "Representation": "core.representation",
    "Result": "evolution.run",
    "SMCR": "estimators.smcr",
    "check_problem": "evolution.contract",
    "compare": "evolution.comparison",
    "dbcv": "fitness.dbcv.report",
    "dbcv_report": "fitness.dbcv.report",
    "evolve": "evolution.loop",
    "evolve_islands": "islands",
    "evolve_many": "islands",
    "load": "estimators.saving",
    "make_toolbox": "evolution.toolbox",
    "read": "readers",
    "register_fitness": "fitness",
    "scoop_pool": "distributed",
}

if not TYPE_CHECKING:
    __all__ = list(_HOMES)

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'evoclust' has no attribute {name!r}")
        return getattr(import_module(f"evoclust.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *_HOMES})
