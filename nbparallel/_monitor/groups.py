"""The rows of the panel's Tasks section. A *group* is the tasks of one function from one run of a cell, or a search.

To a runtime, a task whose input failed has failed too, with the same error. Here it is *skipped*, and names what it
needed, so that one fault makes one red row. A group is *old* once it has been run again.
"""

from __future__ import annotations

import itertools
import re
import time
from collections import Counter
from typing import NamedTuple

from .events import TaskEnded
from .limits import clip
from .monitor import Monitor, Row

LONGEST_NAME = 120  # characters
_STATES = ("running", "waiting", "finished", "stopped", "failed", "cancelled", "skipped")
_TIMED = 2000  # of the latest tasks, which are searched for their groups' times
_LEADING_FAILURES = 3  # groups; more would push what is running out of sight
_BATCH = "%%parallel"  # the name of a loop's tasks; that of its cell has the prompt too
_TRACEBACK = re.compile(r"Traceback \(most recent call last\):\n(?:[ \t].*\n)*")


class Key(NamedTuple):
    name: str
    origin: int


class Groups:
    """As they are at one moment."""

    def __init__(self, monitor: Monitor, most_waiting: int) -> None:
        self._monitor = monitor
        self._rows: dict[Key, Row] = {}
        for (name, origin, state), count in monitor.all_counts().items():
            row = self._row(key_of(monitor, name, origin))
            row[state] = row.get(state, 0) + count
        running = sum(row.get("running", 0) for row in self._rows.values())
        self.tasks = list(itertools.islice(monitor.unfinished(), most_waiting + running))
        self._add_times()
        self._add_reasons()
        self._add_skips()
        self._add_searches()
        self._fold_batches()
        newest = {cell.cell_id: cell.count for cell in sorted(monitor.cells.values(), key=lambda cell: cell.count)}
        for key, row in self._rows.items():
            cell = monitor.cells.get(key.origin)
            if cell and (cell.is_retried or (cell.cell_id and cell.count < newest[cell.cell_id])):
                row["is_old"] = True

    def _row(self, key: Key) -> Row:
        return self._rows.setdefault(key, {"name": clip(key.name, LONGEST_NAME), "origin": key.origin})

    def _add_times(self) -> None:
        """From its first start to its last end, or to now. A group that has more tasks than were searched gets none."""
        now, seen, spans = time.time(), Counter[Key](), dict[Key, tuple[float, float]]()
        ended = [(t.name, t.origin, t.start, t.end) for t in itertools.islice(reversed(self._monitor.ended), _TIMED)]
        running = [(t["name"], t["origin"], now - t["seconds"], now) for t in self.tasks if t["seconds"] is not None]
        for name, origin, start, end in (*ended, *running):
            key = key_of(self._monitor, name, origin)
            seen[key] += 1
            if end > start:
                first, last = spans.get(key, (start, end))
                spans[key] = min(first, start), max(last, end)
        for key, (first, last) in spans.items():
            row = self._rows.get(key, {})
            if seen[key] >= sum(row.get(state, 0) for state in _STATES if state != "waiting"):
                row["seconds"] = round(last - first, 3)

    def _add_reasons(self) -> None:
        for task in self.tasks:
            row = self._rows.get(key_of(self._monitor, task["name"], task["origin"]), {})
            if task["waiting_for"] and "reason" not in row:
                row.update(reason=clip(task["waiting_for"], 2 * LONGEST_NAME), stalled=task["stalled"])

    def _add_skips(self) -> None:
        skips = Counter((Key(event.name, event.origin), needs) for event, needs in _with_causes(self._monitor) if needs)
        for (key, needs), count in skips.items():
            if (row := self._rows.get(key, {})).get("failed", 0) >= count:
                row.update(failed=row["failed"] - count, skipped=row.get("skipped", 0) + count, needs=needs)
        for key, row in self._rows.items():
            if (cell := self._monitor.cells.get(key.origin)) and cell.needs:
                count = sum(row.pop(state, 0) for state in ("failed", "cancelled", "skipped"))
                row.update(skipped=count, needs=cell.needs)

    def _add_searches(self) -> None:
        """A trial may take many tasks, and most have none yet. So the search's own counts win."""
        for (name, origin), search in self._monitor.searches.items():
            row = self._row(Key(name, origin))
            row.update({state: search.trials.get(state, 0) for state in _STATES}, is_search=True)
            if not search.is_active or (name, origin) in self._monitor.ending_searches:
                row.update(running=0, waiting=0, cancelled=row["cancelled"] + row["running"] + row["waiting"])

    def _fold_batches(self) -> None:
        """A `%%parallel` cell is one row. Its batches are not its items, and cancelling them would make it fail."""
        for key in [key for key in self._rows if key.name == _BATCH]:
            cell = self._monitor.cells.get(key.origin)
            if cell and (leader := self._rows.get(Key(f"{_BATCH} [{cell.count}]", key.origin))):
                batches = self._rows.pop(key)
                if "reason" in batches and not batches.get("running"):
                    leader.update(reason=batches["reason"], stalled=batches["stalled"])

    def totals(self) -> Row:
        totals = {state: sum(row.get(state, 0) for row in self._rows.values()) for state in _STATES}
        failing = sum(row["failed"] for row in self._rows.values() if _is_failing(row))
        return {**{state: n for state, n in totals.items() if n}, "groups": len(self._rows), "failing": failing}

    def ordered(self, most: int) -> list[Row]:
        """The newest failures, then what runs, what waits, and the rest from the newest."""
        failed = (key_of(self._monitor, event.name, event.origin) for event in reversed(self._monitor.failures))
        failing = [key for key in dict.fromkeys(failed) if _is_failing(self._rows.get(key, {}))][:_LEADING_FAILURES]

        def rank(key: Key) -> tuple[bool, bool, int]:
            return not self._rows[key].get("running"), not self._rows[key].get("waiting"), -key.origin

        keys = list(dict.fromkeys([*failing, *sorted(self._rows, key=rank)]))[:most]
        return [{field: v for field, v in self._rows[key].items() if v or field not in _STATES} for key in keys]


def _is_failing(row: Row) -> bool:
    return bool(row.get("failed")) and not row.get("is_old")


def key_of(monitor: Monitor, name: str, origin: int) -> Key:
    search = Key(name.rpartition("/")[0], origin)
    return search if search in monitor.searches else Key(name, origin)


def _with_causes(monitor: Monitor) -> list[tuple[TaskEnded, str]]:
    """The failures, newest first. One that never ran comes with the name of the task whose error it has."""
    causes = {event.error: event.name for event in monitor.failures if event.end > event.start}
    found = []
    for event in reversed(monitor.failures):
        cause = causes.get(event.error, "") if event.end == event.start else ""
        found.append((event, "" if cause == event.name else re.sub(r"^%%\w+", "cell", clip(cause, LONGEST_NAME))))
    return found


def failures(monitor: Monitor) -> list[Row]:
    """Equal failures of one group make one row. The newest come first."""
    alike: dict[tuple[Key, str], Row] = {}
    for event, needs in _with_causes(monitor):
        if not needs and not ((cell := monitor.cells.get(event.origin)) and cell.needs):
            key = key_of(monitor, event.name, event.origin)
            row = alike.setdefault((key, event.error), {"count": 0, "error": event.error})
            # The oldest's id, so that the row keeps it.
            row.update(id=f"{event.task:x}", name=clip(key.name, LONGEST_NAME), origin=key.origin)
            row["count"] += 1
    return list(alike.values())


def headline(error: str) -> str:
    """The class, and the first words of the message. A message may have many lines, and tracebacks of its own."""
    frames = _TRACEBACK.match(error)
    lines = [line.strip() for line in error[frames.end() if frames else 0 :].splitlines() if line.strip()] or [""]
    return " ".join(lines[: 2 if lines[0].endswith(":") else 1])[: 2 * LONGEST_NAME]
