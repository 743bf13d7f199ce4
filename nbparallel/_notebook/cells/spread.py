"""How a cell becomes tasks, and how their outcomes are joined.

The graph knows nothing of this. To it a sweep is a cell like any other, with a narrower footprint.
"""

from __future__ import annotations

import reprlib
from typing import Any

from ... import _words
from ..analysis.effects import Effects
from ..analysis.facts import Facts
from ..live import progress_text
from .work import Work


class Spread:
    """One task, whose changes come back as they are."""

    count = 1  # of tasks
    points: list[dict[str, Any]] | None = None  # for each task, the names that it is given besides
    variables: tuple[str, ...] = ()  # those names
    outlives_failures = False  # the other tasks go on after one has failed
    shows_each_failure = False
    can_stop = True

    def shared(self, facts: Facts) -> frozenset[str] | None:
        """If each name comes back as a list: the names that do not."""
        return None

    def narrow(self, effects: Effects, changes: list[str]) -> str:
        """Cut the foreseen writes down to those that come back. Returns a remark on the `changes` that do not."""
        return ""

    def label(self, task: int) -> str:
        return ""

    def number(self, task: int) -> int:
        """What the task's random streams are derived from. The first is 1."""
        return task + 1

    def is_muted(self, task: int) -> bool:
        return False

    def progress(self, done: int, seconds: float) -> str:
        return ""

    def heard(self, work: Work) -> None:
        """A task has ended. Called on a background thread."""


class _Many(Spread):
    """Each task has its own copy of the inputs, and each name comes back as a list."""

    _each = ""

    def shared(self, facts: Facts) -> frozenset[str] | None:
        return frozenset([*facts.imports, *facts.functions])

    def narrow(self, effects: Effects, changes: list[str]) -> str:
        effects.forget_changes()
        return f"changes to {_words.listed(changes)} stay in each {self._each}" if changes else ""


class Ranks(_Many):
    """A task on each rank. What a failure does to the others is their group's affair."""

    _each = "rank"
    shows_each_failure = True
    can_stop = False

    def __init__(self, count: int) -> None:
        self.count = count

    def label(self, task: int) -> str:
        return f"rank {task}"

    def is_muted(self, task: int) -> bool:
        return task > 0


class Sweep(_Many):
    """A task for each point. The first failure cancels the rest."""

    _each = "point"
    points: list[dict[str, Any]]

    def __init__(self, points: list[dict[str, Any]], variables: tuple[str, ...]) -> None:
        self.points, self.variables, self.count = points, variables, len(points)
        self._has_cancelled = False

    def label(self, task: int) -> str:
        return label_of(self.points[task])

    def progress(self, done: int, seconds: float) -> str:
        return progress_text("points", done, self.count, seconds)

    def heard(self, work: Work) -> None:
        if work.first_error is not None and not self._has_cancelled:
            self._has_cancelled = True
            work.give_up()


class Table(Sweep):
    """A sweep with `--into`. It assigns no names, since its table keeps the outcomes."""

    outlives_failures = True

    def __init__(self, rows: dict[int, dict[str, Any]], variables: tuple[str, ...]) -> None:
        """The points come by their rows in the table, as a retry runs only some."""
        super().__init__(list(rows.values()), variables)
        self._rows = list(rows)

    def number(self, task: int) -> int:
        return self._rows[task] + 1

    def narrow(self, effects: Effects, changes: list[str]) -> str:
        effects.forget_assignments()
        return super().narrow(effects, changes)

    def heard(self, work: Work) -> None:
        """The other points go on."""


def label_of(point: dict[str, Any]) -> str:
    return _words.inert(", ".join(f"{name}={reprlib.repr(value)}" for name, value in point.items()))
