"""A learned model of which entities belong together, read off several cluster trees.

From the data upward: `sample` picks the points, `neighbour_graph` measures their density, `linkage`
builds the trees, the two `features` modules describe them, `network` turns that into probabilities,
and `pairs` sums those into an expected adjusted Rand index, which `cuts` maximises.
"""
