"""A failed task's frames, rebuilt in the kernel so that tracebacks and `%debug` reach into it."""

from __future__ import annotations

import ast
import contextlib
import itertools
import reprlib
import sys
import types
from collections.abc import Iterator
from typing import Any, NamedTuple

from .._own_files import is_own_file
from .._pickling import Packed, Pickler, loads
from .._pickling.functions import global_reads
from .._values.library import describe, package_of, rules_of

_MOST_FRAMES = 60
_VALUE_SIZE = 20_000  # bytes; a larger local is only described
_TOTAL_SIZE = 80_000
_MOST_ITEMS = 5_000  # a longer container is not even tried


def _is_harmless(value: object) -> bool:
    """A library's own object may be half built, or around a C pointer that is not valid. To touch it can crash."""
    package = package_of(type(value))
    return package == "__main__" or package in sys.stdlib_module_names or rules_of(value).is_data or package == "numpy"


class _CautiousRepr(reprlib.Repr):
    def repr_instance(self, x: Any, level: int) -> str:
        return super().repr_instance(x, level) if _is_harmless(x) else f"<{type(x).__name__}>"


class Described:
    """Stands in for a value that stayed on the engine."""

    def __init__(self, value: object, is_cautious: bool = False) -> None:
        try:
            shown = (_CautiousRepr() if is_cautious else reprlib.aRepr).repr(value)
        except Exception:
            shown = "?"
        self.text = f"<{describe(value)}, left on the engine: {shown}>"

    def __repr__(self) -> str:
        return self.text


class Frame(NamedTuple):
    filename: str
    function: str
    qualified_name: str
    module: str
    first_line: int  # of the function; IPython counts the lines that it shows from there
    line: int
    columns: tuple[int, int]  # of the expression that failed
    values: dict[str, tuple[Described, str, Packed | None]]  # with the package that unpickling needs


class _TooLarge(Exception):
    pass


class _SmallPickler(Pickler):
    """Gives up early on a large value."""

    def __init__(self, is_cautious: bool) -> None:
        super().__init__()
        self._objects, self._is_cautious = 0, is_cautious

    def persistent_id(self, obj: object) -> None:
        self._objects += 1
        if self._objects > _MOST_ITEMS or (self._is_cautious and not _is_harmless(obj)):
            raise _TooLarge


def capture(entries: list[types.TracebackType], with_values: bool) -> list[Frame]:
    if len(entries) > _MOST_FRAMES:
        entries = entries[: _MOST_FRAMES // 2] + entries[-_MOST_FRAMES // 2 :]
    room, captured = _TOTAL_SIZE, []
    for entry in reversed(entries):  # the innermost frame has first claim on the room
        frame, values = entry.tb_frame, {}
        code = frame.f_code
        is_cautious = frame.f_globals.get("__name__") != "__main__" and not is_own_file(code.co_filename)
        for name, value in _variables(frame).items() if with_values else ():
            packed = _small(value, is_cautious) if room > 0 else None
            room -= packed.size if packed else 0
            package = value.__name__ if isinstance(value, types.ModuleType) else type(value).__module__
            values[name] = Described(value, is_cautious), str(package).partition(".")[0], packed
        module = str(frame.f_globals.get("__name__", ""))
        names, line = (code.co_name, getattr(code, "co_qualname", code.co_name)), entry.tb_lineno or 1
        first = min(code.co_firstlineno, line)
        captured.append(Frame(code.co_filename, *names, module, first, line, _columns(entry), values))
    return captured[::-1]


def _columns(entry: types.TracebackType) -> tuple[int, int]:
    positions: Any = getattr(entry.tb_frame.f_code, "co_positions", tuple)()  # from Python 3.11 on
    first, last, start, end = next(itertools.islice(positions, max(0, entry.tb_lasti) // 2, None), [None] * 4)
    return (start, end) if first == last and start is not None and end is not None else (-1, -1)


def _variables(frame: types.FrameType) -> dict[str, Any]:
    scope = frame.f_globals
    names = global_reads(frame.f_code) if scope.get("__name__") == "__main__" else ()
    found = {**{name: scope[name] for name in names if name in scope}, **frame.f_locals}
    return {name: value for name, value in list(found.items())[-200:] if not name.startswith("__")}


def _small(value: object, is_cautious: bool) -> Packed | None:
    if isinstance(value, Described):
        value = value.text
    try:
        packed = _SmallPickler(is_cautious).pack(value)
    except Exception:
        return None
    # A ref in a traceback would keep its object, or its actor, alive.
    return packed if packed.size <= _VALUE_SIZE and not packed.refs else None


def rebuild(frames: list[Frame]) -> types.TracebackType | None:
    rebuilt = None
    for frame in reversed(frames):
        entry = next(maker := _raise_at(frame))
        entry.tb_frame.f_globals["__maker__"] = maker  # from Python 3.12 on, one that ends keeps its callers too
        rebuilt = types.TracebackType(rebuilt, entry.tb_frame, entry.tb_lasti, frame.line)
    return rebuilt


def _raise_at(frame: Frame) -> Iterator[types.TracebackType]:
    """Only running code makes a frame. From a suspended generator, it keeps no link to its callers and their refs.

    tblib does this too, but IPython numbers the lines of its frames wrongly.
    """
    tree, line = ast.parse("1 / 0"), frame.line - frame.first_line + 1
    for node in [n for n in ast.walk(tree) if hasattr(n, "lineno")]:  # all trees share their operators' nodes
        vars(node).update(lineno=line, end_lineno=line)
        vars(node).update(col_offset=frame.columns[0], end_col_offset=frame.columns[1])
    code = compile(tree, frame.filename, "exec", dont_inherit=True)
    code = code.replace(co_name=frame.function, co_firstlineno=frame.first_line)
    if sys.version_info >= (3, 11):
        code = code.replace(co_qualname=frame.qualified_name)
    variables = {name: _value(*parts) for name, parts in frame.values.items()}
    try:
        exec(code, {"__name__": frame.module, **variables}, variables)
    except ZeroDivisionError as error:
        entry = error.__traceback__ and error.__traceback__.tb_next
    assert entry is not None
    yield entry


def _value(described: Described, package: str, packed: Packed | None) -> object:
    if packed is not None and package in sys.modules:  # an error is no reason to import TensorFlow
        with contextlib.suppress(Exception):
            return loads(packed)
    return described
