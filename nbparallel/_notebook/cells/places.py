"""Where a cell's tasks run."""

from __future__ import annotations

import abc
from collections.abc import Callable, Sequence, Set
from typing import Any

from ..._api.actors import ActorHandle
from ..._api.functions import RemoteFunction
from ..._refs import ObjectRef
from ..analysis.facts import Facts
from . import body
from .remote_cell import RemoteCell

Launcher = Callable[[int, tuple[Any, ...], Sequence[ObjectRef]], ObjectRef]  # a task's number, arguments and `after`

# A crashed cell is not run again, and its request says how to seed it.
_TASK = RemoteFunction(body.run, {"max_retries": 0, "outlives_node": True, "own_streams": True})
_WIDE_TASK = RemoteFunction(body.run, {**_TASK._options, "spare_threads": True})


class Place(abc.ABC):
    keeps_names = False  # what a cell assigns stays there
    has_gpus = False
    shares_streams = True  # of random numbers, with the notebook

    @property
    def own_names(self) -> Set[str]:
        """Those that are not the notebook's there."""
        return frozenset()

    def latent_code(self, facts: Facts) -> list[Facts]:
        """Code that lives there, which a cell with these facts may run."""
        return []

    @abc.abstractmethod
    def launcher(self, options: dict[str, Any]) -> Launcher:
        """What starts `body.run` there, with these options of a task."""

    def submitted(self, remote: RemoteCell) -> None:  # noqa: B027
        """All of its tasks have been launched, or as many as will be."""


class AnyEngine(Place):
    def __init__(self, resources: dict[str, Any], spare_threads: bool, has_gpus: bool) -> None:
        """With `spare_threads`, a task uses the threads that nothing else holds, unless it asks for some CPUs."""
        self._task = (_WIDE_TASK if spare_threads else _TASK).options(**resources)
        self.resources, self.has_gpus = resources, has_gpus

    def launcher(self, options: dict[str, Any]) -> Launcher:
        function = self._task.options(**options)
        return lambda task, args, after: function._submit(args, {}, after)


class InActors(Place):
    """The tasks go to the actors in turn."""

    shares_streams = False  # an actor's generators are part of its state

    def __init__(self, handles: list[ActorHandle]) -> None:
        self.handles = handles
        self.has_gpus = any(handle._nbp.gpus != 0 for handle in handles)

    @property
    def own_names(self) -> Set[str]:
        return {"self"}

    def launcher(self, options: dict[str, Any]) -> Launcher:
        methods = [handle.__ray_call__.options(**options, max_task_retries=0) for handle in self.handles]
        return lambda task, args, after: methods[task % len(methods)]._submit((body.run_on, *args), {}, after)
