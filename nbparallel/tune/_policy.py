"""A search's decisions: which config is next, and whether a trial goes on. No IO."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping

from . import _space
from ._dicts import flatten_dict
from ._objective import Row, value_of
from ._record import Record, never_reported
from ._space import Config
from ._spec import Spec
from ._trial import STEP, Trial, public
from .schedulers._base import Exploit, Judge, Member, Verdict
from .search._base import Memo

# A metric may be missing from some results and some trials. After this many without it, it is a slip.
_PATIENCE_TRIALS, _PATIENCE_ROWS = 5, 2000
_MOST_DRAWN_EARLY = 1000


class Policy:
    def __init__(self, spec: Spec, record: Record, seed: int) -> None:
        self._spec, self._record, self._seed = spec, record, seed
        self._next_index = 0  # every trial before it has been made
        # The global generators are shared with whatever cell runs meanwhile, so the driver's thread
        # seeds them only when asked to. The first configs are drawn now, on the caller's thread.
        self._seed_globals = spec.seed is not None
        calls_user = any(isinstance(node, _space.SampleFrom) for _, node in _space.walk(spec.config))
        early = itertools.islice(self._unborn(), _MOST_DRAWN_EARLY) if calls_user and spec.searcher is None else ()
        self._drawn = {index: self._draw(index, {}, seed_globals=True) for index in early}
        scheduler, searcher = spec.scheduler, spec.searcher
        self._judge = scheduler._judge(spec.scheduler_goal, seed, self._seed_globals) if scheduler else Judge()
        self._adviser = searcher._adviser(spec.searched, spec.searcher_goal, seed) if searcher else None
        self._needs = spec.needs
        self._rows = self._finished = 0

    def catch_up(self) -> list[Trial]:
        """Learn from the trials on disk. Returns those that had been stopped, just before a kill."""
        trials, last = self._record.trials, {}
        rows = [(trial, row) for trial in trials for row in trial._rows]
        for trial, row in sorted(rows, key=lambda pair: pair[1].get("timestamp", 0)):
            last[trial.trial_id] = self._judge.on_result(trial.trial_id, row)
        for trial in trials:
            if self._adviser is not None and trial._memo is not None:
                self._adviser.recall(trial._index, trial._memo)
        for trial in trials:
            if trial.status == "TERMINATED":
                self._tell(trial)
        stopped = []
        for trial in (trial for trial in trials if trial._rows):
            if trial.status != "TERMINATED":
                if self._settle(trial, trial._rows[-1], last[trial.trial_id]) == Verdict.STOP:
                    stopped.append(trial)
            elif trial._stopped_early is None and last[trial.trial_id] == Verdict.STOP:
                self._settle(trial, trial._rows[-1], Verdict.STOP)
        return stopped

    def _unborn(self) -> Iterator[int]:
        return (index for index in range(self._next_index, self._spec.total) if index not in self._record.by_index)

    def _draw(self, index: int, searched: Config, seed_globals: bool) -> Config:
        grid = self._spec.grid
        point = _space.overlay(grid[index % grid.size] if grid else self._spec.config, searched)
        for path, node in _space.walk(point) if searched else ():
            if _space.is_grid(node):
                raise ValueError(f"config[{_space.label(path)!r}] is a grid_search(), which a searcher cannot follow.")
        return _space.resolve(point, f"{self._seed}/{index}", seed_globals)

    def next_trial(self) -> tuple[int, Config, Memo | None] | None:
        if (index := next(self._unborn(), None)) is None:
            self._next_index = self._spec.total
            return None
        self._next_index = index + 1
        if self._adviser is None:
            return index, self._drawn.pop(index, None) or self._draw(index, {}, False), None
        if (suggestion := self._adviser.suggest(index)) is None:
            self._next_index = self._spec.total
            self._record.total = len(self._record.by_index)
            return None
        return index, self._draw(index, suggestion.values, self._seed_globals), suggestion.memo

    def _should_stop(self, trial: Trial, row: Row) -> bool:
        stop = self._spec.stop
        if row.get("done") in (True, 1) or stop is None:
            return row.get("done") in (True, 1)
        if not isinstance(stop, Mapping):
            return bool(stop(trial.trial_id, {**flatten_dict(public(row)), **public(row)}))
        values = ((value_of(row, name), limit) for name, limit in stop.items())
        return any(isinstance(value, int | float) and value >= limit for value, limit in values)

    def on_result(self, trial: Trial, row: Row) -> Verdict:
        self._record.note(row)
        self._rows += 1
        if self._rows == _PATIENCE_ROWS:
            self.check_metrics()
        return self._settle(trial, row, self._judge.on_result(trial.trial_id, row))

    def _settle(self, trial: Trial, row: Row, verdict: Verdict) -> Verdict:
        """The scheduler's verdict, unless the trial has come to its own end."""
        is_done = self._should_stop(trial, row)
        trial._stopped_early = verdict == Verdict.STOP and not is_done and not self._judge.is_at_limit(row)
        return Verdict.STOP if is_done else verdict

    def on_rewind(self, trial: Trial) -> bool:
        """Take back the rows that it has lost. True if those that remain call for a pause."""
        self._judge.forget(trial.trial_id)
        verdicts = [(self._judge.on_result(trial.trial_id, row), row[STEP]) for row in trial._rows]
        return any(verdict == Verdict.PAUSE and step > trial._released for verdict, step in verdicts)

    def on_end(self, trial: Trial) -> None:
        self._tell(trial)
        self._finished += trial.status == "TERMINATED"
        if self._finished == _PATIENCE_TRIALS * self._spec.grid_size:
            self.check_metrics()

    def _tell(self, trial: Trial) -> None:
        if self._adviser is not None and trial._memo is not None:
            goal = self._spec.searcher_goal
            row = goal.latest(trial._rows) if trial.status == "TERMINATED" else None
            self._adviser.tell(trial._index, goal.score(row or {}))

    def on_all_paused(self, paused: list[Trial]) -> list[Exploit]:
        return self._judge.on_all_paused([Member(trial.trial_id, trial.config, trial._rows) for trial in paused])

    def check_metrics(self) -> None:
        for name in self._needs:
            if name not in self._record.reported:
                raise never_reported(name, self._record.reported)
