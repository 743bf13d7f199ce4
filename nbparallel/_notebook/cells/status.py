"""The line under a remote cell, and its errors. It is a view of the cell's work, and decides nothing."""

from __future__ import annotations

import contextlib
import itertools
import os
import time

from ... import _runtime, _words
from ..._execution.asking import Line
from ..._threads import run_soon
from ...exceptions import NbparallelError, TaskCancelledError, _is_cancellation
from ..live import Live
from ..outputs import Cell
from ..routing import described
from ..transcripts.marks import Mark
from ..transfer.outcomes import Outcome, Stop
from .graph import State
from .spread import Spread
from .work import Ending, Work

_FIRST_UPDATE, _LATER_UPDATES = 0.3, 1.0  # seconds
_MOST_EXPLAINED = 20
_MOST_SAID = 4


def _joined(*parts: str) -> str:
    return " · ".join(filter(None, parts))


class StatusLine:
    def __init__(self, cell: Cell, work: Work, spread: Spread, raises: bool) -> None:
        self._cell, self._work, self.spread = cell, work, spread
        self.raises = raises  # the magic will raise the error, so it needs no showing
        self.sent = ""
        self.is_detached = False  # and its job outlives its task
        self._said: list[str] = []  # by its tasks, while they run
        self.remarks: list[str] = []
        self.unloaded: list[str] = []  # names that the kernel could not load
        self._live, self._runtime = Live(cell), _runtime.current
        self._start, self._seconds = time.monotonic(), 0.0
        self._activity = "running"
        self._shown: BaseException | None = None
        work.listeners.append(self.refresh)
        cell.after_clear = self._live.send_again

    def begin(self) -> None:
        self._show_unless_ended()
        run_soon(self._keep_current)

    @property
    def activity(self) -> str:
        return f"{self._activity} · {_words.duration(round(time.monotonic() - self._start))}"

    def present_activity(self) -> str:
        """`activity` may be a second old, and begins as a guess."""
        with contextlib.suppress(NbparallelError):
            self._activity = self._find_activity()
        return self.activity

    def refresh(self, work: Work) -> None:
        if work.ending is None:
            self._show_progress()
            return
        self._seconds = self._seconds or time.monotonic() - self._start
        self._live.show(self._describe_end(work.ending), final=True)
        if work.ending.state is State.FAILED and work.ending.error is not self._shown:
            self._shown = work.ending.error
            self._show_errors(work.ending.raisable())
        if work.ending.state is State.SKIPPED:
            self.tell_panel()

    def tell_panel(self, is_retried: bool = False) -> None:
        """What the monitor cannot know from the tasks."""
        ending = self._work.ending
        needs = ending.why if ending and ending.state is State.SKIPPED else ""
        if self._runtime is not None:
            with contextlib.suppress(NbparallelError):  # it has ended
                self._runtime.emit(described(self._cell, needs, is_retried))

    def job_ended(self) -> None:
        self.is_detached = False
        self.refresh(self._work)

    def _keep_current(self) -> None:
        work, pause = self._work, _FIRST_UPDATE
        while not work.ended.wait(pause):
            pause = _LATER_UPDATES
            self.present_activity()
            self._said = work.line.said()[:_MOST_SAID] if isinstance(work.line, Line) else []
            self._show_unless_ended()

    def _show_unless_ended(self) -> None:
        with self._work.lock:
            if self._work.ending is None:
                self._show_progress()

    def _show_progress(self) -> None:
        since = _words.duration(round(time.monotonic() - self._start))
        outlook = "its job may go on: run the cell again to join it" if self.is_detached else ""
        ended = _joined("the kernel ended", f"this cell was last heard of after {since}", outlook)
        self._live.mark = Mark(ended, replaces=True, state=self.activity)
        self._live.show(self._describe_progress)

    def _find_activity(self) -> str:
        work = self._work
        unfinished = (ref for ref in list(work.awaited) if ref._runtime.state(ref)[0] == "pending")
        pending = list(itertools.islice(unfinished, _MOST_EXPLAINED))
        rows = pending[0]._runtime.query("explain", ids=[ref._id for ref in pending]) if pending else []
        if not rows or any(row["state"] != "waiting" for row in rows):
            return "running"
        before = [other.label for other in (*work.needs, *work.after) if other.ending is None]
        return f"waiting for {_words.listed(before) or rows[0]['waiting_for']}"

    def _with_bar(self, text: str, seconds: float) -> str:
        bar = self.spread.progress(len(self._work.results), seconds)
        return f"{bar}\n{text}" if bar else text

    def _describe_progress(self) -> str:
        """With the time of day, so that it is still true in a saved file, or on a page that hears no more."""
        text = _joined(self.activity, *self._said, self.sent, *self.remarks, time.strftime("as of %H:%M %Z"))
        return self._with_bar(text, time.monotonic() - self._start)

    def _describe_end(self, ending: Ending) -> str:
        took, outcomes = _words.duration(self._seconds), self._work.outcomes
        if ending.state is State.CANCELLED and self.is_detached and self._has_job():
            return f"no longer followed: {ending.why} · the job goes on, and `%nbparallel jobs` lists it"
        if ending.state is State.CANCELLED:
            done = f"{len(outcomes)} of {self.spread.count} points finished" if self.spread.outlives_failures else ""
            return _joined(f"cancelled after {took}: {ending.why}", done)
        if ending.state is State.SKIPPED and _is_cancellation(ending.error):
            return f"not run: needs {ending.why}, which was cancelled"
        if ending.state is State.SKIPPED:
            headline = f"{type(ending.error).__name__}: {ending.error}".splitlines()[0][:200]
            headline = _words.inert(headline)
            return f"not run: needs {ending.why} · {headline}"
        if ending.state is State.FAILED and not (self.spread.outlives_failures and outcomes):
            kept = [name for remains in self._work.remains.values() for name in remains.returned]
            hint = f"`%nbparallel recover` brings in {_words.listed(dict.fromkeys(kept))}" if kept else ""
            return _joined(f"failed after {took}", self.sent, *self.remarks, hint)
        cancelled = sum(map(_is_cancellation, self._work.results.values()))
        failures = len(self._work.results) - len(outcomes) - cancelled
        missing = dict.fromkeys([*(name for outcome in outcomes for name in outcome.missing), *self.unloaded])
        names = dict.fromkeys(name for outcome in outcomes for name in outcome.returned if name not in missing)
        size = _words.size(sum(outcome.size for outcome in outcomes))
        text = _joined(
            *self._headline(took, outcomes),
            f"{failures} failed" if failures else "",
            f"{cancelled} cancelled" if cancelled else "",
            *list(dict.fromkeys(remark for outcome in outcomes for remark in outcome.remarks))[:_MOST_SAID],
            *self.remarks,
            f"could not return {_words.listed(missing)}" if missing else "",
            self.sent,
            f"returned {_words.listed(names)} ({size})" if names else "",
        )
        return self._with_bar(text, self._seconds)

    def _has_job(self) -> bool:
        return isinstance(self._work.line, Line) and os.path.exists(self._work.line.path("job"))

    def _headline(self, took: str, outcomes: list[Outcome]) -> list[str]:
        stopped = [outcome for outcome in outcomes if outcome.stop is Stop.RAISED]
        savings = [outcome.saved for outcome in outcomes if outcome.saved is not None]
        saved, count = f"saved {_words.duration(sum(savings))}", self.spread.count
        if self.spread.points is not None:
            kept = f"{len(outcomes) - len(stopped)} of {count} points finished"
            how = [f"stopped after {took}", kept] if stopped else [f"done in {took}"]
            return [*how, f"{len(savings)} of {count} cached, {saved}" if savings else ""]
        if stopped:
            unreached = _words.listed(stopped[0].unreached)
            return [f"stopped after {took}", f"did not get to {unreached}" if unreached else ""]
        return [f"cached, {saved}" if savings else f"done in {took}"]

    def _show_errors(self, first: BaseException) -> None:
        failed = {index: result for index, result in self._work.results.items() if isinstance(result, Exception)}
        named = {index: error for index, error in failed.items() if self.spread.label(index)}
        for index, error in named.items():
            heading = f"{self.spread.label(index)} failed"
            if error is first and self.raises:
                self._cell.write("stderr", f"{heading}.\n")
            elif error is first or (self.spread.shows_each_failure and not isinstance(error, TaskCancelledError)):
                self._cell.show_error(error, f"{heading}:")
        if not self.raises and not any(error is first for error in named.values()):
            self._cell.show_error(first)
