"""Finding which part of a value cannot be pickled."""

from __future__ import annotations

import functools
import itertools
import pickle
import types
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from .._values.library import rules_of
from ..exceptions import NbparallelError, SerializationError
from .functions import global_reads
from .packed import Packed
from .pickler import Pickler, dumps, is_plain

_MOST_CULPRITS = 20
_DEEPEST = 40


class Culprit(NamedTuple):
    name: str  # of the variable or attribute that holds it
    path: str
    reason: str
    value: object
    parent: object

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}"


def find_culprits(roots: Iterable[tuple[str, object]]) -> list[Culprit]:
    seen: dict[int, object] = {}
    found = (c for name, value in roots for c in _search(value, None, name, name, seen, 0) or ())
    return list(itertools.islice(found, _MOST_CULPRITS))


def _search(
    value: object, parent: object, name: str, path: str, seen: dict[int, object], depth: int
) -> list[Culprit] | None:
    """None if the value pickles. Empty if it fails only for reasons already on a path."""
    if is_plain(value):
        return None
    try:
        Pickler().pack(value)
        return None
    except Exception as error:
        reason = str(error) or type(error).__name__
    if _refuses(value):
        return [Culprit(name, path, reason, value, parent)]
    if id(value) in seen:
        return []
    seen[id(value)] = value
    culprits: list[Culprit] | None = None
    for child_name, step, child in _children(value) if depth < _DEEPEST else ():
        below = _search(child, value, child_name or name, path + step, seen, depth + 1)
        if below is not None:
            culprits = (culprits or []) + below
            if len(culprits) >= _MOST_CULPRITS:
                break
    if culprits is None:
        del seen[id(value)]  # so that each name for it is reported
        return [Culprit(name, path, reason, value, parent)]
    return culprits


def _refuses(value: object) -> bool:
    """Its rules have a better reason than any of its parts would give."""
    try:
        rules_of(value).reduce(value)
    except Exception as error:
        return isinstance(error, pickle.PicklingError)
    return False


def _children(value: Any) -> Iterator[tuple[str, str, object]]:
    if isinstance(value, types.FunctionType):
        code = value.__code__
        for name in global_reads(code):
            if name in value.__globals__:
                yield name, f" -> global {name}", value.__globals__[name]
        for name, cell in zip(code.co_freevars, value.__closure__ or (), strict=True):
            if cell != types.CellType():
                yield name, f" -> enclosed {name}", cell.cell_contents
        positional = reversed(code.co_varnames[: code.co_argcount])
        defaults = dict(zip(positional, reversed(value.__defaults__ or ()), strict=False))
        for name, default in {**defaults, **(value.__kwdefaults__ or {})}.items():
            yield name, f" -> default {name}", default
    elif isinstance(value, types.MethodType):
        yield from (("", ".__self__", value.__self__), ("", "", value.__func__))
    elif isinstance(value, staticmethod | classmethod):
        yield "", "", value.__func__
    elif isinstance(value, property):
        yield from (("", "", value.fget), ("", "", value.fset))
    elif isinstance(value, functools.partial):
        yield from (("", ".func", value.func), ("", ".args", value.args), ("", ".keywords", value.keywords))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield key if isinstance(key, str) else "", f"[{key!r:.40}]", item
    elif isinstance(value, list | tuple | set | frozenset):
        for index, item in enumerate(value):
            yield "", f"[{index}]", item
    elif isinstance(value, type):
        yield from (("", f" -> base {base.__name__}", base) for base in value.__bases__)
        for name, item in vars(value).items():
            if name not in ("__dict__", "__weakref__", "_abc_impl"):
                yield name, f".{name}", item
    elif hasattr(value, "__wrapped__"):
        yield "", "", value.__wrapped__
    else:
        yield "", f" -> class {type(value).__name__}", type(value)
        for name in (*getattr(value, "__dict__", ()), *getattr(type(value), "__slots__", ())):
            if not name.startswith("__"):
                yield name, f".{name}", getattr(value, name, None)


def explain(error: Exception, what: str, roots: Iterable[tuple[str, object]]) -> Exception:
    """The error to raise in place of the pickler's."""
    if isinstance(error, NbparallelError | MemoryError):
        return error
    paths = "".join(f"\n  {culprit}" for culprit in find_culprits(roots)) or f"\n  {error}"
    return SerializationError(
        f"{what} cannot be pickled:{paths}\n"
        "Make it where it is used, keep it in an actor, or call register_custom_serializer."
    )


def pack(value: object, what: str, name: str, using: Callable[[Any], Packed] = dumps) -> Packed:
    """Pickle a value, or say where in it that fails."""
    try:
        return using(value)
    except Exception as error:
        raise explain(error, what, [(name, value)]) from None
