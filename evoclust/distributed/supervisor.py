"""Keep a number of worker processes running on this machine."""

import os
import socket
import subprocess
import sys
import threading
from collections.abc import Sequence

_START_ATTEMPTS = 3

THREAD_LIMITS = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)
"""The environment that holds a worker, and evoclust's kernels in it, to one core."""


class Supervisor:
    """One worker per seat, each replaced when it dies.

    Attributes:
        failure: Why the supervisor has given up, or None while it is well.
    """

    def __init__(self, seats: Sequence[str], sockets: Sequence[str]) -> None:
        self.seats = seats
        self.failure: str | None = None
        self._command = [sys.executable, "-uPm", "evoclust.distributed.worker", *sockets]
        search_path = os.pathsep.join(map(os.path.abspath, sys.path))
        own = {"NUMBA_NUM_THREADS": "1", "PYTHONPATH": search_path}
        self._environment = os.environ | THREAD_LIMITS | own
        self._workers: dict[str, subprocess.Popen[bytes]] = {}
        self._lock = threading.Lock()
        self._closed = False
        for seat in seats:
            threading.Thread(target=self._keep_filled, args=[seat], daemon=True).start()

    def _keep_filled(self, seat: str) -> None:
        failed_starts = 0
        try:
            while not self._closed and failed_starts < _START_ATTEMPTS:
                failed_starts = 0 if self._run_worker(seat) else failed_starts + 1
        except OSError as error:
            self.failure = f"cannot start a worker: {error}"
        else:
            self.failure = "a worker ended before it was ready; see its standard error"

    def _run_worker(self, seat: str) -> bool:
        """Run one worker to its end, and tell whether it got as far as saying that it is ready."""
        ours, theirs = socket.socketpair()
        with ours:
            with theirs, self._lock:
                if self._closed:
                    return False
                # In a session of its own, Ctrl-C reaches only the parent, which then tidies up.
                worker = self._workers[seat] = subprocess.Popen(
                    [*self._command, seat],
                    stdin=theirs.fileno(),
                    env=self._environment,
                    start_new_session=True,
                )
            was_ready = bool(ours.recv(1))
            worker.wait()
        return was_ready

    def close(self) -> None:
        """End the workers, busy or not."""
        with self._lock:
            self._closed = True
        for worker in self._workers.values():
            worker.kill()
        for worker in self._workers.values():
            worker.wait()
