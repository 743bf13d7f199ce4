"""The `Runtime` protocol, its records, and which runtime this process uses.

Nothing here names a file or a process, so that a cluster can stand behind it too.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, cast

from msgspec import Struct

from . import _refs
from ._refs import CancelMode as CancelMode
from ._refs import ObjectRef, Source

if TYPE_CHECKING:
    from ._monitor.events import Event
    from ._pickling.packed import Packed

STREAM = -1  # as `Plan.returns`: the task is a generator


class Where(Struct, frozen=True, array_like=True, gc=False):
    """A `scheduling_strategy`. The empty one is Ray's "DEFAULT"."""

    reservation: str = ""  # the id of the placement group whose resources it uses
    bundle: int = -1  # -1: any
    captures: bool = False  # the tasks and actors that it starts use that group too
    node: str = ""
    soft: bool = False  # another node will do
    spread: bool = False


class Demand(Struct, frozen=True, array_like=True, gc=False, cache_hash=True):
    """What a task or an actor needs of the engine that runs it."""

    cpus: float = 1
    gpus: float = 0
    custom: tuple[tuple[str, float], ...] = ()
    env: tuple[tuple[str, str], ...] = ()
    here: bool = False  # on a cluster: the submitter's node, so that it is not lost before the submitter is
    spare_threads: bool = False  # besides its CPUs, it has a thread for each that no other work holds when it starts
    where: Where | None = None

    @classmethod
    def of(cls, amounts: Mapping[str, float]) -> Demand:
        custom = sorted((name, amount) for name, amount in amounts.items() if name not in ("CPU", "GPU"))
        return cls(amounts.get("CPU", 0), amounts.get("GPU", 0), tuple(custom))

    @property
    def reservation(self) -> str:
        return self.where.reservation if self.where else ""

    def amounts(self) -> dict[str, float]:
        named = {"CPU": self.cpus, "GPU": self.gpus, **dict(self.custom)}
        return {name: float(amount) for name, amount in named.items() if amount}


class Plan(Struct, frozen=True, array_like=True, gc=False, cache_hash=True):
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
    # A generator that does not stream. Its items fill its refs, or its one value is the refs of all its items.
    yields: Literal["", "fixed", "dynamic"] = ""
    group: str = ""  # the actor's concurrency group that it runs in
    catches_exit: bool = False  # `sys.exit` is an error of the call's, and not the end of its engine


class ActorPlan(Struct, frozen=True, array_like=True, gc=False):
    name: str = ""
    max_restarts: int = 0  # -1: no limit
    max_concurrency: int = 1
    is_async: bool = False
    detached: bool = False
    interface: bytes = b""  # what a handle needs to know; `find_actor` gives it back
    namespace: str = ""  # of its name
    groups: tuple[tuple[str, int], ...] = ()  # concurrency groups; `max_concurrency` is that of the one named ""
    has_shutdown_hook: bool = False

    @property
    def sequential(self) -> bool:
        return self.max_concurrency == 1 and not self.is_async and not self.groups

    def concurrency(self, group: str) -> int:
        return dict(self.groups)[group] if group else self.max_concurrency


class Call(Struct, gc=False):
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

    Placement groups and the names of actors are topics of `query`:

        reserve(bundles, strategy, name, owner)   the new group's id, or "" if the name is taken. It ends
                                                  with the actor `owner`, unless that is 0.
        unreserve(id)
        reservations(id="")                       rows with id, bundles, strategy, name and state
        named_actors()                            pairs of a namespace and a name
    """

    def submit(self, call: Call) -> list[ObjectRef]:
        """One ref per return value. A generator, or a call with no returns, has one for its end."""

    def submit_simple(
        self,
        plan: Plan,
        arguments: bytes,
        code: ObjectRef | None,
        surroundings: ObjectRef | None,
        origin: int,
        actor: ObjectRef | None,
    ) -> ObjectRef:
        """As `submit` but quicker, for a call of the kernel's with one result, and short arguments with no refs."""

    def warm(self, modules: Sequence[str], surroundings: ObjectRef) -> None:
        """A hint: cells are likely to import these too. It holds for as long as the caller keeps the ref."""

    def create_actors(self, group: Sequence[tuple[Call, ActorPlan]]) -> list[ObjectRef]:
        """Start all together or none. A name in use is a ValueError that says "is taken"."""

    def find_actor(self, name: str, namespace: str) -> tuple[ObjectRef, bytes] | None: ...

    def kill(self, actor: ObjectRef, restart: bool) -> None: ...

    def retire(self, actor_id: int) -> None:
        """The actor that this process hosts is about to raise `ActorExit`, and must not be restarted."""

    def put(self, value: Packed, origin: int, internal: bool = False) -> ObjectRef:
        """`internal` marks code and the like: not listed, and equal buffers are stored once."""

    def emit(self, event: Event) -> None:
        """Tell the monitor. Output also reaches the kernel, ahead of its task's result."""

    def shutdown(self) -> None: ...


class Cluster(Runtime, Protocol):
    """What a runtime of many nodes needs besides. In each process, its description also has "host" and "node"."""

    def check_fit(self, name: str, demands: Sequence[Demand]) -> str:
        """Raise `ResourceError` if they can never be met together. A remark, if they must wait for more nodes."""

    def nodes(self) -> list[dict[str, Any]]: ...

    # For `ClusterLine`

    def send_stop(self, line: int) -> None:
        """Every engine counts it, also one that starts later, and gets SIGURG."""

    def count_stops(self, line: int) -> int:
        """Those that this engine has heard."""

    def check_in(self) -> None:
        """Tell the monitor what this engine runs, and hear all stops so far. A signal's handler may call it."""


def as_cluster(runtime: Runtime | None) -> Cluster | None:
    return None if runtime is None or runtime.description["runtime"] == "local" else cast(Cluster, runtime)


current: Runtime | None = None
_refs.current_source = lambda: current
