"""One submission of a remote cell, from the kernel's side: its tasks, its outcome and its status line."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any

from ... import _words
from ..._execution import errors
from ..._refs import ObjectRef
from ..._threads import Flag, run_soon
from ...exceptions import NbparallelError, TaskCancelledError
from ..analysis.effects import Effects
from ..analysis.facts import Facts
from ..live import Live, progress_text
from ..session import Cell
from ..transfer.bundles import Table
from ..transfer.changes import Outcome
from ..transfer.reach import Region

_MOST_NAMES = 6
_FIRST_UPDATE, _LATER_UPDATES = 0.3, 1.0  # seconds
_formatting = threading.Lock()


def listed(names: Iterable[str]) -> str:
    names = list(names)
    rest = len(names) - _MOST_NAMES
    return ", ".join(names) if rest <= 1 else f"{', '.join(names[:_MOST_NAMES])} and {rest} more"


def read_outcome(ref: ObjectRef) -> Outcome | Exception:
    try:
        outcome: Outcome = ref._runtime.read(ref)
    except Exception as error:
        with contextlib.suppress(AttributeError):
            error._remark = ""  # type: ignore[attr-defined]  # it should read as it would have locally
        return BaseException.with_traceback(error, errors.without_our_frames(error.__traceback__))
    return outcome


def show_error(cell: Cell, error: BaseException, heading: str = "") -> None:
    """As a display: an error message would make the front end take the finished cell for a failed one."""
    shell = cell.session.shell
    with _formatting:
        lines = shell.InteractiveTB.structured_traceback(type(error), error, error.__traceback__, tb_offset=0)
    cell.send("display_data", {"data": {"text/plain": "\n".join(filter(None, [heading, *lines]))}, "metadata": {}})


class Use:
    """What a later cell took from the notebook while this one was pending."""

    def __init__(self) -> None:
        self.names: set[str] = set()
        self.read, self.written = Region(), Region()


class Run:
    """`finished` is set from a background thread. The rest of the notebook changes only on the main one."""

    def __init__(self, serial: int, cell: Cell, key: str, facts: Facts, effects: Effects, waited: bool) -> None:
        self.serial, self.cell, self.key, self.facts, self.effects = serial, cell, key, facts, effects
        self.waited = waited
        self.label = f"cell [{cell.count}]"
        self.sure: set[str] = set()  # names that it assigns or deletes whenever it succeeds
        self.shared: frozenset[str] | None = None  # if it yields lists: the names that are not lists
        self.earlier: list[Run] = []
        self.table: Table = {}
        self.uses: dict[str, Use] = {}  # by the later cell's label
        self.refs: list[ObjectRef] = []
        self.parts: list[str] = []  # a name for each task, if there are several
        self.results: dict[int, Outcome | Exception] = {}  # in the order of their arrival
        self.is_sweep = False
        self.keeps_going = False  # after one of its tasks has failed
        self.on_failure: Callable[[Run], None] = Run.cancel_tasks
        self.on_finish: list[Callable[[Run], None]] = []
        self.on_release: list[Callable[[Run], None]] = []
        self.sent = self.remark = ""
        self.error: BaseException | None = None
        self.missing: dict[str, BaseException] = {}  # errors for single names of a run that succeeded
        self.applied = False
        self.cancelled = False
        self.finished = Flag()
        self._traceback: Any = None
        self._start = time.monotonic()
        self._status = Live(cell)
        self._lock = threading.RLock()
        self._activity = "running"

    def watch(self, refs: list[ObjectRef]) -> None:
        self.refs = refs
        self._status.show(self._describe_progress)
        for index, ref in enumerate(refs):
            ref._runtime.on_ready(ref, lambda _, index=index: run_soon(lambda: self._arrive(index)))  # type: ignore[misc]
        if refs:
            run_soon(self._keep_status_current)
        else:
            self._finish()

    def _arrive(self, index: int) -> None:
        with self._lock:
            if self.finished.is_set():
                return
            result = self.results[index] = read_outcome(self.refs[index])
            if isinstance(result, Exception) and self.error is None:
                self._set_error(result)
                if len(self.results) < len(self.refs) and not self.keeps_going:
                    self.on_failure(self)
            if len(self.results) == len(self.refs):
                self._finish()
            else:
                self._status.show(self._describe_progress)

    def _set_error(self, error: BaseException) -> None:
        self.error, self._traceback = error, error.__traceback__

    def raisable(self, name: str = "") -> BaseException:
        if name in self.missing or self.error is None:
            return self.missing[name].with_traceback(None)
        return BaseException.with_traceback(self.error, self._traceback)

    @property
    def outcomes(self) -> list[Outcome]:
        return [result for _, result in sorted(self.results.items()) if isinstance(result, Outcome)]

    def cancel_tasks(self) -> None:
        with contextlib.suppress(NbparallelError):
            for index, ref in reversed(list(enumerate(self.refs))):
                if index not in self.results:
                    ref._runtime.cancel(ref, "escalate", recursive=True)

    def cancel(self, why: str) -> None:
        with self._lock:
            if not self.finished.is_set():
                self.cancelled = True
                self.cancel_tasks()
                self.fail(TaskCancelledError(f"The remote {self.label} was cancelled: {why}."))

    def fail(self, error: BaseException) -> None:
        """For a failure that no task reports."""
        with self._lock:
            self._set_error(error)
            self._finish()

    def _finish(self) -> None:
        try:
            self._status.show(self._describe_end(), final=True)
            if self.error is not None and not self.cancelled:
                self._show_errors()
        finally:
            self.finished.set()
            for hook in self.on_finish:
                hook(self)

    def _show_errors(self) -> None:
        failed = {i: r for i, r in self.results.items() if isinstance(r, Exception)}
        for index, error in failed.items() if self.parts else ():
            heading = f"{self.parts[index]} failed"
            if error is self.error and self.waited:
                self.cell.write("stderr", f"{heading}.\n")
            elif error is self.error or (not self.is_sweep and not isinstance(error, TaskCancelledError)):
                show_error(self.cell, error, f"{heading}:")
        if self.error is not None and not self.waited and not (self.parts and self.error in failed.values()):
            show_error(self.cell, self.error)

    def _keep_status_current(self) -> None:
        pause = _FIRST_UPDATE
        while not self.finished.wait(pause):
            pause = _LATER_UPDATES
            pending = [ref for index, ref in enumerate(self.refs) if index not in self.results][:20]
            with contextlib.suppress(NbparallelError):
                rows = pending[0]._runtime.query("explain", ids=[ref._id for ref in pending]) if pending else []
                self._activity = "running"
                if rows and all(row["state"] == "waiting" for row in rows):
                    before = [run.label for run in self.earlier if not run.finished.is_set()]
                    self._activity = f"waiting for {listed(before) or rows[0]['waiting_for']}"
            with self._lock:
                if not self.finished.is_set():
                    self._status.show(self._describe_progress)

    @property
    def activity(self) -> str:
        return f"{self._activity} · {_words.duration(round(time.monotonic() - self._start))}"

    def _describe_progress(self) -> str:
        text = " · ".join(filter(None, [self.activity, self.sent, self.remark]))
        if not self.is_sweep:
            return text
        bar = progress_text("points", len(self.results), len(self.refs), time.monotonic() - self._start)
        return f"{bar}\n{text}"

    def _describe_end(self) -> str:
        seconds, outcomes = time.monotonic() - self._start, self.outcomes
        took = _words.duration(seconds)
        failures = sum(isinstance(result, Exception) for result in self.results.values())
        if self.cancelled:
            return f"cancelled after {took}: {str(self.error).partition(': ')[2].rstrip('.')}"
        if self.error is not None and not (self.keeps_going and outcomes):
            return " · ".join(filter(None, [f"failed after {took}", self.sent, self.remark]))
        names = dict.fromkeys(name for outcome in outcomes for name in outcome.returned)
        missing = dict.fromkeys(name for outcome in outcomes for name in outcome.missing)
        parts = [
            f"done in {took}",
            f"{failures} failed" if failures else "",
            self.remark,
            f"could not return {listed(missing)}" if missing else "",
            self.sent,
            f"returned {listed(names)} ({_words.size(sum(o.size for o in outcomes))})" if names else "",
        ]
        text = " · ".join(filter(None, parts))
        if not self.is_sweep:
            return text
        return f"{progress_text('points', len(self.results), len(self.refs), seconds)}\n{text}"

    def release(self) -> None:
        """Keep only what a later error message needs."""
        while self.on_release:
            self.on_release.pop()(self)
        self.refs, self.results, self.table, self.uses = [], {}, {}, {}
        self.effects = Effects(assigns=self.effects.assigns, changes=self.effects.changes)
        self.earlier = [run for run in self.earlier if run.error is not None]
