"""A scheduler holds settings alone, so one can serve many searches. Each search gets a judge from it.

A judge does no IO and reads no clock. All that it knows comes from rows, so a search that is continued
rebuilds it by showing it the rows on disk.
"""

from __future__ import annotations

import abc
import enum
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._objective import Objective, Row, objective, value_of
from .._space import Config


class Verdict(enum.IntEnum):
    CONTINUE = 0
    PAUSE = 1  # until each trial of its cohort has paused or ended
    STOP = 2


class Member(NamedTuple):
    trial_id: str
    config: Config
    rows: list[Row]

    def score(self, goal: Objective) -> float:
        score = goal.score(goal.latest(self.rows) or {})
        return -math.inf if score is None else score


class Exploit(NamedTuple):
    """The trial goes on from the donor's checkpoint, with this config."""

    trial_id: str
    donor: str
    config: Config


class Judge:
    """This one lets every trial run to its end."""

    def on_result(self, trial_id: str, row: Row) -> Verdict:
        return Verdict.CONTINUE

    def is_at_limit(self, row: Row) -> bool:
        """Whether a trial that it stops at this row has had all the time that any gets."""
        return False

    def forget(self, trial_id: str) -> None:
        """The trial's rows no longer count."""

    def cohort(self, trial_id: str) -> range | None:
        """The numbers of the trials that it waits for when it is paused. None for all."""
        return None

    def losers(self, members: Sequence[Member]) -> list[str]:
        """Those of a paused cohort that are to end."""
        return []

    def on_release(self, trial_id: str, pauses: int) -> None:
        """The trial has gone on from so many pauses. Rows cannot tell, as one with no checkpoint loses them."""

    def on_all_paused(self, members: Sequence[Member]) -> list[Exploit]:
        return []


class FIFOScheduler:
    """Ray's name for no scheduler."""


class Scheduler(abc.ABC):
    _needs_checkpoints = False  # if so, a trial pauses only once it has saved its step

    def __init__(self, time_attr: str, metric: str | None, mode: str | None, reward_attr: str | None) -> None:
        if not isinstance(time_attr, str):
            raise TypeError(f"time_attr must name a result that grows, such as 'time_total_s', not {time_attr!r}.")
        self._time_attr = time_attr
        self._objective = objective(metric, mode, reward_attr)

    @abc.abstractmethod
    def _judge(self, goal: Objective, seed: int, seed_globals: bool = False) -> Judge: ...

    @abc.abstractmethod
    def _settings(self) -> dict[str, Any]:
        """All that decides its verdicts, but for the objective."""

    def _space(self) -> Config:
        """What it adds to a config that lacks it."""
        return {}

    def _time(self, row: Row) -> float | None:
        time = value_of(row, self._time_attr)
        return time if isinstance(time, int | float) and time == time else None

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{key}={value!r}' for key, value in self._settings().items())})"
