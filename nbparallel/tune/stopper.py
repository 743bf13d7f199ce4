"""Rules that end a trial, or a whole search."""

from __future__ import annotations

import copy
import datetime
import math
import statistics
import time
from collections.abc import Callable, Collection
from typing import Any

from .._api.options import number, whole
from .._reports import rank
from ._objective import objective, value_of

__all__ = [
    "CombinedStopper",
    "ExperimentPlateauStopper",
    "FunctionStopper",
    "MaximumIterationStopper",
    "NoopStopper",
    "Stopper",
    "TimeoutStopper",
    "TrialPlateauStopper",
]


class Stopper:
    """Subclass this, and pass one as `stop`."""

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        """Whether this result ends its trial."""
        return False

    def stop_all(self) -> bool:
        """Whether to end the running trials, and start no more. It is asked a few times a second."""
        return False

    def _for_one_search(self) -> Stopper:
        """Ours start afresh in each search. A user's own is used as it is, since they may look at it afterwards."""
        return copy.deepcopy(self) if type(self).__module__ == __name__ else self

    def _needs(self) -> list[str]:
        """The metrics that it depends on."""
        return []


class NoopStopper(Stopper):
    """Stops nothing."""


class FunctionStopper(Stopper):
    def __init__(self, function: Callable[[str, dict[str, Any]], bool]) -> None:
        self._function = function

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        return self._function(trial_id, result)

    def _for_one_search(self) -> Stopper:
        return self


class CombinedStopper(Stopper):
    """Stops what any of these would."""

    def __init__(self, *stoppers: Stopper) -> None:
        for stopper in stoppers:
            if not isinstance(stopper, Stopper):
                raise TypeError(f"CombinedStopper takes stoppers, each as an argument, not {stopper!r}.")
        self._stoppers = stoppers

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        return any(stopper(trial_id, result) for stopper in self._stoppers)

    def stop_all(self) -> bool:
        return any(stopper.stop_all() for stopper in self._stoppers)

    def _for_one_search(self) -> Stopper:
        twin = copy.copy(self)
        twin._stoppers = tuple(stopper._for_one_search() for stopper in self._stoppers)
        return twin

    def _needs(self) -> list[str]:
        return [name for stopper in self._stoppers for name in stopper._needs()]


class MaximumIterationStopper(Stopper):
    """Ends each trial at its `max_iter`th result."""

    def __init__(self, max_iter: int) -> None:
        self._most = whole("max_iter", max_iter)

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        return bool(result["training_iteration"] >= self._most)


class TimeoutStopper(Stopper):
    """Ends the search after `timeout` seconds."""

    def __init__(self, timeout: float | datetime.timedelta) -> None:
        seconds = timeout.total_seconds() if isinstance(timeout, datetime.timedelta) else timeout
        self._seconds = number("A time budget", seconds)
        self._deadline: float | None = None

    def stop_all(self) -> bool:
        if self._deadline is None:
            self._deadline = time.monotonic() + self._seconds
        return time.monotonic() >= self._deadline


def _spread(values: Collection[float]) -> float:
    return statistics.pstdev(values) if all(map(math.isfinite, values)) else math.inf


class TrialPlateauStopper(Stopper):
    """Ends a trial when the standard deviation of its last `num_results` values is below `std`.

    It must have made `grace_period` results, and with `metric_threshold` be at least that good by `mode`.
    """

    def __init__(
        self,
        metric: str,
        std: float = 0.01,
        num_results: int = 4,
        grace_period: int = 4,
        metric_threshold: float | None = None,
        mode: str | None = None,
    ) -> None:
        self._metric, self._mode, self._std = metric, objective(metric, mode).mode, number("std", std)
        self._count, self._grace = whole("num_results", num_results, least=1), whole("grace_period", grace_period)
        if metric_threshold is not None and mode is None:
            raise ValueError('metric_threshold needs mode="max" or "min", to tell which side of it is good.')
        self._threshold = metric_threshold
        self._recent: dict[str, list[tuple[int, float]]] = {}

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        step, value = result["training_iteration"], value_of(result, self._metric)
        if not isinstance(value, int | float):
            return False
        earlier = [pair for pair in self._recent.get(trial_id, []) if pair[0] < step]  # a retry makes steps again
        recent = self._recent[trial_id] = [*earlier, (step, value)][-self._count :]
        if step < self._grace or len(recent) < self._count:
            return False
        if self._threshold is not None and self._mode and rank(value, self._mode) < rank(self._threshold, self._mode):
            return False
        return _spread([value for _, value in recent]) < self._std

    def _needs(self) -> list[str]:
        return [self._metric]


class ExperimentPlateauStopper(Stopper):
    """Ends the search when its `top` best values have stayed within `std` for `patience` results."""

    def __init__(self, metric: str, std: float = 0.001, top: int = 10, mode: str = "min", patience: int = 0) -> None:
        objective(metric, mode)
        self._metric, self._mode, self._std = metric, mode, number("std", std)
        self._top, self._patience = whole("top", top, least=2), whole("patience", patience)
        self._best: list[float] = []
        self._level_for = 0  # results

    def __call__(self, trial_id: str, result: dict[str, Any]) -> bool:
        if (value := value_of(result, self._metric)) is not None:
            self._best = sorted([*self._best, rank(value, self._mode)])[-self._top :]
            self._level_for = self._level_for + 1 if self.has_plateaued() else 0
        return self.stop_all()

    def has_plateaued(self) -> bool:
        return len(self._best) == self._top and _spread(self._best) <= self._std

    def stop_all(self) -> bool:
        return self._level_for >= max(1, self._patience)

    def _needs(self) -> list[str]:
        return [self._metric]
