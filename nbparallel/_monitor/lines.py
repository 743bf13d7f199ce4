"""Joins writes into whole lines, so that tasks which print at once do not garble each other."""

from __future__ import annotations

from collections.abc import Callable

from .events import Output

_PATIENCE = 0.1  # seconds for which half a line is held back
_LONGEST = 65536


class LineJoiner:
    def __init__(self, deliver: Callable[[Output], None]) -> None:
        self._deliver = deliver
        self.partial: dict[int, tuple[Output, float]] = {}  # by task

    def add(self, output: Output, now: float) -> None:
        held, since = self.partial.pop(output.task, (None, now))
        if held is not None and held.stream == output.stream:
            output.text = held.text + output.text
        elif held is not None:
            self._deliver(held)
        cut = len(output.text) if len(output.text) > _LONGEST else output.text.rfind("\n") + 1
        if rest := output.text[cut:]:
            half = Output(output.origin, output.task, output.stream, rest, output.engine)
            self.partial[output.task] = half, now if cut else since
        if cut:
            output.text = output.text[:cut]
            self._deliver(output)

    def flush(self, task: int) -> None:
        if task in self.partial:
            self._deliver(self.partial.pop(task)[0])

    def flush_old(self, now: float) -> None:
        for task in [task for task, (_, since) in self.partial.items() if now - since >= _PATIENCE]:
            self.flush(task)
