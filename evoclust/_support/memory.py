"""Refuse a job that cannot fit in memory, before it allocates."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# Asking the system takes longer than a job of this size is worth.
_ALWAYS_FITS = 16 * 2**20
_CGROUPS = Path("/sys/fs/cgroup")
_OWN_CGROUPS = Path("/proc/self/cgroup")


def require_memory(n_bytes: float, what: str, way_out: str) -> None:
    """Raise MemoryError unless `n_bytes` are free for `what`; `way_out` is a sentence of advice."""
    if n_bytes > _ALWAYS_FITS and n_bytes > (free := max(0, min(_headrooms()))):
        raise MemoryError(
            f"{_size(n_bytes)} of memory is needed for {what}, but only {_size(free)} is free. "
            + way_out
        )


def _size(n_bytes: float) -> str:
    return f"{n_bytes / 1e9:,.1f} GB" if n_bytes >= 1e9 else f"{n_bytes / 1e6:.0f} MB"


def _headrooms() -> Iterator[int]:
    """Yield the bytes left under each limit: the machine's, the process's and its container's."""
    import psutil

    yield psutil.virtual_memory().available
    if psutil.LINUX:
        process = psutil.Process()
        usage = process.memory_info()
        for resource, used in (psutil.RLIMIT_AS, usage.vms), (psutil.RLIMIT_DATA, usage.data):
            if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
                yield limit - used
        yield from (limit - (usage.rss - usage.shared) for limit in _cgroup_limits())


def _cgroup_limits() -> Iterator[int]:
    """Yield the memory limits of this process's control groups and of the groups above them."""
    files = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # versions 2 and 1
    for line in _OWN_CGROUPS.read_text().splitlines() if _OWN_CGROUPS.exists() else []:
        _, controller, path = line.split(":", 2)
        if controller in files:
            group = Path(path.lstrip("/"))
            for folder in (group, *group.parents):
                with suppress(OSError, ValueError):  # not mounted, or "max"
                    yield int((_CGROUPS / controller / folder / files[controller]).read_text())
