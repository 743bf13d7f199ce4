"""A search's decisions: which config is next, and whether a trial goes on. No IO."""

from __future__ import annotations

import itertools
from collections.abc import Collection, Iterator, Mapping

from . import _space
from ._dicts import flatten_dict
from ._objective import Row, value_of
from ._record import ENDLESS, Record, never_reported
from ._space import Config
from ._spec import Spec
from ._trial import STEP, Trial, as_offered, public
from .schedulers._base import Exploit, Judge, Member, Verdict
from .search._base import Memo
from .stopper import Stopper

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
        self._adviser = searcher._adviser(spec.searched, spec.searcher_goals, seed) if searcher else None
        self._stop = spec.stop._for_one_search() if isinstance(spec.stop, Stopper) else spec.stop
        self._needs = spec.needs
        self._rows = self._finished = 0

    def catch_up(self) -> list[Trial]:
        """Learn from the trials on disk. Returns those that had been stopped, just before a kill."""
        trials, last = self._record.trials, {}
        for trial in trials:
            self._judge.on_release(trial.trial_id, trial._pauses)
        rows = [(trial, row) for trial in trials for row in trial._rows]
        for trial, row in sorted(rows, key=lambda pair: pair[1].get("timestamp", 0)):
            last[trial.trial_id] = self._judge.on_result(trial.trial_id, row)
        for trial in trials:
            if self._adviser is not None and trial._memo is not None:
                self._adviser.recall(trial._index, trial._memo)
        for trial in trials:
            if not self.is_to_run(trial):
                self._tell(trial)
        stopped = []
        for trial in (trial for trial in trials if trial._rows):
            if self.is_to_run(trial):
                if self._settle(trial, trial._rows[-1], last[trial.trial_id]) == Verdict.STOP:
                    stopped.append(trial)
            elif trial._stopped_early is None and last[trial.trial_id] == Verdict.STOP:
                self._settle(trial, trial._rows[-1], Verdict.STOP)
        return stopped

    def is_to_run(self, trial: Trial) -> bool:
        """Of one that is on disk."""
        return trial.status != "TERMINATED" and not (trial.status == "ERROR" and self._spec.resume.errored == "skip")

    def _unborn(self) -> Iterator[int]:
        return (index for index in range(self._next_index, self._spec.total) if index not in self._record.by_index)

    def _draw(self, index: int, searched: Config, seed_globals: bool) -> Config:
        point, draws = self._spec.samples.point(index) if self._spec.samples else (self._spec.config, index)
        point = _space.overlay(point, searched)
        for path, node in _space.walk(point) if searched else ():
            if _space.is_grid(node):
                raise ValueError(f"config[{_space.label(path)!r}] is a grid_search(), which a searcher cannot follow.")
        return _space.resolve(point, f"{self._seed}/{draws}", seed_globals)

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
        stop = self._stop
        if row.get("done") in (True, 1) or stop is None:
            return row.get("done") in (True, 1)
        if not isinstance(stop, Mapping):
            return bool(stop(trial.trial_id, {**flatten_dict(public(row)), **as_offered(row)}))
        values = ((value_of(row, name), limit) for name, limit in stop.items())
        return any(isinstance(value, int | float) and value >= limit for value, limit in values)

    def is_over(self) -> bool:
        """Whether the whole search is to end now."""
        return self._spec.budget.stop_all() or (isinstance(self._stop, Stopper) and bool(self._stop.stop_all()))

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
            rows = trial._rows if trial.status == "TERMINATED" else []
            latest = [goal.score(goal.latest(rows) or {}) for goal in self._spec.searcher_goals]
            scores = [score for score in latest if score is not None]
            self._adviser.tell(trial._index, scores if len(scores) == len(latest) else None)

    def ready_cohort(self, paused: Collection[Trial], busy: Collection[Trial]) -> list[Trial]:
        """Paused trials that wait for no other: each of their cohort has been made, and none is `busy`."""
        cohorts: dict[range, list[Trial]] = {}
        for trial in paused:
            cohorts.setdefault(self._judge.cohort(trial.trial_id) or range(ENDLESS), []).append(trial)
        unborn = next(self._unborn(), -1)
        for cohort, members in cohorts.items():
            if unborn not in cohort and not any(trial._index in cohort for trial in busy):
                return sorted(members, key=lambda trial: trial._index)
        return []

    def on_all_paused(self, paused: list[Trial]) -> tuple[list[str], list[Exploit]]:
        """Which of a cohort are to end, and which to take over another's state."""
        members = [Member(trial.trial_id, trial.config, trial._rows) for trial in paused]
        return self._judge.losers(members), self._judge.on_all_paused(members)

    def on_release(self, trial: Trial) -> None:
        trial._released, trial._pauses = trial._steps, trial._pauses + 1
        self._judge.on_release(trial.trial_id, trial._pauses)

    def check_metrics(self) -> None:
        for name in self._needs:
            if name not in self._record.reported:
                raise never_reported(name, self._record.reported)
