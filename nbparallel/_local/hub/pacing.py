"""How the hub waits between turns.

A wake-up costs more than a short task does. So the hub stays awake while somebody waits for one quick
answer, and lets work pile up while nobody needs any.
"""

from __future__ import annotations

import select
import time

from .scheduler import Scheduler

_FEW = 4  # tasks
_FLOOD = 16  # messages from the kernel, over turns that each brought several
_FLOOD_NAP, _SHORTEST_NAP, _LONGEST_NAP = 0.003, 0.001, 0.03  # seconds
_AMPLE = 5000  # tasks; more in the queue make no engine busier
_BRISK, _WINDOW = 300, 0.1  # that many tasks end in that many seconds
_BYTES_EACH = 100  # about, for a small task
_ALERT = 0.1  # seconds without a nap, after an engine has had to wait for the hub


class Pacer:
    """`kernel` is the descriptor by which the kernel can end a nap."""

    def __init__(self, scheduler: Scheduler, kernel: int) -> None:
        self._scheduler, self._board = scheduler, scheduler.board
        self._kernel = select.poll()
        self._kernel.register(kernel, select.POLLIN)
        self._streak = self._tasks = 0
        self._alert_until = self._window_end = 0.0
        self._ended = self._ended_before = self._credit = 0
        self.expectant = False  # the next event is likely to come at once

    def engine_waits(self) -> None:
        self._alert_until = self._board.now + _ALERT

    def tasks_ended(self, count: int) -> None:
        if self._board.now > self._window_end:
            self._window_end, self._ended_before, self._ended = self._board.now + _WINDOW, self._ended, 0
        self._ended += count
        self._credit += count

    def intake(self) -> int | None:
        """How many bytes to read from the kernel, if not all.

        While short tasks end briskly, new ones are taken no faster. The kernel then leaves its core to the engines,
        and the queue, whose memory Python can seldom give back whole, stays short.
        """
        credit, self._credit = self._credit, 0
        if len(self._board.tasks) < _AMPLE or self._ended_before < _BRISK:
            return None
        time.sleep(_FLOOD_NAP)
        return (credit + 1) * _BYTES_EACH

    def after_turn(self, messages: int) -> None:
        """`messages` came from the kernel in this turn."""
        tasks = len(self._board.tasks)
        self._streak = self._streak + messages if messages > 1 else 0
        # A lone task is soon done, and its result is often answered with the next one.
        self.expectant = bool(messages) and tasks <= _FEW if tasks else 0 < self._tasks <= _FEW
        self._tasks = tasks
        if tasks <= _FEW or self._board.now < self._alert_until:
            return
        if self._streak > _FLOOD:
            self._streak = 0
            time.sleep(_FLOOD_NAP)
        elif (seconds := min(self._scheduler.slack() / 2, _LONGEST_NAP)) > _SHORTEST_NAP:
            self._kernel.poll(int(seconds * 1000))
