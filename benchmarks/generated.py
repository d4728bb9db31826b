"""Generated clustering tasks, to check choices on data that they were not tuned on."""

from collections.abc import Callable, Iterator

import numpy as np
from datasets import LabelledSet, add_noise
from scipy.spatial import KDTree
from sklearn.datasets import make_circles, make_moons

Sample = tuple[np.ndarray, np.ndarray]
Generator = np.random.Generator


def _stack(parts: list[np.ndarray]) -> Sample:
    return np.vstack(parts), np.repeat(np.arange(len(parts)), [len(part) for part in parts])


def _sizes(rng: Generator, n: int, k: int) -> np.ndarray:
    return 15 + rng.multinomial(max(0, n - 15 * k), rng.dirichlet(np.full(k, 4)))


def _place(rng: Generator, parts: list[np.ndarray], apart: Callable[[int, int], bool]) -> Sample:
    """Move each part outward in a random direction until it is clear of those before it."""
    for new in range(1, len(parts)):
        step = rng.normal(size=parts[0].shape[1])
        parts[new] += parts[rng.integers(new)].mean(axis=0)
        while not all(apart(old, new) for old in range(new)):
            parts[new] += 0.2 * step / np.linalg.norm(step)
    return _stack(parts)


def gaussians(rng: Generator, n: int, dimensions: int, gap: float, stretch: float) -> Sample:
    """Gaussians of unequal size and spread, `gap` times their summed deviations apart."""
    parts = []
    for size in _sizes(rng, n, rng.integers(2, min(20, n // 50) + 1)):
        axes = rng.uniform(0.6, 1.6) * stretch ** rng.uniform(-0.5, 0.5, dimensions)
        rotation = np.linalg.qr(rng.normal(size=(dimensions, dimensions)))[0]
        parts.append(rng.normal(size=(size, dimensions)) * axes @ rotation)

    def apart(old: int, new: int) -> bool:
        line = parts[new].mean(axis=0) - parts[old].mean(axis=0)
        return line @ line > gap * (np.std(parts[new] @ line) + np.std(parts[old] @ line))

    return _place(rng, parts, apart)


def shapes(rng: Generator, n: int) -> Sample:
    """Arcs, bars, waves and discs in the plane, with narrow gaps between them."""
    parts = []
    for size in _sizes(rng, n, rng.integers(2, min(8, n // 100) + 1)):
        along, across = rng.random((2, size))
        arc = 3 * np.exp(1j * along * rng.uniform(2, 6.3)) * (1 + 0.15 * across)
        bar = 8 * along + 1j * across * rng.uniform(0.3, 2)
        wave = 8 * along + 1j * (np.sin(8 * along) + rng.normal(0, 0.12, size))
        disc = 1.5 * np.sqrt(across) * np.exp(2j * np.pi * along)
        shape = [arc, bar, wave, disc][rng.integers(4)] * np.exp(2j * np.pi * rng.random())
        parts.append(np.column_stack([shape.real, shape.imag]))
    spacing = [np.median(KDTree(part).query(part, 6)[0][:, -1]) for part in parts]

    def apart(old: int, new: int) -> bool:
        return KDTree(parts[old]).query(parts[new])[0].min() > 2.5 * max(spacing[old], spacing[new])

    return _place(rng, parts, apart)


def moons(rng: Generator, n: int) -> Sample:
    """Two moons or two rings."""
    seed = int(rng.integers(2**31))
    if rng.random() < 0.5:
        return make_moons(n, noise=rng.uniform(0.04, 0.12), random_state=seed)
    return make_circles(n, noise=rng.uniform(0.03, 0.07), factor=0.5, random_state=seed)


def crowd(rng: Generator, n: int) -> Sample:
    """Up to 50 round Gaussians of one size, packed so that they touch."""
    count, dimensions = rng.integers(5, min(50, n // 25) + 1), rng.choice([2, 2, 3, 6])
    gap = rng.uniform(3.5, 6)
    parts = [rng.normal(size=(n // count, dimensions)) for _ in range(count)]
    return _place(rng, parts, lambda a, b: np.linalg.norm((parts[a] - parts[b]).mean(axis=0)) > gap)


def small_groups(rng: Generator, n: int) -> Sample:
    """Many tight groups of 3 to about 40, like species or protein families."""
    typical, dimensions = rng.uniform(2, 12), rng.choice([5, 10, 30])
    sizes = 2 + rng.geometric(1 / typical, int(n / 4 / (2 + typical)) + 2)
    width = rng.uniform(0.08, 0.25)
    centres = rng.normal(size=(len(sizes), dimensions)) * max(1, 15 / dimensions)
    spreads = width * rng.uniform(0.6, 1.4, len(sizes))
    groups = zip(centres, spreads, sizes, strict=True)
    return _stack([rng.normal(at, spread, (size, dimensions)) for at, spread, size in groups])


def rare(rng: Generator, n: int) -> Sample:
    """One large Gaussian, and one to three of 20 to 50 points well away from it."""
    dimensions = rng.choice([2, 3, 5, 10])
    parts = [rng.normal(size=(n, dimensions))]
    for size in rng.integers(20, 51, rng.integers(1, 4)):
        parts.append(rng.normal(size=(size, dimensions)) * rng.uniform(0.3, 1))
    return _place(rng, parts, lambda a, b: KDTree(parts[a]).query(parts[b])[0].min() > 3)


FAMILIES: dict[str, Callable[[Generator, int], Sample]] = {
    "apart": lambda rng, n: gaussians(rng, n, rng.choice([2, 3, 5, 10, 30]), 4, 3),
    "touching": lambda rng, n: gaussians(rng, n, rng.choice([2, 2, 3, 5, 10]), 2.4, 2),
    "shapes": shapes,
    "moons": moons,
    "crowd": crowd,
    "small groups": small_groups,
    "rare": rare,
}


def generated(per_family: int, seed: int) -> Iterator[LabelledSet]:
    """Tasks of 200 to 4,000 points from each family, clean and with 5 to 25% noise."""
    rng = np.random.default_rng(seed)
    for family, make in FAMILIES.items():
        for number in range(per_family):
            points, labels = make(rng, int(200 * 20 ** rng.random()))
            yield LabelledSet(f"{family}/{number}", points, [labels])
            points, labels = make(rng, int(200 * 20 ** rng.random()))
            points, labels = add_noise(points, labels, rng.uniform(0.05, 0.25), rng)
            yield LabelledSet(f"{family}+noise/{number}", points, [labels])


def single_clouds(count: int, seed: int) -> Iterator[LabelledSet]:
    """One Gaussian or one uniform cloud, of 200 to 5,000 points in 2 to 20 dimensions."""
    rng = np.random.default_rng(seed)
    for number in range(count):
        shape = int(200 * 25 ** rng.random()), round(2 * 10 ** rng.random())
        kind, draw = [("gaussian", rng.standard_normal), ("uniform", rng.random)][number % 2]
        yield LabelledSet(f"{kind}/{number}", draw(shape), [np.zeros(shape[0], int)])
