"""What the panel shows. `labextension/src/protocol.ts` describes the same records from the other side.

An update is a summary and some tables. A table has its most wanted rows first, since its tail may be cut.
"""

from __future__ import annotations

import itertools
import math
import time
import uuid
from collections.abc import Callable, Collection
from typing import Any

import msgspec

from . import groups, timeline
from .groups import LONGEST_NAME
from .history import History
from .limits import Paced, clip, fit
from .monitor import Monitor, Row, is_plumbing

SECTIONS = ("tasks", "engines", "store", "logs", "hardware", "timeline")
TABLES = (
    "groups",
    "tasks",
    "failures",
    "jobs",
    "bars",
    "engines",
    "actors",
    "objects",
    "logs",
    "gpus",
    "nodes",
    "cells",
)
_ROOM, _ROOM_FOR_CELLS = 80_000, 8_000  # bytes
_GROUPS, _TASKS, _FAILURES, _OBJECTS, _LOGS = 60, 150, 20, 150, 500  # rows
_TRACEBACK, _LOG_ENTRY = 3000, 4000  # characters

# Of one CPU, for each table that costs time in proportion to the tasks or objects.
_SHARE_IN_A_BURST, _SHARE_AT_LEISURE, _SHARE_IF_FINAL = 0.002, 0.03, 0.25
_BURST = 300  # tasks ended per second
_WATCH_LASTS = 5.0  # seconds


class Updates:
    def __init__(self, monitor: Monitor, history: History, jobs: Callable[[], list[Row]]) -> None:
        """`jobs` gives the detached ones."""
        self._jobs = jobs
        self.id = uuid.uuid4().hex  # ids of tasks start again in each runtime, so a click names this too
        self._monitor, self._present, self._history = monitor, monitor.present, history
        self._names: dict[int, list[str]] = {}
        self._shown: list[int] = []
        self._watched_until = 0.0
        self._paced_tasks, self._paced_store = Paced(self._tasks), Paced(self._store)
        self._paced_bars = Paced(self._bars)
        self._rate, self._counted = 0.0, (time.monotonic(), 0)

    def shown_objects(self) -> tuple[list[int], float] | None:
        """Which objects need their variables' names, and the share of a CPU to spend on that. None if unwatched."""
        if time.monotonic() < self._watched_until:
            return self._shown, self._share()
        self._names = {}
        return None

    def name_objects(self, names: dict[int, list[str]]) -> None:
        self._names = names

    def make(self, sections: Collection[str], logs_after: int, final: bool = False) -> Row:
        """A `final` update is kept, so it must not be made of old parts."""
        share, engines = _SHARE_IF_FINAL if final else self._share(), self._users_engines()
        self._history.watch([row["pid"] for row in engines if row["pid"] and "engines" in sections])
        summary: Row = {"runtime": self.id, "engines": len(engines)}
        tables: dict[str, list[Any]] = {}
        if "tasks" in sections:
            summary["tasks"], tables["groups"], tables["tasks"] = self._paced_tasks.get(math.inf if final else share)
            tables["failures"] = self._failures()
            tables["jobs"] = [_pick(row, *row) for row in self._jobs()[:_GROUPS]]
        if "timeline" in sections:
            tables["bars"] = self._paced_bars.get(self._share())
        if "engines" in sections:
            tables.update(engines=[self._engine(row) for row in engines], actors=self._actors())
        if "store" in sections:
            summary["store"], objects = self._paced_store.get(share)
            tables["objects"] = self._named(objects)
        if "logs" in sections:
            tables["logs"] = self._logs(logs_after)
        if "hardware" in sections:
            summary["machine"], tables["gpus"] = self._machine(), self._gpus(engines, final)
            tables["nodes"] = self._present.resources().get("nodes", [])
        tables = fit(tables, _ROOM - len(msgspec.json.encode(summary)))
        return {"summary": summary, **tables, **fit({"cells": self._cells(tables)}, _ROOM_FOR_CELLS)}

    def _share(self) -> float:
        now, (then, count) = time.monotonic(), self._counted
        if now - then > 0.5:
            self._rate = (self._monitor.tasks_ended - count) / min(now - then, _WATCH_LASTS)
            self._counted = now, self._monitor.tasks_ended
        return _SHARE_IN_A_BURST if self._rate > _BURST else _SHARE_AT_LEISURE

    def _cells(self, tables: dict[str, list[Any]]) -> list[Row]:
        rows = itertools.chain.from_iterable(
            rows for name, rows in tables.items() if name not in ("logs", "gpus", "nodes", "jobs")
        )
        origins = dict.fromkeys(row.origin if isinstance(row, timeline.Bar) else row["origin"] for row in rows)
        cells = filter(None, map(self._monitor.cells.get, origins))
        return [{"origin": c.origin, "count": c.count, "id": c.cell_id[:64], "title": c.title[:60]} for c in cells]

    def _tasks(self) -> tuple[Row, list[Row], list[Row]]:
        now, tasks = groups.Groups(self._monitor, _TASKS), []
        for row in now.tasks[:_TASKS]:
            task = _pick(row, "id", "name", "state", "origin", "engine", "seconds", "waiting_for")
            if (group := groups.key_of(self._monitor, row["name"], row["origin"]).name) != row["name"]:
                task.update(name=_brief(group), trial=_brief(row["name"].rpartition("/")[2]))
            tasks.append(task)
        return now.totals(), now.ordered(_GROUPS), tasks

    def _bars(self) -> list[timeline.Bar]:
        running = list(itertools.takewhile(lambda row: row["state"] == "running", self._monitor.unfinished()))
        return timeline.draw(self._monitor.ended, self._monitor.spans, running, time.time())

    def _failures(self) -> list[Row]:
        return [
            {**row, "headline": groups.headline(row["error"]), "error": _clip_bytes(row["error"], _TRACEBACK)}
            for row in groups.failures(self._monitor)[:_FAILURES]
        ]

    def _users_actors(self) -> list[Row]:
        return [row for row in self._present.actors() if not is_plumbing(row["class"])]

    def _users_engines(self) -> list[Row]:
        ours = {row["id"] for row in self._present.actors() if is_plumbing(row["class"])}
        return [row for row in self._present.engines() if row["actor"] not in ours]

    def _engine(self, row: Row) -> Row:
        cpu, memory = self._history.processes.get(row["pid"], (row.get("cpu"), row.get("memory")))
        shown = _pick(row, "id", "state", "actor", "task", "task_name", "origin", "gpus", "node")
        if is_plumbing(shown.get("task_name", "")):
            del shown["task_name"]
        return {**shown, "cpu": cpu, "memory": memory}

    def _actors(self) -> list[Row]:
        rows = sorted(self._users_actors(), key=lambda row: row["state"] == "dead")[:_TASKS]
        fields = ("id", "name", "class", "state", "engine", "restarts", "calls", "origin", "error")
        return [{**_pick(row, *fields), "names": self._names_of(row)} for row in rows]

    def _store(self) -> tuple[Row, list[Row]]:
        fields = ("id", "size", "type", "where", "origin")
        rows = []
        for row in self._present.objects(_OBJECTS, self._names.keys()):
            maker = "nbparallel" if is_plumbing(row["made_by"]) else _brief(row["made_by"])
            rows.append({**_pick(row, *fields), "made_by": maker, "holders": row["holders"][:8]})
        return self._present.store(), rows

    def _named(self, objects: list[Row]) -> list[Row]:
        """By size, but a small object that has a variable to itself outlasts the nameless when rows are cut."""
        actors = [row for row in self._present.actors() if row["state"] != "dead"][:_TASKS]
        self._shown = [int(row["id"], 16) for row in (*objects[:_OBJECTS], *actors)]
        self._watched_until = time.monotonic() + _WATCH_LASTS
        rows = [{**row, "names": self._names_of(row)} for row in objects]
        return rows[:20] + sorted(rows[20:], key=lambda row: not any(name.isidentifier() for name in row["names"]))

    def _names_of(self, row: Row) -> list[str]:
        return [clip(name, LONGEST_NAME) for name in self._names.get(int(row["id"], 16), ())[:4]]

    def _logs(self, after: int) -> list[Any]:
        """The newest first, each with its number."""
        entries, room = [], _ROOM
        numbers = range(self._monitor.outputs_seen, max(after, self._monitor.outputs_seen - _LOGS), -1)
        for number, (_, output) in zip(numbers, reversed(self._monitor.logs), strict=False):
            text = _clip_bytes(output.text, _LOG_ENTRY)
            entries.append((number, output.engine, output.stream, text))
            if (room := room - len(text)) < 0:
                break
        return entries

    def _machine(self) -> Row | None:
        readings = list(self._history.readings)
        if not readings:
            return None
        last = readings[-1]
        return {
            "ages": [round(last.time - reading.time, 1) for reading in readings],
            "cpu": [_percent(reading.cpu, 100) for reading in readings],
            "memory": [_percent(reading.memory_used, reading.memory_total) for reading in readings],
            "memory_used": last.memory_used,
            "memory_total": last.memory_total,
            "gpus": len(last.gpus),
        }

    def _gpus(self, engines: list[Row], final: bool) -> list[Row]:
        readings = [reading.gpus for reading in list(self._history.readings)]
        if final and not readings:
            readings = [self._present.gpus()]
        actors = {row["engine"]: row["name"] or row["class"] for row in self._present.actors()}
        work = {row["id"]: row["task_name"] or actors.get(row["id"]) or "" for row in engines}
        rows = []
        for index, gpu in enumerate(readings[-1] if readings else ()):
            past = [gpus[index] if index < len(gpus) else {} for gpus in readings]
            fields = ("id", "name", "node", "utilization", "memory_used", "memory_total", "temperature", "power")
            row = _pick(gpu, *fields)
            row["holders"] = [
                (engine, clip(work[engine], LONGEST_NAME)) for engine in gpu["engines"][:16] if engine in work
            ]
            row["utilizations"] = [_percent(then.get("utilization"), 100) for then in past]
            row["memories"] = [_percent(then.get("memory_used"), then.get("memory_total")) for then in past]
            rows.append(row)
        return rows


def _pick(row: Row, *fields: str) -> Row:
    """Those that have a value, in brief."""
    return {field: _brief(row[field]) for field in fields if row.get(field) is not None}


def _brief(value: Any) -> Any:
    return (
        clip(value, LONGEST_NAME) if isinstance(value, str) else round(value, 2) if isinstance(value, float) else value
    )


def _clip_bytes(text: str, most: int) -> str:
    """A row that is larger than its table's share would hide all the rows after it."""
    text = clip(text, most)
    return clip(text, len(text) // math.ceil(len(msgspec.json.encode(text)) / (2 * most)))


def _percent(part: float | None, whole: float | None) -> int | None:
    return None if part is None or not whole else round(100 * part / whole)
