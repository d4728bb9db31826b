"""Say why a first run takes longer than the next."""

import sys
from contextlib import AbstractContextManager
from typing import Any

from numba.core import event


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, _: Any) -> None:
        if not self.announced:
            self.announced = True
            print("evoclust: compiling for this machine; later runs reuse it", file=sys.stderr)

    def on_end(self, _: Any) -> None:
        pass


def announce_compiling() -> AbstractContextManager[Any]:
    """Print one line to standard error if numba compiles a kernel that it has not cached."""
    listening: AbstractContextManager[Any] = event.install_listener("numba:compile", _Announcer())
    return listening
