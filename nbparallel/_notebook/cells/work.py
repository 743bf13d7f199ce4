"""A remote cell's tasks, from their launch to their end.

This is the one part of a cell that background threads touch, since its status must be true while the kernel is
busy. It gathers the tasks' results, comes to one `Ending`, and tells its listeners. One of those posts the
news for the main thread, which alone changes the graph.
"""

from __future__ import annotations

import contextlib
import functools
import traceback
import types
from collections.abc import Callable
from typing import NamedTuple

from ..._execution import errors
from ..._execution.asking import AnyLine
from ..._refs import ObjectRef
from ..._threads import Flag, new_lock, run_soon
from ...exceptions import NbparallelError, TaskCancelledError, _is_cancellation
from ..transfer.outcomes import Outcome, Remains, Stop
from .graph import State


class Ending(NamedTuple):
    state: State  # FINISHED, FAILED, CANCELLED or SKIPPED
    error: BaseException | None = None
    traceback: types.TracebackType | None = None  # as it was before anybody raised the error again
    why: str = ""  # it was cancelled; or the cell that it needed

    def raisable(self) -> BaseException:
        assert self.error is not None
        return BaseException.with_traceback(self.error, self.traceback)


def failure(error: BaseException) -> Ending:
    return Ending(State.FAILED, error, error.__traceback__)


def cancellation(label: str, why: str) -> Ending:
    return Ending(State.CANCELLED, TaskCancelledError(f"The remote {label} was cancelled: {why}."), why=why)


def read_outcome(ref: ObjectRef) -> Outcome | Exception:
    try:
        outcome: Outcome = ref._runtime.read(ref)
    except Exception as error:
        with contextlib.suppress(AttributeError):
            error._remark = ""  # type: ignore[attr-defined]  # it should read as it would have locally
        return BaseException.with_traceback(error, errors.without_our_frames(error.__traceback__))
    return outcome


class Work:
    def __init__(self, label: str, needs: list[Work], after: list[Work], line: AnyLine | None) -> None:
        self.label, self.needs, self.after, self.line = label, needs, after, line
        self.refs: list[ObjectRef] = []  # of the tasks, which later cells wait for
        self.helpers: list[ObjectRef] = []  # tasks that only prepare for those
        self.results: dict[int, Outcome | Exception] = {}  # by task, in the order of their arrival
        self.stored: dict[int, ObjectRef] = {}  # where each of those is
        self.remains: dict[int, Remains] = {}  # of those that failed
        self.first_error: Exception | None = None
        self.ending: Ending | None = None
        self.ended = Flag()
        self.listeners: list[Callable[[Work], None]] = []  # called at each result and ending, on any thread
        self.lock = new_lock()

    def watch(self) -> None:
        """Call it once all tasks are launched."""
        for index, ref in enumerate(self.refs):
            arrive = functools.partial(self._arrive, index)
            ref._runtime.on_ready(ref, lambda _, arrive=arrive: run_soon(arrive))  # type: ignore[misc]
        if not self.refs:
            self.end(Ending(State.FINISHED))

    @property
    def outcomes(self) -> list[Outcome]:
        return [result for _, result in sorted(self.results.items()) if isinstance(result, Outcome)]

    def _arrive(self, index: int) -> None:
        with self.lock:
            if self.ending is not None:
                return
            self._record(index, self.refs[index])
            if len(self.results) == len(self.refs):
                self._conclude()
            else:
                self._tell()

    def _record(self, index: int, ref: ObjectRef) -> None:
        self.stored[index] = ref
        result = self.results[index] = read_outcome(ref)
        if isinstance(result, Exception):
            self.first_error = result if self.first_error is None else self.first_error
            if (remains := vars(result).pop(errors.KEEPSAKE, None)) is not None:
                self.remains[index] = remains

    def _conclude(self) -> None:
        if self.was_stopped:  # as Stop does to the tasks of a local cell
            self._cancel_orphans()
        self.end(self._verdict())

    @property
    def awaited(self) -> list[ObjectRef]:
        """The tasks whose state tells why it has not ended. The list stays current."""
        return self.refs

    def _unfinished(self) -> dict[int, ObjectRef]:
        return {index: ref for index, ref in enumerate(self.refs) if index not in self.results}

    def processes(self) -> dict[int, int]:
        """Of its running tasks, by what `is_running` takes."""
        engines = self.engines()
        pids = {row["id"]: row["pid"] for row in self.refs[0]._runtime.query("engines")} if engines else {}
        return {index: pid for index, engine in engines.items() if (pid := pids.get(engine))}

    def engines(self) -> dict[int, int]:
        """Of its running tasks."""
        refs = self._unfinished()
        if not refs or self.ending is not None:
            return {}
        rows = self.refs[0]._runtime.query("explain", ids=[ref._id for ref in refs.values()])
        running = {row["object"]: row["engine"] for row in rows if row["state"] == "running"}
        return {index: running[ref._id] for index, ref in refs.items() if ref._id in running}

    def is_running(self, task: int) -> bool:
        return self.ending is None and task not in self.results

    @property
    def was_stopped(self) -> bool:
        return any(outcome.stop is Stop.RAISED for outcome in self.outcomes)

    def _cancel_orphans(self) -> None:
        """All that still runs on the cell's behalf."""
        if self.line is not None:
            with contextlib.suppress(NbparallelError):
                self.refs[0]._runtime.cancel_origin(self.line.origin)

    def _verdict(self) -> Ending:
        error = self.first_error
        if error is None:
            return Ending(State.FINISHED)
        for need in self.needs:
            if need.has_failed():
                return failure(error)._replace(state=State.SKIPPED, why=need.label)
        errors = [result for result in self.results.values() if isinstance(result, Exception)]
        if real := [error for error in errors if not _is_cancellation(error)]:
            return failure(real[0])
        return cancellation(self.label, "its task was cancelled")

    def has_failed(self) -> bool:
        """Also if that news has not reached its own thread yet."""
        if self.ending is not None:
            return self.ending.state is not State.FINISHED
        return any(ref._runtime.ended or ref._runtime.state(ref)[0] == "failed" for ref in self.refs)

    def cancel(self, why: str) -> None:
        with self.lock:
            if self.ending is None:
                self.end(cancellation(self.label, why))

    def end(self, ending: Ending) -> None:
        """The main thread may overrule an earlier ending, as when a result cannot be set."""
        with self.lock:
            self.ending = ending
            try:
                self._cancel_tasks()
                self._tell()
            finally:
                self.ended.set()

    def give_up(self) -> None:
        """One task has failed, and the others are not wanted."""
        self._cancel_tasks()

    def _cancel_tasks(self) -> None:
        unfinished = list(self._unfinished().values())
        with contextlib.suppress(NbparallelError):
            for ref in [*reversed(unfinished), *self.helpers] if unfinished else ():
                ref._runtime.cancel(ref, "escalate", recursive=True)

    def _tell(self) -> None:
        for listener in self.listeners:
            try:
                listener(self)
            except Exception:  # one of the others tells the graph, which would wait for ever
                traceback.print_exc()

    def release(self) -> None:
        """Keep only the ending, for later error messages."""
        with self.lock:
            self.refs, self.helpers, self.results, self.needs, self.after, self.listeners = [], [], {}, [], [], []
            self.stored, self.remains = {}, {}
