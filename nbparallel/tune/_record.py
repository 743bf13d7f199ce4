"""A search as its readers see it. Only its driver's thread changes it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from pathlib import Path

from .. import _words
from .._refs import ObjectRef
from .._threads import Flag
from ._dicts import flatten_dict
from ._folder import Header
from ._objective import BARE, Objective, Row, objective
from ._trial import STEP, Trial

AUTOMATIC = ("training_iteration", "time_total_s", "time_this_iter_s", "timestamp", "trial_id")
ENDLESS = 2**63 - 1  # the number of trials of a search that has no limit


def metrics_of(row: Row) -> Row:
    return flatten_dict({name: value for name, value in row.items() if name not in ("config", STEP)})


class Record:
    def __init__(self, folder: Path, header: Header, trials: dict[int, Trial]) -> None:
        self.folder, self.by_index = folder, trials
        self.goal, self.needs = objective(header.metric, header.mode), header.needs
        self.total = max(0, header.num_trials)
        self.total += sum(index >= self.total for index in trials)
        self.active = False
        self.ended = Flag()  # set later than `active` is cleared, once all has been shown
        self.ended.set()
        self.failure: BaseException | None = None
        self.request_stop: Callable[[], None] = lambda: None
        self.is_on_screen: Callable[[], bool] = lambda: False  # in the cell that is running
        self.tasks: list[ObjectRef] = []  # those of the trials that are running
        self.reported: dict[str, None] = {}  # the names that have had a number
        for trial in trials.values():
            for row in trial._rows:
                self.note(row)

    @property
    def trials(self) -> list[Trial]:
        return [trial for _, trial in sorted(self.by_index.copy().items())]

    def note(self, row: Row) -> None:
        self.reported.update((name, None) for name, value in metrics_of(row).items() if isinstance(value, int | float))


def never_reported(name: str, reported: Iterable[str]) -> ValueError:
    names = sorted(reported, key=lambda name: name in AUTOMATIC)
    known = f"Those reported are: {', '.join(names)}.{_words.suggestion(name, names)}"
    if not names:
        known = "Nothing was: a trainable must yield, return or tune.report() its metrics."
    wanted = "a bare number, so say which metric counts with metric=" if name == BARE else f"{name!r} as a number"
    return ValueError(f"No trial has reported {wanted}. {known}")


def ranked(trials: Iterable[Trial], goal: Objective) -> list[tuple[Trial, Row]]:
    """The trials that have the metric, best first, each with its latest value's row.

    Failed and cancelled ones come last, but for a Tuner's: Ray ranks those by their values alone.
    """

    def place(pair: tuple[Trial, Row]) -> tuple[bool, float]:
        trial, row = pair
        return trial.status in ("ERROR", "CANCELLED") and not trial._is_tuners, -(goal.score(row) or 0)

    return sorted([(trial, row) for trial in trials if (row := goal.latest(trial._rows)) is not None], key=place)
