"""Turn a map into tasks that name their function, which travels to each worker only once."""

import itertools
import math
import pickle
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from types import MethodType
from typing import Any, NamedTuple

import cloudpickle

from evoclust.distributed import WorkerError, adapter
from evoclust.distributed.fingerprint import Traits, differences, traits_of

_FUNCTIONS_KEPT = 4


class Failure(NamedTuple):
    """An exception in a worker. It travels as a value, since SCOOP would lose its traceback."""

    traceback: str
    pickled_error: bytes


Outcome = bytes | Failure
Task = Callable[[], Outcome]


@dataclass
class _Parcel:
    """A pickled function, as the value of a SCOOP variable."""

    serial: int
    pickled: bytes

    @cached_property
    def function(self) -> Any:
        function = pickle.loads(self.pickled)
        self.pickled = b""
        return function


class _Shipment(NamedTuple):
    function: object  # held so that no other object takes its id
    traits: Traits
    variable: str
    serial: int


class Courier:
    """Ships functions through `share(variable, value)`, and remembers the last few.

    A function is shipped again only if its code, its attributes or a variable it reads has changed.
    """

    def __init__(self, share: Callable[[str, object], None]) -> None:
        self._share = share
        self._serials = itertools.count()
        self._shipped: dict[object, _Shipment] = {}  # least recently used first

    def tasks(self, function: object, items: Sequence[Any], n_workers: int) -> list[Task]:
        """Return tasks whose outcomes, unpacked and joined, are `function` mapped over `items`."""
        *_, variable, serial = self._ship(function)
        return [
            partial(_run, variable, serial, cloudpickle.dumps(chunk))
            for chunk in _chunks(items, n_workers)
        ]

    def _ship(self, function: object) -> _Shipment:
        # A bound method is a new object each time that it is looked up.
        key = function if isinstance(function, MethodType) else id(function)
        traits = traits_of(function=function)
        shipment = self._shipped.get(key)
        if shipment is None or differences(shipment.traits, traits):
            parcel = _Parcel(next(self._serials), cloudpickle.dumps(function))
            variable = shipment.variable if shipment else self._free_variable()
            shipment = _Shipment(function, traits, variable, parcel.serial)
            self._share(variable, parcel)
        self._shipped.pop(key, None)
        self._shipped[key] = shipment
        return shipment

    def _free_variable(self) -> str:
        if len(self._shipped) < _FUNCTIONS_KEPT:
            return f"evoclust-{len(self._shipped)}"
        return self._shipped.pop(next(iter(self._shipped))).variable


def unpack(outcome: Outcome) -> list[Any]:
    """Return a task's values, or raise its exception with the worker's traceback as the cause."""
    if not isinstance(outcome, Failure):
        return list(pickle.loads(outcome))
    remote = WorkerError(f"in a worker:\n{outcome.traceback}")
    try:
        error = pickle.loads(outcome.pickled_error)
    except Exception:
        raise remote from None
    raise error from remote


def _chunks(items: Sequence[Any], n_workers: int) -> Iterator[Sequence[Any]]:
    """Cut ever smaller chunks: few messages, and yet the workers finish together."""
    start = 0
    while start < len(items):
        size = math.ceil((len(items) - start) / (2 * n_workers))
        yield items[start : start + size]
        start += size


def _run(variable: str, serial: int, chunk: bytes) -> Outcome:
    try:
        function = _find_parcel(variable, serial).function
        return bytes(cloudpickle.dumps([function(item) for item in pickle.loads(chunk)]))
    except BaseException as error:
        pickled_error = b""
        with suppress(Exception):
            pickled_error = cloudpickle.dumps(error)
        return Failure(traceback.format_exc(), pickled_error)


def _find_parcel(variable: str, serial: int) -> _Parcel:
    for parcel in adapter.values_of(variable):
        if isinstance(parcel, _Parcel) and parcel.serial == serial:
            return parcel
    raise WorkerError("this task's map was abandoned, and its function has been replaced")
