"""The checkpoint file: a NumPy archive of a JSON header and plain arrays, with no pickle."""

import ast
import json
from array import array
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from evoclust._support.files import atomic_write
from evoclust._support.fingerprint import Fingerprint
from evoclust.core.clustering import Clustering
from evoclust.core.individual import (
    BitIndividual,
    IntegerIndividual,
    ListIndividual,
    RealIndividual,
)

VERSION = 2

_KINDS: dict[str, Any] = {"bits": BitIndividual, "q": IntegerIndividual, "d": RealIndividual}


class Snapshot(NamedTuple):
    """What a checkpoint file holds.

    Attributes:
        seed: The run's seed.
        population: Its last finished generation.
        log: The rows of its logbook.
        settings: The population size and the rates.
        traits: The hashes by which another data set, problem, fitness or operator is noticed.
        revisions: The `revision` of the problem, and then of each objective.
        archive: An individual for each undominated score of the run.
        front: The undominated clusterings as they were decoded, with their scores.
        front_individuals: The individual of each.
        version: The format. Format 1 has no revisions, archive or front.
    """

    seed: int
    population: list[Any]
    log: list[dict[str, Any]]
    settings: dict[str, float]
    traits: Fingerprint
    revisions: list[str]
    archive: list[Any]
    front: list[Clustering]
    front_individuals: list[Any]
    version: int = VERSION


def write(path: Path, snapshot: Snapshot) -> None:
    """Replace `path` with the snapshot."""
    header: dict[str, Any] = snapshot._asdict()
    groups = {name: header[name] for name in ("population", "archive", "front_individuals")}
    everyone = list({id(one): one for group in groups.values() for one in group}.values())
    places = {id(one): place for place, one in enumerate(everyone)}
    header |= {name: [places[id(one)] for one in group] for name, group in groups.items()}
    header["kind"] = kind = _kind(everyone[0])
    header["attributes"] = [
        {
            name: _literal(value, f"`{name}`")
            for name, value in vars(one).items()
            if name != "fitness"
        }
        for one in everyone
    ]
    header["front"] = [
        {"scores": _plain(dict(one.scores)), "parameters": _plain(dict(one.parameters))}
        for one in snapshot.front
    ]
    genomes = [
        bytes(one) if kind in _KINDS else _literal(list(one), "the genes").encode()
        for one in everyone
    ]
    maps = [one.embedding for one in snapshot.front if one.embedding is not None]
    with atomic_write(path) as file:
        np.savez(
            file,
            evoclust=np.frombuffer(json.dumps(header, default=str).encode(), np.uint8),
            genes=np.frombuffer(b"".join(genomes), np.uint8),
            lengths=[len(genome) for genome in genomes],
            scores=[individual.fitness.values for individual in everyone],
            weights=everyone[0].fitness.weights,
            labels=[one.labels for one in snapshot.front],
            embeddings=maps,
        )


def read(path: str | PathLike[str]) -> Snapshot:
    """Read a checkpoint of any format so far. Nothing in it is unpickled or run."""
    with Path(path).open("rb") as file:
        try:
            arrays = np.load(file, allow_pickle=False)
            header = json.loads(arrays["evoclust"].tobytes())
            if (version := header["version"]) in (1, VERSION):
                return _snapshot(header, arrays)
        except Exception as error:  # zipfile, NumPy and json have many ways to say so
            raise ValueError(f"{path} is damaged, or is not an evoclust checkpoint") from error
    raise ValueError(
        f"{path} has checkpoint format {version}, and this evoclust reads up to {VERSION}: "
        "upgrade it"
    )


def _snapshot(header: dict[str, Any], arrays: Mapping[str, Any]) -> Snapshot:
    everyone = _individuals(header.get("kind", "bits"), arrays)
    front = []
    if header["version"] == 1:
        revisions = [""] * (1 + len(arrays["weights"]))
        header |= {"population": range(len(everyone)), "revisions": revisions}
        header |= {"archive": [], "front_individuals": []}
    else:
        for individual, attributes in zip(everyone, header["attributes"], strict=True):
            vars(individual).update({k: ast.literal_eval(v) for k, v in attributes.items()})
        maps = list(arrays["embeddings"]) or [None] * len(header["front"])
        members = zip(arrays["labels"], maps, header["front"], strict=True)
        front = [Clustering(labels, embedding, **rest) for labels, embedding, rest in members]
    return Snapshot(
        int(header["seed"]),
        [everyone[place] for place in header["population"]],
        [dict(row) for row in header["log"]],
        {name: float(value) for name, value in header["settings"].items()},
        dict(header["traits"]),
        list(header["revisions"]),
        [everyone[place] for place in header["archive"]],
        front,
        [everyone[place] for place in header["front_individuals"]],
        header["version"],
    )


def _individuals(kind: str, arrays: Mapping[str, Any]) -> list[Any]:
    genes, ends = arrays["genes"], arrays["lengths"].cumsum()
    if ends[-1] != genes.nbytes:
        raise ValueError("the genomes' lengths do not add up")
    weights = tuple(arrays["weights"].tolist())
    genomes = [genome.tobytes() for genome in np.split(genes, ends[:-1])]
    individuals = [
        ListIndividual(ast.literal_eval(genome.decode()), weights)
        if kind == "literal"
        else _KINDS[kind](genome, weights)
        for genome in genomes
    ]
    for individual, scores in zip(individuals, arrays["scores"].tolist(), strict=True):
        individual.fitness.values = scores
    return individuals


def _kind(individual: Any) -> str:
    if isinstance(individual, bytearray):
        return "bits"
    if isinstance(individual, array) and individual.typecode in _KINDS:
        return individual.typecode
    if isinstance(individual, Sequence | np.ndarray):
        return "literal"
    raise TypeError(f"a checkpoint holds sequences of genes, not {type(individual).__name__}")


def _literal(value: Any, what: str) -> str:
    """Return the Python literal that `ast.literal_eval` reads back as `value`."""
    text = repr(_plain(value))
    try:
        ast.literal_eval(text)
    except (SyntaxError, ValueError):
        raise TypeError(
            f"a checkpoint cannot hold {what} of an individual, {text[:60]}: use finite numbers, "
            "text, tuples, lists, sets and dictionaries"
        ) from None
    return text


def _plain(value: Any) -> Any:
    """Return `value` with Python's own numbers and lists in place of NumPy's and of arrays."""
    if isinstance(value, np.ndarray | np.generic | array):
        return value.tolist()
    if isinstance(value, dict):
        return {_plain(key): _plain(part) for key, part in value.items()}
    for container in (list, tuple, set):
        if isinstance(value, container):
            return container(map(_plain, value))
    return value
