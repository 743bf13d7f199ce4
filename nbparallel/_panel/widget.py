"""The panel as an ipywidgets widget.

While the kernel is idle, a visible view polls. While a cell runs, a poll waits its turn, so the kernel pushes: from
the main thread in our own waits, which every front end accepts, and else from a thread. A click cannot wait, and is
heard early (`overhearing.py`).
"""

from __future__ import annotations

import contextvars
import json
import threading
import time
from pathlib import Path
from typing import Any

import anywidget
import traitlets
from IPython.core.getipython import get_ipython
from IPython.display import display

from .._api import frontend
from .._monitor.updates import TABLES
from .._notebook import attachment
from .._notebook.transcripts.marks import Mark
from . import reporter
from .overhearing import Overhearer
from .static import StaticSummary
from .summary import summarize

_FIELDS = ("summary", "error", *TABLES)
_PLACEHOLDER = "nbparallel's panel, which needs a running kernel"
_VIEW = Mark(
    "The kernel ended, and this panel with it. Run the cell again for a new one.", replaces=True, is_work=False
)

# Seconds between pushes. A server keeps the messages for a browser that has gone, so a long cell sends fewer.
_PERIOD, _SLOW_PERIOD, _SLOW_AFTER = 1.0, 5.0, 600.0


class Panel(anywidget.AnyWidget):
    """Each part of an update is a trait, so only what changed is sent, and a new view starts complete."""

    _esm = (Path(__file__).parent / "bundles" / "widget.js").read_text(encoding="utf-8")
    # The static summary is an output of its own. A live view hides it by this class.
    _summary_class = traitlets.Unicode().tag(sync=True)

    def __init__(self) -> None:
        static = StaticSummary()
        super().__init__(_summary_class=static.css_class)
        self._static = static
        self.add_traits(**{field: traitlets.Any(None).tag(sync=True) for field in _FIELDS})
        self._views: set[str] = set()
        self._expects_view = True
        self._clicks: dict[tuple[str, int], object] = {}  # that have been carried out, by view and number
        self._refreshing = threading.Lock()
        self._heard_at = self._pushed_at = time.monotonic()
        self._may_have_lost = False
        self._cell_ended: threading.Event | None = None
        self._notebook = attachment.current()
        self.on_msg(self._on_message)
        if shell := get_ipython():
            shell.events.register("pre_run_cell", self._before_cell)
            shell.events.register("post_run_cell", self._after_cell)
            frontend.active.while_waiting.append(self._while_waiting)
        if self._notebook is not None and self._notebook.outputs.kernel is not None:
            self._notebook.outputs.shell.observe(self._say_farewell, "exit_now")
            overhearer = Overhearer(self._notebook.outputs.kernel, self.model_id, self._on_early_message)
            frontend.active.while_waiting.append(overhearer.look)

    def __repr__(self) -> str:
        return summarize({field: value for field in _FIELDS if (value := getattr(self, field, None)) is not None})

    def expect_view(self) -> None:
        """A view that appears in a busy cell cannot say so."""
        self._expects_view = True
        self._refresh(reporter.named_update())
        self._before_cell()

    def _ipython_display_(self, **_: object) -> None:
        self.expect_view()
        assert self._notebook is not None
        outputs = self._notebook.outputs
        if bundle := self._repr_mimebundle_():
            view, metadata = bundle  # Colab needs the metadata to draw a widget that is not its own
            mark = outputs.recorder.metadata(outputs.latest.request, _VIEW)
            metadata = {**metadata, **mark} if outputs.recorder.has_shelf else metadata  # only our extension acts on it
            display({**view, "text/plain": _PLACEHOLDER}, metadata=metadata, raw=True)
        self._static.add(outputs.latest, reporter.named_update())

    def _refresh(self, update: Any = None) -> None:
        if self.comm is None or not self._refreshing.acquire(blocking=False):
            return
        try:
            update = update or json.loads(reporter.ask(reporter.UPDATE))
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
        if "request" in message:
            self._answer(message)

    def _on_early_message(self, message: dict[str, Any]) -> None:
        """A poll can wait for its turn, since the kernel pushes meanwhile."""
        if message.get("request", {}).get("ask", "update") != "update":
            self._answer(message)

    def _answer(self, message: dict[str, Any]) -> None:
        request, sender, answer = message["request"], (message["view"], message["number"]), {}
        if request["ask"] != "update":
            if self._clicks.setdefault(sender, message) is not message:  # it was heard early, too
                return
            answer = json.loads(reporter.ask(json.dumps(request).encode()))
        self._refresh()
        self.send({"view": message["view"], "number": message["number"], "answer": answer})

    def _say_farewell(self, _: object) -> None:
        self.error = _VIEW.ended

    def _is_due(self, patience: float) -> bool:
        now = time.monotonic()
        period = _PERIOD if now - self._heard_at < _SLOW_AFTER else _SLOW_PERIOD
        return now - self._pushed_at >= period + patience

    def _before_cell(self, *_: object) -> None:
        attended = self._notebook is None or self._notebook.outputs.latest.attended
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
        if self._notebook and not self._notebook.outputs.is_idle:  # it ran inside another cell, or beside it
            return
        if self._cell_ended is not None:
            self._cell_ended.set()
            self._cell_ended = None
        if self._views or self._expects_view:
            update = reporter.named_update()
            self._refresh(update)
            self._static.show(update)


_shared: Panel | None = None


def shared_panel() -> Panel:
    """All views show one widget, so a second view costs the kernel nothing."""
    global _shared
    attachment.attach()  # first, so that its hooks run before ours
    if _shared is None or _shared.comm is None:
        _shared = Panel()
    _shared.expect_view()
    return _shared
