"""A pool of SCOOP workers whose `map` survives the loss of any of them."""

import itertools
import os
import tempfile
import threading
import time
import warnings
import weakref
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any, Self, TypeVar

from evoclust.distributed import WorkerError
from evoclust.distributed.adapter import Origin
from evoclust.distributed.hosts import LOCAL
from evoclust.distributed.parcels import values_in
from evoclust.distributed.remote import RemoteSupervisor
from evoclust.distributed.supervisor import Supervisor
from evoclust.distributed.tasks import Courier, Task

Item = TypeVar("Item")
Value = TypeVar("Value")

_START_SECONDS = 120
_WATCH_SECONDS = 0.05
_TRIES_PER_TASK = 4


class Pool:
    """The workers that `scoop_pool` started.

    A pickled copy maps in its own process, so a toolbox can travel to a worker with `pool.map`.
    """

    _is_copy = False

    def __init__(self, counts: Mapping[str, int], ssh: str | Sequence[str], python: str) -> None:
        if os.name != "posix":
            raise WorkerError("worker pools need Unix sockets: use Linux, macOS or WSL")
        self._supervisors: dict[str, Supervisor | RemoteSupervisor] = {}
        self._addresses: dict[str, bytes] = {}  # of the worker in each seat
        self._dead: set[bytes] = set()
        self._tickets = itertools.count()
        self._lock = threading.Lock()
        with ExitStack() as stack:
            # A socket's path has about 100 bytes at most, which TMPDIR may use up.
            folder = stack.enter_context(tempfile.TemporaryDirectory("", "evoclust-", "/tmp"))
            sockets = f"{folder}/tasks", f"{folder}/info"
            self._origin = Origin(*sockets)
            stack.callback(self._origin.close)
            for host, count in counts.items():
                seats = [f"{host}/{number}" for number in range(count)]
                self._supervisors[host] = (
                    Supervisor(seats, sockets)
                    if host == LOCAL
                    else RemoteSupervisor(seats, sockets, host, ssh, python)
                )
                stack.callback(self._supervisors[host].close)
            self._await_workers(sum(counts.values()))
            self._finalizer = weakref.finalize(self, stack.pop_all().close)
        self._courier = Courier(self._origin.share)

    @property
    def n_workers(self) -> int:
        """How many processes evaluate."""
        return len(self._addresses)

    def map(self, function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
        """Return `[function(item) for item in items]`, computed by the workers.

        `function` must be pure, since the work of a lost worker is done again. An exception that
        it raises is raised here, with the worker's traceback as its cause.
        """
        listed = list(items)
        if self._is_copy or not listed:
            return [function(item) for item in listed]
        with self._lock:
            if not self._finalizer.alive:
                raise ValueError("the pool is closed; use it inside its `with` block")
            try:
                self._watch_supervisors()
                return self._gather(self._courier.tasks(function, listed, self.n_workers))
            except KeyboardInterrupt:  # may have cut a message in two
                self.close()
                raise
            finally:
                self._origin.cancel()

    def close(self) -> None:
        """End the workers."""
        self._finalizer()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> dict[str, Any]:
        return {"_is_copy": True}

    def __deepcopy__(self, _: object) -> Self:
        return self

    def _await_workers(self, count: int) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while self.n_workers < count:
            self._receive()
            for host, supervisor in self._supervisors.items():
                if supervisor.failure:
                    raise WorkerError(f"could not start workers on {host}: {supervisor.failure}")
            if time.monotonic() > deadline:
                seats = {seat for one in self._supervisors.values() for seat in one.seats}
                missing = seats - set(self._addresses)
                raise WorkerError(f"workers did not start in time: {', '.join(sorted(missing))}")

    def _gather(self, tasks: Sequence[Task]) -> list[Any]:
        pending: dict[int, int] = {}  # ticket -> index of the task
        values: dict[int, list[Any]] = {}
        tries: Counter[int] = Counter()

        def submit(index: int) -> None:
            if tries[index] == _TRIES_PER_TASK:
                raise WorkerError(
                    f"the same task killed {_TRIES_PER_TASK} workers in a row: "
                    "the function crashes its process, or memory has run out"
                )
            tries[index] += 1
            ticket = next(self._tickets)
            pending[ticket] = index
            self._origin.submit(ticket, tasks[index])

        for index in range(len(tasks)):
            submit(index)
        while pending:
            ticket, outcome = self._receive()
            if ticket in pending:
                values[pending.pop(ticket)] = values_in(outcome)
            elif ticket is None:
                self._watch_supervisors()
                for address in self._dead:
                    for lost in self._origin.write_off(address) & pending.keys():
                        submit(pending.pop(lost))
        return [value for index in range(len(tasks)) for value in values[index]]

    def _receive(self) -> tuple[int | None, Any]:
        """Return the next ticket and its outcome; the ticket is None if no task has ended."""
        match self._origin.receive(_WATCH_SECONDS):
            case int(ticket), outcome:
                return ticket, outcome
            case str(seat), address:
                self._vacate(seat)  # a newcomer in a seat means that its holder has died
                self._addresses[seat] = address
        return None, None

    def _vacate(self, seat: str) -> None:
        if seat in self._addresses:
            self._dead.add(self._addresses.pop(seat))

    def _watch_supervisors(self) -> None:
        for host, supervisor in list(self._supervisors.items()):
            if failure := supervisor.failure:
                if len(self._supervisors) == 1:
                    raise WorkerError(f"lost the last workers, on {host}: {failure}")
                self._supervisors.pop(host).close()
                for seat in supervisor.seats:
                    self._vacate(seat)
                warnings.warn(f"going on without {host}: {failure}", RuntimeWarning, stacklevel=2)
