"""An update as plain text, which is what a saved notebook keeps of the widget."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .. import _words

_STATES = ("running", "waiting", "finished", "stopped", "failed", "cancelled", "skipped")
_ROWS = 8


def summarize(update: dict[str, Any], has_ended: bool = False) -> str:
    """`has_ended` says it of the kernel: then nothing is running any more."""
    if not update.get("summary"):
        return str(update.get("error", "No runtime is running."))
    return "\n".join(_lines(update, has_ended))


def has_unfinished(update: dict[str, Any]) -> bool:
    return not {"running", "waiting"}.isdisjoint(update["summary"]["tasks"])


def _counts(row: dict[str, Any], has_ended: bool) -> str:
    counts = {"not run" if state == "skipped" else state: row.get(state, 0) for state in _STATES}
    if has_ended:
        counts["unfinished"] = counts.pop("running") + counts.pop("waiting")
    return ", ".join(f"{count:,} {state}" for state, count in counts.items() if count) or "none"


def _lines(update: dict[str, Any], has_ended: bool) -> Iterator[str]:
    summary, store = update["summary"], update["summary"]["store"]
    cells = {cell["origin"]: f" [{cell['count']}]" for cell in update["cells"]}
    yield f"Engines: {summary['engines']}"
    yield f"Tasks: {_counts(summary['tasks'], has_ended)}"
    for group in update["groups"][:_ROWS]:
        prompt = cells.get(group["origin"], "")  # a remote cell's name ends with it already
        yield f"  {group['name'].removesuffix(prompt)}{prompt}: {_counts(group, has_ended)}"
    for job in update.get("jobs", ())[:_ROWS]:
        yield f"  detached job {job['id']} ({job['title']}): {job['state']}"
    if update["actors"]:
        yield "Actors: " + ", ".join(f"{actor['class']} ({actor['state']})" for actor in update["actors"][:_ROWS])
    spilled = f", {_words.size(store['spilled'])} spilled to disk" if store["spilled"] else ""
    yield f"Object store: {_words.size(store['used'])} of {_words.size(store['capacity'])}{spilled}"
    for row in update["objects"][:_ROWS]:
        yield f"  {', '.join(row['names']) or row['made_by']}: {row['type']}, {_words.size(row['size'])}"
    for gpu in update["gpus"]:
        busy = f"{gpu['utilization']}%" if "utilization" in gpu else "n/a"
        memory = _words.size(gpu["memory_used"]) if "memory_used" in gpu else "n/a"
        yield f"GPU {gpu['id']} ({gpu.get('name', 'n/a')}): utilisation {busy}, memory {memory}"
