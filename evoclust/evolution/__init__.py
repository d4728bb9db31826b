"""The loop of generations, and evaluation with its cache."""
