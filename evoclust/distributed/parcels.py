"""Pickle a function into parcels that are named by their bytes, so that each travels only once.

Every relation in the function is a parcel of its own. The data, and what a worker has built from
it, thus outlast a change of the function.
"""

import io
import math
import pickle
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import cloudpickle
import xxhash

from evoclust.distributed import WorkerError

PARCELS_KEPT = 8


class Shipment(NamedTuple):
    """The name of a function's parcel, and by name a way to get the bytes of each that it needs."""

    name: str
    parcels: dict[str, Callable[[], bytes]]


def pack(function: object) -> Shipment:
    """Pickle `function`. Its relations are pickled only if a worker turns out to lack them."""
    file = io.BytesIO()
    pickler = _Pickler(file)
    pickler.dump(function)
    name = xxhash.xxh3_128_hexdigest(file.getbuffer())
    return Shipment(name, pickler.relations | {name: file.getvalue})


class Parcel:
    """A pickle in a worker, which is opened once."""

    def __init__(self, name: str, pickled: bytes) -> None:
        self.name = name
        self._pickled: bytes | None = pickled
        self._content: Any = None

    def open(self, find: Callable[[str], object]) -> Any:
        """Return the content; `find(name)` returns that of another parcel."""
        if self._pickled is not None:

            class Unpickler(pickle.Unpickler):
                def persistent_load(self, name: str) -> object:
                    return find(name)

            self._content, self._pickled = Unpickler(io.BytesIO(self._pickled)).load(), None
        return self._content


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        from evoclust.relation import Relation  # which a worker need not load to start

        super().__init__(file)
        self.relations: dict[str, Callable[[], bytes]] = {}
        self._relation_type = Relation
        self._names: dict[int, str] = {}

    def persistent_id(self, value: Any) -> str | None:
        if type(value) is not self._relation_type:
            return None
        if id(value) not in self._names:
            # A relation's data does not change, so it is hashed once and not at every map.
            described = cloudpickle.dumps((value.fingerprint, value.metric, value.names))
            name = self._names[id(value)] = xxhash.xxh3_128_hexdigest(described)
            self.relations[name] = lambda: cloudpickle.dumps(value)
        return self._names[id(value)]


class Failure(NamedTuple):
    """An exception in a worker. It travels as a value, since SCOOP would lose its traceback."""

    traceback: str
    pickled_error: bytes


Outcome = bytes | Failure


def chunks(items: Sequence[Any], n_workers: int) -> Iterator[bytes]:
    """Pickle ever smaller chunks: few messages, and yet the workers finish together."""
    start = 0
    while start < len(items):
        size = math.ceil((len(items) - start) / (2 * n_workers))
        yield cloudpickle.dumps(items[start : start + size])
        start += size


def run_chunk(find: Callable[[str], Any], name: str, chunk: bytes) -> Outcome:
    """Map the function in the parcel `name` over a chunk, on a worker."""
    try:
        function = find(name)
        return bytes(cloudpickle.dumps([function(item) for item in pickle.loads(chunk)]))
    except BaseException as error:
        pickled_error = b""
        with suppress(Exception):
            pickled_error = cloudpickle.dumps(error)
        return Failure(traceback.format_exc(), pickled_error)


def values_in(outcome: Outcome) -> list[Any]:
    """Return a chunk's values, or raise its exception with the worker's traceback as the cause."""
    if not isinstance(outcome, Failure):
        return list(pickle.loads(outcome))
    remote = WorkerError(f"in a worker:\n{outcome.traceback}")
    try:
        error = pickle.loads(outcome.pickled_error)
    except Exception:
        raise remote from None
    raise error from remote
