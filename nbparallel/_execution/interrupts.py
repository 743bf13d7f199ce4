"""Interrupting an engine's call, from a signal's handler.

Three moments will not do, and then the signal must come again:

- An import that is cut short leaves the library broken for every later task in the process.
- So does a function of ours that is marked `uncut`, for what it sets up.
- Python drops an exception that is raised in a destructor or a weak reference's callback, and the call goes on.
"""

from __future__ import annotations

import functools
import signal
import sys
import threading
import traceback
import types
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from .._own_files import is_own_file
from .._values.settings import is_imported

_RETRY = 0.02  # seconds
_Function = TypeVar("_Function", bound=Callable[..., Any])
_uncut: set[types.CodeType] = set()


def uncut(function: _Function) -> _Function:
    _uncut.add(function.__code__)
    return function


def signal_main_thread(number: int = signal.SIGINT) -> None:
    signal.pthread_kill(threading.main_thread().ident or 0, number)


class Interrupter:
    def __init__(self) -> None:
        self._struck: object = None  # the task, or the stop, that has had its KeyboardInterrupt
        self._resend: Callable[[], None] | None = None
        self._report_dropped, sys.unraisablehook = sys.unraisablehook, self._on_dropped

    def strike(self, task: object, frame: types.FrameType | None, resend: Callable[[], None]) -> None:
        """Raise KeyboardInterrupt, unless the task has had it. `resend` signals again, if the task still runs."""
        if task == self._struck:
            return
        imports = list(_imports_around(frame))
        is_uncut = frame is not None and any(each.f_code in _uncut for each, _ in traceback.walk_stack(frame))
        if is_uncut or not all(is_own_file(spec.origin) for spec in imports):
            _shortly(resend)
            return
        _forget_submodules(tuple(f"{spec.name}." for spec in imports))
        self._struck, self._resend = task, resend
        raise KeyboardInterrupt

    def _on_dropped(self, dropped: Any) -> None:
        resend = self._resend
        if dropped.exc_type is not KeyboardInterrupt or resend is None:
            self._report_dropped(dropped)
            return

        def again() -> None:
            self._struck = None
            resend()

        _shortly(again)


@functools.cache
def interrupter() -> Interrupter:
    """This process's."""
    return Interrupter()


def _shortly(job: Callable[[], None]) -> None:
    timer = threading.Timer(_RETRY, job)
    timer.daemon = True
    timer.start()


def _imports_around(frame: types.FrameType | None) -> Iterator[Any]:
    """The specs of the modules that are being imported from files."""
    while frame is not None:
        if frame.f_code.co_name == "_find_and_load_unlocked" and frame.f_code.co_filename.startswith("<frozen"):
            spec = frame.f_locals.get("spec")
            if spec is not None and spec.origin:
                yield spec
        frame = frame.f_back


def _forget_submodules(prefixes: tuple[str, ...]) -> None:
    """Python drops a package whose import fails. When it is imported again, it would lack those that had loaded."""
    for name in list(sys.modules):
        if name.startswith(prefixes) and is_imported(name):
            del sys.modules[name]
