"""Digests of code and data that hold from one kernel to the next, to tell whether a search has changed.

A pickle will not do: it differs with cell numbers, the order of sets and which strings are shared.
These digests are kept in search folders, so a change here makes old searches look changed.
"""

from __future__ import annotations

import copyreg
import dis
import logging
import sys
import types
from collections.abc import Iterable
from typing import Any

import xxhash

from .._api import objects
from .._api.actors import ActorClass, ActorHandle
from .._api.functions import RemoteFunction
from .._execution import modules
from .._pickling.functions import global_reads
from .._refs import ObjectRef
from .._values.library import library_of, package_of

_ATOMS = frozenset({type(None), bool, int, float, complex, str, type(...)})
_JUMPS = frozenset(dis.hasjrel) | frozenset(dis.hasjabs)
_CODE = (types.FunctionType, type, staticmethod, classmethod, property)


def _hash(*parts: object) -> str:
    return xxhash.xxh3_64_hexdigest(ascii(parts).encode())


def _is_users(thing: Any) -> bool:
    """Defined in the notebook or in the user's own modules. A library's code is known by its name."""
    module = getattr(thing, "__module__", None)
    if isinstance(thing, types.FunctionType):  # `functools.wraps` may have given it another's module
        module = thing.__globals__.get("__name__")
    return module == "__main__" or module in modules.tracker.sources or module not in sys.modules


def _instructions(code: types.CodeType) -> list[object]:
    """Without what comments, docstrings and line breaks change."""
    listed = [i for i in dis.get_instructions(code) if i.opname not in ("NOP", "EXTENDED_ARG")]

    def operand(instruction: dis.Instruction) -> object:
        value = instruction.argval
        if instruction.opcode in _JUMPS:
            return sum(other.offset < value for other in listed)
        if isinstance(value, types.CodeType):
            return _instructions(value)
        return sorted(map(ascii, value)) if isinstance(value, frozenset) else value

    return [code.co_varnames, *((i.opname, operand(i)) for i in listed)]


class Digests:
    """`named` collects a digest for each global that was reached, so that a change can be named."""

    def __init__(self) -> None:
        modules.tracker.refresh()
        self.named: dict[str, str] = {}
        self._known: dict[int, tuple[object, str]] = {}

    def of(self, value: Any) -> str:
        if type(value) in _ATOMS:
            return _hash(value)
        if id(value) not in self._known:
            self._known[id(value)] = value, "cycle"
            try:
                digest = _hash(self._contents(value))
            except Exception:  # too deep, or it cannot be taken apart
                digest = _hash(type(value).__name__)
            self._known[id(value)] = value, digest
        return self._known[id(value)][1]

    def _each(self, values: Iterable[Any]) -> list[object]:
        return [value if type(value) in _ATOMS else (self.of(value),) for value in values]

    def _contents(self, value: Any) -> object:
        kind = type(value)
        if kind in (list, tuple):
            return kind.__name__, self._each(value)
        if kind in (set, frozenset):
            return "set", sorted(map(self.of, value))
        if kind is dict:
            return "dict", sorted(map(_hash, self._each(value), self._each(value.values())))
        if kind in (bytes, bytearray):
            return xxhash.xxh3_64_hexdigest(value)
        if isinstance(value, types.ModuleType):
            return self._module(value)
        if isinstance(value, _CODE):
            return self._code(value)
        if hasattr(kind, "_search_identity"):
            return self.of(value._search_identity())
        if kind is ObjectRef:
            return self.of(objects.get(value))
        if kind is ActorHandle:
            return value._nbp.class_name
        if kind in (RemoteFunction, ActorClass) or (callable(value) and hasattr(value, "cache_clear")):
            return self.of(value.__wrapped__)
        if isinstance(value, logging.Logger):
            return kind.__name__  # its state moves on by itself
        return library_of(package_of(kind)).identity(value, self._each) or self._object(value)

    def _module(self, module: types.ModuleType) -> object:
        if module.__name__ not in modules.tracker.sources:
            return module.__name__
        for name, member in list(vars(module).items()):
            if not name.startswith("__") and (isinstance(member, _CODE) or name.isupper() or type(member) in _ATOMS):
                self._name(module.__name__, name, member)
        return module.__name__

    def _name(self, module: str, name: str, value: object) -> None:
        full = name if module == "__main__" else f"{module}.{name}"
        if full not in self.named and self._known.get(id(value), (None, ""))[1] != "cycle":
            self.named[full] = self.of(value)

    def _code(self, thing: Any) -> object:
        if isinstance(thing, property):
            return self._each([thing.fget, thing.fset])
        if isinstance(thing, staticmethod | classmethod):
            return self.of(thing.__func__)
        if not _is_users(thing):
            wrapped = vars(thing).get("__wrapped__")
            return str(thing.__module__).partition(".")[0], thing.__qualname__, self.of(wrapped)
        if isinstance(thing, type):
            members = {
                name: member
                for name, member in vars(thing).items()
                if isinstance(member, _CODE) or not name.startswith(("__", "_abc_"))
            }
            return thing.__name__, self._each(thing.__bases__), self.of(members)
        scope = thing.__globals__
        for name in global_reads(thing.__code__):
            if name in scope:
                self._name(scope.get("__name__", "__main__"), name, scope[name])
        enclosed = [cell.cell_contents for cell in thing.__closure__ or () if cell != types.CellType()]
        return _instructions(thing.__code__), self._each([thing.__defaults__, thing.__kwdefaults__, *enclosed])

    def _object(self, value: Any) -> object:
        reducer: Any = copyreg.dispatch_table.get(type(value))
        recipe = reducer(value) if reducer else value.__reduce_ex__(4)
        if isinstance(recipe, str):
            return recipe
        return self._each([*recipe[:3], *(list(items or ()) for items in recipe[3:5])])
