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
