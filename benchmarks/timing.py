"""The benchmarks' stopwatch."""

import time
from typing import Any


def seconds(function, *args, **kwargs) -> float:
    """The time of one call."""
    start = time.perf_counter()
    function(*args, **kwargs)
    return time.perf_counter() - start


def best_seconds(function, budget: float = 0.3) -> tuple[float, Any]:
    """The fastest of as many runs as start within the budget, and the result."""
    times = []
    while sum(times) < budget:
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result


def in_turns(functions: dict, rounds: int) -> dict[str, tuple[float, Any]]:
    """Each function's fastest time and its result. Taking turns evens out a changing load."""
    best = {}
    for name, function in list(functions.items()) * rounds:
        start = time.perf_counter()
        result = function()
        best[name] = min(time.perf_counter() - start, best.get(name, [float("inf")])[0]), result
    return best
