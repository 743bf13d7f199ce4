"""What a search returns."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, overload

from .. import _reports, _runtime
from .._api import waiting
from ..exceptions import GetTimeoutError
from . import _plots, _space, _view
from ._dicts import flatten_dict
from ._folder import Header
from ._objective import Objective, Row, objective, summary
from ._plain import plain_config
from ._record import Record, metrics_of, never_reported, ranked
from ._screen import Shown
from ._space import Config
from ._trial import Trial, public


def config_columns(config: Config) -> Row:
    return flatten_dict({"config": plain_config(config)})


def await_end(record: Record, deadline: float = math.inf) -> bool:
    """Stop ends only this wait."""
    runtime = _runtime.current
    if runtime is None or record.ended.is_set():
        return record.ended.wait(None if deadline == math.inf else max(0, deadline - time.monotonic()))
    with waiting.Wait(runtime, _Tasks(record), cancels=False) as meanwhile:
        while not record.ended.wait(max(0, min(waiting.SLICE, deadline - time.monotonic()))):
            if time.monotonic() >= deadline:
                return False
            if not runtime.ended:
                meanwhile()
    return True


class _Tasks:
    """Whichever tasks are running when it is read."""

    def __init__(self, record: Record) -> None:
        self._record = record

    def __iter__(self) -> Iterator[Any]:
        return iter(self._record.tasks)


class Results(Shown, Sequence[Trial]):
    """A search's trials. While the search runs, each read gives what is known so far."""

    def __init__(self, records: Sequence[Record]) -> None:
        self._records = records
        goals = {record.goal for record in records}
        self._goal = goals.pop() if len(goals) == 1 else Objective()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy has the trials as they stand, and no tie to a search that runs."""
        return _copied, ([(r.folder, r.goal, r.needs, r.total, r.by_index.copy()) for r in self._records],)

    @property
    def trials(self) -> list[Trial]:
        return [trial for record in self._records for trial in record.trials]

    @property
    def path(self) -> str:
        """The search's folder."""
        if len(self._records) > 1:
            raise ValueError("These are several experiments. Use results[name].path.")
        return str(self._records[0].folder)

    @property
    def errors(self) -> dict[str, str]:
        """The traceback of each trial that failed, by its id."""
        return {self._name(trial): trial.error or "" for trial in self.trials if trial.status == "ERROR"}

    @property
    def done(self) -> bool:
        return all(record.ended.is_set() for record in self._records)

    def wait(self, timeout: float | None = None) -> Results:
        """Wait for the search to end, and raise what `run` would have raised. Stop ends only the wait."""
        seconds = waiting.seconds(timeout)
        deadline = math.inf if seconds is None else time.monotonic() + seconds
        for record in self._records:
            if not await_end(record, deadline):
                raise GetTimeoutError(f"wait() gave up after {seconds:g} s. The search goes on.")
            if record.failure is not None:
                raise record.failure
        return self

    def stop(self) -> None:
        """End the search and its running trials. Running the same name again continues it."""
        for record in self._records:
            record.request_stop()
            await_end(record)

    def _name(self, trial: Trial) -> str:
        return trial.trial_id if len(self._records) == 1 else f"{trial._folder.parent.name}/{trial.trial_id}"

    @property
    def df(self) -> Any:
        """A data frame with a row for each trial: its status, latest metrics and config."""
        rows = []
        for trial in self.trials:
            known = {"trial_id": self._name(trial), "status": trial.status}
            latest = _view.latest_metrics(trial)
            ending = {"error": trial.error, "stopped_early": trial.stopped_early}
            own = {f"reported/{name}": latest[name] for name in ("status", *ending) if name in latest}
            rows.append({**known, **latest, **own, **known, **config_columns(trial.config), **ending})
        return _reports.frame(rows)

    @property
    def history(self) -> Any:
        """A data frame with a row for each result."""
        rows = []
        for trial in self.trials:
            name, config, columns = {"trial_id": self._name(trial)}, None, {}
            for row in trial._rows:
                if row["config"] is not config:
                    config, columns = row["config"], config_columns(row["config"])
                rows.append({**name, **metrics_of(row), **name, **columns})
        return _reports.frame(rows)

    def _require(self, metric: str) -> None:
        reported = {name: None for record in self._records for name in record.reported.copy()}
        if not reported and not self.done:
            raise ValueError("No trial has reported yet. Call wait() to wait for the search.")
        if metric not in reported:
            raise next(filter(None, (r.failure for r in self._records)), None) or never_reported(metric, reported)

    def _best(self, metric: str | None = None, mode: str | None = None, scope: str = "last") -> tuple[Trial, Row]:
        goal, summarise = objective(metric, mode).completed(self._goal, "get_best_trial()"), summary(scope)
        self._require(goal.metric or "")
        order = ranked(self.trials, goal)
        if not order:
            raise ValueError(f"No trial has a value of {goal.metric} at present. Call wait() to wait for the search.")
        if scope == "last":
            return order[0]

        def overall(pair: tuple[Trial, Row]) -> tuple[bool, float]:
            score = summarise([score for row in pair[0]._rows if (score := goal.score(row)) is not None])
            return pair[0].status not in ("ERROR", "CANCELLED"), -math.inf if math.isnan(score) else score

        return max(order, key=overall)

    def get_best_trial(self, metric: str | None = None, mode: str | None = None, scope: str = "last") -> Trial:
        """The trial whose latest value of the metric is best, or with another `scope` its best value or a mean."""
        return self._best(metric, mode, scope)[0]

    def get_best_config(self, metric: str | None = None, mode: str | None = None, scope: str = "last") -> Config:
        config: Config = _space.own_copy(self._best(metric, mode, scope)[1]["config"])
        return config

    @property
    def best_trial(self) -> Trial:
        return self.get_best_trial()

    @property
    def best_config(self) -> Config:
        return self.get_best_config()

    @property
    def best_result(self) -> Row:
        """The best trial's last result that has the metric."""
        row: Row = _space.own_copy(public(self._best()[1]))
        return row

    def plot(self, y: str | None = None, x: str = "training_iteration", ax: Any = None) -> Any:
        """A curve for each trial, or with `x="config/lr"` a point. Returns the matplotlib axes."""
        y = y or self._goal.metric or next(iter(_view.own_metrics(self._records, self._goal)), "time_total_s")
        self._require(y)
        rows = {}
        for trial in self.trials:
            if x.startswith("config/"):
                rows[trial] = [_view.latest_metrics(trial) | config_columns(trial.config)]
            else:
                rows[trial] = list(map(metrics_of, trial._rows))
        order = ranked(rows, self._goal) if self._goal.mode else []
        return _plots.plot(rows, x, y, order[0][0] if order else None, ax)

    def __len__(self) -> int:
        return len(self.trials)

    def __iter__(self) -> Iterator[Trial]:
        return iter(self.trials)

    @overload
    def __getitem__(self, key: int) -> Trial: ...
    @overload
    def __getitem__(self, key: slice) -> list[Trial]: ...
    @overload
    def __getitem__(self, key: str) -> Results: ...

    def __getitem__(self, key: Any) -> Any:
        """A trial by position, or one of `run_experiments`' experiments by name."""
        if not isinstance(key, str):
            return self.trials[key]
        by_name = {record.folder.name: record for record in self._records}
        if key not in by_name:
            raise KeyError(f"There is no experiment {key!r}, only {', '.join(by_name)}.")
        return Results([by_name[key]])


def _copied(searches: list[tuple[Path, Objective, list[str], int, dict[int, Trial]]]) -> Results:
    records = []
    for folder, goal, needs, total, trials in searches:
        header = Header(seed=0, metric=goal.metric, mode=goal.mode, num_trials=total, needs=needs)
        records.append(Record(folder, header, trials))
    return Results(records)
