"""One run's outputs, made from its messages as a front end makes them, within bounds. It has no IO and no lock."""

from __future__ import annotations

import itertools
import json
import time
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

from . import marks

KINDS = frozenset({"stream", "display_data", "execute_result", "error", "clear_output"})
MOST_BYTES, MOST_OUTPUTS, LONGEST_STREAM = 16_000_000, 2000, 500_000
_LEFT_OUT = "… some output of this cell was too much to keep.\n"
_numbers = itertools.count(1)


class Piece(NamedTuple):
    """One output. It never changes, so its number stands for its content."""

    number: int
    content: str | bytes  # a stream's text, or any other output as JSON
    stream: str = ""
    display_id: str | None = None
    mark: dict[str, Any] | None = None

    def encoded(self) -> bytes:
        if isinstance(self.content, bytes):
            return self.content
        return json.dumps({"output_type": "stream", "name": self.stream, "text": self.content}).encode()


_NOTICE = Piece(0, _LEFT_OUT, "stderr")


class Transcript:
    def __init__(self, request: str, cell_id: str, count: int, source: str, pack: Callable[[Any], bytes]) -> None:
        self.request, self.cell_id, self.count = request, cell_id, count
        self.checksum = zlib.adler32(source.encode(errors="replace"))
        self.is_running = True  # its request is, in the kernel
        self.is_kept = False  # beyond its request's end
        self.has_tasks = False
        self.size, self.changed_at = 0, time.time()
        self._pack = pack
        self._pieces: list[Piece] = []
        self._display_ids: set[str | None] = set()
        self._is_cut = self._clears_next = False

    @property
    def pieces(self) -> list[Piece]:
        return [_NOTICE, *self._pieces] if self._is_cut else list(self._pieces)

    @property
    def is_open(self) -> bool:
        """Whether more is known to come."""
        return self.is_running or any(piece.mark and piece.mark["is_work"] for piece in self._pieces)

    def add(self, kind: str, content: dict[str, Any]) -> None:
        self.changed_at = time.time()
        if kind == "clear_output" and content.get("wait"):
            self._clears_next = True
            return
        if kind == "clear_output" or self._clears_next:
            self._pieces, self._display_ids, self.size = [], set(), 0
            self._is_cut = self._clears_next = False
        if kind == "stream":
            self._write(content["name"], content["text"])
        elif kind != "clear_output":
            self._append(self._piece(kind, content))

    def update(self, display_id: str, content: dict[str, Any]) -> bool:
        """False if it has no such display."""
        if display_id not in self._display_ids:
            return False
        new = self._piece("display_data", content)
        self._pieces = [new if piece.display_id == display_id else piece for piece in self._pieces]
        self.size, self.changed_at = sum(len(piece.content) for piece in self._pieces), time.time()
        self._trim()
        return True

    def _piece(self, kind: str, content: dict[str, Any]) -> Piece:
        output = {"output_type": kind, **content}
        display_id = (output.pop("transient", None) or {}).get("display_id")
        mark = (output.get("metadata") or {}).get(marks.KEY)
        return Piece(next(_numbers), self._pack(output), "", display_id, mark)

    def _write(self, stream: str, text: str) -> None:
        if self._pieces and self._pieces[-1].stream == stream:
            before = self._pieces.pop().content
            self.size -= len(before)
            text = f"{before!s}{text}"
        self._is_cut |= len(text) > LONGEST_STREAM
        self._append(Piece(next(_numbers), text[-LONGEST_STREAM:], stream))

    def _append(self, piece: Piece) -> None:
        self._pieces.append(piece)
        self._display_ids.add(piece.display_id)
        self.size += len(piece.content)
        self._trim()

    def _trim(self) -> None:
        """The oldest go first, but for the first of all: that is the status line."""
        while self._pieces and (self.size > MOST_BYTES or len(self._pieces) > MOST_OUTPUTS):
            is_vast = len(self._pieces[-1].content) > MOST_BYTES / 2 or len(self._pieces) == 1
            self.size -= len(self._pieces.pop(-1 if is_vast else 1).content)
            self._is_cut = True
