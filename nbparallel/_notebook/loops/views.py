"""A source that looks into the memory of an array or a frame which the loop writes, as `df.itertuples()` does.

Items are read ahead, so they would miss what an earlier item stores in a later row. Such a source cannot be read a
second time, as `turns.py` does with others. So what it looks at must stay as it is while the loop runs.
"""

from __future__ import annotations

import ast
import gc
import sys
import time
import types
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..._pickling.watch import fingerprint
from ..._values.library import package_of
from ..._values.memory import address_of
from ..analysis.file_calls import called_name
from .messages import Refusal
from .names import Reads

_DEEPEST, _WIDEST = 12, 100_000  # layers, and objects in one
_MOST_TIME = 0.02  # the share of it that checks in the middle of a loop may take
_CODE = types.ModuleType | types.FunctionType | type


def arrays_behind(value: object) -> list[Any]:
    """The numpy arrays that it holds, also where `walker.py` does not look: in iterators, methods and frames."""
    numpy, layer, seen, found = sys.modules["numpy"], [value], dict[int, object](), list[Any]()
    for _ in range(_DEEPEST):
        new = {id(each): each for each in layer[:_WIDEST] if id(each) not in seen}
        seen.update(new)
        layer = []
        for each in new.values():
            if isinstance(each, numpy.ndarray):
                found.append(each)
            elif isinstance(each, numpy.flatiter):
                layer.append(each.base)
            elif isinstance(each, numpy.nditer):
                layer += each.operands
            elif not isinstance(each, _CODE) and not (type(each) is dict and "__builtins__" in each):
                layer += gc.get_referents(each)
    return found


def is_table(value: object) -> bool:
    """A frame or a series of pandas."""
    return any(package_of(base) == "pandas" and base.__name__ == "NDFrame" for base in type(value).__mro__)


def has_rows(value: object) -> bool:
    return is_table(value) or _is_ndarray(value)


class _Part(NamedTuple):
    """A column, a series or an array, with the source's own arrays on it."""

    label: str
    holder: Any
    column: Any  # or None
    arrays: list[Any]

    def stamps(self) -> tuple[object, object]:
        """Both, since pandas may write to a copy here where it would not have without us."""
        holder = self.holder
        now = holder if self.column is None else holder.get(self.column)
        return fingerprint(self.arrays), fingerprint(now.to_numpy()) if is_table(now) else None


class Views:
    """`written` are the tables and arrays that the loop changes, each with what to call it."""

    def __init__(self, loop: ast.For, reads: Reads, iterator: object, written: list[tuple[str, Any]]) -> None:
        self._parts: list[_Part] = []
        self._next_check = 0.0
        self._arrays = {_layout(array): array for array in arrays_behind(iterator)} if written else {}
        fields = _fields_read(loop, reads) if self._arrays else None
        for name, value in written if self._arrays else ():
            self._parts += (part for part in self._parts_of(name, value, fields) if part.arrays)
        self._before = [(len(part.holder), *part.stamps()) for part in self._parts]

    def _parts_of(self, name: str, value: Any, fields: set[str] | None) -> Iterable[_Part]:
        if _is_ndarray(value):
            yield _Part(name, value, None, self._on([value]))
        elif value.ndim == 1:
            yield _Part(name, value, None, self._on(arrays_behind(value.array)))
        else:
            is_all = fields is None or not fields <= set(value.columns)
            for column, series in value.items():
                if is_all or column in (fields or ()):
                    yield _Part(
                        f"{name}[{column!r}]" if name.isidentifier() else name,
                        value,
                        column,
                        self._on(arrays_behind(series.array)),
                    )

    def _on(self, arrays: list[Any]) -> list[Any]:
        """The source's arrays on that memory. An equal view is looked up, so that a wide frame takes no search."""
        if same := [self._arrays[key] for key in map(_layout, arrays) if key in self._arrays]:
            return same
        shares_memory = sys.modules["numpy"].shares_memory
        found = [ours for ours in self._arrays.values() if any(shares_memory(ours, other) for other in arrays)]
        return min(found, arrays, key=lambda group: sum(array.size for array in group))

    def check_now_and_then(self) -> None:
        if self._parts and (start := time.monotonic()) > self._next_check:
            self.check()
            self._next_check = start + (time.monotonic() - start) / _MOST_TIME

    def check(self) -> None:
        for part, (length, in_source, in_holder) in zip(self._parts, self._before, strict=True):
            now_in_source, now_in_holder = part.stamps()
            if now_in_source != in_source or (now_in_holder != in_holder and len(part.holder) == length):
                raise Refusal(f"it changes {part.label}, which it also takes its items from.")


def _is_ndarray(value: object) -> bool:
    return "numpy" in sys.modules and isinstance(value, sys.modules["numpy"].ndarray) and bool(value.ndim)


def _layout(array: Any) -> tuple[object, ...]:
    return address_of(array), array.shape, array.strides


def _fields_read(loop: ast.For, reads: Reads) -> set[str] | None:
    """Of a row from `itertuples` or `iterrows`, if the loop only ever names them. None stands for all."""
    match called_name(loop.iter), loop.target:
        case ("itertuples", ast.Name(id=row)) | ("iterrows", ast.Tuple(elts=[_, ast.Name(id=row)])):
            pass
        case _:
            return None
    fields, uses = [], 0
    for node in ast.walk(ast.Module(loop.body, [])):
        match node:
            case ast.Name() if row in reads(node):  # also a helper that takes it as a global
                uses += 1
            case ast.Attribute(ast.Name(id=name), field) if name == row:
                fields.append(field)
            case ast.Subscript(ast.Name(id=name), ast.Constant(str(field))) if name == row:
                fields.append(field)
    return set(fields) - {"Index"} if len(fields) == uses else None
