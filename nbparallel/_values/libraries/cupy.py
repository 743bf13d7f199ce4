"""CuPy."""

from __future__ import annotations

import sys
from typing import Any

from ..library import GpuMemory, Library


class Allocator(GpuMemory):
    """Its pool answers for the current card."""

    def _on_each_card(self, method: str) -> list[Any]:
        cupy, answers = sys.modules["cupy"], []
        for index in range(cupy.cuda.runtime.getDeviceCount() if cupy.cuda.is_available() else 0):
            with cupy.cuda.Device(index):
                answers.append(getattr(cupy.get_default_memory_pool(), method)())
        return answers

    def in_use(self) -> int:
        return sum(self._on_each_card("used_bytes"))

    def taken(self) -> int:
        return sum(self._on_each_card("total_bytes"))

    def finish(self) -> None:
        for index, size in enumerate(self._on_each_card("total_bytes")):
            if size:
                sys.modules["cupy"].cuda.Device(index).synchronize()

    def release(self) -> None:
        self._on_each_card("free_all_blocks")


LIBRARY = Library(uses_gpus=True, gpu_memory=Allocator())
