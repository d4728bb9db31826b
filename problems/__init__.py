"""The searches that evoclust offers, and the base class for new ones."""

from evoclust.problems.base import Problem
from evoclust.problems.dbscan_rc import DBSCANRCProblem
from evoclust.problems.smcr import SMCRProblem

__all__ = ["DBSCANRCProblem", "Problem", "SMCRProblem"]
