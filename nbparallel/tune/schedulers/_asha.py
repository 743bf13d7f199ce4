"""Asynchronous successive halving."""

from __future__ import annotations

import bisect
import math
import random
from typing import Any

from ..._api.options import number, whole
from .._objective import Objective, Row
from ._base import Judge, Scheduler, Verdict


class AsyncHyperBandScheduler(Scheduler):
    """Stops a trial unless it is among the best 1/`reduction_factor` of those that got as far.

    Trials are compared when `time_attr` reaches `grace_period`, and again each time that it has grown
    by `reduction_factor`. With `stop_last_trials`, all stop at `max_t`. Each further bracket leaves out one
    more early comparison.
    """

    def __init__(
        self,
        time_attr: str = "training_iteration",
        metric: str | None = None,
        mode: str | None = None,
        max_t: float = 100,
        grace_period: float = 1,
        reduction_factor: float = 4,
        brackets: int = 1,
        stop_last_trials: bool = True,
        *,
        reward_attr: str | None = None,
    ) -> None:
        super().__init__(time_attr, metric, mode, reward_attr)
        self._max_t, self._grace = number("max_t", max_t), number("grace_period", grace_period)
        self._factor = number("reduction_factor", reduction_factor)
        self._brackets = whole("brackets", brackets, least=1)
        self._limit = self._max_t if stop_last_trials else math.inf
        if not 0 < self._grace <= self._max_t:
            raise ValueError(f"grace_period must be above 0 and at most max_t ({max_t}), not {grace_period}.")
        if self._factor <= 1:
            raise ValueError(f"reduction_factor must be more than 1, not {reduction_factor}.")

    def _settings(self) -> dict[str, Any]:
        return {
            "time_attr": self._time_attr,
            "max_t": self._max_t,
            "grace_period": self._grace,
            "reduction_factor": self._factor,
            "brackets": self._brackets,
            **({"stop_last_trials": False} if self._limit == math.inf else {}),
        }

    def _judge(self, goal: Objective, seed: int, seed_globals: bool = False) -> Judge:
        return _Halving(self, goal, seed)


class _Rung:
    def __init__(self, time: float) -> None:
        self.time = time
        self.scores: dict[str, float] = {}
        self._sorted: list[float] = []

    def add(self, trial_id: str, score: float) -> None:
        self.scores[trial_id] = score
        if score > -math.inf:  # trials that diverged must not lower the bar
            bisect.insort(self._sorted, score)

    def remove(self, trial_id: str) -> None:
        if (score := self.scores.pop(trial_id, -math.inf)) > -math.inf:
            self._sorted.remove(score)

    def admits(self, score: float, share: float) -> bool:
        """Whether the score reaches the quantile above which `share` of the earlier ones lie."""
        if not self._sorted:
            return True
        position = (1 - share) * (len(self._sorted) - 1)
        below, above = self._sorted[math.floor(position)], self._sorted[math.ceil(position)]
        return score >= above or score >= below + (above - below) * (position % 1)


class _Halving(Judge):
    def __init__(self, settings: AsyncHyperBandScheduler, goal: Objective, seed: int) -> None:
        self._settings, self._goal, self._seed = settings, goal, seed
        times: list[float] = []
        while (time := round(settings._grace * settings._factor ** len(times), 9)) <= settings._max_t:
            times.append(time)
        self._brackets = [list(map(_Rung, times[first:])) for first in range(min(settings._brackets, len(times)))]

    def _rungs(self, trial_id: str) -> list[_Rung]:
        if len(self._brackets) == 1:
            return self._brackets[0]
        weights = [math.exp(-index) for index in range(len(self._brackets))]
        return random.Random(f"{self._seed}/{trial_id}").choices(self._brackets, weights)[0]

    def on_result(self, trial_id: str, row: Row) -> Verdict:
        time, score = self._settings._time(row), self._goal.score(row)
        if time is None:
            return Verdict.CONTINUE
        survives = time < self._settings._limit
        reached = [rung for rung in self._rungs(trial_id) if rung.time <= time]
        # One long step may pass several rungs. Its score counts at the last, where it is not too late.
        if score is not None and reached and trial_id not in reached[-1].scores:
            survives &= reached[-1].admits(score, 1 / self._settings._factor)
            reached[-1].add(trial_id, score)
        return Verdict.CONTINUE if survives else Verdict.STOP

    def is_at_limit(self, row: Row) -> bool:
        return (self._settings._time(row) or 0) >= self._settings._limit

    def forget(self, trial_id: str) -> None:
        for rung in self._rungs(trial_id):
            rung.remove(trial_id)
