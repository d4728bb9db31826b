"""Write shapes.csv: a ring, a blob inside it, two crescents and a wave, among outliers."""

from pathlib import Path

import numpy as np

rng = np.random.default_rng(0)


def arc(size, centre, radius, turns, width):
    angles = 2 * np.pi * rng.uniform(*turns, size)
    return centre + radius * np.c_[np.cos(angles), np.sin(angles)] + rng.normal(0, width, (size, 2))


along = rng.uniform(0, 14, 200)
shapes = [
    arc(300, (3, 7), 2.6, (0, 1), 0.12),
    rng.normal((3, 7), 0.3, (100, 2)),
    arc(200, (9.5, 6.8), 1.6, (0, 0.5), 0.06),
    arc(200, (11.1, 7.4), 1.6, (0.5, 1), 0.06),
    np.c_[along, 1.5 + 0.7 * np.sin(along)] + rng.normal(0, 0.2, (200, 2)),
    rng.uniform((-1, -1), (15, 11), (40, 2)),
]
points = rng.permutation(np.vstack(shapes))
rows = [f"p{number:04},{x:.3f},{y:.3f}\n" for number, (x, y) in enumerate(points, 1)]
Path(__file__).with_name("shapes.csv").write_text("".join(["id,x,y\n", *rows]))
