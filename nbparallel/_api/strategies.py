"""Ray's scheduling strategies: where a task or an actor may run."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import msgspec

from .. import _words
from .._execution import context
from .._runtime import Demand, Plan, Runtime, Where, as_cluster
from ..exceptions import ResourceError


@dataclass
class PlacementGroupSchedulingStrategy:
    """Use the resources of a placement group. With None for the group, use none, even inside one that captures."""

    placement_group: Any
    placement_group_bundle_index: int = -1
    placement_group_capture_child_tasks: bool | None = None


@dataclass
class NodeAffinitySchedulingStrategy:
    """Run on one node. If it is `soft`, another will do when that one cannot."""

    node_id: str
    soft: bool


class GroupId(str):
    """A placement group's id."""

    def hex(self) -> str:
        return str(self)


def where(strategy: object) -> Where:
    if isinstance(strategy, str) and strategy in ("DEFAULT", "SPREAD"):
        return Where(spread=strategy == "SPREAD")
    if isinstance(strategy, NodeAffinitySchedulingStrategy):
        if not isinstance(strategy.node_id, str) or not strategy.node_id:
            raise TypeError(f"node_id must be a NodeID of nodes(), not {strategy.node_id!r}.")
        return Where(node=strategy.node_id, soft=bool(strategy.soft))
    if not isinstance(strategy, PlacementGroupSchedulingStrategy):
        raise ValueError(
            f'scheduling_strategy must be "DEFAULT", "SPREAD" or one of util.scheduling_strategies, not {strategy!r}.'
        )
    group, index = strategy.placement_group, strategy.placement_group_bundle_index
    if group is None:
        return Where()
    if not isinstance(getattr(group, "id", None), GroupId):
        raise TypeError(f"placement_group must come from nbparallel's placement_group(), not be {group!r}.")
    if index not in range(-1, group.bundle_count):
        raise ValueError(f"placement_group_bundle_index must be from -1 to {group.bundle_count - 1}, not {index!r}.")
    return Where(str(group.id), int(index), bool(strategy.placement_group_capture_child_tasks))


def check(runtime: Runtime, name: str, demand: Demand) -> None:
    """Raise if the demand can never be met where it is to be."""
    assert demand.where is not None
    asked, places = demand.amounts(), None
    if demand.where.reservation:
        rows = runtime.query("reservations", id=demand.where.reservation)
        if not rows:
            raise ResourceError(f"The placement group of {name} has gone, or is from a runtime that has ended.")
        index = demand.where.bundle
        places = rows[0]["bundles"] if index < 0 else [rows[0]["bundles"][index]]
        place = "any bundle of its placement group" if index < 0 else f"bundle {index} of its placement group"
    elif demand.where.node and not demand.where.soft:
        places = [node["Resources"] for node in nodes(runtime) if node["NodeID"] == demand.where.node and node["Alive"]]
        place = f"node {demand.where.node}"
        if not places:
            raise ResourceError(f"{name} asks for {place}, which this runtime lacks. See nodes(), or pass soft=True.")
    if places and not any(all(held.get(key, 0) >= n for key, n in asked.items()) for held in places):
        raise ResourceError(f"{name} asks for {_words.amounts(asked)}, which does not fit {place}: {places}.")


def nodes(runtime: Runtime) -> list[dict[str, Any]]:
    if cluster := as_cluster(runtime):
        return cluster.nodes()
    import socket

    row = {"NodeID": runtime.description["id"], "Alive": True, "alive": True, "Labels": {}}
    row.update(NodeManagerAddress="127.0.0.1", NodeName="127.0.0.1", NodeManagerHostname=socket.gethostname())
    return [{**row, "Resources": runtime.query("resources")["total"]}]


def inherited(plan: Plan) -> Plan:
    """The plan as this process submits it: in its own placement group, if that captures what it starts."""
    own = context.place.demand.where if context.place else None
    if own is None or not own.captures or plan.demand.where is not None or plan.demand.here:
        return plan
    demand = msgspec.structs.replace(plan.demand, where=Where(own.reservation, captures=True))
    return msgspec.structs.replace(plan, demand=demand)
