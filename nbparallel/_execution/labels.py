"""Starting each line of an engine's output with a label, such as its rank.

The kernel adds the labels. So they also reach what C code and child processes write, and the last
words of an engine that crashes.
"""

from __future__ import annotations

import json
import re

from msgspec.structs import replace

from .. import _runtime
from .._monitor.events import Display, Output
from . import context

_KIND = "nbparallel-label"
_MOST_LABELS = 10_000
_ROW = re.compile(r"[^\r\n]+|[\r\n]")
_CURSOR_ONLY = re.compile(r"(\x08|\x1b\[[0-9;?]*[A-Za-z])+")


class _Label:
    def __init__(self, text: str) -> None:
        self._text = text
        self._begun = {"stdout": False, "stderr": False}

    def add_to(self, output: Output) -> Output:
        pieces = []
        for piece in _ROW.findall(output.text):
            if piece in "\r\n":
                self._begun[output.stream] = False
            elif not self._begun[output.stream] and not _CURSOR_ONLY.fullmatch(piece):
                self._begun[output.stream] = True
                pieces.append(self._text)
            pieces.append(piece)
        return replace(output, text="".join(pieces))


_labels: dict[tuple[str, int], _Label] = {}  # by runtime and engine


def announce(text: str) -> None:
    """In an engine: label all that later calls write."""
    call = context.current_call()
    if _runtime.current is not None and call is not None and context.place is not None:
        content = json.dumps({"engine": context.place.engine, "text": text}).encode()
        _runtime.current.emit(Display(call.origin, call.task, _KIND, content))


def apply(events: list[Output | Display]) -> list[Output | Display]:
    """In the kernel: take the announcements out, and put the labels in."""
    runtime = _runtime.current.description["id"] if _runtime.current else ""
    shown: list[Output | Display] = []
    for event in events:
        if isinstance(event, Output):
            label = _labels.get((runtime, event.engine)) if event.stream != "note" else None
            shown.append(label.add_to(event) if label else event)
        elif event.kind == _KIND:
            content = json.loads(event.content)
            _labels[runtime, content["engine"]] = _Label(content["text"])
            if len(_labels) > _MOST_LABELS:
                del _labels[next(iter(_labels))]
        else:
            shown.append(event)
    return shown
