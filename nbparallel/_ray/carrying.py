"""How a call's code and surroundings get to its engine.

They go inside the call where they fit, since Ray is slower to pass a stored object. But the surroundings of a
notebook are tens of kilobytes, which a long queue should not hold for each call, nor an actor get with each.
"""

from __future__ import annotations

import ray

from . import wire
from .tasks import Task
from .values import Slot, Stored

_MOST_QUEUED = 32 << 20  # bytes of copies in unfinished calls
_SMALL = 1024  # bytes; a ref takes about as much room


def carried(slots: list[Slot | None], task: Task, queued: int) -> list[Stored | wire.RayRef]:
    """What stands for each slot among the task's arguments. `queued` counts this process's unfinished calls."""
    known = task.actor.surroundings if task.actor else None
    needed = [slot if slot and slot.id != known else None for slot in slots]
    # Ray warns that an actor with stored arguments may fail to restart.
    is_crowded = queued * sum(map(_inline_size, needed)) > _MOST_QUEUED and not task.makes_actor
    return [_carried(slot, is_crowded) for slot in needed]


def _inline_size(slot: Slot | None) -> int:
    return len(slot.data) if slot and type(slot.data) is bytes else 0


def _carried(slot: Slot | None, is_crowded: bool) -> Stored | wire.RayRef:
    if slot is None:
        return b""
    if is_crowded and _inline_size(slot) > _SMALL:
        slot.keeps = slot.keeps or ray.put(slot.data)
        return slot.keeps
    return slot.data
