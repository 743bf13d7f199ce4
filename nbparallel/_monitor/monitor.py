"""Bounded histories, joined with a runtime's present state into answers."""

from __future__ import annotations

import itertools
import operator
import sys
import time
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, Protocol

import msgspec

from .events import CellRun, Event, Output, Search, Span, TaskEnded

Row = dict[str, Any]

_HISTORY = 20_000  # tasks, and spans
_FAILURES = 100
_LOG_CHARACTERS = 2_000_000
_CELLS = 1_000
_SEARCHES = 200
_NAMES = 1_000  # distinct (function, cell) pairs that are counted
_COUNTED_BY = operator.attrgetter("name", "origin", "state")
_PLUMBING = "nbparallel:"  # begins the names of our own calls, which are not shown


class Present(Protocol):
    """A runtime's state right now, as JSON-able rows. docs/api.md lists their fields."""

    def resources(self) -> Row: ...
    def engines(self) -> list[Row]: ...
    def actors(self) -> list[Row]: ...
    def store(self) -> Row: ...

    def gpus(self) -> list[Row]:
        """With fresh readings. Unlike the rest, this is also called from a sampling thread."""

    def tasks(self) -> Iterator[Row]:
        """Those that have not ended, running ones first."""

    def task_counts(self) -> Counter[tuple[str, int, str]]:
        """How many have not ended, by name, origin and state."""

    def objects(self, limit: int, also: Collection[int] = ()) -> list[Row]:
        """The largest, and then those of `also` that exist."""

    def explain(self, ids: list[int]) -> list[Row]:
        """The rows of the unfinished tasks that these objects come from."""


def is_plumbing(name: str) -> bool:
    return name.startswith(_PLUMBING)


class Monitor:
    def __init__(self, present: Present) -> None:
        self.present = present
        self.ended: deque[TaskEnded] = deque(maxlen=_HISTORY)
        self.failures: deque[TaskEnded] = deque(maxlen=_FAILURES)
        self.spans: deque[Span] = deque(maxlen=_HISTORY)
        self.counts: Counter[tuple[str, int, str]] = Counter()
        self.cells: dict[int, CellRun] = {}
        self.searches: dict[tuple[str, int], Search] = {}  # by name and origin
        self.ending_searches: dict[tuple[str, int], float] = {}  # when each was cancelled, until it has heard that
        self.logs: deque[tuple[float, Output]] = deque()
        self._log_size = 0
        self.tasks_ended = self.outputs_seen = 0  # ever
        self.topics: dict[str, Callable[..., Any]] = {}  # that others answer

    def record(self, event: Event) -> None:
        if isinstance(event, TaskEnded):
            event.name = sys.intern(event.name)  # or the history holds a copy for each task
            self.record_ended([event])
        elif isinstance(event, Output):
            self.outputs_seen += 1
            self.logs.append((time.time(), event))
            self._log_size += len(event.text) + 100
            while self._log_size > _LOG_CHARACTERS and len(self.logs) > 1:
                self._log_size -= len(self.logs.popleft()[1].text) + 100
        elif isinstance(event, Span):
            self.spans.append(event)
        elif isinstance(event, CellRun):
            self.cells[event.origin] = event
            if len(self.cells) > _CELLS:
                del self.cells[next(iter(self.cells))]
        elif isinstance(event, Search):
            self.searches[event.name, event.origin] = event
            if not event.is_active:  # at once, since another of its name may follow
                self.ending_searches.pop((event.name, event.origin), None)
            if len(self.searches) > _SEARCHES:
                del self.searches[next(iter(self.searches))]

    def record_ended(self, events: Iterable[TaskEnded]) -> None:
        for key, alike in itertools.groupby(events, _COUNTED_BY):
            if not is_plumbing(key[0]):
                self._count(key, list(alike))

    def _count(self, key: tuple[str, int, str], events: list[TaskEnded]) -> None:
        if key[2] == "failed":
            self.failures += events
            events = [msgspec.structs.replace(event, error="") for event in events]
        self.ended += events
        self.tasks_ended += len(events)
        self.counts[key] += len(events)
        if len(self.counts) > _NAMES:
            for old in list(itertools.islice(self.counts, _NAMES // 4)):
                self.counts["(earlier)", 0, old[2]] += self.counts.pop(old)

    def answer(self, topic: str, arguments: dict[str, Any]) -> Any:
        """The topics are "status", "timeline", "log_lines", "resources", "engines" and "explain"."""
        if topic in self.topics:
            return self.topics[topic](**arguments)
        source = self.present if topic in ("resources", "engines", "explain") else self
        return getattr(source, topic)(**arguments)

    def unfinished(self) -> Iterator[Row]:
        return (row for row in self.present.tasks() if not is_plumbing(row["name"]))

    def all_counts(self) -> dict[tuple[str, int, str], int]:
        """Of all tasks so far, by name, origin and state."""
        return {key: n for key, n in (self.counts + self.present.task_counts()).items() if not is_plumbing(key[0])}

    def status(self, limit: int = 1000) -> Row:
        present = self.present
        failures = {event.task: event for event in self.failures}
        recent = {e.task: failures.get(e.task, e) for e in itertools.islice(reversed(self.ended), limit)}
        ended = map(_task_row, {**recent, **failures}.values())
        tasks = [*itertools.islice(self.unfinished(), limit), *ended]
        counts: dict[str, Counter[str]] = {}
        for (name, _, state), count in self.all_counts().items():
            counts.setdefault(name, Counter())[state] += count
        objects, actors = present.objects(limit), present.actors()
        for row in (*tasks, *objects, *actors):
            cell = self.cells.get(row["origin"])
            row["cell"] = cell and cell.count
        return {
            "resources": present.resources(),
            "engines": present.engines(),
            "tasks": tasks,
            "task_counts": {name: dict(states) for name, states in counts.items()},
            "actors": actors,
            "objects": objects,
            "store": present.store(),
            "gpus": present.gpus(),
        }

    def timeline(self) -> list[Row]:
        """Complete events in Chrome's trace format."""

        def event(kind: str, record: TaskEnded | Span, arguments: Row) -> Row:
            return {
                "name": record.name,
                "cat": kind,
                "ph": "X",
                "pid": "nbparallel",
                "tid": f"engine {record.engine}" if record.engine else "kernel",
                "ts": record.start * 1e6,
                "dur": (record.end - record.start) * 1e6,
                "args": arguments,
            }

        tasks = [event("task", t, {"id": f"{t.task:x}", "state": t.state}) for t in self.ended if t.engine]
        return tasks + [event("profile", span, span.extra) for span in self.spans]

    def log_lines(self, engine: int | None = None, limit: int = 1000) -> list[Row]:
        lines: list[Row] = []
        for when, output in reversed(self.logs):
            if engine is None or output.engine == engine:
                for text in reversed(output.text.rstrip("\n").split("\n")[-limit:]):
                    row = {"time": when, "engine": output.engine, "stream": output.stream, "text": text}
                    lines.append(row)
            if len(lines) >= limit:
                break
        return lines[:limit][::-1]


def _task_row(event: TaskEnded) -> Row:
    return {
        "id": f"{event.task:x}",
        "name": event.name,
        "state": event.state,
        "origin": event.origin,
        "engine": event.engine or None,
        "seconds": event.end - event.start,
        "waiting_for": None,
        "stalled": False,
        "error": event.error or None,
    }
