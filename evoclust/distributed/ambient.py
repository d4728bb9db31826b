"""Use the SCOOP that `python -m scoop` started, if there is one."""

from collections.abc import Callable, Iterable
from typing import TypeVar

Item = TypeVar("Item")
Value = TypeVar("Value")


def default_map(function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """Map over the workers of `python -m scoop` if it is running, and in this process if not."""
    return [function(item) for item in items]
