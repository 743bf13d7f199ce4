"""What ties the API to an IPython shell, whether or not the magics are loaded.

The shell lasts as long as the kernel, and a runtime only until its shutdown. So `Notebook` holds nothing but the
shell's hooks, and passes each call on to the present `Session`.
"""

from __future__ import annotations

import asyncio
import contextlib
import linecache
import sys
import time
import types
from collections.abc import Callable, Iterator
from typing import Any

from .. import _runtime
from .._api import code, frontend
from .._api.seeding import streams as task_streams
from .._execution import context, errors, modules
from .._pickling.watch import clock
from .._refs import Source
from ..exceptions import NbparallelError, _is_cancellation
from . import live
from .cells import seeding
from .cells.guard import Guard
from .outputs import Outputs
from .session import Session

_EXPECTED = (NbparallelError, KeyboardInterrupt, TypeError, ValueError, AttributeError, SyntaxError, RuntimeError)


class Notebook(frontend.Frontend):
    def __init__(self, shell: Any) -> None:
        super().__init__()
        self.outputs = Outputs(shell)
        self.session = Session(self.outputs)
        self.guard: Guard | None = None  # once the magics are loaded
        context.output_listener = lambda events: self.session.router.show(events)
        shell.events.register("pre_run_cell", self._before_cell)
        shell.events.register("post_run_cell", self._after_cell)
        _shorten_tracebacks(shell)
        clock.cells += 1
        for source in shell.history_manager.input_hist_parsed:
            self.session.before_cell(source)
        seeding.catch_up(shell.history_manager.input_hist_parsed, self.session.dataflow)

    def started(self, runtime: _runtime.Runtime) -> None:
        self.session.started(runtime)
        super().started(runtime)

    @contextlib.contextmanager
    def ending(self) -> Iterator[None]:
        self.session.close()
        try:
            yield
        finally:
            self.session = Session(self.outputs, previous=self.session)

    def look_at(self, function: object, name: str) -> None:
        if text := self.session.dropped_changes.note_on(function, name):
            self.note(text)

    def origin(self, runtime: _runtime.Runtime) -> int:
        return self.session.router.announce(self.outputs.latest, runtime)

    def starting_folder(self) -> str:
        return str(self.outputs.shell.starting_dir)

    def stopped(self, runtime: Source) -> None:
        runtime.cancel_origin(self.outputs.latest.origin)

    @contextlib.contextmanager
    def progress(self, label: str, total: int | None) -> Iterator[Callable[[int], None]]:
        bar, start, count = live.Live(self.outputs.latest), time.monotonic(), 0

        def text() -> str:
            return live.progress_text(label, count, total, time.monotonic() - start)

        def show(done: int) -> None:
            nonlocal count
            count = done
            bar.show(text)

        show(0)
        try:
            yield show
        finally:
            bar.show(text, final=True)

    def _before_cell(self, info: Any) -> None:
        if self.outputs.begin(info.raw_cell or "", bool(info.store_history)):
            clock.cells += 1
            if seeding.visibly_seeds(info.raw_cell or "", self.session.dataflow):
                task_streams.restart()
            if (runtime := _runtime.current) is not None:
                with contextlib.suppress(NbparallelError):  # it has ended
                    self.session.router.note_rerun(self.outputs.latest, runtime)
        with contextlib.suppress(SyntaxError):
            self.session.before_cell(self.outputs.shell.transform_cell(info.raw_cell or ""))

    def _after_cell(self, result: Any) -> None:
        runtime, error = _runtime.current, getattr(result, "error_in_exec", None)
        # Stop also lands in `.remote()` and in `await ref`, which are no waits of ours.
        stopped = isinstance(error, asyncio.CancelledError) or (
            isinstance(error, KeyboardInterrupt) and _passes_through(error, "_api")
        )
        if stopped and runtime is not None and not runtime.ended:
            self.stopped(runtime)
        modules.tracker.refresh(thorough=True)  # now, while the files are as they were imported
        code.release_stale()
        if (source := self.outputs.end()) is not None:
            self.session.after_cell()
            seeding.after_cell(source, self.session.dataflow)


def _passes_through(error: BaseException, package: str) -> bool:
    entry = error.__traceback__
    while entry is not None and not entry.tb_frame.f_globals.get("__name__", "").startswith(f"nbparallel.{package}"):
        entry = entry.tb_next
    return entry is not None


def _is_magic_call(entry: types.TracebackType) -> bool:
    """The line that IPython makes of a whole `%%remote` or `%%parallel` cell."""
    line = linecache.getline(entry.tb_frame.f_code.co_filename, entry.tb_lineno)
    return line.startswith(("get_ipython().run_cell_magic('remote'", "get_ipython().run_cell_magic('parallel'"))


def _shorten_tracebacks(shell: Any) -> None:
    show = shell.showtraceback

    def show_without_our_frames(exc_tuple: Any = None, *args: Any, **kwargs: Any) -> Any:
        kind, error, entries = exc_tuple or sys.exc_info()
        # Other kinds of error inside our frames would be bugs, and those frames would be their report.
        if isinstance(error, _EXPECTED) and _passes_through(error, ""):
            if isinstance(error, SyntaxError) and not isinstance(error, NbparallelError):
                kwargs["running_compiled_code"] = False
            exc_tuple = kind, error, errors.without_our_frames(entries, also=_is_magic_call)
            BaseException.with_traceback(error, exc_tuple[2])
            if _is_cancellation(error):  # it ends Run All, but is no fault in the code
                kwargs["exception_only"] = True
        return show(exc_tuple, *args, **kwargs)

    shell.showtraceback = show_without_our_frames


def current() -> Notebook | None:
    return frontend.active if isinstance(frontend.active, Notebook) else None


def attach(shell: Any = None) -> Notebook | None:
    """Does nothing outside IPython, in an engine, or the second time."""
    if shell is None and "IPython" in sys.modules and context.place is None:
        shell = sys.modules["IPython"].get_ipython()
    if shell is not None and current() is None:
        frontend.active = Notebook(shell)
    return current()
