"""The figures as tables, beside their targets."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

Figures = dict[str, float]


def _time(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.0009995 else (1e6, "µs")
    return f"{seconds * scale:.3g} {unit}"


def _bytes(count: float) -> str:
    return f"{count / 1e6:.1f} MB" if abs(count) >= 1e5 else f"{count / 1e3:.2f} kB"


_percent, _times = "{:.1%}".format, "{:.2f}x".format


class Row(NamedTuple):
    label: str
    show: Callable[[float], str] = _time
    lead: float = 0  # how many times less than Ray's it should be
    least: float = 0
    most: float = 0


COMPARED = {
    "start": Row("import, start and first result", lead=10),
    "round_trip": Row("a task's round trip", lead=4),
    "burst": Row("a burst of small tasks, each", lead=25),
    "efficiency": Row("tasks of 1 ms, use of both cores", _percent, least=0.85),
    "chain": Row("a chain of dependent tasks, each", lead=10),
    "wait": Row("1,000 drained with wait, each", lead=3),
    "actor_round_trip": Row("an actor call's round trip", lead=2),
    "actor_burst": Row("a burst of actor calls, each", lead=10),
    "actor_start": Row("start an actor and call it", lead=20),
    "put": Row("put 256 MiB, again and again", lead=1),
    "get": Row("get 256 MiB"),
    "same_array": Row("the same 64 MiB to each call", lead=1.5),
    "idle_memory": Row("idle memory (PSS)", _bytes, lead=4),
    "idle_cpu": Row("idle use of a core", "{:.2%}".format, most=0.005),
}
OWN = {
    "put_to_copy": Row("put, against a plain copy", _times, most=2),
    "get_to_copy": Row("get, against a plain copy", "{:.4f}x".format, most=0.05),
    "copies_stored": Row("copies stored of an array passed to 10 calls", _times, most=1.01),
    "queue_growth": Row("time for each task, 200,000 queued against 20,000", _times, most=1.3),
    "as_completed_growth": Row("time for each ref in as_completed, 10,000 against 1,000", _times, most=1.3),
    "queued_task": Row("memory of a queued task", _bytes, most=2000),
    "memory_kept": Row("memory kept after a million tasks", _bytes, most=20e6),
    "hub_growth": Row("the hub's CPU time for each task, 64 engines against 2", _times, most=2),
    "busy_kernel": Row("time for submitted tasks, kernel in a C call against idle", _times, most=1.1),
}


def _verdict(row: Row, ours: float | None, lead: float | None) -> list[str]:
    if row.lead:
        target, met = f"{row.lead:g}x", lead and lead >= row.lead
    elif row.least:
        target, met = f"> {row.show(row.least)}", ours and ours >= row.least
    elif row.most:
        target, met = f"< {row.show(row.most)}", None if ours is None else ours <= row.most
    else:
        return ["", ""]
    return [target, "" if met is None else "met" if met else "MISSED"]


def _table(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]).rstrip() for label, *cells in rows
    )


def render(by_peer: dict[str, Figures]) -> str:
    ours, ray = dict(by_peer.get("nbparallel", {})), by_peer.get("ray", {})
    if "put" in ours:
        ours.update(put_to_copy=ours["put"] / ours["copy"], get_to_copy=ours["get"] / ours["copy"])
    rivals = [name for name in by_peer if name != "nbparallel"] if ours else []
    medians, leads = [["medians", *by_peer]], [["nbparallel's lead over", *rivals, "target (Ray)", ""]]
    for key, row in COMPARED.items():
        if any(key in figures for figures in by_peer.values()):
            medians.append([row.label, *(row.show(f[key]) if key in f else "n/a" for f in by_peer.values())])
        if ours.get(key):
            ratios = {n: (by_peer[n][key] / ours[key]) ** (-1 if row.least else 1) for n in rivals if key in by_peer[n]}
            cells = [_times(ratios[name]) if name in ratios else "n/a" for name in rivals]
            leads.append([row.label, *cells, *_verdict(row, ours[key], ratios["ray"] if key in ray else None)])
    own = [["nbparallel alone", "", "target", ""]]
    own += [[row.label, row.show(ours[k]), *_verdict(row, ours[k], None)] for k, row in OWN.items() if k in ours]
    return "\n\n".join(_table(rows) for rows in (medians, leads, own) if rows[1:])
