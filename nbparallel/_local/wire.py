"""The messages between the kernel, the hub and the engines.

The kernel is client 0, and an engine's client number is its id.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, cast

import msgspec
from msgspec import Struct

from .._hardware.gpus import Gpu
from .._monitor.events import Display, Event, Output
from .._runtime import ActorPlan, CancelMode, Plan

KERNEL = 0
CLIENT_SHIFT = 40  # an object's id is its maker's client number, shifted, plus a count
_MOST_PLANS = 1000

# A plan takes longer to encode and decode than all the rest of a message, and the calls of a burst have the same one.
# So its sender puts `shared(plan)` in its place, and its receiver finds the `Plan` there, one for all that are equal.
if TYPE_CHECKING:
    SharedPlan = Plan
else:
    SharedPlan = object  # msgspec leaves this type to `_unpacked`


@functools.lru_cache(_MOST_PLANS)
def shared(plan: Plan) -> SharedPlan:
    return cast(SharedPlan, encode(plan))


@functools.lru_cache(_MOST_PLANS)
def _unpacked(kind: type, data: bytes) -> Plan:
    return _decode_plan(data)


class Settings(Struct):
    """What the hub and every engine know of the runtime."""

    description: dict[str, Any]
    gpus: list[Gpu]
    sockets: str  # three private folders
    memory: str
    disk: str
    portable: bool  # use nothing that only Linux has
    import_path: list[str]
    kernel: int  # its process id
    preload: list[str]  # modules of the layers above, which the template imports so that no engine has to
    cache: str  # the cell cache's folder, whose detached jobs hold resources

    @property
    def address(self) -> str:
        return f"ipc://{self.sockets}/hub"


class Payload(Struct, array_like=True, omit_defaults=True, gc=False):
    """A pickle, or the error that stands in its place."""

    stream: bytes | tuple[int, int, int] = b""  # itself, or (index into files, offset, size)
    summary: str = ""  # of an error: its text
    buffers: tuple[bytes | tuple[int, int, int], ...] = ()
    files: tuple[str, ...] = ()
    refs: tuple[int, ...] = ()
    error: str = ""  # the name of a class in `exceptions`

    @property
    def size(self) -> int:
        return sum(len(part) if isinstance(part, bytes) else part[2] for part in (self.stream, *self.buffers))


Arguments = Payload | bytes  # bytes are a payload that has only its stream


def as_payload(arguments: Arguments) -> Payload:
    return Payload(arguments) if isinstance(arguments, bytes) else arguments


def failure(kind: type[Exception], message: str) -> Payload:
    return Payload(summary=message, error=kind.__name__)


class _Message(Struct, array_like=True, tag=True, gc=False):
    pass


# From any client to the hub, through its journal. Those with a `request` number get a `Reply`.


class Submit(_Message):
    ids: tuple[int, ...]  # of its results; the first is also the task's
    plan: SharedPlan
    arguments: Payload
    dependencies: tuple[int, ...]
    code: int
    surroundings: int
    origin: int
    parent: int
    actor: int
    after: tuple[int, ...] = ()  # must have ended first; a failure crosses only from `dependencies`

    @property
    def is_pattern(self) -> bool:
        return not self.ids


class Routine(_Message):
    """A `Submit` in short, for the tasks that a burst is made of. `hub/rows.py` says which those are."""

    pattern: bytes  # from `pattern`
    id: int
    arguments: Arguments

    def in_full(self) -> Submit:
        return msgspec.structs.replace(read_pattern(self.pattern), ids=(self.id,), arguments=as_payload(self.arguments))


@functools.lru_cache(_MOST_PLANS)
def pattern(plan: Plan, code: int, surroundings: int, origin: int, actor: int) -> bytes:
    """What routine tasks have in common: a `Submit` with no ids and no arguments."""
    return encode(Submit((), shared(plan), Payload(), (), code, surroundings, origin, 0, actor))


@functools.lru_cache(_MOST_PLANS)
def read_pattern(data: bytes) -> Submit:
    return cast(Submit, decode_entry(data))


class CreateActors(_Message):
    request: int
    group: list[tuple[Submit, ActorPlan]]


class FindActor(_Message):
    request: int
    name: str
    namespace: str


class KillActor(_Message):
    actor: int
    restart: bool


class Put(_Message):
    id: int
    payload: Payload
    origin: int
    internal: bool


class Watch(_Message):
    """Asks for `Resolved` on objects that this client did not make."""

    request: int
    ids: list[int]


class NextItems(_Message):
    request: int
    stream: int
    index: int


class Cancel(_Message):
    id: int
    mode: CancelMode
    recursive: bool


class CancelOrigin(_Message):
    origin: int


class Warm(_Message):
    """Modules to import ahead of the next cell. To the hub, those that are new; to an engine, one library's."""

    modules: list[str]
    surroundings: int


class Allocate(_Message):
    """Asks for files. The object `lease` holds them until a payload does."""

    request: int
    lease: int
    wanted: list[tuple[int, bytes]]  # size, and the content's hash if an equal file will do
    on_disk: bool


class Query(_Message):
    request: int
    topic: str
    arguments: dict[str, Any]


# From engines only.


class Started(_Message):
    pid: int


class Done(_Message):
    task: int
    outcomes: tuple[Payload, ...]  # one for each result; an error stands for all from there on
    start: float
    end: float
    retry: bool = False


class Declined(_Message):
    """The task was queued behind its dependency, whose result the engine turned out not to have."""

    task: int


class Retire(_Message):
    """The actor is ending itself."""

    actor: int


class Warmed(_Message):
    pass


class Yielded(_Message):
    task: int
    index: int
    id: int
    payload: Payload
    ends_part: bool = False  # as a task of its own, whose children go on whatever becomes of the rest


class Blocked(_Message):
    token: int
    ids: list[int]
    count: int  # how many of them it needs
    strict: bool  # the engine does nothing else until then


class Unblocked(_Message):
    token: int


ToHub = (
    Submit | Routine | CreateActors | FindActor | KillActor | Put | Watch | NextItems | Cancel | CancelOrigin
    | Allocate | Query | Started | Done | Declined | Yielded | Blocked | Unblocked
    | Retire | Warm | Warmed | Event
)  # fmt: skip


class Envelope(_Message):
    """For a message that comes after `changes`, which are refs taken (+id) and dropped (-id).

    `position` is the number of changes before them. An interrupted sender may send some twice.
    """

    position: int
    changes: tuple[int, ...]
    message: ToHub | None


Entry = ToHub | Envelope  # of a journal


# From the hub to a client, in lists.


class Resolved(_Message):
    id: int
    outcome: Payload


class Reply(_Message):
    request: int
    value: Any = None
    refs: tuple[int, ...] = ()  # already counted as the client's
    error: str = ""  # the text of a ValueError


class Goodbye(_Message):
    pass


ToClient = Resolved | Reply | Output | Display | Goodbye


# From the hub to an engine, in lists.


class Run(_Message):
    ticket: int  # must be claimed before the task runs; 0 if it needs none
    task: int
    plan: SharedPlan
    arguments: Arguments
    inputs: tuple[Payload | int, ...]  # an id stands for an earlier result of this engine
    code: int
    surroundings: int
    origin: int


class Row(_Message):
    """Routine tasks of one pattern, for an engine that runs one at a time. Their tickets count up from the first's."""

    first: Run
    tasks: list[int]
    arguments: list[Arguments]

    def tickets(self) -> range:
        return range(self.first.ticket, self.first.ticket + len(self.tasks))

    def runs(self) -> list[Run]:
        plan, code, surroundings, origin = self.first.plan, self.first.code, self.first.surroundings, self.first.origin
        return [
            Run(ticket, task, plan, arguments, (), code, surroundings, origin)
            for ticket, task, arguments in zip(self.tickets(), self.tasks, self.arguments, strict=True)
        ]


class Code(_Message):
    id: int
    payload: Payload


class Forget(_Message):
    id: int


class Threads(_Message):
    """For the calls that follow, on an engine for work with spare threads."""

    count: int
    most: int


class Exit(_Message):
    pass


ToEngine = Run | Row | Code | Forget | Threads | Warm | Exit


class EngineSetup(Struct):
    id: int
    gpus: tuple[int, ...]  # indices into `Settings.gpus`
    threads: int
    actor_id: int = 0
    actor: ActorPlan | None = None
    restarts: int = 0


def work_identity(engine: int) -> bytes:
    return b"w%d" % engine


def mail_identity(client: int) -> bytes:
    return b"m%d" % client


encode = msgspec.msgpack.Encoder().encode
_decode_plan = msgspec.msgpack.Decoder(Plan).decode  # made here, or each new engine would take 2 ms to make it
_hook = cast("Callable[[type, Any], Plan]", _unpacked)
decode_entry = msgspec.msgpack.Decoder(Entry, dec_hook=_hook).decode
decode_mail = msgspec.msgpack.Decoder(list[ToClient]).decode
decode_work = msgspec.msgpack.Decoder(list[ToEngine], dec_hook=_hook).decode
