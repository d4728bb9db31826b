"""Keep BLAS to one thread, since its idle threads spin on the cores that ours need."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from threading import Lock
from typing import Any

# The limit is global, so the first block to open sets it, and the last to close lifts it.
_lock, _limit, _open_blocks = Lock(), ExitStack(), 0


@contextmanager
def serial_blas() -> Iterator[None]:
    """Run matrix products on the thread that asks for them. Blocks may nest and overlap."""
    global _open_blocks
    with _lock:
        if not _open_blocks:
            _limit.enter_context(_libraries().limit(limits=1, user_api="blas"))
        _open_blocks += 1
    try:
        yield
    finally:
        with _lock:
            _open_blocks -= 1
            if not _open_blocks:
                _limit.close()


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
