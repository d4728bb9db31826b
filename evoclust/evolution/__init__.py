"""The toolbox, the loop of generations, evaluation with its cache, and comparisons."""
