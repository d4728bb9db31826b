"""Show a bar for a stage that turns out to be long."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

Counter: TypeAlias = Callable[[Callable[..., Any]], Callable[..., Any]]

DELAY = 2.0
"""The seconds that a stage may take before its bar appears."""


@contextmanager
def progress(stage: str, steps: int) -> Iterator[Counter]:
    """Yield a decorator that counts a function's calls as steps, from any thread.

    The bar shows on a terminal, and only for a stage of the main thread.
    """
    is_watched = sys.stderr is not None and sys.stderr.isatty()
    if steps < 2 or not is_watched or threading.current_thread() is not threading.main_thread():
        yield lambda function: function
        return
    from tqdm import tqdm

    def counted(function: Callable[..., Any]) -> Callable[..., Any]:
        def step(*arguments: Any) -> Any:
            value = function(*arguments)
            with tqdm.get_lock():
                bar.update()
            return value

        return step

    layout = "{l_bar}{bar}| {elapsed}<{remaining}"
    with tqdm(desc=stage, total=steps, delay=DELAY, leave=False, bar_format=layout) as bar:
        yield counted
