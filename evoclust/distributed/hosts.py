"""Decide how many workers run on which host."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from itertools import cycle, islice
from numbers import Integral
from pathlib import Path

LOCAL = "localhost"

_MOST_WORKERS = 4096
_ENTRY = re.compile(r"(?P<host>\w[\w.@:%/\[\]-]*)(\s+(?P<count>[1-9]\d{0,3}))?", re.ASCII)


def allocate(
    n: int | None, hosts: Iterable[str] | None, hostfile: str | os.PathLike[str] | None
) -> Counter[str]:
    """Count the workers per host: `n` of them take the hosts' places in order, repeatedly."""
    if n is not None and not (isinstance(n, Integral) and (n == -1 or 1 <= n <= _MOST_WORKERS)):
        raise ValueError(f"the number of workers must be 1 to {_MOST_WORKERS}, or -1; got {n!r}")
    if hosts is not None and hostfile is not None:
        raise ValueError("give either hosts or hostfile, not both")
    if hostfile is not None:
        lines = Path(hostfile).read_text(encoding="utf-8-sig").splitlines()
        places = _places(lines, f"{hostfile}, line")
    elif hosts is not None:
        places = _places([hosts] if isinstance(hosts, str) else hosts, "hosts, entry")
    else:
        places = [LOCAL] * _core_count()
    if not places:
        raise ValueError(f"{hostfile or 'hosts'} names no host")
    return Counter(places if n in (None, -1) else islice(cycle(places), n))


def _places(entries: Iterable[str], source: str) -> list[str]:
    places = []
    for number, entry in enumerate(entries, start=1):
        if text := str(entry).partition("#")[0].strip():
            match = _ENTRY.fullmatch(text)
            if match is None:
                raise ValueError(
                    f"{source} {number}: expected 'HOST' or 'HOST COUNT', got {text!r}"
                )
            host = LOCAL if match["host"] == "127.0.0.1" else match["host"]
            places += [host] * int(match["count"] or 1)
    return places


def _core_count() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
