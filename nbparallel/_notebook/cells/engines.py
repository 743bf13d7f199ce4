"""What `%engine` reserves: an engine with a lasting namespace."""

from __future__ import annotations

import contextlib
from collections.abc import Set
from typing import Any

from ..._api import actors
from ..._api.actors import ActorClass, PreparedActor
from ..._api.options import ACTOR, check
from ...exceptions import NbparallelError
from ..analysis.facts import Facts
from .places import InActors
from .remote_cell import RemoteCell
from .resident import Resident
from .spread import Spread


class EngineGroup(InActors):
    keeps_names = True
    shares_streams = True
    has_ranks = False

    def __init__(self, name: str, options: dict[str, Any]) -> None:
        """Checks the request. Nothing runs before `start`."""
        super().__init__([])
        self.name, self._options = name, options
        self.has_gpus = bool(options.get("num_gpus"))
        self._names: set[str] = set()  # that lived there when its last cell ended
        self._code: list[Facts] = []  # defined there, which may read the notebook's names
        self._pending: list[RemoteCell] = []
        self._prepared = self._prepare()

    def _prepare(self) -> list[PreparedActor]:
        return [ActorClass(Resident, check({**self._options, "name": self.name}, ACTOR, "an engine"))._prepare((), {})]

    def start(self) -> None:
        self.handles, self._prepared = actors.start_actors(self._prepared), []

    def spread(self) -> Spread:
        """For a cell that is no sweep. The group is ready for it on return."""
        return Spread()

    @property
    def own_names(self) -> Set[str]:
        return self._names.union(*(remote.facts.definite for remote in self._pending))

    def latent_code(self, facts: Facts) -> list[Facts]:
        return self._code if self.own_names & (facts.reads | facts.hinted) else []

    def submitted(self, remote: RemoteCell) -> None:
        self._pending.append(remote)
        remote.on_end.append(self._ended)
        self._code += [facts for facts in remote.effects.code if not any(facts is known for known in self._code)]

    def _ended(self, remote: RemoteCell) -> None:
        if remote in self._pending:  # or else it ran on ranks that have since been replaced
            self._pending.remove(remote)
            if not remote.work.has_failed():
                self._names = set(remote.work.outcomes[0].resident)

    def close(self) -> None:
        for handle in self.handles:
            with contextlib.suppress(NbparallelError):
                actors.kill(handle)
