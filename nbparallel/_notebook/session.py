"""All that the kernel holds for one runtime.

A session begins before its runtime, which the first use starts, and ends with it. Then the next session takes
over only what is true of the notebook itself: how its code has configured libraries, and the names that its cells
left unreadable, so that a shutdown never brings back an old value.
"""

from __future__ import annotations

import ast
import contextlib

from .._api import actors, lifecycle
from .._api.actors import ActorHandle
from .._runtime import Runtime
from .analysis.facts import Facts
from .analysis.library_calls import TRAVELLED_NAN
from .analysis.syntax import facts_of
from .cells.dataflow import Dataflow
from .cells.engines import EngineGroup
from .configuration.follower import Configuration
from .configuration.setups import Setups
from .dropped import DroppedChanges
from .outputs import Outputs
from .routing import Router
from .warming import Warmer


class Session:
    def __init__(self, outputs: Outputs, previous: Session | None = None) -> None:
        self.outputs = outputs
        self.shell = outputs.shell
        self.router = Router(outputs)
        self.dataflow: Dataflow = Dataflow(outputs, previous.dataflow if previous else None)
        self.dropped_changes = DroppedChanges(self.dataflow.namespace)
        self.configuration: Configuration = previous.configuration if previous else Configuration(self.shell.user_ns)
        self.setups = Setups(self.shell.user_ns)
        self.engines: dict[str, EngineGroup] = {}
        self._warmer: Warmer | None = None

    def started(self, runtime: Runtime) -> None:
        self._warmer = Warmer(runtime)
        self._warmer.after_cell()

    def before_cell(self, source: str) -> None:
        """`source` is a local cell's, after IPython's transforms."""
        with contextlib.suppress(SyntaxError, ValueError):  # IPython will say so
            tree = ast.parse(source)
            self.configuration.before_local_cell(tree)
            if self.dataflow.has_had_cells and "nan" in source.lower():
                facts = facts_of(tree.body)
                if any(code.asks_is_nan for code in (facts, *facts.latent)):
                    self.dataflow.caution({TRAVELLED_NAN})

    def after_cell(self) -> None:
        self.dataflow.rest_if_idle()
        if self._warmer is not None:
            self._warmer.after_cell()

    def close(self) -> None:
        """The runtime is about to end."""
        self.dataflow.cancel(list(self.dataflow.pending), "the runtime was shut down")
        self.setups.close()

    def find_actor(self, name: str) -> ActorHandle | None:
        """The actor with this name, or else the one that the variable holds."""
        named = actors.find_actor(name) if lifecycle.is_initialized() else None
        if named is None:
            self.dataflow.require(Facts(hinted={name}))
        found = named or self.dataflow.namespace.get(name)
        return found if isinstance(found, ActorHandle) else None

    def vacate(self, name: str) -> bool:
        """End the engine or actor that has this name. True if there was one."""
        if name in self.engines:
            self.engines.pop(name).close()
            return True
        handle = actors.find_actor(name) if lifecycle.is_initialized() else None
        if handle is not None:
            actors.kill(handle)
        return handle is not None
