"""Sending what a task displays, and showing tasks' output where there is no notebook."""

from __future__ import annotations

import contextlib
import json
import sys
from typing import Any

from .. import _runtime
from .._monitor.events import Display, Output
from . import context, labels

INLINE = "matplotlib_inline.backend_inline"
_LARGEST_WRITE = 1 << 16


def publish(kind: str, content: dict[str, Any]) -> None:
    """Send a Jupyter output message to the cell that the running task came from."""
    if not context.is_muted.get():
        (context.tap or emit)(kind, json.dumps(content, default=_jsonable))


def emit(kind: str, text: str) -> None:
    """`kind` is "stdout" or "stderr", or else the type of a Jupyter message, whose content is `text` in JSON."""
    runtime, call = _runtime.current, context.current_call()
    if runtime is None or call is None or context.place is None:
        return
    if kind in ("stdout", "stderr"):
        stream: Any = kind
        for start in range(0, len(text), _LARGEST_WRITE):
            piece = text[start : start + _LARGEST_WRITE]
            runtime.emit(Output(call.origin, call.task, stream, piece, context.place.engine))
    else:
        runtime.emit(Display(call.origin, call.task, kind, text.encode()))


def _jsonable(value: object) -> object:
    import base64

    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return value.tolist() if hasattr(value, "tolist") else str(value)


def flush_figures() -> None:
    """As at the end of a cell: show the open figures, and close them."""
    pyplot = sys.modules.get("matplotlib.pyplot")
    if pyplot is not None and hasattr(pyplot, "get_fignums") and pyplot.get_fignums():
        try:
            if INLINE in sys.modules:
                sys.modules[INLINE].flush_figures()
        finally:
            pyplot.close("all")


def show(events: list[Output | Display]) -> None:
    """In the kernel: hand tasks' output to the notebook, or else to the standard streams."""
    events = labels.apply(events)
    if context.output_listener is not None:
        context.output_listener(events)
        return
    for event in events:
        if isinstance(event, Output):
            stream, text = sys.stdout if event.stream == "stdout" else sys.stderr, event.text
        else:
            plain = json.loads(event.content).get("data", {}).get("text/plain")
            stream, text = sys.stdout, f"{plain}\n" if plain else ""
        with contextlib.suppress(OSError, ValueError, AttributeError):  # the stream is closed or gone
            encoding = getattr(stream, "encoding", None) or "utf-8"
            stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
            stream.flush()
