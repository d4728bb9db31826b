"""Operators on bit strings and label vectors, for any DEAP run."""
