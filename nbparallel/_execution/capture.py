"""Taking over an engine's streams, and the ways in which libraries reach IPython."""

from __future__ import annotations

import builtins
import contextlib
import gc
import io
import os
import sys
import types
from typing import Any, Literal

from .. import _runtime
from . import adjustments, context, output
from .imports import after_import
from .leftovers import cleaner

_SYS = vars(sys)  # from which a task may have deleted a stream


class _Bytes(io.FileIO):
    def close(self) -> None:
        """A task's own wrapper around it tries to, when it is collected."""


class _Stream(io.TextIOBase):
    """Sends each write at once, marked with its task. Writes to the descriptor are the runtime's job."""

    encoding = "UTF-8"  # as a kernel spells it
    errors = "backslashreplace"

    def __init__(self, stream: Literal["stdout", "stderr"], descriptor: int) -> None:
        self._stream, self._descriptor, self._process = stream, descriptor, os.getpid()
        self.name = f"<{stream}>"
        self.buffer = _Bytes(descriptor, "wb", closefd=False)
        self._as_made = dict(vars(self))

    def undo_patches(self) -> None:
        """Such as `sys.stdout.write = ...`."""
        for name in vars(self).keys() - self._as_made.keys() - {"_as_made"}:
            delattr(self, name)
        vars(self).update(self._as_made)

    def write(self, text: str) -> int:
        if not isinstance(text, str):
            raise TypeError(f"write() argument must be str, not {type(text).__name__}")
        if context.is_muted.get():
            return len(text)
        safe = str.__str__(text) if text.isascii() else text.encode(errors=self.errors).decode()
        has_route = context.tap is not None or (_runtime.current is not None and context.current_call() is not None)
        if has_route and os.getpid() == self._process:
            (context.tap or output.emit)(self._stream, safe)
        else:
            self.buffer.write(safe.encode())
        return len(text)

    def fileno(self) -> int:
        return self._descriptor

    def writable(self) -> bool:
        return True

    def close(self) -> None:
        """Later tasks need it."""

    def reconfigure(self, **settings: object) -> None:
        """It is always unbuffered UTF-8."""


def _adapt_ipython(module: types.ModuleType) -> None:
    """Make the engine's shell when something first asks for it."""

    def instance(*args: object, **kwargs: object) -> Any:
        from .shell import engine_shell

        return engine_shell()

    module.InteractiveShell.initialized = staticmethod(lambda: bool(context.place and context.place.in_notebook))
    module.InteractiveShell.instance = staticmethod(instance)


def _display(*objects: object, **options: Any) -> Any:
    from IPython.display import display

    return display(*objects, **options)


def _get_ipython() -> Any:
    from .shell import engine_shell

    return engine_shell()


class Capture:
    """Takes over this process's output."""

    def __init__(self) -> None:
        self._streams = _Stream("stdout", 1), _Stream("stderr", 2)
        sys.stdout, sys.stderr = self._streams
        cleaner.reset_streams = self._reset_thoroughly
        after_import("IPython.core.interactiveshell", _adapt_ipython)
        adjustments.install()

    def reset(self) -> None:
        out, err = self._streams
        if _SYS.get("stdout") is not out or _SYS.get("stderr") is not err:
            for name in ("stdout", "stderr"):
                with contextlib.suppress(Exception):
                    _SYS[name].flush()
            cleaner.disarm_wrappers(gc.get_objects())
            sys.stdout, sys.stderr = out, err

    def _reset_thoroughly(self) -> None:
        self.reset()
        for stream in self._streams:
            stream.undo_patches()

    def offer_notebook_builtins(self) -> None:
        cleaner.catch_up()
        vars(builtins).update(display=_display, get_ipython=_get_ipython, __IPYTHON__=True)
