"""What `%engine` reserves: one engine with a lasting namespace, or one for each rank."""

from __future__ import annotations

import contextlib
from typing import Any

from ..._api import actors
from ..._api.actors import ActorClass, ActorHandle
from ..._api.options import ACTOR, check
from ...exceptions import NbparallelError
from ..analysis.facts import Facts
from .resident import Resident
from .run import Run


class EngineGroup:
    def __init__(self, name: str, options: dict[str, Any], ranks: int | None) -> None:
        """Checks the request. Nothing runs before `start`."""
        self.name = name
        self.has_ranks = ranks is not None
        self.handles: list[ActorHandle] = []
        self.names: set[str] = {"rank", "world_size"} if ranks else set()  # that live there, or soon will
        self.code: list[Facts] = []  # defined there, which may read the notebook's names
        self._promised: dict[Run, set[str]] = {}
        self._members = [
            ActorClass(Resident, check({**options, "name": f"{name}.{rank}" if rank else name}, ACTOR, "an engine"))
            ._prepare(({"rank": rank, "world_size": ranks} if ranks else {},), {})
            for rank in range(ranks or 1)
        ]  # fmt: skip

    def start(self) -> None:
        self.handles, self._members = actors.start_actors(self._members), []

    @property
    def is_current(self) -> bool:
        return bool(self.handles) and not self.handles[0]._nbp.ref._runtime.ended

    def submitted(self, run: Run) -> None:
        self._promised[run] = run.facts.definite - self.names
        self.names = self.names | run.facts.definite
        self.code += [facts for facts in run.effects.code if not any(facts is known for known in self.code)]
        run.on_finish.append(self._finished)
        run.on_failure = self._rank_failed

    def _finished(self, run: Run) -> None:
        promised = self._promised.pop(run, set())
        names = set(run.outcomes[0].resident) if run.error is None and run.outcomes else self.names - promised
        self.names = names.union(*(other.facts.definite for other in list(self._promised)))

    def _rank_failed(self, run: Run) -> None:
        """One rank has raised while others are still in the cell, perhaps waiting for it."""

    def close(self) -> None:
        for handle in self.handles:
            with contextlib.suppress(NbparallelError):
                actors.kill(handle)
