"""The program that a supervisor runs: `python -m evoclust.distributed.worker TASKS INFO SEAT`."""

import ctypes
import os
import signal
import sys
import threading
from contextlib import suppress

from evoclust.distributed import adapter

_PR_SET_PDEATHSIG = 1  # see prctl(2)


def _die_with_parent() -> None:
    """Leave when standard input, a socket to the parent, closes."""

    def watch() -> None:
        with suppress(OSError):
            os.read(0, 1)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
    if sys.platform == "linux":  # works even while a fitness holds the GIL
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


if __name__ == "__main__":
    task_path, info_path, seat = sys.argv[1:]
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _die_with_parent()
    adapter.serve(task_path, info_path, seat, on_ready=lambda: os.write(0, b"!"))
