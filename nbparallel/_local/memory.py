"""Giving memory back after a burst, since a dictionary does not shrink by itself."""

from __future__ import annotations

from typing import Any

_WORTHWHILE = 20_000  # entries


class HighWater:
    def __init__(self) -> None:
        self._peak = self._last = 0

    def has_receded(self, level: int) -> bool:
        """True once, when a table that was large is nearly empty again, and has stopped shrinking."""
        self._peak = max(self._peak, level)
        receded = self._peak >= _WORTHWHILE and self._last <= level <= self._peak // 100
        self._last = level
        if receded:
            self._peak = level
        return receded


def compact(*tables: dict[Any, Any]) -> None:
    """In place, so no other thread may be using them."""
    for table in tables:
        items = list(table.items())
        table.clear()
        table.update(items)
