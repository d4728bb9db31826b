"""Turn a map into SCOOP tasks, whose parcels are broadcast as SCOOP variables."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from evoclust.distributed import WorkerError, adapter
from evoclust.distributed.parcels import PARCELS_KEPT, Outcome, Parcel, chunks, pack, run_chunk

Task = Callable[[], Outcome]


class Courier:
    """Ships parcels through `share(variable, value)`, and remembers which the workers hold."""

    def __init__(self, share: Callable[[str, object], None]) -> None:
        self._share = share
        self._variables: dict[str, str] = {}  # by the parcel's name, least recently used first

    def tasks(self, function: object, items: Sequence[Any], n_workers: int) -> list[Task]:
        """Return tasks whose outcomes hold the values of `function` over `items`, in order."""
        name, parcels = pack(function)
        held = self._variables
        for known in parcels.keys() & held.keys():
            held[known] = held.pop(known)
        for new in [parcel for parcel in parcels if parcel not in held]:
            parcel = Parcel(new, parcels[new]())
            is_full = len(held) >= max(PARCELS_KEPT, len(parcels))
            held[new] = held.pop(next(iter(held))) if is_full else f"evoclust-{len(held)}"
            self._share(held[new], parcel)
        find = partial(_find, {parcel: held[parcel] for parcel in parcels})
        return [partial(run_chunk, find, name, chunk) for chunk in chunks(items, n_workers)]


def _find(variables: Mapping[str, str], name: str) -> Any:
    for parcel in adapter.values_of(variables[name]):
        if isinstance(parcel, Parcel) and parcel.name == name:
            return parcel.open(partial(_find, variables))
    raise WorkerError("this task's map was abandoned, and its function has been replaced")
