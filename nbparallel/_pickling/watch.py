"""Noticing that code, or something it reads, has changed since it was pickled.

Every binding is checked by identity at every call. A mutable value is also hashed, as often as its
size allows: at every call, after every wait, or in every new cell.
"""

from __future__ import annotations

import functools
import operator
import sys
import types
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .._refs import ObjectRef
from .._values.libraries.nbparallel import Handle
from .._values.libraries.standard import EMPTY, attributes_of_members, cell_value
from .._values.library import rules_of_type
from .._values.rules import Rules
from .functions import global_reads, hidden_reads
from .packed import digest
from .pickler import ATOMS, Pickler

# Limits on a value's weight: its buffers, plus its stream times the cost of pickling over hashing.
_STREAM_COST = 16
EVERY_CALL = 256 * 1024
EVERY_WAIT = 32 * 1024 * 1024

MISSING = EMPTY
_CONSTANT = (
    *(types.FunctionType, types.BuiltinFunctionType, types.ModuleType, type, ObjectRef),
    *(property, staticmethod, classmethod, types.MemberDescriptorType, type(functools.lru_cache(len))),
)


@dataclass(slots=True)
class _Clock:
    """Counts the moments after which larger values are checked again."""

    waits: int = 0
    cells: int = 0  # stays 0 outside a notebook, where every wait counts as a new cell


clock = _Clock()


class Fingerprinter(Pickler):
    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, types.FunctionType | type) and obj is not int:
            return int, (id(obj),)  # code has a watch of its own
        return super().reducer_override(obj)

    def reduce_by(self, rules: Rules, obj: Any) -> Any:
        reduced = rules.without_caches(obj)
        return super().reduce_by(rules, obj) if reduced is NotImplemented else reduced


def fingerprint(value: object) -> tuple[bytes, int]:
    """A hash of the value's present state, and its weight."""
    try:
        packed = Fingerprinter().pack(value)
    except Exception:
        return b"", 0  # differs from any real hash; pickling it in earnest will say what is wrong
    weight = _STREAM_COST * sum(map(len, packed.stream)) + sum(map(len, packed.buffers))
    return digest(packed.stream, packed.buffers), weight


def is_constant(value: object) -> bool:
    kind = type(value)
    if kind in ATOMS or kind is str or kind is bytes or kind is range or value is MISSING:
        return True
    if kind is tuple or kind is frozenset:
        return len(value) < 100 and all(map(is_constant, value))  # type: ignore[arg-type, call-overload]
    return issubclass(kind, _CONSTANT) or isinstance(rules_of_type(kind), Handle)


class Watch:
    """All that one pickle's functions and classes depended on."""

    def __init__(self, root: object, pickler: Pickler) -> None:
        self.functions = [(f, f.__code__, f.__defaults__, f.__kwdefaults__) for f in pickler.functions]
        self.classes = [(cls, list(vars(cls).values())) for cls in pickler.classes]
        self._members = [(vars(cls).values(), values) for cls, values in self.classes]
        for cls in filter(attributes_of_members, pickler.classes):
            held = (vars(member).values() for member in vars(cls)["_member_map_"].values())
            self._members += [(values, list(values)) for values in held]
        self.cells = [(c, cell_value(c)) for f in pickler.functions for c in f.__closure__ or ()]
        bindings = {
            (id(f.__globals__), name): (f.__globals__, name, f.__globals__.get(name, MISSING))
            for f in pickler.functions
            for name in (*global_reads(f.__code__), *sorted(hidden_reads(f)))
        }
        self.bindings: list[tuple[Mapping[str, Any], str, object]] = list(bindings.values())
        values = [root, *(value for *_, value in self.bindings), *(value for _, value in self.cells)]
        for function in pickler.functions:
            values += [function.__defaults__, function.__kwdefaults__]
            values += [v for name, v in vars(function).items() if not name.startswith("__")]
        for cls in pickler.classes:
            values += [*_class_data(cls), *attributes_of_members(cls).values()]
        self.hashes = {id(v): (v, *fingerprint(v)) for v in values if not is_constant(v)}
        self._small = [entry for entry in self.hashes.values() if entry[2] <= EVERY_CALL]
        self._large = [entry for entry in self.hashes.values() if entry[2] > EVERY_CALL]
        self._checked = clock.waits, clock.cells

    def rebound(self) -> bool:
        for scope, name, value in self.bindings:
            if scope.get(name, MISSING) is not value:
                return True
        for function, code, defaults, keywords in self.functions:
            if (
                function.__code__ is not code
                or function.__defaults__ is not defaults
                or function.__kwdefaults__ is not keywords
            ):
                return True
        for members, before in self._members:
            if len(members) != len(before) or not all(map(operator.is_, members, before)):
                return True
        return any(cell_value(cell) is not value for cell, value in self.cells) if self.cells else False

    def changed(self) -> bool:
        if self.rebound():
            return True
        for value, known, _ in self._small:
            if fingerprint(value)[0] != known:
                return True
        if self._large and self._checked != (now := (clock.waits, clock.cells)):
            limit = EVERY_WAIT if now[1] == self._checked[1] != 0 else sys.maxsize
            if any(weight <= limit and fingerprint(v)[0] != known for v, known, weight in self._large):
                return True
            self._checked = now
        return False

    def _mark(self, value: object) -> tuple[int, bytes]:
        return id(value), self.hashes[id(value)][1] if id(value) in self.hashes else b""

    def global_marks(self, scope: Mapping[str, Any]) -> dict[str, object]:
        """For each global of one namespace, something that is equal only while it is unchanged."""
        return {
            name: (self._mark(value), id(getattr(value, "__code__", None)) if callable(value) else 0)
            for where, name, value in self.bindings
            if where is scope and value is not MISSING
        }

    def class_marks(self) -> dict[type, object]:
        return {cls: [self._mark(value) for value in values] for cls, values in self.classes}


def _class_data(cls: type) -> list[object]:
    return [v for name, v in vars(cls).items() if not (name[0] == name[-1] == "_" or name == "_abc_impl")]
