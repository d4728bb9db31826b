"""Makes the weights of the default fitness: `python -m training --help`."""
