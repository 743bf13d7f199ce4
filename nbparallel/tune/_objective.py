"""What to optimise, and reading it from a result."""

from __future__ import annotations

import statistics
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from .._reports import rank
from ._dicts import flatten_dict

Row = dict[str, Any]
BARE = "_metric"  # the name of a number that is reported with none
_SCOPES: dict[str, Callable[[list[float]], float]] = {  # of a trial's scores
    "last": lambda scores: scores[-1],
    "all": max,
    "avg": statistics.mean,
    "last-5-avg": lambda scores: statistics.mean(scores[-5:]),
    "last-10-avg": lambda scores: statistics.mean(scores[-10:]),
}


def value_of(row: Mapping[str, Any], name: str) -> Any:
    """A metric, nested ones as "val/loss", or None."""
    return row[name] if name in row else _nested(row, name)


def _nested(row: Mapping[str, Any], name: str) -> Any:
    for key, inner in row.items():
        if isinstance(inner, dict) and name.startswith(key + "/"):
            found = flatten_dict(inner).get(name[len(key) + 1 :])
            if found is not None:
                return found
    return None


class Objective(NamedTuple):
    """Either part may still be open, to be taken from `run`."""

    metric: str | None = None
    mode: str | None = None

    def completed(self, by: Objective, owner: str) -> Objective:
        """A mode is inherited only along with its metric: the best loss is not the highest."""
        metric = self.metric or by.metric or BARE
        mode = self.mode or (by.mode if by.metric in (None, metric) else None)
        if mode is None:
            wanted = 'metric="..." and ' * (metric == BARE)
            where = "it" if self.metric and by.metric not in (None, metric) else "it, or to run()"
            raise ValueError(f'{owner} does not know what is better. Give {wanted}mode="max" or "min" to {where}.')
        return Objective(metric, mode)

    def score(self, row: Mapping[str, Any]) -> float | None:
        """Higher is better, and NaN is lowest. None if the row lacks the metric."""
        value = value_of(row, self.metric or BARE)
        return None if value is None else rank(value, self.mode or "max")

    def latest(self, rows: list[Row]) -> Row | None:
        """The last row that has the metric."""
        return next((row for row in reversed(rows) if self.score(row) is not None), None)


def objective(metric: str | None, mode: str | None, reward_attr: str | None = None) -> Objective:
    if reward_attr is not None:
        if metric not in (None, reward_attr) or mode not in (None, "max"):
            raise ValueError("reward_attr names a metric to maximise. Give it, or metric and mode, but not both.")
        metric, mode = reward_attr, "max"
    if metric is not None and not (isinstance(metric, str) and metric):
        raise TypeError(f"metric must be the name of one metric, not {metric!r}.")
    if mode not in (None, "max", "min"):
        raise ValueError(f'mode must be "max" or "min", not {mode!r}.')
    return Objective(metric, mode)


def summary(scope: str) -> Callable[[list[float]], float]:
    """What makes one score of a trial's scores."""
    if scope not in _SCOPES:
        raise ValueError(f"scope must be one of {', '.join(_SCOPES)}, not {scope!r}.")
    return _SCOPES[scope]
