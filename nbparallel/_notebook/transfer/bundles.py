"""Pickling values together so that each mutable object in them is paired with its copy.

Pickle's memo numbers every object alike on both sides. A token is that number, after those of the cell
and the bundle. A later bundle names an object by its token in place of pickling it.
"""

from __future__ import annotations

import io
import pickle
from collections.abc import Container, Iterable
from typing import Any, NamedTuple

from ..._pickling import Packed, Pickler, dumps, functions, loads, reducers
from . import arrays
from .kinds import Kind, is_flat_array, kind_of, kind_of_type, memory_of

Token = tuple[int, int, object]
Table = dict[Token, Any]
_OWNING = 1 << 20  # bytes; a result below this gets memory of its own, so that it can be resized


class Bundle(NamedTuple):
    packed: Packed
    prefix: tuple[int, int]
    numbers: list[int]  # of the mutable objects


class _BundlePickler(Pickler):
    def __init__(self, home: dict[str, Any], omit: Container[str], blocks: list[arrays.Blocks], owning: bool) -> None:
        super().__init__(home, omit)
        self._blocks, self._owning = blocks, owning
        self.arrays: list[Any] = []  # those that lie in no known block
        self.devices: set[str] = set()

    def reducer_override(self, obj: Any) -> Any:
        kind = kind_of_type(type(obj))
        if kind is Kind.ARRAY and is_flat_array(obj):
            return self._array(obj)
        if kind is Kind.FRAME:  # apart, or frames that share memory until written would share it for good
            return loads, (dumps(obj),)
        if kind is Kind.TENSOR:
            self.devices.add(obj.device.type)
            if (memory := memory_of(obj)) is not None:
                # A tensor loses its graph. Were it still to require gradients, `backward` would do nothing.
                arguments = memory, obj.dtype, type(obj).__name__ == "Parameter", obj.requires_grad and obj.is_leaf
                state = obj.grad if obj.is_leaf else None, dict(vars(obj))
                return arrays.tensor_on, arguments, state, None, None, arrays.finish_tensor
        return super().reducer_override(obj)

    def _array(self, array: Any) -> Any:
        for blocks in self._blocks:
            if reduced := blocks.reduce(array):
                return reduced
        self.arrays.append(array)
        if 0 in array.strides and not array.flags.forc and not self._blocks[1:]:
            return int, ()  # broadcast, and perhaps vast; the second pass sends only its block
        owning = self._owning and array.nbytes < _OWNING
        return arrays.whole, (*reducers.reduce(array), owning, array.flags.writeable)


class _ReferringPickler(_BundlePickler):
    known: dict[int, Token]

    def persistent_id(self, obj: object) -> Token | None:
        return self.known.get(id(obj))


class Everything:
    def __contains__(self, name: object) -> bool:
        return True


class Packing(NamedTuple):
    bundle: Bundle
    table: Table
    devices: set[str]  # that its tensors are on


def pack(
    value: object,
    prefix: tuple[int, int],
    home: dict[str, Any],
    omit: Container[str],
    known: dict[int, Token] | None = None,
    blocks: Iterable[Any] = (),
) -> Packing:
    """`known` are the tokens, by id, of objects that the receiver has; `blocks` are the arrays among them."""

    def attempt(layers: list[arrays.Blocks]) -> tuple[_BundlePickler, Packed]:
        pickler = (_ReferringPickler if known else _BundlePickler)(home, omit, layers, owning=known is not None)
        pickler.known = known or {}
        return pickler, pickler.pack(value)

    layers = [arrays.Blocks(blocks)]
    pickler, packed = attempt(layers)
    if (shared := arrays.shared_blocks(pickler.arrays)) or any(0 in array.strides for array in pickler.arrays):
        pickler, packed = attempt([*layers, arrays.Blocks(shared)])
    packed.generators = ()  # their state comes back
    by_value = set(map(id, [*pickler.functions, *pickler.classes]))
    memo = pickler.memo.copy().values()
    followed = (Kind.ARRAY, Kind.TENSOR, Kind.FRAME, Kind.OTHER)
    kinds = {cls for cls in {type(obj) for _, obj in memo} if kind_of_type(cls) in followed and cls is not Packed}
    found = {n: o for n, o in memo if (type(o) in kinds and kind_of(o) in followed) or id(o) in by_value}
    table: Table = {(*prefix, number): obj for number, obj in found.items()}
    return Packing(Bundle(packed, prefix, list(found)), table, pickler.devices)


class _Unpickler(pickle.Unpickler):
    table: Table

    def persistent_load(self, token: Token) -> Any:
        return self.table[token]


def unpack(bundle: Bundle, namespace: dict[str, Any], table: Table, copy: bool = False) -> tuple[Any, Table]:
    """The value, and the objects that were made for it. With `copy`, none of them looks into the store."""
    buffers = [bytearray(buffer) for buffer in bundle.packed.buffers] if copy else bundle.packed.buffers
    unpickler = _Unpickler(io.BytesIO(bundle.packed.joined()), buffers=buffers)
    unpickler.table = table
    with functions.rebuilding_on(namespace):
        value = unpickler.load()
    memo = unpickler.memo.copy() if bundle.numbers else {}
    return value, {(*bundle.prefix, number): memo[number] for number in bundle.numbers}
