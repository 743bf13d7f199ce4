"""Where a search shows itself: live in the cell that started it or in the terminal, and as a value."""

from __future__ import annotations

import contextlib
import math
import sys
import time
import traceback
from collections import Counter
from collections.abc import Callable, Sequence

from .. import _words
from .._api import frontend
from .._monitor.events import Search
from .._notebook import attachment
from .._notebook.live import Live
from .._runtime import Runtime
from ..exceptions import RuntimeDiedError
from . import _view
from ._objective import Objective
from ._record import Record

_REDRAW_PERIOD = 0.5  # seconds
_PANEL_PERIOD = 0.25
_PANEL_STATES = {"stopped early": "stopped", "paused": "waiting"}
_MOST_COUNTED = 2**52  # more would not fit a message, or a number in the page


class Screen:
    def __init__(self, record: Record, verbose: bool, runtime: Runtime, name: str) -> None:
        self._record, self._verbose, self._runtime, self._name = record, verbose, runtime, name
        notebook = attachment.attach()
        self.cell = notebook.outputs.fork() if notebook else None
        self._live = Live(self.cell, _REDRAW_PERIOD) if self.cell and verbose else None
        self.origin = frontend.chosen_origin.get()
        if notebook is not None and self.cell is not None:
            self.origin = notebook.session.router.announce(self.cell, runtime)
        self._told: Search | None = None
        self._told_at = -math.inf

    def tell_panel(self, at_once: bool = False) -> None:
        if not at_once and time.monotonic() < self._told_at + _PANEL_PERIOD:
            return
        counts: Counter[str] = Counter()
        for word, count in _view.states(self._record).items():
            counts[_PANEL_STATES.get(word, word)] += min(count, _MOST_COUNTED)
        news, self._told_at = Search(self.origin, self._name, dict(counts), self._record.active), time.monotonic()
        if news != self._told:
            self._told = news
            with contextlib.suppress(RuntimeDiedError):
                self._runtime.emit(news)

    def is_in_this_cell(self) -> bool:
        return self._live is not None and self.cell is not None and self.cell.outputs.is_running(self.cell)

    def draw(self, final: bool = False) -> None:
        if self._live is not None:
            self._live.show(lambda: _view.bundle([self._record], self._record.goal), final)
        elif final and self._verbose:
            print(_view.bundle([self._record], self._record.goal)["text/plain"])

    def finish(self, in_background: bool) -> None:
        record = self._record
        self.draw(final=True)
        self.tell_panel(at_once=True)
        lines = [] if self._verbose or record.failure else _view.failures(record.trials)
        if record.failure is not None and in_background:
            cause = getattr(record.failure, "traceback_str", "") or traceback.format_exception_only(record.failure)[-1]
            lines.append(f"The search {record.folder.name} has ended: {cause.rstrip()}")
        if text := "".join(f"nbparallel: {_words.inert(line)}\n" for line in lines):
            self.cell.write("stderr", text) if self.cell else sys.stderr.write(text)


class Shown:
    """Results that show as their table and curves."""

    _records: Sequence[Record]
    _goal: Objective

    def __repr__(self) -> str:
        return str(_view.bundle(self._records, self._goal)["text/plain"])

    def _repr_html_(self) -> str:
        return str(_view.bundle(self._records, self._goal)["text/html"])

    @property
    def _ipython_display_(self) -> Callable[[], None] | None:
        """As the value of the cell in which the search is on show already, it adds nothing."""
        if not all(record.is_on_screen() for record in self._records):
            return None
        from IPython.core.displayhook import DisplayHook

        callers = (frame.f_code for frame, _ in traceback.walk_stack(sys._getframe()))
        return (lambda: None) if DisplayHook.__call__.__code__ in callers else None
