"""Turn whatever spreads work into a `map` that returns a list."""

import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from typing import Any, Self, TypeAlias, TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")
Map: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], list[Any]]


def default_map(function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """Map over the workers of `python -m scoop` if it is running, and in this process if not."""
    if _is_launched():
        from evoclust.distributed.launched import map_launched

        return map_launched(function, list(items))
    return [function(item) for item in items]


def as_map(spreader: Any) -> Map:
    """Return the map of a pool, an executor or a Dask client; a `map` itself; or the default."""
    if spreader in (None, map, default_map):
        return default_map
    if isinstance(spreader, _Spread):
        return spreader
    owner = spreader.__self__ if _is_bound_map(spreader) else spreader
    is_client = hasattr(owner, "get_executor")
    if is_client or (isinstance(owner, Executor) and not isinstance(owner, ThreadPoolExecutor)):
        from evoclust.distributed.executors import ExecutorMap

        return _Spread(ExecutorMap(owner))
    function = getattr(owner, "map", owner)
    if not callable(function):
        raise TypeError(
            f"map must be a function, a pool, an executor or a Dask client, not {spreader!r}"
        )
    return _Spread(function)


def maps_here(mapper: object) -> bool:
    """Tell whether a map is a plain loop in this thread."""
    return mapper is default_map and not _is_launched()


def count_workers(mapper: object) -> int:
    """Return how many items a map of `as_map` works on at once; one per core if it does not say."""
    if not isinstance(mapper, _Spread):
        return int(sys.modules["scoop"].SIZE) if _is_launched() else 1
    owner = getattr(mapper.function, "__self__", mapper.function)
    return getattr(owner, "n_workers", None) or os.cpu_count() or 1


class _Spread:
    """A map over workers. It reaches a worker as the default map, and so loops there."""

    def __init__(self, function: Callable[..., Iterable[Any]]) -> None:
        self.function = function

    def __call__(self, function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
        return list(self.function(function, list(items)))

    def __reduce__(self) -> tuple[Any, ...]:
        return as_map, (None,)

    def __deepcopy__(self, _: object) -> Self:
        return self


def _is_bound_map(function: Any) -> bool:
    return hasattr(function, "__self__") and getattr(function, "__name__", "") == "map"


def _is_launched() -> bool:
    scoop = sys.modules.get("scoop")
    if not (scoop and scoop.IS_RUNNING and scoop.SIZE > 1):
        return False
    from evoclust.distributed.adapter import in_launched_script

    # Inside a task, waiting would let SCOOP interleave runs that share the global `random`.
    return in_launched_script()
