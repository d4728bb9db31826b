"""A learned model of which entities belong together, read off several cluster trees.

From the data upward: `sampling` picks the points, `neighbour_graph` measures their density,
`linkage` builds the trees, `description` gathers their features, and `network` turns those into
probabilities. `pairs` sums them into an expected adjusted Rand index, which `cuts` maximises.
`model` runs all that on a sample, whose size `learning` decides. `answer` bends it to what the user
knows, and `report` judges the result.
"""
