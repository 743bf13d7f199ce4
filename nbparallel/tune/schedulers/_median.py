"""The median stopping rule."""

from __future__ import annotations

import bisect
import math
import statistics
from typing import Any

from ..._api.options import number, whole
from .._objective import Objective, Row
from ._base import Judge, Scheduler, Verdict


class MedianStoppingRule(Scheduler):
    """Stops a trial whose best value is worse than the median of the others' running means at that time.

    It waits for `grace_period`, and for `min_samples_required` others to have come as far. It never pauses a
    trial. So `min_time_slice` is not needed, and with `hard_stop=False` every trial runs to its end.
    """

    def __init__(
        self,
        time_attr: str = "time_total_s",
        metric: str | None = None,
        mode: str | None = None,
        grace_period: float = 60.0,
        min_samples_required: int = 3,
        min_time_slice: float = 0,
        hard_stop: bool = True,
        *,
        reward_attr: str | None = None,
    ) -> None:
        super().__init__(time_attr, metric, mode, reward_attr)
        number("min_time_slice", min_time_slice)
        self._grace, self._is_hard = number("grace_period", grace_period), bool(hard_stop)
        self._fewest = max(1, whole("min_samples_required", min_samples_required))

    def _settings(self) -> dict[str, Any]:
        return {
            "time_attr": self._time_attr,
            "grace_period": self._grace,
            "min_samples_required": self._fewest,
            "hard_stop": self._is_hard,
        }

    def _judge(self, goal: Objective, seed: int, seed_globals: bool = False) -> Judge:
        return _Median(self, goal) if self._is_hard else Judge()


class _Scores:
    """One trial's."""

    def __init__(self) -> None:
        self.best = -math.inf
        self.times: list[float] = []  # from the grace period on
        self.sums = [0.0]

    def mean_until(self, time: float) -> float:
        """NaN if it has no score by then, or has not come as far."""
        count = bisect.bisect_right(self.times, time)
        return self.sums[count] / count if count and self.times[-1] >= time else math.nan


class _Median(Judge):
    def __init__(self, settings: MedianStoppingRule, goal: Objective) -> None:
        self._settings, self._goal = settings, goal
        self._trials: dict[str, _Scores] = {}

    def on_result(self, trial_id: str, row: Row) -> Verdict:
        time, score = self._settings._time(row), self._goal.score(row)
        if time is None or score is None:
            return Verdict.CONTINUE
        own = self._trials.setdefault(trial_id, _Scores())
        own.best = max(own.best, score)
        if time < self._settings._grace:
            return Verdict.CONTINUE
        own.times.append(time)
        own.sums.append(own.sums[-1] + score)
        others = (other.mean_until(time) for other in self._trials.values() if other is not own)
        means = list(filter(math.isfinite, others))
        is_behind = len(means) >= self._settings._fewest and own.best < statistics.median(means)
        return Verdict.STOP if is_behind else Verdict.CONTINUE

    def forget(self, trial_id: str) -> None:
        self._trials.pop(trial_id, None)
