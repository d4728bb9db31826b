"""The searches that evoclust offers, and the base class for new ones."""

from evoclust.problems.base import Problem
from evoclust.problems.centroid import CentroidProblem
from evoclust.problems.dbscan_rc import DBSCANRCProblem, PaperDBSCANRCProblem
from evoclust.problems.estimator import EstimatorProblem
from evoclust.problems.label import LabelProblem
from evoclust.problems.locus import LocusProblem
from evoclust.problems.medoid import MedoidProblem
from evoclust.problems.multi_density import MultiDensityProblem
from evoclust.problems.smcr import SMCRProblem
from evoclust.problems.smcr_paper import PaperSMCRProblem

__all__ = [
    "CentroidProblem",
    "DBSCANRCProblem",
    "EstimatorProblem",
    "LabelProblem",
    "LocusProblem",
    "MedoidProblem",
    "MultiDensityProblem",
    "PaperDBSCANRCProblem",
    "PaperSMCRProblem",
    "Problem",
    "SMCRProblem",
]
