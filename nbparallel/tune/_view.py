"""A search as a table and learning curves."""

from __future__ import annotations

import html
from collections import Counter
from collections.abc import Sequence
from typing import Any

from .. import _reports, _words
from . import _chart
from ._dicts import flatten_dict
from ._objective import Objective, Row, value_of
from ._plain import plain_config
from ._record import AUTOMATIC, ENDLESS, Record, metrics_of, ranked
from ._trial import Trial

_MOST_TRIALS, _MOST_CURVES, _MOST_COLUMNS, _MOST_ERRORS = 15, 50, 6, 3
_FIRST_OF_A_KIND = 5  # of the best, the failed and the running trials, so many each come before the rest
_WORDS = {
    "TERMINATED": "finished",
    "RUNNING": "running",
    "PAUSED": "paused",
    "ERROR": "failed",
    "CANCELLED": "cancelled",
    "PENDING": "waiting",
}
_COUNTED = ("finished", "stopped early", "running", "paused", "failed", "cancelled")


def word_for(trial: Trial) -> str:
    return "stopped early" if trial.stopped_early else _WORDS[trial.status]


def kind_of_curve(trial: Trial, best: Trial | None) -> str:
    return "best" if trial is best else "waiting" if trial.status == "PAUSED" else word_for(trial)


def own_metrics(records: Sequence[Record], goal: Objective) -> list[str]:
    """The numbers that the trainable reports: the goal, then others that decide something, then the rest."""
    names = dict.fromkeys(name for record in records for name in record.reported.copy() if name not in AUTOMATIC)
    deciding = {name for record in records for name in record.needs}
    return sorted(names, key=lambda name: (name != goal.metric, name == "done", name not in deciding))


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
    lines = []
    for error, (first, *rest) in list(kinds.items())[:_MOST_ERRORS]:
        who = f"{first.trial_id} and {len(rest)} more" if rest else first.trial_id
        lines.append(f"{who} failed: {error} (see {first.path}/error.txt)")
    if others := sum(map(len, list(kinds.values())[_MOST_ERRORS:])):
        lines.append(f"{others} more failed in other ways. The results' errors has them all.")
    return list(map(_words.inert, lines))


def states(record: Record) -> Counter[str]:
    """How many trials there are of each word. Those that are not made yet are waiting."""
    found = Counter(map(word_for, record.trials))
    if record.total != ENDLESS:
        found["waiting"] += record.total - found.total()
    return found


def counts(record: Record) -> str:
    """Such as "30 trials, 8 finished, 22 stopped early"."""
    found = states(record)
    total = found.total()
    parts = [f"{total:,} trial{'' if total == 1 else 's'}"]
    parts += [f"{found[word]:,} {word}" for word in _COUNTED if found[word]]
    if left := found["waiting"]:
        parts.append(f"{left:,} {'waiting' if record.active else 'left to run'}")
    return ", ".join(parts)


def _by_importance(trials: list[Trial], order: list[Trial]) -> list[Trial]:
    """Some of the best, failed, running and stopped, so that no kind crowds out another. Then the rest, by rank."""
    failed, running = ([trial for trial in trials if trial.status == status] for status in ("ERROR", "RUNNING"))
    stopped = [trial for trial in order if trial.stopped_early][:2]
    first = [trial for kind in (order, failed, running, stopped) for trial in kind[:_FIRST_OF_A_KIND]]
    return list(dict.fromkeys([*first, *running, *failed, *order, *trials]))


def _hyperparameters(trials: list[Trial]) -> list[str]:
    """Those that differ between the trials, or else all."""
    configs = [flatten_dict(plain_config(trial.config)) for trial in trials]
    keys = _reports.columns_of(configs)
    return [key for key in keys if len({repr(config.get(key, ...)) for config in configs}) > 1] or keys


def _row(trial: Trial, keys: list[str], metrics: list[str], marks_stopped: bool) -> Row:
    config, latest = flatten_dict(plain_config(trial.config)), latest_metrics(trial, rows=100)
    row: Row = {"trial": trial._name or trial.trial_id, "status": trial.status}
    if marks_stopped:
        row["stopped early"] = "yes" if trial.stopped_early else ""
    ours = {*row, "iter", "time (s)"}
    values = {f"reported/{name}" if name in ours else name: latest.get(name, "") for name in metrics}
    row |= dict(list(values.items())[:1])
    row |= {f"config/{key}" if key in ours or key in values else key: config.get(key, "") for key in keys}
    row |= {"iter": latest.get("training_iteration", ""), "time (s)": latest.get("time_total_s", "")}
    return row | values


def curve(trial: Trial, x: str, y: str) -> list[tuple[float, float]]:
    points = ((value_of(row, x), value_of(row, y)) for row in trial._rows)
    return [(a, b) for a, b in points if isinstance(a, int | float) and isinstance(b, int | float)]


def _image(trials: list[Trial], metric: str, best: Trial | None) -> str:
    started, x = [trial for trial in trials if trial._rows], "training_iteration"
    curves = {trial: curve(trial, x, metric) for trial in started[:_MOST_CURVES]}
    if all(len(points) <= 1 for points in curves.values()):
        x, curves = "trial", {trial: [(trial._index, y) for _, y in points] for trial, points in curves.items()}
    drawn = [_chart.Curve(trial.trial_id, kind_of_curve(trial, best), points) for trial, points in curves.items()]
    return _chart.image(drawn, x, metric, total=len(started))


def bundle(records: Sequence[Record], goal: Objective) -> dict[str, Any]:
    trials = [trial for record in records for trial in record.trials]
    metrics = own_metrics(records, goal)
    lines = [f"{record.folder.name}: {counts(record)}" for record in records]
    order = ranked(trials, goal) if goal.mode else []
    best = order[0][0] if order else None
    if best is not None and goal.metric:
        value = value_of(order[0][1], goal.metric)
        spelled = f"{value:.6g}" if isinstance(value, float) else _reports.labels([value])[0]
        lines.append(f"Best {goal.metric}: {spelled}, in {best.trial_id}")
    elif goal.metric and metrics and goal.metric not in (*metrics, *AUTOMATIC):
        lines.append(f"No trial has reported {goal.metric} yet, only {', '.join(metrics)}.")
    lines += failures(trials)
    if damaged := [trial.trial_id for trial in trials if trial._lost_rows]:
        lines.append(f"Results are missing from result.json of {_words.listed(damaged)}, so the ranking may be wrong.")
    lines = [_words.inert(line).replace("\n", " ") for line in lines]

    listed = _by_importance(trials, [trial for trial, _ in order])
    keys, marks_stopped = _hyperparameters(listed[:_MOST_CURVES]), any(trial.stopped_early for trial in trials)
    rank = {trial: place for place, (trial, _) in enumerate(order)}
    shown = sorted(listed[:_MOST_TRIALS], key=lambda trial: (rank.get(trial, len(rank)), trial._index))
    rows = [_row(trial, keys[:_MOST_COLUMNS], metrics[:_MOST_COLUMNS], marks_stopped) for trial in shown]
    cut = [f"{len(trials) - len(shown):,} more trials"] if len(trials) > len(shown) else []
    if hidden := keys[_MOST_COLUMNS:] + metrics[_MOST_COLUMNS:]:
        cut.append(f"the columns {_words.listed(_reports.labels(hidden))}")
    footer = f"Not shown: {', and '.join(cut)}. See df of the results." if cut else ""

    words = f'<p class="tex2jax_ignore">{"<br>".join(map(html.escape, lines))}</p>'
    chart = _image(listed, metrics[0], best) if metrics else ""
    table = _reports.html_table(rows) if rows else ""
    rest = f'<p class="tex2jax_ignore">{html.escape(footer)}</p>' if footer else ""
    return {
        "text/plain": "\n".join([*lines, _reports.text_table(rows), footer]).rstrip(),
        "text/html": f"<div>{words}{chart}{table}{rest}</div>",
    }
