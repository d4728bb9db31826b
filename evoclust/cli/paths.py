"""Read the input that the arguments name, and keep the outputs off it and off each other."""

import os
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from evoclust.cli.spelling import as_options
from evoclust.readers import Reading, read
from evoclust.readers.reading import Job


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Put the file's name before any complaint about its content."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{'standard input' if path == '-' else path}: {error}") from error


def read_input(arguments: Namespace, **more: Any) -> Reading:
    """Read FILE with the reader's options, to which `more` adds, or which it overrides."""
    names = [option.name for option in fields(Job) if option.name in arguments]
    with naming(arguments.file):
        reading = read(arguments.file, **{name: getattr(arguments, name) for name in names} | more)
    return replace(reading, notes=tuple(map(as_options, reading.notes)))


def check_outputs(
    source: str, outputs: dict[str, str | None], inputs: dict[str, str | None]
) -> None:
    """Refuse, before any work, an output that cannot be written or would replace another file."""
    taken = {"the input": Path("/dev/stdin" if source == "-" else source)}
    taken |= {f"the file of {option}": Path(name) for option, name in inputs.items() if name}
    for option, name in outputs.items():
        if name is None:
            continue
        path = Path(name)
        if path.is_dir() or name.endswith(os.sep):
            raise ValueError(f"{option} {name} is a folder; name a file")
        if path.exists() and not path.is_file():
            continue  # a device or a pipe
        for role, other in taken.items():
            if _same_file(path, other):
                raise ValueError(f"{option} {name} would overwrite {role}; choose another name")
        taken[f"the file of {option}"] = path
        if path.exists() and not os.access(path, os.W_OK):
            raise ValueError(f"{option} {name} is read-only")
        try:
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
        except OSError as error:
            raise ValueError(f"cannot write {option} {name}: {error.strerror}") from error


def _same_file(one: Path, other: Path) -> bool:
    if one.exists() and other.exists():
        return one.samefile(other)
    return one.resolve() == other.resolve()
