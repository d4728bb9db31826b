"""The benchmarks' stopwatch."""

import time
from typing import Any


def best_seconds(function, budget: float = 0.3) -> tuple[float, Any]:
    """The fastest of as many runs as start within the budget, and the result."""
    times = []
    while sum(times) < budget:
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result
