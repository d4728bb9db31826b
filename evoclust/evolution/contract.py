"""Check that a problem keeps the promises that the cache, the seed and the workers rely on."""

import pickle
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

import cloudpickle

from evoclust._support.seeding import seeded
from evoclust.core.clustering import Clustering
from evoclust.evolution.snapshot import Snapshot, read, write
from evoclust.evolution.toolbox import Toolbox, make_toolbox
from evoclust.problems import Problem


def check_problem(problem: Problem, trials: int = 10) -> None:
    """Try a problem's methods on `trials` pairs of genomes.

    Raises:
        ValueError: Naming the first promise that is broken.
    """
    toolbox = make_toolbox(problem, "coverage")
    for trial in range(trials):
        individuals = _breed(toolbox, trial)
        with _promise("draw only from `random` and `numpy.random`, so that a seed repeats a run"):
            _require(list(map(list, individuals)) == list(map(list, _breed(toolbox, trial))))
        clusterings = [_decode(toolbox, individual) for individual in individuals]
        if trial == 0:
            _check_travel(problem, individuals, clusterings)


@contextmanager
def _promise(words: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        cause = f": {error}" if str(error) else ""
        raise ValueError(f"a problem must {words}{cause}") from error


def _require(holds: object, fault: str = "") -> None:
    if not holds:
        raise ValueError(fault)


def _breed(toolbox: Toolbox, trial: int) -> list[Any]:
    """Return a sample, any genome of the representation, and their children."""
    problem = toolbox.problem
    with seeded("contract", trial):
        with _promise("sample genes that fit its representation"):
            parents = [toolbox.individual(), toolbox.from_genes(problem.representation.sample())]
        with _promise("return two individuals from `mate`"):
            first, second = toolbox.mate(*map(deepcopy, parents))
            _require(hasattr(first, "fitness") and hasattr(second, "fitness"))
        with _promise("return a tuple of one individual from `mutate`"):
            (mutant,) = toolbox.mutate(deepcopy(first))
            _require(hasattr(mutant, "fitness"))
        for name in ("repair", "improve"):
            with _promise(f"change the genome in place in `{name}`, and keep it within bounds"):
                genome = deepcopy(mutant)
                returned = getattr(problem, name)(genome)
                _require(returned is None or returned is genome, "it returned another object")
                if name == "repair":  # `improve` is followed by `confine`
                    problem.representation.check(genome)
    return [*parents, first, second, mutant]


def _decode(toolbox: Toolbox, individual: Any) -> Clustering:
    problem, genome = toolbox.problem, deepcopy(individual)
    with _promise("decode any repaired genome to a Clustering of its entities"), seeded(1):
        clustering = toolbox.evaluator.decode(genome)
    with _promise("leave the genome as it is in `decode`"):
        _require(list(genome) == list(individual))
    with _promise("draw nothing in `decode`, and depend on the genome alone"), seeded(2):
        _require(problem.decode(genome).digest == clustering.digest)
    with _promise("give an embedding exactly if it sets `has_map`"):
        _require((clustering.embedding is not None) == problem.has_map)
    with _promise("give a `shortfall` of 0 or more"):
        _require(problem.shortfall(clustering) >= 0)
    return clustering


def _check_travel(problem: Problem, individuals: list[Any], clusterings: list[Clustering]) -> None:
    with _promise("decode alike after pickling, as it must on a worker"):
        twin, copies = pickle.loads(cloudpickle.dumps((problem, individuals)))
        _require([twin.decode(one).digest for one in copies] == [c.digest for c in clusterings])
    with _promise("have genomes that a checkpoint can hold"), tempfile.TemporaryDirectory() as top:
        for individual in individuals:
            individual.fitness.values = (0.0,)
        path = Path(top, "trial.npz")
        write(path, Snapshot(0, individuals, [], {}, {}, [], [], [], []))
        _require(list(map(list, read(path).population)) == list(map(list, individuals)))
