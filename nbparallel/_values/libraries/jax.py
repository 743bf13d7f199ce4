"""JAX."""

from __future__ import annotations

import sys
from typing import Any

from ..library import GpuMemory, Library
from ..settings import ABSENT, Items, Setters, Settings
from .numpy import array_identity


class Config(Settings):
    per_thread = True  # its context managers are

    def read(self) -> Items:
        return dict(self.module.config.values)

    def write(self, changes: Items) -> None:
        known = self.read()  # some flags are defined by modules that load later
        for name, value in changes.items():
            if name in known and value is not ABSENT:
                self.module.config.update(name, value)


class Allocator(GpuMemory):
    """Its pool only ever grows."""

    def _cards(self) -> list[Any]:
        if not sys.modules["jax._src.xla_bridge"].backends_are_initialized():
            return []
        return [device for device in sys.modules["jax"].local_devices() if device.platform == "gpu"]

    def taken(self) -> int:
        figures = [card.memory_stats() or {} for card in self._cards()]
        return sum(max(each.get("pool_bytes", 0), each.get("peak_bytes_in_use", 0)) for each in figures)

    def has_taken_all(self) -> bool:
        return bool(self._cards())


LIBRARY = Library(
    uses_gpus=True,
    gpu_memory=Allocator(),
    identity=array_identity,
    settings=[Config("jax.config")],
    setters=[Setters("jax", holders="config Config")],
    is_heavy=True,
    loads_by_settings=True,
)
