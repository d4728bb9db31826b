"""Map over a `concurrent.futures` executor or a Dask client, sending a parcel only where it lacks.

An executor cannot address its workers. So a task names its parcels, and a worker that lacks some
says which; the task is then sent again with them, to the worker that has just fallen idle.
"""

import os
import threading
import warnings
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import cache
from typing import Any

from evoclust.distributed.parcels import (
    PARCELS_KEPT,
    Outcome,
    Parcel,
    chunks,
    pack,
    run_chunk,
    values_in,
)

_held: dict[str, Parcel] = {}  # in a worker, by name, least recently used first
_lock = threading.RLock()  # a Dask worker may run tasks on several threads


class ExecutorMap:
    """A `map` that, until the workers have their parcels, keeps one task per worker under way."""

    def __init__(self, spreader: Any) -> None:
        self._client = spreader if hasattr(spreader, "get_executor") else None
        self._executor = spreader.get_executor(pure=False) if self._client else spreader
        self._delivered: deque[str] = deque(maxlen=PARCELS_KEPT)

    def __call__(self, function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
        """Return `[function(item) for item in items]`, computed by the workers."""
        name, parcels = pack(function)
        pickled = cache(lambda parcel: parcels[parcel]())
        n_workers = self.n_workers
        pieces = list(chunks(items, n_workers))
        waiting, values = deque(range(len(pieces))), {}
        running: dict[Future[Any], tuple[int, dict[str, bytes], bool]] = {}
        is_wary = name not in self._delivered

        def submit(index: int, cargo: dict[str, bytes]) -> None:
            with warnings.catch_warnings():  # Dask warns of data in a task, as if sent each time
                warnings.filterwarnings("ignore", "Sending large graph")
                future = self._executor.submit(_run, name, list(parcels), cargo, pieces[index])
            running[future] = index, cargo, is_wary

        try:
            while waiting or running:
                while waiting and not (is_wary and len(running) >= n_workers):
                    submit(waiting.popleft(), {})
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    (index, cargo, was_wary), outcome = running.pop(future), future.result()
                    if not isinstance(outcome, list):
                        values[index] = values_in(outcome)
                    elif was_wary:
                        submit(index, cargo | {parcel: pickled(parcel) for parcel in outcome})
                    else:  # a new worker may have turned down many tasks
                        is_wary = True
                        waiting.append(index)
        finally:
            for future in running:
                future.cancel()
        if name not in self._delivered:
            self._delivered.append(name)
        return [value for index in range(len(pieces)) for value in values[index]]

    @property
    def n_workers(self) -> int:
        """How many tasks can run at once, as soon as any can."""
        if self._client:
            self._client.wait_for_workers(1)
            return max(1, sum(self._client.nthreads().values()))
        return getattr(self._executor, "_max_workers", None) or os.cpu_count() or 1


def _run(
    name: str, needed: list[str], cargo: Mapping[str, bytes], chunk: bytes
) -> Outcome | list[str]:
    """Run a chunk in a worker, or return the names of the parcels that it lacks."""
    with _lock:
        for parcel, pickled in cargo.items():
            _held.setdefault(parcel, Parcel(parcel, pickled))
        if missing := [parcel for parcel in needed if parcel not in _held]:
            return missing
        mine = {parcel: _held.pop(parcel) for parcel in needed}
        for parcel in list(_held)[: max(0, len(_held) + len(mine) - PARCELS_KEPT)]:
            del _held[parcel]
        _held.update(mine)

    def find(wanted: str) -> Any:
        with _lock:
            return mine[wanted].open(find)

    return run_chunk(find, name, chunk)
