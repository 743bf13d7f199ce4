"""Readings of each node. A reader keeps its node from being scaled down, so it lives only while somebody looks."""

from __future__ import annotations

import contextlib
import time
from concurrent.futures import Future
from typing import Any

import ray
from msgspec.structs import asdict

from .._hardware.gpus import find_gpus, read_gpu
from .._hardware.sampler import Sampler
from . import nodes

_PERIOD, _INTEREST_LASTS = 1.0, 60.0  # seconds


class Reader:
    def __init__(self, gpu_count: int) -> None:
        self._sampler, self._gpus = Sampler(), find_gpus(gpu_count)

    def read(self) -> dict[str, Any]:
        machine = self._sampler.read()
        gpus = [{"id": gpu.id, "uuid": gpu.uuid or None, **read_gpu(gpu.uuid)} for gpu in self._gpus]
        return {**asdict(machine), "gpus": gpus}


class Readers:
    def __init__(self) -> None:
        self.readings: dict[str, dict[str, Any]] = {}  # by node; empty where the reader failed
        self._class: Any = ray.remote(Reader)
        self._readers: dict[str, Any] = {}
        self._asked: dict[str, Future[dict[str, Any]]] = {}
        self._wanted_until = self._next = 0.0

    def wanted(self) -> None:
        self._wanted_until = time.monotonic() + _INTEREST_LASTS

    def tick(self, living: dict[str, nodes.Node]) -> None:
        now = time.monotonic()
        if now > self._wanted_until:
            self.close()
            return
        for node_id, answer in list(self._asked.items()):
            if answer.done():
                self.readings[node_id] = {} if answer.exception() else answer.result()
                del self._asked[node_id]
        if now >= self._next:
            self._next = now + _PERIOD
            for node_id in living.keys() - self._asked.keys():
                if node_id not in self._readers:
                    placed = self._class.options(max_restarts=3, **nodes.on_node(node_id))
                    self._readers[node_id] = placed.remote(int(living[node_id]["Resources"].get("GPU", 0)))
                self._asked[node_id] = self._readers[node_id].read.remote().future()

    def close(self) -> None:
        for reader in self._readers.values():
            with contextlib.suppress(ray.exceptions.RayError):
                ray.kill(reader)
        self._readers, self._asked, self.readings, self._wanted_until = {}, {}, {}, 0
