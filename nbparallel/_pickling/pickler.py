"""cloudpickle, with refs counted, buffers kept out of band, and live classes left alone."""

from __future__ import annotations

import pickle
import types
from collections.abc import Container
from typing import Any

import cloudpickle

from .. import _runtime
from .._refs import ObjectRef, stale_ref_error
from .._values import own_classes
from .._values.library import rules_of_type
from .._values.objects import keeping_attributes, standard_reduction
from .._values.rules import Rules
from . import classes, custom, functions, hints
from .packed import Chunk, Packed

ATOMS = frozenset({type(None), bool, int, float, complex})
_OUT_OF_BAND = 2048  # bytes; for less, a copy is cheaper than the bookkeeping
_SHORT_TEXT = 4096


class _Sink:
    """Collects what the pickler writes. It hands over large bytes whole, so they are not copied."""

    __slots__ = ("buffers", "chunks")

    def __init__(self) -> None:
        self.chunks: list[Chunk] = []
        self.buffers: list[Chunk] = []

    def write(self, chunk: Any) -> None:
        self.chunks.append(chunk.raw() if type(chunk) is pickle.PickleBuffer else chunk)

    def take_buffer(self, buffer: pickle.PickleBuffer) -> bool:
        view = buffer.raw()
        if len(view) < _OUT_OF_BAND:
            return True
        self.buffers.append(view)
        return False


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """Pickles one value.

    A function whose globals are `home` is rebuilt on the namespace that `loads` is given, and takes
    along the globals that it reads, but for those in `omit`.
    """

    def __init__(self, home: dict[str, Any] | None = None, omit: Container[str] = ()) -> None:
        self.sink = _Sink()
        own, registered = cloudpickle.Pickler.dispatch_table.maps
        self.dispatch_table = {**registered, **own}  # its `ChainMap` would run Python code for each object
        super().__init__(self.sink, protocol=5, buffer_callback=self.sink.take_buffer)
        self.home = home
        self.omit = omit
        self.refs: list[ObjectRef] = []
        self.functions: list[types.FunctionType] = []  # those pickled by value
        self._cells: dict[int, types.CellType] = {}
        self.classes: list[type] = []
        self.generators: list[object] = []
        self._ordinary: set[int] = set()  # the ids of classes whose instances are left to pickle

    def pack(self, value: object) -> Packed:
        self.dump(value)
        packed = Packed(self.sink.chunks, self.sink.buffers, self.refs)
        packed.classes, packed.generators = tuple(self.classes), self.generators
        return packed

    def reducer_override(self, obj: Any) -> Any:
        kind = type(obj)
        if id(kind) in self._ordinary:
            return NotImplemented
        if kind is ObjectRef:
            if obj._runtime is not _runtime.current:
                raise stale_ref_error()
            self.refs.append(obj)
            return obj._address()
        if kind is types.FunctionType:
            reduced = super().reducer_override(obj)
            if reduced is NotImplemented:
                return reduced
            self.functions.append(obj)
            return functions.adapt(obj, reduced, self.home, self.omit, self._cells, self._can_travel)
        if issubclass(kind, type):
            reduced = super().reducer_override(obj)
            if reduced is NotImplemented or len(reduced) < 6:
                return reduced
            self.classes.append(obj)
            return classes.adapt(obj, reduced, self.able_to_travel)
        rules = custom.RULES if custom.covers(kind) else rules_of_type(kind)
        if rules.is_generator and rules.is_followed(obj, with_code=False):
            self.generators.append(obj)
        elif _leaves_it_to_pickle(rules):
            self._ordinary.add(id(kind))
            if (reducer := own_classes.reducer_of(kind)) is not None:
                self.dispatch_table[kind] = reducer
        reduced = self.reduce_by(rules, obj)
        if rules.is_opaque and (added := rules.added(obj)) and (added := self.able_to_travel(added)):
            return keeping_attributes(standard_reduction(obj) if reduced is NotImplemented else reduced, added)
        return reduced

    def able_to_travel(self, attributes: dict[str, Any]) -> dict[str, Any]:
        return {name: part for name, part in attributes.items() if is_plain(part) or self._can_travel(part)}

    def _dynamic_function_reduce(self, function: types.FunctionType) -> Any:
        """cloudpickle's step for a function that travels by value."""
        return super()._dynamic_function_reduce(hints.evaluated(function) if hints.ARE_LAZY else function)

    def _can_travel(self, value: object) -> bool:
        try:
            _Trial().pack(value)
        except Exception:
            return False
        return True

    def reduce_by(self, rules: Rules, obj: Any) -> Any:
        return rules.reduce(obj)


class _Trial(Pickler):
    def _can_travel(self, value: object) -> bool:
        return False  # or two functions that name each other would be tried for ever


def _leaves_it_to_pickle(rules: Rules) -> bool:
    reduces = type(rules).reduce is not Rules.reduce or type(rules).reduce_in_cell is not Rules.reduce_in_cell
    return not (reduces or rules.is_opaque or rules.travels_apart or rules.caches)


def is_plain(value: object) -> bool:
    kind = type(value)
    return kind in ATOMS or ((kind is str or kind is bytes) and len(value) < _SHORT_TEXT)  # type: ignore[arg-type]


def dumps(value: object) -> Packed:
    if is_plain(value):
        return Packed((pickle.dumps(value, 5),))
    return Pickler().pack(value)


def loads(packed: Packed, namespace: dict[str, Any] | None = None) -> Any:
    if namespace is None:
        return pickle.loads(packed.joined(), buffers=packed.buffers)
    with functions.rebuilding_on(namespace):
        return pickle.loads(packed.joined(), buffers=packed.buffers)


def to_bytes(value: object) -> bytes:
    """For small values that hold no refs."""
    packed = dumps(value)
    return pickle.dumps((bytes(packed.joined()), [bytearray(b) for b in packed.buffers]), 5)
