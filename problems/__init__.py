"""The searches that evoclust offers, and the base class for new ones."""

from evoclust.problems.base import Problem
from evoclust.problems.dbscan_rc import DBSCANRCProblem

__all__ = ["DBSCANRCProblem", "Problem"]
