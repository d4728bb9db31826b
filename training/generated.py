"""Draw a training task from any family."""

from dataclasses import replace

import numpy as np

from evoclust.hierarchy.point_features import LARGEST_SEEN
from training import domains, forms, shapes
from training.draws import Family, between, count, pick, with_background
from training.plain import PLAIN, groups, ties
from training.tasks import Task

# How often each family is drawn.
_SHAPES: dict[Family, float] = {
    shapes.mixture: 20,
    shapes.overlapping: 4,
    shapes.crowd: 8,
    shapes.enclosed: 3,
    shapes.necks: 4,
    shapes.strokes: 2,
    shapes.trails: 2.5,
    shapes.sheets: 3.5,
    shapes.curves: 13,
    shapes.outlines: 15,
    shapes.shells: 2.5,
    shapes.scene: 4,
    shapes.layers: 3,
    shapes.knots: 3,
    shapes.filaments: 6,
}
_DOMAINS: dict[Family, float] = {
    domains.embeddings: 8,
    domains.faint_topics: 9,
    domains.documents: 3,
    domains.cells: 5,
    domains.measurements: 6,
    domains.lineages: 8,
    domains.places: 2,
    domains.signals: 3,
    domains.records: 6,
    domains.networks: 3,
}
_WITH_ERRORS = (
    dict.fromkeys(_SHAPES, 0.07)
    | dict.fromkeys(_DOMAINS, 0.2)
    | dict.fromkeys((ties.copies, groups.rare_group, ties.likert, ties.rounded), 0.25)
)
_SIZES = (50, 1000), (100, 2500), (150, LARGEST_SEEN)
FAMILIES = _SHAPES | _DOMAINS | PLAIN


def generated(seed: int) -> Task:
    """Return the task of a seed, perhaps with noise and in any form."""
    rng, odds = np.random.default_rng(seed), np.array(list(FAMILIES.values()))
    family = list(FAMILIES)[rng.choice(len(odds), p=odds / odds.sum())]
    task = family(rng, pick(rng, *(count(rng, *ends) for ends in _SIZES)))
    draw, is_table = rng.random(), task.metric == "euclidean" and task.data.shape[1] > 1
    is_clean = is_table and task.labels.min() >= 0
    if is_clean and draw < (0.35 if family in _SHAPES else 0.12 if family in _DOMAINS else 0):
        task = with_background(
            rng, task, between(rng, 0.02, 0.45), pick(rng, 0, 0, rng.random() / 2)
        )
    elif is_table and 1 - draw < _WITH_ERRORS.get(family, 0):
        task = domains.with_gross_errors(rng, task)
    if family in _SHAPES and task.data.shape[1] < 4 and rng.random() < 0.08:
        task = replace(
            task, data=np.round(task.data / task.data.std(0).max() * between(rng, 20, 80))
        )
    task = forms.shuffled(rng, task)
    task = forms.in_any_form(rng, task) if len(task) <= 2 * LARGEST_SEEN else task
    return replace(task, name=f"{family.__name__}/{seed}", is_plain=family in PLAIN)
