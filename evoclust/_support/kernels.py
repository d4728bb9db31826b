"""Compile numba kernels and spread them over the cores."""

import math
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])
Item = TypeVar("Item")
Value = TypeVar("Value")

# Starting threads takes about as long as this many simple steps of a kernel.
_WORK_WORTH_THREADS = 500_000
_SECONDS_WORTH_THREADS = 4e-4


def kernel(function: Function) -> Function:
    """Compile `function` on first use, keep the machine code on disk and release the GIL."""
    return _compile(function, fastmath=False)  # or it would be inherited from the first caller


def summing_kernel(function: Function) -> Function:
    """Like `kernel`, but sums may be reordered, which lets the compiler vectorise them."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def _compile(function: Function, **options: Any) -> Function:
    # Inlining a kernel into those that call it spares them the counting of references to arrays.
    options |= {"nogil": True, "forceinline": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # neither the install folder nor the user's cache folder is writable
        return cast(Function, numba.njit(**options)(function))


def thread_count() -> int:
    """Return how many threads to use: one per core, or NUMBA_NUM_THREADS or OMP_NUM_THREADS."""
    cores: int = numba.config.NUMBA_NUM_THREADS
    cap = os.environ.get("OMP_NUM_THREADS", "")
    return max(1, min(cores, int(cap))) if cap.isdigit() else cores


def map_threads(
    function: Callable[[Item], Value], items: Iterable[Item], work: float
) -> list[Value]:
    """Map `function` over `items`, on threads if `work`, a rough count of steps, pays for them.

    Plain threads stand in for numba's `parallel=True`, which compiles slowly and is not safe
    to call from several threads or after a fork.
    """
    if work < _WORK_WORTH_THREADS or thread_count() == 1:
        return [function(item) for item in items]
    # Each thread, and the caller too, takes the next item. A future per item would cost more.
    waiting = enumerate(list(items))
    results: dict[int, Value] = {}
    errors: dict[int, BaseException] = {}

    def work_off() -> None:
        for place, item in waiting:
            try:
                results[place] = function(item)
            except BaseException as error:
                errors[place] = error
                deque(waiting, 0)

    with ThreadPoolExecutor(thread_count() - 1) as helpers:
        for _ in range(thread_count() - 1):
            helpers.submit(work_off)
        work_off()
    if errors:
        raise errors[min(errors)]  # as it would be without threads
    return [results[place] for place in range(len(results))]


def map_if_slow(
    function: Callable[[Item], Value], items: Sequence[Item], thread_safe: bool
) -> list[Value]:
    """Map the first item alone, which fills caches and shows whether threads pay for the rest."""
    start = time.perf_counter()
    first = [function(item) for item in items[:1]]
    threaded = thread_safe and time.perf_counter() - start > _SECONDS_WORTH_THREADS
    return first + map_threads(function, items[1:], math.inf if threaded else 0)


def map_ranges(function: Callable[[int, int], Value], size: int, work: float) -> list[Value]:
    """Call `function(start, stop)` on consecutive ranges that cover `range(size)`.

    The ranges do not depend on the number of threads, so neither does the rounding of a sum.
    """
    pieces = max(1, min(size, 64, int(work // _WORK_WORTH_THREADS)))
    bounds = [size * piece // pieces for piece in range(pieces + 1)]
    return map_threads(lambda span: function(*span), pairwise(bounds), work)
