"""The `Runtime` protocol, its records, and which runtime this process uses.

Nothing here names a file or a process, so that a cluster can stand behind it too.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol, cast

from msgspec import Struct

from . import _refs
from ._refs import CancelMode as CancelMode
from ._refs import ObjectRef, Source

if TYPE_CHECKING:
    from ._monitor.events import Event
    from ._pickling.packed import Packed

STREAM = -1  # as `Plan.returns`: the task is a generator


class Demand(Struct, frozen=True, array_like=True, gc=False, cache_hash=True):
    """What a task or an actor needs of the engine that runs it."""

    cpus: float = 1
    gpus: float = 0
    custom: tuple[tuple[str, float], ...] = ()
    env: tuple[tuple[str, str], ...] = ()
    here: bool = False  # on a cluster: the submitter's node, so that it is not lost before the submitter is
    spare_threads: bool = False  # besides its CPUs, it has a thread for each that no other work holds when it starts

    def amounts(self) -> dict[str, float]:
        named = {"CPU": self.cpus, "GPU": self.gpus, **dict(self.custom)}
        return {name: float(amount) for name, amount in named.items() if amount}


class Plan(Struct, frozen=True, array_like=True, gc=False):
    """What all calls made with one set of options share."""

    name: str
    demand: Demand
    returns: int = 1
    max_retries: int = 0  # -1: no limit
    retry_on: bytes = b""  # a pickled tuple of exception classes
    max_calls: int = 0
    timeout: float = 0
    method: str = ""  # set for a call on an actor
    outlives_node: bool = False  # with no retries, it still runs again if its whole node is lost
    is_batch: bool = False  # the function is called on each item of an `Order`


class ActorPlan(Struct, frozen=True, array_like=True, gc=False):
    name: str = ""
    max_restarts: int = 0  # -1: no limit
    max_concurrency: int = 1
    is_async: bool = False
    detached: bool = False
    interface: bytes = b""  # what a handle needs to know; `find_actor` gives it back

    @property
    def sequential(self) -> bool:
        return self.max_concurrency == 1 and not self.is_async


class Call(Struct):
    """One task, actor call or actor construction, ready to submit."""

    plan: Plan
    arguments: Packed
    dependencies: list[ObjectRef]
    code: ObjectRef | None  # the function or class; for an actor's call, changes to its globals
    surroundings: ObjectRef | None
    origin: int  # the cell run that it belongs to, or 0
    actor: ObjectRef | None = None
    after: Sequence[ObjectRef] = ()  # it starts once these have ended, however they end; their values stay put


class Runtime(Source, Protocol):
    """Runs calls and keeps objects. What can be done with a ref is in `Source`. Every method is thread-safe.

    An actor is known by a ref, which is ready once the constructor has run. The actor ends with the
    last copy of that ref.
    """

    def submit(self, call: Call) -> list[ObjectRef]:
        """One ref per return value. A generator, or a call with no returns, has one for its end."""

    def warm(self, modules: Sequence[str], surroundings: ObjectRef) -> None:
        """A hint: cells are likely to import these too. It holds for as long as the caller keeps the ref."""

    def create_actors(self, group: Sequence[tuple[Call, ActorPlan]]) -> list[ObjectRef]:
        """Start all together or none. A name in use is a ValueError that says "is taken"."""

    def find_actor(self, name: str) -> tuple[ObjectRef, bytes] | None: ...

    def kill(self, actor: ObjectRef, restart: bool) -> None: ...

    def put(self, value: Packed, origin: int, internal: bool = False) -> ObjectRef:
        """`internal` marks code and the like: not listed, and equal buffers are stored once."""

    def emit(self, event: Event) -> None:
        """Tell the monitor. Output also reaches the kernel, ahead of its task's result."""

    def shutdown(self) -> None: ...


class Cluster(Runtime, Protocol):
    """What a runtime of many nodes needs besides. In each process, its description also has "host" and "node"."""

    def check_fit(self, name: str, demands: Sequence[Demand]) -> str:
        """Raise `ResourceError` if they can never be met together. A remark, if they must wait for more nodes."""


def as_cluster(runtime: Runtime | None) -> Cluster | None:
    return None if runtime is None or runtime.description["runtime"] == "local" else cast(Cluster, runtime)


current: Runtime | None = None
_refs.current_source = lambda: current
