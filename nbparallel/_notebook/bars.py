"""Text that redraws itself, as progress bars do. Each task's gets a display of its own."""

from __future__ import annotations

import re

from .live import Live
from .outputs import Cell

_UP = "\x1b[A"
_CONTROLS = re.compile(r"(\r|\n|\x08+|\x1b\[A|\x1b\[[0-9;?]*[A-Za-z])")
_MOST_ROWS = 50


def redraws(text: str) -> bool:
    return "\r" in text.replace("\r\n", "") or _UP in text or "\x08" in text


def width_of(line: str) -> int:
    return max(map(len, line.split("\r")))


class Screen:
    """Just enough of a terminal for tqdm, nested bars included, and for Keras."""

    def __init__(self, cell: Cell) -> None:
        self._live = Live(cell, mark=None)
        self._rows = [""]
        self._row = self._column = 0
        self.size = 0  # the most characters that it has held

    def takes(self, line: str) -> bool:
        """False for an ordinary line that comes after the bars, which belongs to the stream again."""
        if any(self._rows[self._row :]):
            return True
        return len(self._rows) < _MOST_ROWS and (redraws(line) or not line.strip())

    def write(self, text: str) -> None:
        for piece in _CONTROLS.split(text):
            if piece == "\r":
                self._column = 0
            elif piece == "\n":
                self._row, self._column = self._row + 1, 0
                self._rows += [""] * (self._row == len(self._rows))
            elif piece == _UP:
                self._row = max(0, self._row - 1)
            elif piece.startswith("\x08"):
                self._column = max(0, self._column - len(piece))
            elif piece in ("\x1b[K", "\x1b[2K"):
                self._rows[self._row] = self._rows[self._row][: self._column * (piece == "\x1b[K")]
            elif piece and not piece.startswith("\x1b"):
                row, end = self._rows[self._row].ljust(self._column), self._column + len(piece)
                self._rows[self._row], self._column = row[: self._column] + piece + row[end:], end
        self.size = max(self.size, sum(map(len, self._rows)))
        self._live.show("\n".join(row.rstrip() for row in self._rows).strip("\n"))
