"""The user's placement groups. They are Ray's own, and the relay keeps them so that they end with the runtime."""

from __future__ import annotations

from typing import Any

import ray
from ray.util.placement_group import PlacementGroup


def on_ray(reservation: str) -> PlacementGroup:
    return PlacementGroup(ray.PlacementGroupID(bytes.fromhex(reservation)))


class Reservations:
    def __init__(self) -> None:
        self._rows: dict[str, dict[str, Any]] = {}
        self.owners: dict[str, int] = {}  # of those that are not removed: the actor that each ends with, or 0

    def add(self, bundles: list[dict[str, float]], strategy: str, name: str, owner: int) -> str:
        if name and any(self._rows[other]["name"] == name for other in self.owners):
            return ""
        id_: str = ray.util.placement_group(bundles, strategy).id.hex()
        self._rows[id_] = {"id": id_, "bundles": bundles, "strategy": strategy, "name": name}
        self.owners[id_] = owner
        return id_

    def remove(self, id: str) -> None:
        if self.owners.pop(id, None) is not None:
            ray.util.remove_placement_group(on_ray(id))

    def rows(self, id: str = "") -> list[dict[str, Any]]:
        return [{**row, "state": self._state(id_)} for id_, row in self._rows.items() if id in ("", id_)]

    def _state(self, id_: str) -> str:
        return ray.util.placement_group_table(on_ray(id_))["state"] if id_ in self.owners else "REMOVED"
