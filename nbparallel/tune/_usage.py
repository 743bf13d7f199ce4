"""The machine's load while a trial runs."""

from __future__ import annotations

import threading
from collections import Counter

from .._api.options import number
from .._hardware.gpus import find_gpus
from .._hardware.sampler import Sampler
from .._threads import new_lock


class UtilMonitor(threading.Thread):
    """Samples CPU, memory and the GPUs that this process sees, every `delay` seconds, until `stop()`."""

    def __init__(self, start: bool = True, delay: float = 0.7) -> None:
        super().__init__(name="nbparallel-usage", daemon=True)
        self.delay = number("delay", delay, least=0.001)
        self._sampler = Sampler(gpu.uuid for gpu in find_gpus(None))
        self._sums: dict[str, float] = {}
        self._counts: Counter[str] = Counter()
        self._cpu: float | None = None
        self._reading = new_lock()
        self._ended = threading.Event()
        if start:
            self.start()

    @property
    def stopped(self) -> bool:
        return self._ended.is_set() or not self.is_alive()

    def run(self) -> None:
        while not self._ended.wait(self.delay):
            self._sample()

    def _sample(self) -> None:
        with self._reading:
            reading = self._sampler.read()
            # The system counts CPU time in ticks. Between two of them, the last figure stands.
            while reading.cpu is None and self._cpu is None and not self._ended.wait(0.005):
                reading = self._sampler.read()
            self._cpu = self._cpu if reading.cpu is None else reading.cpu
            figures = {
                "cpu_util_percent": self._cpu,
                "ram_util_percent": _percent(reading.memory_used, reading.memory_total),
            }
            for index, gpu in enumerate(reading.gpus):
                figures[f"gpu_util_percent{index}"] = gpu["utilization"]
                figures[f"vram_util_percent{index}"] = _percent(gpu["memory_used"], gpu["memory_total"])
            for name, figure in figures.items():
                if figure is not None:
                    self._sums[name] = self._sums.get(name, 0.0) + figure
                    self._counts[name] += 1

    def get_data(self) -> dict[str, dict[str, float]]:
        """`{"perf": {...}}`: means since the last call, from 0 to 100. Empty unless it is running."""
        if self.stopped:
            return {}
        with self._reading:
            if not self._sums:
                self._sample()
            means = {name: total / self._counts[name] for name, total in self._sums.items()}
            self._sums.clear()
            self._counts.clear()
        return {"perf": means}

    def stop(self) -> None:
        self._ended.set()


def _percent(used: float | None, total: float | None) -> float | None:
    return None if used is None or not total else 100 * used / total
