"""Interrupting an engine's call, from a signal's handler.

Two moments will not do, and then the signal must come again:

- An import that is cut short leaves the library broken for every later task in the process.
- Python drops an exception that is raised in a destructor or a weak reference's callback, and the call goes on.
"""

from __future__ import annotations

import functools
import signal
import sys
import threading
import types
from collections.abc import Callable
from typing import Any

from .modules import is_own_file

_RETRY = 0.02  # seconds


def signal_main_thread() -> None:
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


class Interrupter:
    def __init__(self) -> None:
        self._struck: object = None  # the task, or the stop, that has had its KeyboardInterrupt
        self._resend: Callable[[], None] | None = None
        self._report_dropped, sys.unraisablehook = sys.unraisablehook, self._on_dropped

    def strike(self, task: object, frame: types.FrameType | None, resend: Callable[[], None]) -> None:
        """Raise KeyboardInterrupt, unless the task has had it. `resend` signals again, if the task still runs."""
        if task == self._struck:
            return
        if _is_importing(frame):
            _shortly(resend)
            return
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


def _is_importing(frame: types.FrameType | None) -> bool:
    """Whether it is inside a library's import."""
    while frame is not None:
        spec = frame.f_globals.get("__spec__")
        importing = frame.f_code.co_name == "<module>" and getattr(spec, "_initializing", False)
        if importing and not is_own_file(frame.f_code.co_filename):
            return True
        frame = frame.f_back
    return False
