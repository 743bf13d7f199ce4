"""A failed task's frames, rebuilt in the kernel so that tracebacks and `%debug` reach into it."""

from __future__ import annotations

import contextlib
import reprlib
import sys
import types
from typing import Any, NamedTuple

from .._pickling import Packed, Pickler, loads
from .._pickling.functions import global_reads
from .._pickling.packed import summarize

_MOST_FRAMES = 60
_VALUE_SIZE = 20_000  # bytes; a larger local is only described
_TOTAL_SIZE = 80_000
_MOST_ITEMS = 5_000  # a longer container is not even tried


class Described:
    """Stands in for a value that stayed on the engine."""

    def __init__(self, value: object) -> None:
        try:
            shown = reprlib.repr(value)
        except Exception:
            shown = "?"
        self.text = f"<{summarize(value)}, left on the engine: {shown}>"

    def __repr__(self) -> str:
        return self.text


class Frame(NamedTuple):
    filename: str
    function: str
    module: str
    line: int
    values: dict[str, tuple[Described, str, Packed | None]]  # with the package that unpickling needs


class _TooLarge(Exception):
    pass


class _SmallPickler(Pickler):
    """Gives up early on a large value."""

    def __init__(self) -> None:
        super().__init__()
        self._objects = 0

    def persistent_id(self, obj: object) -> None:
        self._objects += 1
        if self._objects > _MOST_ITEMS:
            raise _TooLarge


def capture(entries: list[types.TracebackType], with_values: bool) -> list[Frame]:
    if len(entries) > _MOST_FRAMES:
        entries = entries[: _MOST_FRAMES // 2] + entries[-_MOST_FRAMES // 2 :]
    room, captured = _TOTAL_SIZE, []
    for entry in reversed(entries):  # the innermost frame has first claim on the room
        frame, values = entry.tb_frame, {}
        code = frame.f_code
        for name, value in _variables(frame).items() if with_values else ():
            packed = _small(value) if room > 0 else None
            room -= packed.size if packed else 0
            package = value.__name__ if isinstance(value, types.ModuleType) else type(value).__module__
            values[name] = Described(value), str(package).partition(".")[0], packed
        module = str(frame.f_globals.get("__name__", ""))
        captured.append(Frame(code.co_filename, code.co_name, module, entry.tb_lineno or 0, values))
    return captured[::-1]


def _variables(frame: types.FrameType) -> dict[str, Any]:
    scope = frame.f_globals
    names = global_reads(frame.f_code) if scope.get("__name__") == "__main__" else ()
    found = {**{name: scope[name] for name in names if name in scope}, **frame.f_locals}
    return {name: value for name, value in list(found.items())[-200:] if not name.startswith("__")}


def _small(value: object) -> Packed | None:
    if isinstance(value, Described):
        value = value.text
    try:
        packed = _SmallPickler().pack(value)
    except Exception:
        return None
    # A ref in a traceback would keep its object, or its actor, alive.
    return packed if packed.size <= _VALUE_SIZE and not packed.refs else None


def rebuild(frames: list[Frame]) -> types.TracebackType | None:
    if not frames:
        return None
    import tblib

    entry: dict[str, Any] | None = None
    for frame in reversed(frames):
        code = {"co_filename": frame.filename, "co_name": frame.function}
        variables = {name: _value(*parts) for name, parts in frame.values.items()}
        scope = {"__name__": frame.module, "__file__": frame.filename}
        state = {"f_globals": scope, "f_locals": variables, "f_code": code, "f_lineno": frame.line}
        entry = {"tb_frame": state, "tb_lineno": frame.line, "tb_next": entry}
    rebuilt: types.TracebackType = tblib.Traceback.from_dict(entry).as_traceback()
    return rebuilt


def _value(described: Described, package: str, packed: Packed | None) -> object:
    if packed is not None and package in sys.modules:  # an error is no reason to import TensorFlow
        with contextlib.suppress(Exception):
            return loads(packed)
    return described
