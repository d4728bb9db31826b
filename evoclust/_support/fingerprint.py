"""Hash an object and all that it depends on, so that another process can name what has changed.

Pickles will not do: they name a function without its code, and differ for equal objects.
"""

import marshal
import sys
from collections import deque
from collections.abc import Iterator, Mapping, MutableMapping, MutableSequence, MutableSet
from contextlib import suppress
from functools import cached_property, partial
from itertools import islice
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
import xxhash

Fingerprint = dict[str, str]
"""A hash per dotted path, such as "fitness.0.function.THRESHOLD"."""

OWN_CODE = "evoclust:"
"""Stands, with a name and no hash, for a function or class of this package, wherever it lies."""

_MOST_HASHES = 2000
_STABLE_MARSHAL = 2  # later versions write equal values differently if they share objects


def fingerprint_of(**roots: object) -> Fingerprint:
    """Hash the roots and, nearest first, their attributes and the code and variables they use."""
    hashes: Fingerprint = {}
    opened: dict[int, object] = {}  # the objects are held so that no id is used twice
    queue = deque(roots.items())
    while queue:
        path, value = queue.popleft()
        if isinstance(value, FunctionType | type) and _package(value) == "evoclust":
            hashes[path] = OWN_CODE + value.__qualname__
            continue
        essence, parts = _take_apart(value)
        hashes[path] = digest_of(essence)
        if id(value) not in opened:
            opened[id(value)] = value
            room = max(0, _MOST_HASHES - len(hashes) - len(queue))
            queue += ((f"{path}.{name}", part) for name, part in islice(parts.items(), room))
    return hashes


def digest_of(essence: Any) -> str:
    """Return the hash of some text or bytes."""
    return xxhash.xxh3_64_hexdigest(essence.encode() if isinstance(essence, str) else essence)


def differences(old: Fingerprint, new: Fingerprint) -> list[str]:
    """Return the paths whose values differ. One that only a side has, such as a cache, does not."""
    return [path for path, digest in old.items() if new.get(path, digest) != digest]


def _take_apart(value: Any) -> tuple[Any, Mapping[Any, Any]]:
    """Return the text or bytes that are the value's own, and its parts by name."""
    match value:
        case np.ndarray() if not value.dtype.hasobject:
            layout = value.shape, value.dtype.str, np.isfortran(value)
            return np.ravel(value, order="A").view(np.uint8), {"layout": layout}
        case np.generic():
            return _take_apart(value.item()) if value.itemsize <= 8 else (repr(value), {})
        case ModuleType():
            return value.__name__, {}
        case FunctionType() | type() if _is_installed(value):
            return f"{value.__module__}.{value.__qualname__}", {}
        case FunctionType():
            return repr(_logic(value.__code__)), _variables(value)
        case type():
            members = {k: v for k, v in vars(value).items() if callable(v) or k[:2] != "__"}
            return value.__qualname__, _settings(members) | {"bases": value.__bases__}
        case MethodType():
            return "method", {"method": value.__func__, "self": value.__self__}
        case partial():
            shape = len(value.args), sorted(value.keywords)
            return str(shape), {"func": value.func} | dict(enumerate(value.args)) | value.keywords
    if isinstance(getattr(type(value), "fingerprint", None), property | cached_property):
        return str(value.fingerprint), {}  # a relation, which hashes its data only once
    with suppress(ValueError):  # unless it is made of numbers and text alone
        return marshal.dumps(value, _STABLE_MARSHAL), {}
    match value:
        case list() | tuple():
            return str(len(value)), dict(enumerate(value))
        case dict():
            return str(len(value)), value
        case set() | frozenset():  # of objects, and so in no stable order
            return str(len(value)), {}
    return "object", {"type": type(value)} | _state(value)


def _package(value: Any) -> str:
    return str(value.__module__).partition(".")[0]


def _is_installed(value: Any) -> bool:
    """Tell whether a function or class is a library's, and so is known by its name."""
    if "<" in value.__qualname__:  # a lambda or a closure
        return False
    package = _package(value)
    file = getattr(sys.modules.get(package), "__file__", None) or ""
    return package in sys.stdlib_module_names or (
        package != "__main__" and ("site-packages" in file or "dist-packages" in file)
    )


def _logic(code: CodeType) -> tuple[Any, ...]:
    """Return what code does, without its file name and line numbers."""
    return code.co_code, code.co_names, [_constant(constant) for constant in code.co_consts]


def _constant(value: Any) -> Any:
    if isinstance(value, CodeType):
        return _logic(value)
    return sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _variables(function: FunctionType) -> dict[str, Any]:
    """Return the defaults, globals and enclosed variables that a function can read."""
    code, scope = function.__code__, function.__globals__
    variables = {name: scope[name] for name in _names(code) if name in scope}
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):  # not assigned yet
            variables[name] = cell.cell_contents
    return variables | {"defaults": (function.__defaults__, function.__kwdefaults__)}


def _state(value: Any) -> dict[str, Any]:
    """Return what pickling would keep of an object."""
    try:
        if hasattr(value, "__wrapped__"):  # a compiled or memoised function
            return {"wrapped": value.__wrapped__}
        recipe = value.__reduce_ex__(4)
    except Exception:  # a lock, a file or the like
        return {}
    if isinstance(recipe, str):
        return {"name": recipe}
    arguments, state = recipe[1], recipe[2] if len(recipe) > 2 else None
    attributes = _settings(state) if isinstance(state, dict) else {"state": state}
    return attributes | {"arguments": arguments}


def _settings(attributes: dict[Any, Any]) -> dict[str, Any]:
    """Leave out private containers, which tend to be caches."""
    containers = MutableMapping, MutableSequence, MutableSet
    return {
        name: value
        for name, value in attributes.items()
        if not (str(name).startswith("_") and isinstance(value, containers))
    }
