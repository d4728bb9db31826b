"""Spread evaluations, or whole runs, over processes and hosts: by SCOOP, Dask or an executor."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from evoclust.distributed.pool import Pool

__all__ = ["WorkerError", "scoop_pool"]


class WorkerError(RuntimeError):
    """Workers could not be started or were lost; also carries a worker's traceback."""


def scoop_pool(
    n: int | None = None,
    *,
    hosts: Iterable[str] | None = None,
    hostfile: str | os.PathLike[str] | None = None,
    ssh: str | Sequence[str] = "ssh",
    python: str = sys.executable,
) -> Pool:
    """Start SCOOP workers and return their pool, for use in a `with` statement.

    Args:
        n: How many processes evaluate. None or -1 means one per core, or as many as the hosts
            offer.
        hosts: Entries such as "node1" (one worker) or "me@node2 8" (eight). "localhost" is this
            machine; the others are reached over SSH.
        hostfile: A file with one such entry per line, in place of `hosts`.
        ssh: The SSH command, with any options of your own.
        python: The interpreter on the other hosts, where `~` is the home folder.

    Raises:
        WorkerError: If a host cannot be reached or a worker does not start.
    """
    from evoclust.distributed.hosts import allocate
    from evoclust.distributed.pool import Pool

    return Pool(allocate(n, hosts, hostfile), ssh, python)
