"""Seed the global generators, which DEAP's operators use, for one thread and one block.

The block has `random` and `numpy.random` to itself. Meanwhile other threads that look a function
up in those modules are served by stand-ins, which carry the program's own sequences on.
"""

import random
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

_STAND_INS: dict[Any, Any] = {random: random.Random(), np.random: np.random.RandomState()}
_DRAWS = {
    module: frozenset(module.__all__).intersection(dir(stand_in))
    for module, stand_in in _STAND_INS.items()
}
_PAUSES = 100  # to let other threads end a draw

_turn = threading.RLock()  # held for a whole block
_handover = threading.RLock()  # held for another thread's draw, and while states change hands
_owner: int | None = None  # the thread in a block, while the stand-ins serve the others


@contextmanager
def seeded(*key: object) -> Iterator[None]:
    """Make the block's draws depend on `key` alone, and leave all other draws as they would be."""
    with _turn, _set_aside() if _owner or threading.active_count() == 1 else _diverted():
        random.seed("/".join(map(str, key)))
        np.random.seed(random.getrandbits(32))  # noqa: NPY002
        yield


@contextmanager
def _set_aside() -> Iterator[None]:
    states = _states(random, np.random)
    try:
        yield
    finally:
        _restore(random, np.random, states)


@contextmanager
def _diverted() -> Iterator[None]:
    global _owner
    try:
        with _handover:
            for module in _STAND_INS:
                module.__class__ = _SharedModule
            _await_draws_under_way()
            _restore(_STAND_INS[random], _STAND_INS[np.random], _states(random, np.random))
            _owner = threading.get_ident()
        yield
    finally:
        with _handover:
            if _owner:
                _owner = None
                _restore(random, np.random, _states(*_STAND_INS.values()))
            for module in _STAND_INS:
                module.__class__ = ModuleType


class _SharedModule(ModuleType):
    def __getattribute__(self, name: str) -> Any:
        if threading.get_ident() != _owner and name in _DRAWS[self] and not _is_handing_over():
            return partial(_draw, self, name)
        return ModuleType.__getattribute__(self, name)


def _is_handing_over() -> bool:
    return bool(_handover._is_owned())  # type: ignore[attr-defined]


def _draw(module: ModuleType, name: str, /, *args: Any, **options: Any) -> Any:
    with _handover:
        is_other = _owner not in (None, threading.get_ident())
        return getattr(_STAND_INS[module] if is_other else module, name)(*args, **options)


def _await_draws_under_way() -> None:
    for _ in range(_PAUSES):
        if all(frame.f_globals is not vars(random) for frame in sys._current_frames().values()):
            return
        time.sleep(1e-5)


def _states(python: Any, numpy: Any) -> tuple[Any, Any]:
    return python.getstate(), numpy.get_state(legacy=False)


def _restore(python: Any, numpy: Any, states: tuple[Any, Any]) -> None:
    python.setstate(states[0])
    # NumPy reads a list of its 624 words ten times as fast as an array.
    words = {name: np.asarray(part).tolist() for name, part in states[1]["state"].items()}
    numpy.set_state(states[1] | {"state": words})
