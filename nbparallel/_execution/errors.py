"""Carrying an exception from an engine to whoever calls `get`, with its class, fields and frames."""

from __future__ import annotations

import contextlib
import linecache
import os
import reprlib
import traceback
import types
import weakref
from collections.abc import Callable
from typing import Any, NamedTuple

from .._pickling import Packed, dumps, loads
from .._values import exceptions
from ..exceptions import TaskError
from . import context, frames

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_SAID = "_nbparallel_message"  # on an error that can no longer say it itself
KEEPSAKE = "_nbparallel_keepsake"  # on an error: a value that travels beside it, however the error pickles
_LONGEST_CHAIN = 8
_LONGEST_TEXT = 20_000


class _Link(NamedTuple):
    """One exception of a chain."""

    error: Packed | None  # unpickled apart, so that a class which is missing there spoils nothing else
    class_name: str
    message: str
    frames: list[frames.Frame]
    explicit: bool  # whether the next link is its `__cause__`, rather than its `__context__`


class PackedError(NamedTuple):
    name: str
    text: str
    chain: list[_Link]
    keepsake: Any = None


def is_ours(filename: str) -> bool:
    return filename.startswith(_PACKAGE)


def users_entries(tb: types.TracebackType | None) -> list[types.TracebackType]:
    """A traceback's entries, less our own frames."""
    entries = []
    while tb is not None:
        if not is_ours(tb.tb_frame.f_code.co_filename):
            entries.append(tb)
        tb = tb.tb_next
    return entries


def without_our_frames(
    tb: types.TracebackType | None, also: Callable[[types.TracebackType], bool] = lambda entry: False
) -> types.TracebackType | None:
    kept = None
    for entry in reversed([entry for entry in users_entries(tb) if not also(entry)]):
        kept = types.TracebackType(kept, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return kept


def _message(error: BaseException) -> str:
    try:
        return str(vars(error).get(_SAID) or error)
    except Exception:
        return reprlib.repr(error.args)


def _pickled(error: BaseException) -> Packed | None:
    with contextlib.suppress(Exception):
        return dumps(error)

    def portable(value: object) -> object:
        try:
            dumps(value)
        except Exception:
            return frames.Described(value)
        return value

    # A field that cannot be pickled, such as a response's socket, must not cost the error its class.
    try:
        arguments, fields = exceptions.exception_parts(error)
        fields = {name: portable(value) for name, value in fields.items()}
        fields["args"] = tuple(map(portable, error.args))
        copy = exceptions.blank_exception(type(error), tuple(map(portable, arguments)))
        exceptions.set_fields(copy, fields)
        return dumps(copy)
    except Exception:
        return None


def _place(frame: frames.Frame) -> str:
    in_notebook = context.place is not None and context.place.in_notebook
    return "<cell>" if in_notebook and frame.module == "__main__" else frame.filename


def pack_error(error: BaseException, name: str) -> PackedError:
    with_values = context.place is not None and context.place.in_notebook
    chain: list[_Link] = []
    keepsake = vars(error).pop(KEEPSAKE, None)
    link: BaseException | None = error
    while link is not None and len(chain) < _LONGEST_CHAIN:
        original = getattr(link, "_original", link) if isinstance(link, TaskError) else link
        stack = frames.capture(users_entries(link.__traceback__), with_values and not chain)
        explicit = link.__cause__ is not None
        chain.append(_Link(_pickled(original), type(original).__name__, _message(original), stack, explicit))
        link = link.__cause__ if explicit or link.__suppress_context__ else link.__context__
    listed = [(_place(f), f.line, f.function, linecache.getline(f.filename, f.line)) for f in chain[0].frames]
    lines = ["Traceback (most recent call last):\n", *traceback.format_list(listed)] if listed else []
    text = f"{''.join(lines)[-_LONGEST_TEXT:]}{chain[0].class_name}: {chain[0].message[:_LONGEST_TEXT]}"
    return PackedError(name, text, chain, keepsake)


def _original(link: _Link) -> BaseException:
    with contextlib.suppress(Exception):
        if link.error is not None and isinstance(error := loads(link.error), BaseException):
            if _message(error) != link.message:  # it needs a part that could not travel
                vars(error)[_SAID] = link.message
            return error
    stand_in: Exception = type(link.class_name, (Exception,), {"__module__": "builtins"})(link.message)
    return stand_in


def unpack_error(packed: PackedError, remark: bool = True) -> BaseException:
    """The exception to raise. Its traceback leads into the task."""
    errors = [_original(link) for link in packed.chain]
    calls = " > ".join(frame.function for frame in packed.chain[0].frames[-4:])
    where = f"{packed.name}: {calls}" if calls not in ("", packed.name) else packed.name
    errors[0] = _as_task_error(errors[0], packed.name, packed.text, f"[task {where}]" if remark else "")
    for error, link, following in zip(errors, packed.chain, [*errors[1:], None], strict=True):
        fields = {"__traceback__": frames.rebuild(link.frames)}
        if following is not None:
            fields["__cause__" if link.explicit else "__context__"] = following  # type: ignore[assignment]
        exceptions.set_fields(error, fields)
    if packed.keepsake is not None:
        vars(errors[0])[KEEPSAKE] = packed.keepsake
    return errors[0]


_joined: weakref.WeakKeyDictionary[type, weakref.ref[type]] = weakref.WeakKeyDictionary()


class _Unsealed:
    """As the first base, it keeps another's `__init_subclass__` from being called."""

    __slots__ = ()

    def __init_subclass__(cls) -> None:
        pass


def _joined_class(kind: type) -> type:
    """A class that is both `kind` and `TaskError`, and reads as `kind`."""
    known = _joined.get(kind)
    if known is not None and (joined := known()) is not None:
        return joined

    def text(self: Any) -> str:
        return " ".join(filter(None, [_message(self._original), self._remark]))

    def fall_back(self: Any, name: str) -> Any:
        if name == "_original" or name.startswith("__"):
            raise AttributeError(name)
        return getattr(self._original, name)

    def reduce(self: Any) -> tuple[Any, ...]:
        return _as_task_error, (self._original, self.function_name, self.traceback_str, self._remark)

    members = {"__str__": text, "__getattr__": fall_back, "__reduce__": reduce}
    members.update(__module__=kind.__module__, __qualname__=kind.__qualname__)  # type: ignore[call-overload]
    # SystemExit or KeyboardInterrupt from a task must not act on the kernel as if they were its own.
    usable = issubclass(kind, Exception) and not issubclass(kind, StopIteration | StopAsyncIteration)
    bases = (kind,) if issubclass(kind, TaskError) else (kind, TaskError) if usable else (TaskError,)
    if issubclass(TaskError, kind):
        bases = (TaskError,)
    try:
        joined = types.new_class(kind.__name__, bases, exec_body=lambda body: body.update(members))
    except Exception:  # it refuses subclasses, or wants arguments of them
        joined = types.new_class(kind.__name__, (_Unsealed, *bases), exec_body=lambda body: body.update(members))
    _joined[kind] = weakref.ref(joined)
    return joined


def _as_task_error(original: BaseException, name: str, text: str, remark: str) -> BaseException:
    try:
        arguments, fields = exceptions.exception_parts(original)
        error: BaseException = exceptions.blank_exception(_joined_class(type(original)), arguments)
    except Exception:  # a final class written in C; `except` clauses for it matter more than those for TaskError
        return original
    own = {"cause": original, "function_name": name, "traceback_str": text, "_remark": remark}
    exceptions.set_fields(error, {**own, **fields, "_original": original})
    return error
