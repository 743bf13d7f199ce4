"""A module's table of settings, which a notebook may have under a name of its own, as in `from os import environ`."""

from __future__ import annotations

from typing import Any

from .rules import Hasher, Rules, Snapshot
from .sentinels import attribute_of


class Holder(Rules):
    """In a cell it is the process's own, since a change to a copy would reach no other code.

    Its changes come back as settings. A task's argument or result is a copy, as is any other instance of its class.
    """

    def __init__(self, module: str, name: str) -> None:
        self._place = module, name

    def reduce_in_cell(self, value: Any) -> Any:
        return (attribute_of, self._place) if value is attribute_of(*self._place) else NotImplemented

    def snapshot(self, value: Any, hasher: Hasher) -> Snapshot:
        return Snapshot() if value is attribute_of(*self._place) else super().snapshot(value, hasher)
