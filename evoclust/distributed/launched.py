"""Map over the workers that SCOOP's own launcher started."""

import os
from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numba
import scoop
from scoop import futures
from threadpoolctl import threadpool_limits

from evoclust.distributed.adapter import share_with_launched
from evoclust.distributed.parcels import Outcome, values_in
from evoclust.distributed.supervisor import THREAD_LIMITS
from evoclust.distributed.tasks import Courier, Task

_courier = Courier(share_with_launched)


def map_launched(function: object, items: Sequence[Any]) -> list[Any]:
    """Like `Pool.map`, from the script that `python -m scoop` runs."""
    tasks = _courier.tasks(function, items, scoop.SIZE)
    # SCOOP keeps a function at home if it was quick lately, but it cannot time a nameless partial.
    outcomes = list(futures.map(partial(_run_on_one_core), tasks))
    return [value for outcome in outcomes for value in values_in(outcome)]


def _run_on_one_core(task: Task) -> Outcome:
    _limit_threads()
    return task()


@cache
def _limit_threads() -> None:
    os.environ.update(THREAD_LIMITS)
    threadpool_limits(1)  # for the libraries that are loaded already
    numba.set_num_threads(1)
