"""One item's value, pickled by itself, so that it is loaded only where it is of use, and fails alone."""

from __future__ import annotations

import builtins
import pickle
from typing import Any, NamedTuple

from ..._pickling import Packed, Pickler, classes, loads
from ..._pickling.pickler import ATOMS
from ..._pickling.watch import Watch
from ..._values.settings import ABSENT
from .. import context


class Parcel(NamedTuple):
    data: bytes
    waits_for: str = ""  # a module
    problem: str = ""  # why there is no data
    bare: bytes = b""  # the same without the globals that its functions read, for a notebook that has them


class _Everything:
    def __contains__(self, name: object) -> bool:
        return True


def is_plain(value: Any) -> bool:
    kind = type(value)
    if kind is list or kind is tuple:
        return all(map(is_plain, value))
    return kind in ATOMS or kind is str or value is ABSENT


def flatten(packed: Packed) -> bytes:
    return pickle.dumps((bytes(packed.joined()), [bytearray(buffer) for buffer in packed.buffers]), 5)


def pack(
    value: object, waits_for: str = "", home: dict[str, Any] | None = None, may_change: bool = False
) -> tuple[Parcel, Watch | None]:
    """The watch, if there is one, tells when the parcel is out of date, and keeps the refs in it alive.

    Functions whose globals are `home` can be loaded on another namespace.
    """
    if is_plain(value):
        return Parcel(pickle.dumps((pickle.dumps(value, 5), ()), 5), waits_for), None
    pickler = Pickler()
    try:
        data, bare = flatten(pickler.pack(value)), b""
        if any(function.__globals__ is home for function in pickler.functions):
            bare = flatten(Pickler(home, omit=_Everything()).pack(value))
    except Exception as error:
        return Parcel(b"", waits_for, problem=str(error) or type(error).__name__), None
    is_live = may_change or pickler.functions or pickler.classes or pickler.refs
    return Parcel(data, waits_for, bare=bare), Watch(value, pickler) if is_live else None


def load(parcel: Parcel, home: dict[str, Any] | None = None) -> Any:
    if home is not None and parcel.bare:
        stream, buffers = pickle.loads(parcel.bare)
        try:
            return loads(Packed([stream], buffers), home)
        finally:
            home["__builtins__"] = builtins  # cloudpickle puts a dict there
    stream, buffers = pickle.loads(parcel.data)
    defined = list(classes._defined)
    try:
        return loads(Packed([stream], buffers))
    finally:
        if context.place is not None:
            classes.forget(keep=defined)  # the work's own definition of a class must win, with its globals
