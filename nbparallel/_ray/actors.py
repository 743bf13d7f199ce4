"""Starting and finding actors. Each has a name on Ray, so that the relay can reach it without keeping it alive."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import Any, Protocol

import ray
from ray.util.scheduling_strategies import PlacementGroupSchedulingStrategy

from .._refs import ObjectRef
from .._runtime import ActorPlan, Call, Demand, Plan
from . import wire
from .launcher import Launcher
from .link import Link
from .table import Table
from .tasks import Task
from .values import Slot

_NAME_PATIENCE = 2.0  # seconds; Ray frees a name some time after the actor's last handle has gone


class Client(Protocol):
    """What is needed here of the process's client."""

    description: dict[str, Any]
    launcher: Launcher
    link: Link
    table: Table

    def check_fit(self, name: str, demands: Sequence[Demand]) -> str: ...
    def describe(self, call: Call, actor: ActorPlan | None = None) -> tuple[Task, list[Any]]: ...
    def launch(self, task: Task, target: Any, arguments: Sequence[Any]) -> None: ...


def _label(name: str, namespace: str) -> str:
    return f"named {name!r} in {namespace!r}"


def _taken(name: str) -> ValueError:
    advice = "Choose another, pass get_if_exists=True, or kill that actor first."
    return ValueError(f"The name {name!r} is taken by another actor. {advice}")


def create(client: Client, group: Sequence[tuple[Call, ActorPlan]]) -> list[Slot]:
    bundles = [amounts for call, _ in group if (amounts := call.plan.demand.amounts())]
    reserved = None
    if len(bundles) > 1 and not group[0][0].plan.demand.reservation:
        client.check_fit("The group", [call.plan.demand for call, _ in group])
        reserved = ray.util.placement_group(bundles)
    slots: list[Slot] = []
    births, places = [], iter(range(len(bundles)))
    try:
        for call, plan in group:
            task, arguments = client.describe(call, plan)
            slot = task.slots[0]
            label = _label(plan.name, plan.namespace) if plan.name else f"{call.plan.name} {task.id:x}"
            options = client.launcher.placement(call.plan.demand)
            options.update(name=label, namespace=wire.namespace(client.description["id"]))
            options.update(max_restarts=plan.max_restarts, max_concurrency=plan.max_concurrency)
            if reserved is not None and call.plan.demand.amounts():
                options["scheduling_strategy"] = PlacementGroupSchedulingStrategy(reserved, next(places))
            slot.actor = _start(client.launcher.host(plan.is_async, plan.groups).options(**options), arguments, plan)
            slot.keeps = (task.keeps, arguments) if plan.max_restarts else None
            slot.surroundings = None if plan.max_restarts else 0
            slots.append(slot)
            births.append(wire.Birth(slot.id, slot.actor._actor_id.hex(), label, call.plan, plan, call.origin))
            client.launch(task, _ready(slot.actor), ())
        detached = [slot for slot, (_, plan) in zip(slots, group, strict=True) if plan.detached]
        client.link.ask("born", births, reserved, detached)
    except BaseException:
        for slot in slots:
            ray.kill(slot.actor)
        if reserved is not None:
            ray.util.remove_placement_group(reserved)
        raise
    return slots


def _start(host: Any, arguments: list[Any], plan: ActorPlan) -> wire.RayActor:
    deadline = time.monotonic() + _NAME_PATIENCE
    while True:
        try:
            return host.remote(*arguments)
        except ray.exceptions.ActorAlreadyExistsError:
            if time.monotonic() > deadline:
                raise _taken(plan.name) from None
            time.sleep(0.05)


def _ready(actor: wire.RayActor) -> Any:
    return actor.ready.options(num_returns=2, max_task_retries=-1)


def slot_for(actor_id: int, name: str, actor: wire.RayActor) -> Slot:
    receipt, data = _ready(actor).remote()
    return Slot(actor_id, name, data, None, receipt, 0, actor)


def find(client: Client, name: str, namespace: str) -> tuple[ObjectRef, bytes] | None:
    try:
        actor = ray.get_actor(_label(name, namespace), wire.namespace(client.description["id"]))
    except ValueError:
        return None
    birth: wire.Birth | None = client.link.ask("birth_of", actor._actor_id.hex())
    if birth is None:
        return None
    slot = client.table.slots.get(birth.id) or slot_for(birth.id, birth.plan.name, actor)
    return client.table.ref_for(slot), birth.actor.interface


def method(client: Client, actor: Slot, plan: Plan) -> Any:
    if actor.methods is None:
        actor.methods = {}
        client.table.watch(actor)  # if its constructor failed, calls should say so
    if plan not in actor.methods:
        actor.methods[plan] = client.launcher.method(actor.actor, plan)
    return actor.methods[plan]
