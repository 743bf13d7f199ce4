"""The mark on an output that is only true while this kernel lives."""

from __future__ import annotations

import uuid
from typing import Any, NamedTuple

KEY = "nbparallel"  # in an output's metadata
KERNEL = uuid.uuid4().hex  # a restarted kernel keeps its id, but not this


class Mark(NamedTuple):
    ended: str = "The kernel ended before this had finished. It was last heard of like this:"
    replaces: bool = False  # or else `ended` is a heading over the text that was shown
    state: str = ""  # of the cell, in a few words that stay in view
    is_work: bool = True  # more is to come, which is not so of a widget


def once_ended(data: dict[str, Any], mark: dict[str, Any]) -> dict[str, Any]:
    """What to show in place of `data`."""
    return {"text/plain": mark["ended"] if mark["replaces"] else f"{mark['ended']}\n{data.get('text/plain', '')}"}
