"""numba's cache of machine code, keyed on the whole package and safe from damaged files.

numba looks only at a kernel's own file, though its code includes what it uses from other files.
"""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import xxhash
from numba.core.caching import FunctionCache, IndexDataCacheFile


class KernelCache(FunctionCache):  # type: ignore[misc]
    """The cache of one kernel. Whatever goes wrong with it costs a compile and no more."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        # In the files' names, so that a half-finished save cannot lead to older code.
        name = f"{self._impl.filename_base}.{_source_digest()}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, _source_digest())

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Return the compiled kernel, or None to have it compiled."""
        try:
            return super().load_overload(signature, context)
        except Exception:  # a damaged pickle can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        """Store a compiled kernel if that is possible, and delete its older versions."""
        kernel = self._impl.filename_base.partition("-")[0]  # without the line number
        with suppress(Exception):
            super().save_overload(signature, compiled)
            for path in Path(self.cache_path).glob(f"{kernel}-*.nb[ic]"):
                if _source_digest() not in path.name:
                    path.unlink()


@cache
def _source_digest() -> str:
    digests = [
        xxhash.xxh3_64_digest(Path(folder, name).read_bytes())
        for folder, _, names in os.walk(Path(__file__).parents[1], followlinks=True)
        for name in names
        if name.endswith(".py") and not name.startswith(".")
    ]
    return xxhash.xxh3_64_hexdigest(b"".join(sorted(digests)))
