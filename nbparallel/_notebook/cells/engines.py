"""What `%engine` reserves: an engine with a lasting namespace."""

from __future__ import annotations

import contextlib
from typing import Any

from ..._api import actors
from ..._api.actors import ActorClass, ActorHandle, PreparedActor
from ..._api.options import ACTOR, check
from ...exceptions import NbparallelError
from ..analysis.facts import Facts
from .resident import Resident
from .run import Run


class EngineGroup:
    has_ranks = False

    def __init__(self, name: str, options: dict[str, Any]) -> None:
        """Checks the request. Nothing runs before `start`."""
        self.name, self._options = name, options
        self.handles: list[ActorHandle] = []  # those that run cells
        self.names: set[str] = set()  # that live there, or soon will
        self.code: list[Facts] = []  # defined there, which may read the notebook's names
        self._promised: dict[Run, set[str]] = {}
        self._prepared = self._prepare()

    def _prepare(self) -> list[PreparedActor]:
        return [ActorClass(Resident, check({**self._options, "name": self.name}, ACTOR, "an engine"))._prepare((), {})]

    def start(self) -> None:
        self.handles, self._prepared = actors.start_actors(self._prepared), []

    def make_ready(self) -> None:
        """Called on the main thread before a cell is submitted."""

    @property
    def is_current(self) -> bool:
        return bool(self.handles) and not self.handles[0]._nbp.ref._runtime.ended

    def submitted(self, run: Run) -> None:
        run.on_finish.append(self._finished)  # first, as Stop may land below
        self._promised[run] = run.facts.definite - self.names
        self.names = self.names | run.facts.definite
        self.code += [facts for facts in run.effects.code if not any(facts is known for known in self.code)]

    def _finished(self, run: Run) -> None:
        promised = self._promised.pop(run, set())
        names = set(run.outcomes[0].resident) if run.error is None and run.outcomes else self.names - promised
        self.names = names.union(*(other.facts.definite for other in list(self._promised)))

    def close(self) -> None:
        for handle in self.handles:
            with contextlib.suppress(NbparallelError):
                actors.kill(handle)
