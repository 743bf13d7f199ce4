"""Putting tasks' output under the cells that submitted them, within bounds."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import re
import time
from collections import deque

from .. import _runtime
from .._monitor.events import CellRun, Display, Output
from .bars import Screen, redraws, width_of
from .live import Live
from .outputs import Cell, Outputs

# A cell shows this much. Each allowance comes back over an hour, so a long job keeps reporting.
LINES, CHARACTERS, DISPLAYS = 3000, 300_000, 500
_REFILL_SECONDS = 3600
_LARGEST_LOG = 1 << 30  # bytes
_MOST_SCREENS = 1000
_BAR_CHARACTERS = 2000  # a screen this small goes on although the cell has used up its allowance
_REMEMBERED_CELLS = 5000
_PACE = 0.004  # seconds between messages in a flurry; Jupyter drops output past 1,000 a second
_LINE = re.compile(r"[^\n]*\n|[^\n]+")


def described(cell: Cell, needs: str = "", is_retried: bool = False) -> CellRun:
    title = cell.title.encode(errors="replace").decode()
    return CellRun(cell.origin, cell.count, cell.cell_id, title, needs, is_retried)


class _Allowance:
    def __init__(self, most: int) -> None:
        self._most, self._left, self._at = most, float(most), time.monotonic()

    def has(self, amount: int) -> bool:
        now = time.monotonic()
        self._left = min(self._most, self._left + (now - self._at) * self._most / _REFILL_SECONDS)
        self._at = now
        return amount <= self._left

    def charge(self, amount: int) -> None:
        self._left -= amount

    def spend(self, amount: int) -> bool:
        if has_enough := self.has(amount):
            self.charge(amount)
        return has_enough


class _Outlet:
    """One cell's share of the output."""

    def __init__(self, cell: Cell) -> None:
        self.cell = cell
        self.lines, self.characters, self.displays = map(_Allowance, (LINES, CHARACTERS, DISPLAYS))
        self._notice = Live(cell, mark=None)
        self._tail: deque[str] = deque(maxlen=5)
        self._diverted = self._dropped = 0
        self._quiet_until = 0.0
        self._where = ""

    def write(self, stream: str, text: str) -> None:
        lines, shown = _LINE.findall(text), 0
        if time.monotonic() >= self._quiet_until:
            while shown < len(lines) and self.lines.spend(1) and self.characters.spend(len(lines[shown])):
                shown += 1
        if shown:
            self.cell.write(stream, "".join(lines[:shown]))
        if shown < len(lines):
            self._quiet_until = time.monotonic() + 1  # a flood stays in one piece
            self._divert(lines[shown:])

    def _divert(self, lines: list[str]) -> None:
        self._diverted += len(lines)
        self._tail.extend(line[:200].rstrip("\n") for line in lines[-5:])
        folder = _runtime.current.description["temp_dir"] if _runtime.current else ""
        path = os.path.join(folder, f"output-of-cell-{self.cell.count}.txt")
        self._where = f"are in {path} (until shutdown), as far as there was room"
        with contextlib.suppress(OSError), open(path if folder else os.devnull, "a", encoding="utf-8") as file:
            if file.tell() < _LARGEST_LOG:
                file.writelines(lines)
                file.flush()
                self._where = f"are in {path} (until shutdown)"
        self._notice.show(self._describe())

    def drop_display(self) -> None:
        self._dropped += 1
        self._notice.show(self._describe())

    def _describe(self) -> str:
        parts = [f"… {self._diverted:,} more lines {self._where}. The last:", *self._tail] if self._diverted else []
        if self._dropped:
            parts.append(f"… {self._dropped:,} more displays were left out.")
        return "\n".join(parts)


class Router:
    """For one runtime."""

    def __init__(self, outputs: Outputs) -> None:
        self._outputs = outputs
        self.cells: dict[int, Cell] = {}  # that have submitted work, by origin
        self._outlets: dict[int, _Outlet] = {}
        self._screens: dict[tuple[int, str], Screen] = {}
        self._flurry = 0.0

    def announce(self, cell: Cell, runtime: _runtime.Runtime) -> int:
        """The cell's origin, once its output has a route and the monitor knows which cell it stands for."""
        if cell.origin not in self.cells:
            runtime.emit(described(cell))
            self._outputs.recorder.keep(cell.request, has_tasks=True)
            self.cells[cell.origin] = cell
            if len(self.cells) > _REMEMBERED_CELLS:
                oldest = self.cells.pop(next(iter(self.cells)))
                self._outlets.pop(oldest.origin, None)
        return cell.origin

    def note_rerun(self, cell: Cell, runtime: _runtime.Runtime) -> None:
        """The panel must know that a failure is old, even if the mended cell submits nothing."""
        if cell.cell_id and any(old.cell_id == cell.cell_id for old in list(self.cells.values())):
            runtime.emit(described(cell))

    def _outlet(self, origin: int) -> _Outlet:
        cell = self.cells.get(origin, self._outputs.latest)
        if cell.origin not in self._outlets:
            self._outlets[cell.origin] = _Outlet(cell)
        return self._outlets[cell.origin]

    def show(self, events: list[Output | Display]) -> None:
        for (origin, stream), run in itertools.groupby(events, lambda e: (e.origin, getattr(e, "stream", ""))):
            outlet, is_error = self._outlet(origin), stream in ("stderr", "note")
            stream = "stderr" if is_error else "stdout"
            if outlet.cell.is_muted and not is_error:
                continue
            plain: list[str] = []
            for event in run:
                if isinstance(event, Display):
                    self._display(outlet, event)
                elif (event.task, stream) in self._screens or redraws(event.text):
                    for line in _LINE.findall(event.text):
                        plain = self._draw(outlet, (event.task, stream), line, plain)
                else:
                    plain.append(event.text)
            outlet.write(stream, "".join(plain))
        # Pausing lets the next batch grow, so fewer messages carry the same text.
        now = time.monotonic()
        self._flurry = max(self._flurry, now) + _PACE
        if self._flurry > now + 1:
            time.sleep(_PACE)

    def _draw(self, outlet: _Outlet, key: tuple[int, str], line: str, plain: list[str]) -> list[str]:
        """Give the line to the task's screen, or add it to the plain text that is yet to be written."""
        screen = self._screens.pop(key, None)
        width = width_of(line)
        fits = outlet.characters.has(width)
        if screen is None or not screen.takes(line) or not (fits or screen.size + width < _BAR_CHARACTERS):
            if not (fits and redraws(line) and outlet.displays.spend(1)):
                return [*plain, line]
            outlet.write(key[1], "".join(plain))
            screen, plain = Screen(outlet.cell), []
        self._screens[key] = screen
        if len(self._screens) > _MOST_SCREENS:
            del self._screens[next(iter(self._screens))]
        before = screen.size
        screen.write(line)
        outlet.characters.charge(screen.size - before)
        return plain

    def _display(self, outlet: _Outlet, event: Display) -> None:
        if event.kind == "clear_output":  # an animation takes no more room with each frame
            outlet.displays, outlet.lines = _Allowance(DISPLAYS), _Allowance(LINES)
            outlet.characters = _Allowance(CHARACTERS)
        if event.kind != "display_data" or outlet.displays.spend(1):
            outlet.cell.send(event.kind, json.loads(event.content))
        else:
            outlet.drop_display()
