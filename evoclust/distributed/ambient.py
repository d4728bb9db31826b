"""Use the SCOOP that `python -m scoop` started, if there is one."""

import sys
from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")


def default_map(function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """Map over the workers of `python -m scoop` if it is running, and in this process if not."""
    scoop = sys.modules.get("scoop")
    if scoop and scoop.IS_RUNNING and scoop.SIZE > 1:
        from evoclust.distributed import adapter, launched

        # Inside a task, waiting would let SCOOP interleave runs that share the global `random`.
        if adapter.in_launched_script():
            return launched.map_launched(function, list(items))
    return [function(item) for item in items]
