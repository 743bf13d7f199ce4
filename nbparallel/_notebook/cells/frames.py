"""Saying so when a change does not cross between a data frame and an array on the same memory.

A frame travels as one value, so on the engine it shares its memory with nothing.
"""

from __future__ import annotations

from collections.abc import Set
from typing import Any

from ..._values.library import rules_of
from ..._values.memory import as_bytes, span_of
from ..._values.walker import only


def _memory(value: Any) -> list[Any]:
    rules = rules_of(value)
    return [value] if rules.is_block(value) else rules.hidden_memory(value)


def _differs(old: Any, new: Any) -> bool:
    """A block that has kept its layout was written in place. One that has not was replaced, and shares nothing."""
    is_alike = old.shape == new.shape and old.dtype == new.dtype
    return is_alike and not (as_bytes(old.copy()) == as_bytes(new.copy())).all()


class SharedMemory:
    """Make it before the changes are set, and ask it afterwards."""

    def __init__(self, changed: list[Any], values: dict[str, Any]) -> None:
        self._blocks = only(obj for obj in changed if rules_of(obj).is_block(obj))
        self._frames = [(obj, _memory(obj)) for obj in changed if rules_of(obj).travels_apart]
        is_worth_it = self._frames or self._blocks
        self._named = {name: value for name, value in values.items() if is_worth_it and rules_of(value).is_data}

    def out_of_step(self, used: Set[str]) -> list[str]:
        """The names that missed a change. `used` are those that the cell, or code beside it, has read."""
        names = [
            name
            for name, value in self._named.items()
            if name in used
            and any(self._blocks.covers_part_of(span_of(a)) for a in rules_of(value).hidden_memory(value))
        ]
        for frame, before in self._frames:
            if self._sharers(before, frame):
                pairs = zip(before, _memory(frame), strict=False)
                names += self._sharers([old for old, new in pairs if _differs(old, new)], frame)
        return list(dict.fromkeys(names))

    def _sharers(self, arrays: list[Any], frame: Any) -> list[str]:
        """The other names whose values lie on those arrays of a frame's."""
        memory = only(arrays)
        return [
            name
            for name, value in self._named.items()
            if value is not frame
            and not rules_of(value).copies_on_write(value)
            and any(memory.covers_part_of(span_of(array)) for array in _memory(value))
        ]
