"""The text under the widget, which is what a saved notebook and an export keep of it."""

from __future__ import annotations

import html
import json
import threading
import time
import uuid
from collections import deque
from typing import Any

from .._notebook.live import Live
from .._notebook.outputs import Cell
from .._notebook.transcripts.marks import Mark
from .._threads import new_lock
from . import reporter
from .summary import has_unfinished, summarize

_PERIOD = 2.0  # seconds between looks at work that goes on between cells
_MOST_SHOWN = 10


class StaticSummary:
    def __init__(self) -> None:
        self.css_class = f"nbp-summary-{uuid.uuid4().hex}"  # by which a live view hides it
        self._shown: deque[tuple[Cell, Live]] = deque(maxlen=_MOST_SHOWN)
        self._text = ""
        self._is_watching = False
        self._lock = new_lock()

    def add(self, cell: Cell, update: dict[str, Any]) -> None:
        with self._lock:
            self._shown.append((cell, Live(cell)))
            self._text = ""
            self._show(update)

    def show(self, update: dict[str, Any]) -> None:
        """What the last runtime did is worth more to a reader than the news that it has ended."""
        with self._lock:
            if self._shown and "summary" in update:
                self._show(update)

    def _show(self, update: dict[str, Any], has_ended: bool = False) -> None:
        outputs = self._shown[-1][0].outputs
        heading = f"nbparallel at cell {outputs.latest.count}"
        text = f"{heading}\n{summarize(update, has_ended)}"
        goes_on = "summary" in update and has_unfinished(update) and not has_ended
        if text != self._text:
            self._text = text
            bundle = {"text/plain": text, "text/html": f'<pre class="{self.css_class}">{html.escape(text)}</pre>'}
            for _, live in self._shown:
                live.mark = Mark(f"{heading}, before the kernel ended\n{summarize(update, True)}", replaces=True)
                live.show(bundle, final=not goes_on)
        if goes_on and not self._is_watching and outputs.kernel is not None:
            self._is_watching = True
            threading.Thread(target=self._watch, args=(update,), name="nbparallel-summary", daemon=True).start()

    def _watch(self, last: dict[str, Any]) -> None:
        """Background work ends between cells too. Only the tasks are asked for, as that is cheap."""
        while True:
            time.sleep(_PERIOD)
            if not self._shown[-1][0].outputs.is_idle:  # the cell's end will see to it
                continue
            tasks = (
                json.loads(reporter.ask(b'{"ask": "update", "sections": ["tasks"]}')).get("summary", {}).get("tasks")
            )
            if tasks == last["summary"]["tasks"]:
                continue
            with self._lock:
                update = reporter.named_update()
                has_ended = "summary" not in update
                last = last if has_ended else update
                self._show(last, has_ended)
                if has_ended or not has_unfinished(last):
                    self._is_watching = False
                    return
