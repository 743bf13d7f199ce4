"""Asking about the runtime, and about the task that is asking."""

from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Iterator, Mapping
from typing import Any

from .. import _runtime
from .._execution import context
from .._monitor.events import Span
from . import lifecycle, strategies
from .actors import ActorHandle, handle_for


def cluster_resources() -> dict[str, float]:
    """All that the runtime has."""
    return dict(lifecycle.runtime().query("resources")["total"])


def available_resources() -> dict[str, float]:
    """What is free now. A resource that is used up is left out."""
    return dict(lifecycle.runtime().query("resources")["available"])


def nodes() -> list[dict[str, Any]]:
    """A row for each machine, with Ray's keys."""
    return strategies.nodes(lifecycle.runtime())


def status() -> dict[str, Any]:
    """A JSON-able snapshot of engines, tasks, actors, objects and GPUs."""
    return dict(lifecycle.runtime().query("status"))


def get_gpu_ids() -> list[int | str]:
    """The GPUs of the calling task or actor. The kernel has none."""
    return list(context.place.gpu_ids) if context.place else []


def get_resource_ids() -> dict[str, list[tuple[int | str, float]]]:
    """For each resource of the calling task or actor, pairs of an id and the amount held of it."""
    amounts = context.place.demand.amounts() if context.place else {}
    held: dict[str, list[tuple[int | str, float]]] = {name: [(0, amount)] for name, amount in amounts.items()}
    if "GPU" in held:
        held["GPU"] = [(gpu, min(1.0, amounts["GPU"])) for gpu in get_gpu_ids()]
    return held


class RuntimeContext:
    """Says where the calling code runs. Ids are hexadecimal strings, as in `status()`."""

    def get_job_id(self) -> str:
        return str(lifecycle.runtime().description["id"])

    def get_node_id(self) -> str:
        return str(lifecycle.runtime().description.get("node") or self.get_job_id())

    def get_worker_id(self) -> str:
        return f"{context.place.engine if context.place else 0:x}"

    def get_task_id(self) -> str | None:
        call = context.current_call()
        return f"{call.part << 64 | call.task:x}" if call else None

    def get_task_name(self) -> str | None:
        call = context.current_call()
        return call.name if call else None

    def get_actor_id(self) -> str | None:
        return f"{context.place.actor_id:x}" if context.place and context.place.actor else None

    def get_actor_name(self) -> str | None:
        return context.place.actor.name if context.place and context.place.actor else None

    def get_placement_group_id(self) -> str | None:
        return (context.place and context.place.demand.reservation) or None

    @property
    def namespace(self) -> str:
        return lifecycle.namespace()

    def get_assigned_resources(self) -> dict[str, float]:
        return context.place.demand.amounts() if context.place else {}

    def get_accelerator_ids(self) -> dict[str, list[str]]:
        return {"GPU": [str(gpu) for gpu in get_gpu_ids()]}

    @property
    def was_current_actor_reconstructed(self) -> bool:
        return bool(context.place and context.place.restarts)

    @property
    def current_actor(self) -> ActorHandle:
        place = context.place
        if place is None or place.actor is None:
            raise RuntimeError("current_actor is known only inside an actor.")
        return handle_for(lifecycle.runtime().adopt(place.actor_id), place.actor.interface, place.actor.name)


def get_runtime_context() -> RuntimeContext:
    return RuntimeContext()


@contextlib.contextmanager
def profile(name: str, extra_data: Mapping[str, object] | None = None) -> Iterator[None]:
    """Record a block as a span on the timeline."""
    if not isinstance(name, str):
        raise TypeError(f"profile() takes a name for the span, not {name!r}.")
    extra = {str(key): str(value) for key, value in (extra_data or {}).items()}
    start = time.time()
    try:
        yield
    finally:
        if _runtime.current is not None and not _runtime.current.ended:
            engine = context.place.engine if context.place else 0
            _runtime.current.emit(Span(name, engine, start, time.time(), extra))


def timeline(filename: str | os.PathLike[str] | None = None) -> list[dict[str, Any]] | None:
    """Recent tasks and spans in Chrome's trace format: written to the file, or else returned."""
    events: list[dict[str, Any]] = lifecycle.runtime().query("timeline")
    if filename is None:
        return events
    with open(os.fspath(filename), "w", encoding="utf-8") as file:
        json.dump(events, file)
    return None
