"""A search's results under Ray's names, and ranked by Ray's rules."""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Sequence
from typing import Any, overload

from .. import _reports
from ..exceptions import NbparallelError
from . import _folder, _ledger, _space
from ._checkpoint_folder import Checkpoint, local_path
from ._objective import Objective, Row, objective, summary, value_of
from ._record import metrics_of, never_reported
from ._results import Results, config_columns
from ._screen import Shown
from ._space import Config
from ._trial import STEP, Trial, as_offered


class TuneError(NbparallelError):
    """A trial's failure in a search that was read from disk. Its message is the traceback."""


class Result:
    """What came of one trial."""

    def __init__(self, trial: Trial) -> None:
        self.trial, self.path = trial, trial.path
        self.config: Config = _space.own_copy(trial.last_result.get("config", trial.config))
        self.checkpoint = None if trial.checkpoint is None else Checkpoint(trial.checkpoint)
        self.error: BaseException | None = None
        if trial.status == "ERROR":
            self.error = trial._exception or TuneError(trial.error)
        self.metrics: Row = {"trial_id": trial.trial_id, "config": self.config}
        if trial._rows:
            self.metrics = self._metrics(trial._rows[-1])

    @classmethod
    def from_path(cls, path: str | os.PathLike[str]) -> Result:
        """From a trial's folder. It runs no code from there."""
        folder = local_path(path).resolve()
        if not folder.is_dir() or (index := _folder.index_of(folder)) is None:
            raise FileNotFoundError(f"{folder} is no trial's folder. Pass the path of a Result.")
        return cls(_ledger.read(index, folder, None))

    def _metrics(self, row: Row) -> Row:
        trial, step = self.trial, row[STEP]
        metrics = as_offered(row)
        metrics["done"] = metrics["done"] or (trial.status == "TERMINATED" and step == trial._steps)
        metrics["checkpoint_dir_name"] = trial._checkpoint_at(step).name if step in trial._checkpoints else None
        return metrics

    def _flat(self, row: Row) -> Row:
        return metrics_of(self._metrics(row)) | config_columns(row["config"])

    @functools.cached_property
    def metrics_dataframe(self) -> Any:
        """A row for each result."""
        return _reports.frame(list(map(self._flat, self.trial._rows)))

    @functools.cached_property
    def best_checkpoints(self) -> list[tuple[Checkpoint, Row]]:
        """Those that are kept, oldest first, each with the result of its step."""
        trial = self.trial
        rows = (row for row in trial._rows if row[STEP] in trial._checkpoints)
        return [(Checkpoint(trial._checkpoint_at(row[STEP])), self._metrics(row)) for row in rows]

    def get_best_checkpoint(self, metric: str, mode: str) -> Checkpoint:
        goal = objective(metric, mode)
        if not self.best_checkpoints:
            raise RuntimeError(f"{self.trial.trial_id} has no checkpoint. See tune.report(checkpoint=...).")
        scores = {saved: score for saved, row in self.best_checkpoints if (score := goal.score(row)) is not None}
        if not scores:
            raise RuntimeError(f"No checkpoint of {self.trial.trial_id} was reported with {metric!r}.")
        return max(scores, key=scores.__getitem__)

    def __repr__(self) -> str:
        error = "" if self.error is None else f"error={type(self.error).__name__!r}, "
        return f"Result({error}metrics={self.metrics!r}, path={self.path!r}, checkpoint={self.checkpoint!r})"


class ResultGrid(Shown, Sequence[Result]):
    """A `Result` for each trial. `df`, `history` and `plot` are those of `tune.run`'s results."""

    def __init__(self, results: Results) -> None:
        self._records, self._goal, self._source = results._records, results._goal, results
        self._results = list(map(Result, results))
        self.experiment_path, self.plot = results.path, results.plot

    def __reduce__(self) -> tuple[Any, ...]:
        return ResultGrid, (self._source,)

    @property
    def df(self) -> Any:
        return self._source.df

    @property
    def history(self) -> Any:
        return self._source.history

    @property
    def errors(self) -> list[BaseException]:
        return [result.error for result in self if result.error is not None]

    @property
    def num_errors(self) -> int:
        return len(self.errors)

    @property
    def num_terminated(self) -> int:
        return sum(result.trial.status == "TERMINATED" for result in self)

    def get_best_result(
        self, metric: str | None = None, mode: str | None = None, scope: str = "last", filter_nan_and_inf: bool = True
    ) -> Result:
        """`scope` says which of a trial's values count: "last", "all", "avg", "last-5-avg" or "last-10-avg"."""
        summarise = summary(scope)
        if len(self) == 1:
            return self[0]
        given = objective(metric, mode)
        goal = Objective(given.metric or self._goal.metric, given.mode or self._goal.mode)
        if not (goal.metric and goal.mode):
            raise ValueError('Give metric="..." and mode="max" or "min" to get_best_result(), or to TuneConfig.')
        scores = {}
        for result in self:
            own = [score for row in result.trial._rows if (score := goal.score(row)) is not None]
            if own and (math.isfinite(overall := summarise(own)) or not filter_nan_and_inf):
                scores[result] = -math.inf if math.isnan(overall) else overall
        if scores:
            return max(scores, key=scores.__getitem__)
        if goal.metric in (reported := self._records[0].reported):
            raise RuntimeError(f"No trial has a finite {goal.metric}. filter_nan_and_inf=False counts the others.")
        raise RuntimeError(*never_reported(goal.metric, reported).args) from next(iter(self.errors), None)

    def get_dataframe(self, filter_metric: str | None = None, filter_mode: str | None = None) -> Any:
        """A row for each trial that has reported: its last result, or its best by the filter."""
        goal = objective(filter_metric, filter_mode)
        if goal.mode and not goal.metric:
            raise ValueError("filter_mode needs a filter_metric.")
        if goal.metric and not any(value_of(row, goal.metric) is not None for r in self for row in r.trial._rows):
            raise never_reported(goal.metric, self._records[0].reported)
        table = []
        for result in self:
            rows = result.trial._rows
            scored = [row for row in rows if goal.mode and goal.score(row) is not None]
            if rows:
                row = max(scored, key=lambda row: goal.score(row) or 0, default=rows[-1])
                table.append(result._flat(row) | {"logdir": os.path.basename(result.path)})
        return _reports.frame(table)

    def __len__(self) -> int:
        return len(self._results)

    @overload
    def __getitem__(self, key: int) -> Result: ...
    @overload
    def __getitem__(self, key: slice) -> list[Result]: ...

    def __getitem__(self, key: Any) -> Any:
        return self._results[key]
