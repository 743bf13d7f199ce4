"""The last few minutes of CPU, memory and GPU readings."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._threads import run_soon

if TYPE_CHECKING:
    from .._hardware.sampler import ProcessSampler, Reading, Sampler

_WATCHED_PERIOD, _UNWATCHED_PERIOD = 0.9, 5.0  # seconds
_WATCH_LASTS = 5.0
SAMPLES = 120


class History:
    """It samples on another thread, because a driver can take seconds to answer."""

    def __init__(self, read_gpus: Callable[[], list[dict[str, Any]]], is_busy: Callable[[], bool]) -> None:
        self.readings: deque[Reading] = deque(maxlen=SAMPLES)
        self.processes: dict[int, tuple[float | None, int]] = {}
        self._read_gpus, self._is_busy = read_gpus, is_busy
        self._samplers: tuple[Sampler, ProcessSampler] | None = None
        self._pids: list[int] = []
        self._sampled_at = time.monotonic()
        self._watched_until = 0.0
        self._sampling = False

    def watch(self, pids: list[int]) -> None:
        """Somebody is looking: for a while, sample more often, and these processes too."""
        self._pids, self._watched_until = pids, time.monotonic() + _WATCH_LASTS

    def tick(self) -> None:
        now = time.monotonic()
        watched = now < self._watched_until
        if not self._sampling and now - self._sampled_at >= (_WATCHED_PERIOD if watched else _UNWATCHED_PERIOD):
            self._sampled_at = now
            if watched or self.readings or self._is_busy():  # the history begins with the first long task or look
                self._sampling = True
                run_soon(lambda: self._sample(self._pids if watched else []))

    def _sample(self, pids: list[int]) -> None:
        from .._hardware.sampler import ProcessSampler, Sampler

        try:
            machine, processes = self._samplers = self._samplers or (Sampler(), ProcessSampler())
            self.processes = processes.read(pids)
            reading = machine.read()
            reading.gpus = self._read_gpus()
            self.readings.append(reading)
        finally:
            self._sampling = False
