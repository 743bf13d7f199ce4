"""A search as a table and learning curves."""

from __future__ import annotations

import html
from collections import Counter
from collections.abc import Sequence
from typing import Any

from .. import _reports
from ._dicts import flatten_dict
from ._objective import Objective, Row, value_of
from ._plain import plain_config
from ._record import AUTOMATIC, Record, metrics_of, ranked
from ._trial import Trial

_MOST_TRIALS, _MOST_CURVES, _MOST_COLUMNS, _MOST_ERRORS = 15, 50, 6, 3
_WORDS = {"TERMINATED": "finished", "RUNNING": "running", "PAUSED": "paused", "ERROR": "failed"}


def own_metrics(records: Sequence[Record], goal: Objective) -> list[str]:
    """The numbers that the trainable reports, with the goal first."""
    names = dict.fromkeys(name for record in records for name in record.reported.copy() if name not in AUTOMATIC)
    return sorted(names, key=lambda name: name != goal.metric)


def latest_metrics(trial: Trial, rows: int | None = None) -> Row:
    """The latest value of each metric, also of one that is reported only now and then."""
    latest: Row = {}
    for row in trial._rows[-rows if rows else 0 :]:
        latest.update((name, value) for name, value in metrics_of(row).items() if value is not None)
    return latest


def failures(trials: Sequence[Trial]) -> list[str]:
    """A line for each kind of error."""
    kinds: dict[str, list[Trial]] = {}
    for trial in trials:
        if trial.error and trial.status in ("ERROR", "TERMINATED"):
            lines = [line for line in trial.error.splitlines() if line[:1].strip()]
            kinds.setdefault(next((x for x in lines if not x.startswith("Traceback")), "")[:200], []).append(trial)
    return [
        f"{first.trial_id}{f' and {len(rest)} more' * bool(rest)} failed: {error} (see {first.path}/error.txt)"
        for error, (first, *rest) in list(kinds.items())[:_MOST_ERRORS]
    ]


def _headline(record: Record) -> str:
    counts = Counter(trial.status for trial in record.trials)
    parts = [f"{counts[status]} {word}" for status, word in _WORDS.items() if counts[status]]  # type: ignore[index]
    if left := record.total - counts.total() + counts["PENDING"]:
        parts.append(f"{left} {'waiting' if record.active else 'left to run'}")
    return f"{record.folder.name}: {record.total} trial{'s' * (record.total != 1)}, {', '.join(parts)}"


def _table(trials: list[Trial], metrics: list[str]) -> list[Row]:
    configs = [flatten_dict(plain_config(trial.config)) for trial in trials[:_MOST_CURVES]]
    keys = _reports.columns_of(configs)
    varied = [key for key in keys if len({repr(config.get(key)) for config in configs}) > 1] or keys
    rows = []
    for trial, config in zip(trials[:_MOST_TRIALS], configs, strict=False):
        latest = latest_metrics(trial, rows=100)
        row: Row = {"trial": trial.trial_id, "status": trial.status}
        taken = {*row, *metrics, "iter", "time (s)"}
        row |= {f"config/{key}" if key in taken else key: config.get(key) for key in varied[:_MOST_COLUMNS]}
        row |= {"iter": latest.get("training_iteration"), "time (s)": latest.get("time_total_s")}
        rows.append(row | {name: latest.get(name) for name in metrics[:_MOST_COLUMNS] if name not in row})
    return rows + [{}] * (len(trials) - len(rows))  # counted, but not shown


def curve(trial: Trial, x: str, y: str) -> list[tuple[float, float]]:
    points = ((value_of(row, x), value_of(row, y)) for row in trial._rows)
    return [(a, b) for a, b in points if isinstance(a, int | float) and isinstance(b, int | float)]


def bundle(records: Sequence[Record], goal: Objective) -> dict[str, Any]:
    trials = [trial for record in records for trial in record.trials]
    metrics, lines = own_metrics(records, goal), list(map(_headline, records))
    order = ranked(trials, goal) if goal.mode else []
    best = order[0][0] if order else None
    if best is not None and goal.metric:
        value = value_of(order[0][1], goal.metric)
        lines.append(f"Best {goal.metric}: {f'{value:.6g}' if isinstance(value, float) else value}, in {best.trial_id}")
    elif goal.metric and metrics and goal.metric not in (*metrics, *AUTOMATIC):
        lines.append(f"No trial has reported {goal.metric} yet, only {', '.join(metrics)}.")
    lines += failures(trials)
    listed = list(dict.fromkeys([*(trial for trial, _ in order), *trials]))
    listed.sort(key=lambda trial: trial.status != "RUNNING" and trial is not best)
    rows, chart = _table(listed, metrics), ""
    if metrics:
        shown = listed[:_MOST_CURVES]
        curves = {trial.trial_id: curve(trial, "training_iteration", metrics[0]) for trial in shown}
        x = "training_iteration"
        if all(len(points) <= 1 for points in curves.values()):
            x, curves = "trial", {t.trial_id: [(t._index, y) for _, y in curves[t.trial_id]] for t in shown}
        chart = _reports.svg_curves(curves, x, metrics[0], best.trial_id if best else "")
    words = f'<p class="tex2jax_ignore">{"<br>".join(map(html.escape, lines))}</p>'
    return {
        "text/plain": "\n".join([*lines, _reports.text_table(rows, _MOST_TRIALS)]).rstrip(),
        "text/html": f"<div>{words}{chart}{_reports.html_table(rows, _MOST_TRIALS) if rows else ''}</div>",
    }
