"""What processes on a cluster say to each other. It travels as bytes, which Ray passes on fastest."""

from __future__ import annotations

import os
from typing import Any

import msgspec
from msgspec import Struct

from .._monitor.events import Display, Event, Output
from .._runtime import ActorPlan, CancelMode, Demand, Plan

KERNEL = 0  # its number as a client; engines count from 1
CLIENT_SHIFT = 40  # an id begins with the number of the client that made it
RELAY = "relay"  # its name in the runtime's namespace


class _Record(Struct, array_like=True, gc=False):
    pass


class Content(_Record):
    """A pickle, or an error of the runtime's own, whose message is the summary."""

    error: str = ""  # the name of a class in `exceptions`
    summary: str = ""
    stream: bytes = b""
    buffers: tuple[bytes, ...] = ()
    mark: int = 0  # as in `Receipt`


class Outcome(_Record):
    error: str = ""
    summary: str = ""
    size: int = 0
    content: bytes | None = None  # a small value comes along, which saves asking Ray for it


class Receipt(_Record):
    """A call's first return value. It says how the call ended, while large results stay where they are."""

    outcomes: list[Outcome]
    engine: int = 0
    start: float = 0
    end: float = 0
    mark: int = 0  # the kernel shows output up to here before it hands out the result
    is_item: bool = False  # of a stream, which goes on


class Job(_Record):
    """A call's first argument. Each None in `values` stands for the next of its further arguments."""

    runtime: str
    task: int
    plan: Plan
    origin: int
    code: int
    surroundings: int
    values: list[bytes | None]  # code, surroundings, arguments, and then the dependencies
    apart: list[int]  # which of the arguments' buffers follow after all that
    actor: ActorPlan | None = None
    gated: bool = False  # the last of `values` is not a dependency, but what its gate returned


class Cancel(_Record, tag=True):
    tasks: list[int]
    mode: CancelMode
    recursive: bool
    timed_out: bool = False


class CancelOrigin(_Record, tag=True):
    origin: int


class Stop(_Record, tag=True):
    """For the cells, or the batches of a loop, that listen on this line."""

    line: int
    mark: bytes  # tells it from other stops, as a new engine may hear one twice


class Forget(_Record, tag=True):
    """No more calls will come with this code or these surroundings."""

    id: int


Order = Cancel | CancelOrigin | Stop | Forget  # every client hears each, and does its part


class Running(_Record):
    task: int
    name: str
    origin: int
    seconds: float
    timeout: float


class Presence(_Record):
    """An engine, as it is now."""

    node: str
    pid: int
    actor: int
    demand: Demand
    gpus: list[int | str]
    running: list[Running]
    blocked: bool
    cpu: float | None
    memory: int | None


class Pending(_Record):
    task: int
    name: str
    origin: int
    demand: Demand
    actor: int
    awaited: list[str]  # the names of unfinished dependencies
    earlier: list[str]  # and of unfinished calls that it only comes after


class Held(_Record):
    id: int
    size: int
    summary: str
    made_by: str
    origin: int


class Holdings(_Record):
    """A client's unfinished tasks and its objects. The lists are cut short; the counts are not."""

    tasks: list[Pending] = []
    task_counts: list[tuple[str, int, int]] = []  # name, origin, count
    objects: list[Held] = []
    object_count: int = 0
    object_bytes: int = 0


class Report(_Record):
    client: int
    cursor: int  # how many orders it has heard; -1 at first
    events: list[Event]
    orders: list[Order]
    presence: Presence | None
    holdings: Holdings | None  # None: as before


class Reply(_Record):
    mark: int
    cursor: int
    orders: list[Order]


class Birth(_Record):
    id: int
    ray_id: str
    label: str  # its name in the runtime's namespace
    plan: Plan
    actor: ActorPlan
    origin: int


def failure(kind: type[Exception], message: str) -> Outcome:
    return Outcome(kind.__name__, message)


def new_stop(line: int) -> Stop:
    return Stop(line, os.urandom(8))


def namespace(runtime_id: str) -> str:
    return f"nbparallel-{runtime_id}"


encode = msgspec.msgpack.Encoder().encode
decode_content = msgspec.msgpack.Decoder(Content).decode
decode_receipt = msgspec.msgpack.Decoder(Receipt).decode
decode_job = msgspec.msgpack.Decoder(Job).decode
decode_report = msgspec.msgpack.Decoder(Report).decode
decode_reply = msgspec.msgpack.Decoder(Reply).decode
decode_shown = msgspec.msgpack.Decoder(tuple[int, list[Output | Display]]).decode

RayRef = Any  # `ray.ObjectRef`
RayActor = Any  # `ray.actor.ActorHandle`
