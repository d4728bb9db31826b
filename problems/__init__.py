"""The searches that evoclust offers, and the base class for new ones."""

from evoclust.problems.base import Problem
from evoclust.problems.dbscan_rc import DBSCANRCProblem, PaperDBSCANRCProblem
from evoclust.problems.multi_density import MultiDensityProblem
from evoclust.problems.smcr import SMCRProblem
from evoclust.problems.smcr_paper import PaperSMCRProblem

__all__ = [
    "DBSCANRCProblem",
    "MultiDensityProblem",
    "PaperDBSCANRCProblem",
    "PaperSMCRProblem",
    "Problem",
    "SMCRProblem",
]
