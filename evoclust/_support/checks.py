"""Checks of settings that several layers take."""

from numbers import Integral


def check_count(name: str, count: object, least: int) -> None:
    """Raise a ValueError unless `count` is a whole number of at least `least`."""
    if not isinstance(count, Integral) or int(count) < least:
        raise ValueError(f"{name} must be a whole number from {least} up, not {count!r}")


def count_range(name: str, counts: object, least: int) -> range:
    """Return the values that a whole number, or an inclusive pair `(fewest, most)`, allows."""
    ends = tuple(counts) if isinstance(counts, tuple | list) else (counts, counts)
    if not (
        len(ends) == 2
        and all(isinstance(end, Integral) for end in ends)
        and least <= ends[0] <= ends[1]
    ):
        raise ValueError(
            f"{name} must be a whole number from {least} up or a pair (fewest, most), "
            f"not {counts!r}"
        )
    return range(ends[0], ends[1] + 1)
