"""The panel as an ipywidgets widget.

While the kernel is idle, a visible view polls. While a cell runs, nothing that a view says is heard, so the
kernel pushes: from the main thread in our own waits, which every front end accepts, and else from a thread.
"""

from __future__ import annotations

import contextvars
import html
import json
import threading
import time
import uuid
from pathlib import Path
from typing import Any

import anywidget
import traitlets
from IPython.core.getipython import get_ipython
from IPython.display import display

from .._api import frontend
from .._monitor.updates import TABLES
from .._notebook import attachment
from . import reporter
from .summary import summarize

_UPDATE, _FINAL_UPDATE = b'{"ask": "update"}', b'{"ask": "update", "final": true}'
_FIELDS = ("summary", "error", *TABLES)
_PLACEHOLDER = "nbparallel's panel, which needs a running kernel"

# Seconds between pushes. A server keeps the messages for a browser that has gone, so a long cell sends fewer.
_PERIOD, _SLOW_PERIOD, _SLOW_AFTER = 1.0, 5.0, 600.0


class Panel(anywidget.AnyWidget):
    """Each part of an update is a trait, so only what changed is sent, and a new view starts complete."""

    _esm = (Path(__file__).parent / "bundles" / "widget.js").read_text(encoding="utf-8")
    # The static summary is an output of its own. A live view hides it by this class.
    _summary_class = traitlets.Unicode().tag(sync=True)

    def __init__(self) -> None:
        super().__init__(_summary_class=f"nbp-summary-{uuid.uuid4().hex}")
        self.add_traits(**{field: traitlets.Any(None).tag(sync=True) for field in _FIELDS})
        self._views: set[str] = set()
        self._expects_view = True
        self._static = ""  # as last displayed
        self._refreshing = threading.Lock()
        self._heard_at = self._pushed_at = time.monotonic()
        self._may_have_lost = False
        self._cell_ended: threading.Event | None = None
        self.on_msg(self._on_message)
        if shell := get_ipython():
            shell.events.register("pre_run_cell", self._before_cell)
            shell.events.register("post_run_cell", self._after_cell)
            frontend.active.while_waiting.append(self._while_waiting)

    def __repr__(self) -> str:
        return summarize({field: value for field in _FIELDS if (value := getattr(self, field, None)) is not None})

    def expect_view(self) -> None:
        """A view that appears in a busy cell cannot say so."""
        self._expects_view = True
        self._refresh(self._named_update())
        self._before_cell()

    def _ipython_display_(self, **_: object) -> None:
        self.expect_view()
        if bundle := self._repr_mimebundle_():
            view, metadata = bundle  # Colab needs the metadata to draw a widget that is not its own
            display({**view, "text/plain": _PLACEHOLDER}, metadata=metadata, raw=True)
        self._static = _dated(repr(self))
        display(self._static_output(), raw=True, display_id=self._summary_class)

    def _static_output(self) -> dict[str, str]:
        marked_up = f'<pre class="{self._summary_class}">{html.escape(self._static)}</pre>'
        return {"text/plain": self._static, "text/html": marked_up}

    def _named_update(self) -> Any:
        reporter.ask(_UPDATE)  # then the monitor knows which objects are shown
        reporter.send_names_now()
        return json.loads(reporter.ask(_FINAL_UPDATE))

    def _refresh(self, update: Any = None) -> None:
        if self.comm is None or not self._refreshing.acquire(blocking=False):
            return
        try:
            update = update or json.loads(reporter.ask(_UPDATE))
            with self.hold_sync():
                for field in _FIELDS:
                    setattr(self, field, update.get(field))
            if threading.current_thread() is not threading.main_thread():
                self._may_have_lost = True
            elif self._may_have_lost:  # Colab drops what a thread sends
                self._may_have_lost = False
                self.send_state(_FIELDS)
        finally:
            self._pushed_at = time.monotonic()
            self._refreshing.release()

    def _on_message(self, _: object, message: dict[str, Any], buffers: object) -> None:
        self._heard_at, self._expects_view = time.monotonic(), False
        if message.get("closed"):
            self._views.discard(message["view"])
            return
        self._views.add(message["view"])
        request, answer = message.get("request"), {}
        if request is not None:
            if request["ask"] != "update":
                answer = json.loads(reporter.ask(json.dumps(request).encode()))
            self._refresh()
            self.send({"view": message["view"], "number": message["number"], "answer": answer})

    def _is_due(self, patience: float) -> bool:
        now = time.monotonic()
        period = _PERIOD if now - self._heard_at < _SLOW_AFTER else _SLOW_PERIOD
        return now - self._pushed_at >= period + patience

    def _before_cell(self, *_: object) -> None:
        notebook = attachment.current()
        attended = notebook is None or notebook.outputs.latest.attended
        watched = (self._views or self._expects_view) and attended and hasattr(get_ipython(), "kernel")
        if watched and self._cell_ended is None and self.comm is not None:
            self._heard_at, self._cell_ended = time.monotonic(), threading.Event()
            # ipykernel finds a message's parent in a context variable.
            arguments = self._push_until, self._cell_ended
            run = contextvars.copy_context().run
            threading.Thread(target=run, args=arguments, name="nbparallel-widget", daemon=True).start()

    def _push_until(self, cell_ended: threading.Event) -> None:
        while not cell_ended.wait(_PERIOD / 4):
            if self._is_due(patience=_PERIOD / 2):  # the main thread has the first turn
                self._refresh()

    def _while_waiting(self) -> None:
        if self._cell_ended is not None and self._is_due(patience=0):
            self._refresh()

    def _after_cell(self, *_: object) -> None:
        if (notebook := attachment.current()) and notebook.outputs.depth:  # a magic ran this cell inside another
            return
        if self._cell_ended is not None:
            self._cell_ended.set()
            self._cell_ended = None
        if self._views or self._expects_view:
            update = self._named_update()
            self._refresh(update)
            # What the last runtime did is worth more to a reader than the news that it has ended.
            if self._static and "summary" in update:
                self._static = _dated(summarize(update))
                display(self._static_output(), raw=True, display_id=self._summary_class, update=True)


def _dated(summary: str) -> str:
    notebook = attachment.current()
    return f"nbparallel at cell {notebook.outputs.count}\n{summary}" if notebook else summary


_shared: Panel | None = None


def shared_panel() -> Panel:
    """All views show one widget, so a second view costs the kernel nothing."""
    global _shared
    attachment.attach()  # first, so that its hooks run before ours
    if _shared is None or _shared.comm is None:
        _shared = Panel()
    _shared.expect_view()
    return _shared
