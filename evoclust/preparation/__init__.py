"""Turn a DataFrame of mixed columns into features, in a way that can be stored and repeated."""

from evoclust.preparation.columns import typed
from evoclust.preparation.plan import plan
from evoclust.preparation.recipe import Preparation

__all__ = ["Preparation", "plan", "typed"]
