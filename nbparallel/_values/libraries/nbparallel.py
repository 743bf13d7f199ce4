"""Our own types. What they hold is machinery, and no part of the notebook's data."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..library import Library
from ..rules import Fixed, Frozen


class Handle(Frozen):
    """It pickles the same whatever has been done with it."""

    is_opaque = True

    def parts(self, value: Any) -> Iterable[Any]:
        return [vars(value).get("__wrapped__")]


class ActorHandle(Handle):
    def parts(self, value: Any) -> Iterable[Any]:
        """A call sends the actor the globals that its class reads."""
        return [value._nbp.follower and value._nbp.follower.cls]


LIBRARY = Library(
    {
        **dict.fromkeys(("ObjectRef", "Packed", "NanStandIn"), Fixed()),
        **dict.fromkeys(("RemoteFunction", "ActorClass", "_Environment", "Runs"), Handle()),
        "ActorHandle": ActorHandle(),
    }
)
