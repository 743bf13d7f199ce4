"""Recent tasks and spans as a bounded number of bars."""

from __future__ import annotations

import operator
from collections.abc import Iterable

from msgspec import Struct

from .events import Span, TaskEnded
from .limits import clip
from .monitor import Row

_WINDOW = 300.0  # seconds
_MOST_BARS = 300  # roughly, in all lanes together
_MOST_IN_A_LANE = 120


class Bar(Struct, array_like=True, gc=False):
    """One task or span, or `count` that are too short to tell apart."""

    engine: int
    kind: str  # a task's state, or "span"
    name: str
    origin: int
    start: float
    end: float
    count: int = 1


def draw(ended: Iterable[TaskEnded], spans: Iterable[Span], running: list[Row], now: float) -> list[Bar]:
    """The last minutes of activity, however long ago those were. The newest bars come first."""
    bars = [Bar(t.engine, t.state, t.name, t.origin, t.start, t.end) for t in ended if t.engine]
    bars += [Bar(s.engine, "span", s.name, 0, s.start, s.end) for s in spans]
    bars += [Bar(t["engine"] or 0, "running", t["name"], t["origin"], now - (t["seconds"] or 0), now) for t in running]
    if not bars:
        return []
    last = max(bar.end for bar in bars)
    bars = sorted((bar for bar in bars if bar.end > last - _WINDOW), key=operator.attrgetter("start"))
    first = max(bars[0].start, last - _WINDOW)
    lanes = len({(bar.engine, bar.kind == "span") for bar in bars})
    grain = (last - first) / max(4, min(_MOST_IN_A_LANE, _MOST_BARS // lanes))

    merged = _merge(bars, grain) if len(bars) > _MOST_BARS else bars
    merged = sorted(merged, key=operator.attrgetter("end"), reverse=True)[: 3 * _MOST_BARS]
    for bar in merged:
        bar.name, bar.start, bar.end = clip(bar.name, 60), round(max(bar.start, first), 4), round(bar.end, 4)
    return merged


def _merge(bars: list[Bar], grain: float) -> list[Bar]:
    """Bars of different kinds stay apart, so one failure shows among thousands of successes."""
    merged: list[Bar] = []
    latest: dict[tuple[int, str], Bar] = {}
    for bar in bars:
        before = latest.get((bar.engine, bar.kind))
        if before is not None and bar.end - before.start < grain:
            before.end = max(before.end, bar.end)
            before.count += 1
            if before.name != bar.name:
                before.name = "various"
        else:
            latest[bar.engine, bar.kind] = bar
            merged.append(bar)
    return merged
