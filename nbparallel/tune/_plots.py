"""A search's trials on matplotlib axes."""

from __future__ import annotations

from collections import Counter
from typing import Any

from .. import _reports
from ._chart import COLOURS
from ._objective import Row
from ._trial import Trial
from ._view import kind_of_curve, word_for

_MOST_NAMED = 8  # with more trials, the key and the colours tell how each ended, and not which it is
_OTHER_COLOURS = ("tab:blue", "tab:green", "tab:purple", "tab:brown", "tab:pink", "tab:olive", "tab:cyan", "tab:gray")


def plot(rows: dict[Trial, list[Row]], x: str, y: str, best: Trial | None, ax: Any) -> Any:
    """A line for each trial, through those of its rows that have `y`."""
    table: list[Row] = []
    drawn: list[Trial] = []
    for number, (trial, own) in enumerate(rows.items()):
        # A metric that is reported now and then makes one line. A trial with none gets a mark on the axis.
        kept = [row for row in own if row.get(y) is not None] or own[-1:]
        table += [{"status": word_for(trial), **row, "trial": number} for row in kept]
        if any(x in row for row in kept):
            drawn.append(trial)
    before = len(ax.lines) if ax is not None else 0
    ax = _reports.plot(table, x, y, ["trial"], ax)
    lines, marks = ax.lines[before : before + len(drawn)], ax.lines[before + len(drawn) :]
    kinds = Counter(kind_of_curve(trial, best) for trial in drawn)
    key: dict[str, Any] = {}
    for number, (trial, line) in enumerate(zip(drawn, lines, strict=True)):
        kind = kind_of_curve(trial, best)
        if kind == "best":
            line.set(color=COLOURS[kind], linewidth=2.5, zorder=3, marker="*", markersize=12, markevery=[-1])
            key = {f"best: {trial.trial_id}": line, **key}
        elif len(drawn) <= _MOST_NAMED:
            line.set(color=_OTHER_COLOURS[number])
            key[trial.trial_id if kind == "finished" else f"{trial.trial_id} ({kind})"] = line
        else:
            line.set(color=COLOURS[kind], linewidth=1, alpha=0.75)
            key[f"{kind} ({kinds[kind]})"] = line
        line.set_label(trial.trial_id)
    key |= {f"{mark.get_label()}, on the axis": mark for mark in marks}
    remark = ax.get_legend().get_title().get_text() if ax.get_legend() else ""
    ax.legend(list(key.values()), list(key), title=remark)
    return ax
