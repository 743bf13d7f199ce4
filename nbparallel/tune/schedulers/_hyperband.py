"""HyperBand: successive halving in brackets, whose trials wait for each other at each cut.

Trials fill the brackets in the order of their numbers. The first bracket has few trials and no cut, and
each later one has more trials, one more cut, and an earlier first cut. After the last, the series repeats.
With `max_t=9` and a factor of 3, that is 3 trials that run to 9; then 5 that run to 3, of which 2 go on;
then 9 that run to 1, of which 3 go on to 3, and 1 to 9. The sizes are those of Ray's scheduler.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..._api.options import number
from .._objective import Objective, Row
from ._base import Judge, Member, Scheduler, Verdict


class HyperBandScheduler(Scheduler):
    """Pauses a bracket's trials at each cut, and lets the best 1/`reduction_factor` go on.

    They go on from their last checkpoints, so a trial that saves none starts over.
    """

    def __init__(
        self,
        time_attr: str = "training_iteration",
        metric: str | None = None,
        mode: str | None = None,
        max_t: float = 81,
        reduction_factor: float = 3,
        stop_last_trials: bool = True,
        *,
        reward_attr: str | None = None,
    ) -> None:
        super().__init__(time_attr, metric, mode, reward_attr)
        self._max_t, self._factor = number("max_t", max_t, least=1), number("reduction_factor", reduction_factor)
        self._stops_last = bool(stop_last_trials)
        if self._factor <= 1:
            raise ValueError(f"reduction_factor must be more than 1, not {reduction_factor}.")

    def _settings(self) -> dict[str, Any]:
        return {
            "time_attr": self._time_attr,
            "max_t": self._max_t,
            "reduction_factor": self._factor,
            "stop_last_trials": self._stops_last,
        }

    def _judge(self, goal: Objective, seed: int, seed_globals: bool = False) -> Judge:
        return _Brackets(self, goal)


class _Round(NamedTuple):
    trials: int
    until: int


def _brackets(max_t: float, factor: float) -> list[list[_Round]]:
    count, brackets = round(math.log(max_t, factor)) + 1, []
    for cuts in range(count):
        rounds = [_Round(math.ceil(count / (cuts + 1) * factor**cuts), int(max_t / factor**cuts))]
        for _ in range(cuts):
            rounds.append(_Round(math.ceil(rounds[-1].trials / factor), int(min(rounds[-1].until * factor, max_t))))
        if rounds[0].until:
            brackets.append(rounds)
    return brackets


def _index(trial_id: str) -> int:
    return int(trial_id.rpartition("_")[2])


class _Brackets(Judge):
    def __init__(self, settings: HyperBandScheduler, goal: Objective) -> None:
        self._settings, self._goal = settings, goal
        self._brackets = _brackets(settings._max_t, settings._factor)
        self._band = sum(rounds[0].trials for rounds in self._brackets)
        self._cuts_passed: Counter[str] = Counter()

    def _bracket(self, trial_id: str) -> tuple[range, list[_Round]]:
        index = _index(trial_id)
        start = index - index % self._band
        for rounds in self._brackets:
            if index < start + rounds[0].trials:
                break
            start += rounds[0].trials
        return range(start, start + rounds[0].trials), rounds

    def _rounds_left(self, trial_id: str) -> list[_Round]:
        rounds = self._bracket(trial_id)[1]
        return rounds[self._cuts_passed[trial_id] :] or rounds[-1:]

    def cohort(self, trial_id: str) -> range:
        return self._bracket(trial_id)[0]

    def on_release(self, trial_id: str, pauses: int) -> None:
        self._cuts_passed[trial_id] = pauses

    def on_result(self, trial_id: str, row: Row) -> Verdict:
        time, (this, *later) = self._settings._time(row), self._rounds_left(trial_id)
        if time is None or time < this.until:
            return Verdict.CONTINUE
        if later:
            return Verdict.CONTINUE if self._goal.score(row) is None else Verdict.PAUSE
        return Verdict.STOP if self._settings._stops_last else Verdict.CONTINUE

    def is_at_limit(self, row: Row) -> bool:
        return True  # it stops the others while they are paused

    def losers(self, members: Sequence[Member]) -> list[str]:
        # All are at one cut, unless the kernel was killed while it was letting them go on.
        by_cut: dict[int, list[str]] = {}
        for member in sorted(members, key=lambda member: -member.score(self._goal)):
            by_cut.setdefault(self._cuts_passed[member.trial_id], []).append(member.trial_id)
        return [loser for ranked in by_cut.values() for loser in ranked[self._rounds_left(ranked[0])[1].trials :]]
