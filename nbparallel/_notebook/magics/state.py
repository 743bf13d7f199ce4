"""What the magics share."""

from __future__ import annotations

from IPython.core.error import UsageError

from ..._api import actors, lifecycle
from ..._api.actors import ActorHandle
from ..analysis.facts import Facts
from ..cells.dataflow import Dataflow
from ..cells.engines import EngineGroup
from ..cells.guard import Guard
from ..session import Session


class State:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.dataflow = Dataflow(session)
        self._guard = Guard(self.dataflow)
        self._engines: dict[str, EngineGroup] = {}

    @property
    def engines(self) -> dict[str, EngineGroup]:
        self._engines = {name: group for name, group in self._engines.items() if group.is_current}
        return self._engines

    def find_actor(self, name: str) -> ActorHandle | None:
        """The actor with this name, or else the one that the variable holds."""
        named = actors.find_actor(name) if lifecycle.is_initialized() else None
        if named is None:
            self.dataflow.require(Facts(hinted={name}))
        found = named or self.dataflow.namespace.get(name)
        return found if isinstance(found, ActorHandle) else None

    def target(self, name: str) -> EngineGroup | ActorHandle:
        found = self.engines.get(name) or self.find_actor(name)
        if found is None:
            known = f" The engines are {', '.join(self.engines)}." if self.engines else ""
            raise UsageError(f"No actor or engine is named {name!r}. Make one with %actor or %engine.{known}")
        return found

    def vacate(self, name: str) -> bool:
        """End the engine or actor that has this name. True if there was one."""
        if name in self.engines:
            self.engines.pop(name).close()
            return True
        handle = actors.find_actor(name) if lifecycle.is_initialized() else None
        if handle is not None:
            actors.kill(handle)
        return handle is not None
