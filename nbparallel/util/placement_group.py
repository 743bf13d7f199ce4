"""Setting resources aside, all together or not at all."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .. import _words
from .._api import frontend, lifecycle
from .._api import options as checks
from .._api.functions import RemoteFunction
from .._api.objects import cancel, wait
from .._api.strategies import GroupId, nodes
from .._execution import context
from .._refs import ObjectRef
from .._runtime import Demand, Runtime, Where, as_cluster
from ..exceptions import ResourceError

__all__ = [
    "PlacementGroup",
    "get_current_placement_group",
    "get_placement_group",
    "placement_group",
    "placement_group_table",
    "remove_placement_group",
]

_STRATEGIES = ("PACK", "SPREAD", "STRICT_PACK", "STRICT_SPREAD")


def _itself(group: PlacementGroup) -> PlacementGroup:
    return group


_READY = RemoteFunction(_itself, {})


@dataclass(frozen=True)
class PlacementGroup:
    """A handle, which can be passed around. The group lasts until it is removed, whatever becomes of its handles."""

    id: GroupId
    bundle_specs: list[dict[str, float]] = field(compare=False)

    @property
    def bundle_count(self) -> int:
        return len(self.bundle_specs)

    def ready(self) -> ObjectRef:
        """A ref that is ready, with this group as its value, once the resources are set aside."""
        task = _READY.options()
        task._configure({"name": "PlacementGroup.ready", "num_cpus": 0, "scheduling_strategy": Where(str(self.id))})
        ref: ObjectRef = task.remote(self)
        return ref

    def wait(self, timeout_seconds: float = 30) -> bool:
        """Whether it became ready in that time."""
        if _row(self)["state"] == "PENDING":
            ref = self.ready()
            if not wait([ref], timeout=timeout_seconds)[0]:
                cancel(ref)
        return bool(_row(self)["state"] == "CREATED")


def placement_group(
    bundles: list[dict[str, float]], strategy: str | None = "PACK", name: str = "", lifetime: str | None = None
) -> PlacementGroup:
    """Ask for the bundles, each a dictionary such as `{"CPU": 1, "GPU": 1}`, and return at once.

    A group that an actor makes is removed with that actor, unless `lifetime` is "detached".
    """
    if not isinstance(bundles, list) or not bundles:
        raise ValueError(f'bundles must be a non-empty list, such as [{{"CPU": 1}}, {{"GPU": 1}}], not {bundles!r}.')
    checked = [checks.bundle(f"bundles[{index}]", bundle) for index, bundle in enumerate(bundles)]
    strategy = strategy or "PACK"
    if strategy not in _STRATEGIES:
        raise ValueError(f"strategy must be one of {', '.join(_STRATEGIES)}, not {strategy!r}.")
    checks.check({"name": name or None, "lifetime": lifetime}, checks.ACTOR, "a placement group")
    runtime = lifecycle.runtime()
    _check_fit(runtime, checked, strategy)
    owner = context.place.actor_id if context.place and lifetime != "detached" else 0
    id_ = runtime.query("reserve", bundles=checked, strategy=strategy, name=name or "", owner=owner)
    if not id_:
        raise ValueError(f"The name {name!r} is taken by another placement group. Choose another, or remove that one.")
    return PlacementGroup(GroupId(id_), checked)


def _check_fit(runtime: Runtime, bundles: list[dict[str, float]], strategy: str) -> None:
    whole = {name: round(sum(b.get(name, 0) for b in bundles), 4) for bundle in bundles for name in bundle}
    cluster = as_cluster(runtime)
    if strategy == "STRICT_SPREAD" and not runtime.description.get("autoscaling"):
        count = sum(node["Alive"] for node in nodes(runtime))
        if len(bundles) > count:
            raise ResourceError(
                f"STRICT_SPREAD needs a node for each of {len(bundles)} bundles, but there are {count}."
            )
    if cluster is not None:
        demands = list(map(Demand.of, [whole] if strategy == "STRICT_PACK" else bundles))
        if remark := cluster.check_fit("The placement group", demands):
            frontend.active.note(remark)
        return
    total = checks.local_resources(runtime)
    if short := {name: total.get(name, 0) for name, amount in whole.items() if amount > total.get(name, 0)}:
        raise ResourceError(
            f"The placement group asks for {_words.amounts(whole)}, but this runtime has {_words.amounts(short)}. "
            "Ask for less, or start the runtime with more."
        )


def _id_of(group: PlacementGroup) -> str:
    if not isinstance(group, PlacementGroup):
        raise TypeError(f"A placement group is needed, not {group!r}.")
    return str(group.id)


def _row(group: PlacementGroup) -> dict[str, Any]:
    gone = {"id": _id_of(group), "bundles": group.bundle_specs, "strategy": None, "name": "", "state": "REMOVED"}
    return next(iter(lifecycle.runtime().query("reservations", id=gone["id"])), gone)


def remove_placement_group(placement_group: PlacementGroup) -> None:
    """Give back its resources. The tasks and actors in it are killed."""
    lifecycle.runtime().query("unreserve", id=_id_of(placement_group))


def get_placement_group(placement_group_name: str) -> PlacementGroup:
    for row in lifecycle.runtime().query("reservations"):
        if placement_group_name and row["name"] == placement_group_name and row["state"] != "REMOVED":
            return PlacementGroup(GroupId(row["id"]), row["bundles"])
    raise ValueError(f"No placement group has the name {placement_group_name!r}.")


def get_current_placement_group() -> PlacementGroup | None:
    """That of the calling task or actor, if it is in one."""
    id_ = context.place.demand.reservation if context.place else ""
    rows = lifecycle.runtime().query("reservations", id=id_) if id_ else []
    return PlacementGroup(GroupId(id_), rows[0]["bundles"]) if rows else None


def placement_group_table(placement_group: PlacementGroup | None = None) -> dict[str, Any]:
    """How one group stands, or with no argument all of them by id."""
    if placement_group is not None:
        return _entry(_row(placement_group))
    return {row["id"]: _entry(row) for row in lifecycle.runtime().query("reservations")}


def _entry(row: dict[str, Any]) -> dict[str, Any]:
    same = {key: row[key] for key in ("name", "strategy", "state")}
    return {"placement_group_id": row["id"], "bundles": dict(enumerate(row["bundles"])), **same}
