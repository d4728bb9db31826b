"""Turn mixed columns into features, or values into logarithms, in a way that can be repeated."""

from evoclust.preparation.columns import typed
from evoclust.preparation.logarithms import LogScale
from evoclust.preparation.plan import plan
from evoclust.preparation.recipe import Preparation

__all__ = ["LogScale", "Preparation", "plan", "typed"]
