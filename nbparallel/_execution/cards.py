"""How the processes of a runtime share the GPUs.

Libraries learn from environment variables which cards they may use, and how much of them to take in advance.
An engine sets the first to the cards that it holds. The second is only ever a default: the user's value wins.

When work ends, its cards count as free, so the engine hands their memory back. TensorFlow and JAX cannot
do that, so an engine in which they keep much has to end.
"""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Iterator, Mapping

from .. import _runtime, _words
from .._hardware import amd, gpus
from .._values.library import GpuMemory, library_of
from ..exceptions import ResourceError
from . import context
from .garbage import collector
from .leftovers import cleaner

CUDA, HIP, ROCR, ORDER = "CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"

# For each library that takes most of a card in advance: the variable that stops it, with the value,
# and the others by which a user says how much it is to take.
_GROWTH = {
    "tensorflow": ("TF_FORCE_GPU_ALLOW_GROWTH", "true", ()),
    "jax": ("XLA_PYTHON_CLIENT_PREALLOCATE", "false", ("XLA_PYTHON_CLIENT_MEM_FRACTION", "XLA_CLIENT_MEM_FRACTION")),
}
_ALLOCATORS = ("torch", "cupy", "tensorflow", "jax")
_LITTLE = 64 << 20  # bytes; far less than any process needs on a card, so not worth the time
_MOST_KEPT = 1 << 30  # bytes that an idle engine may be unable to hand back


def _growth(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that the user has left to us."""
    return {name: value for name, value, others in _GROWTH.values() if environment.keys().isdisjoint([name, *others])}


def _memory_of(packages: tuple[str, ...]) -> Iterator[GpuMemory]:
    return filter(None, (library_of(package).gpu_memory for package in packages if package in sys.modules))


def leave_room_for_engines() -> None:
    """In the kernel, whose libraries would otherwise take the card that an engine is about to get."""
    if not gpus.has_driver():
        return
    defaults = _growth(os.environ)
    os.environ.update(defaults)
    for package, (name, _, _) in _GROWTH.items():
        if name in defaults and any(memory.has_taken_all() for memory in _memory_of((package,))):
            warnings.warn(
                f"{package} has already taken most of this process's GPU memory, so an engine on the same card may "
                f"run out. Restart, and load nbparallel before {package} first uses a GPU.",
                stacklevel=2,
            )


class Variables:
    """Those that an engine sets for its cards."""

    def __init__(self, place: context.Place) -> None:
        self._place = place
        self._is_at_work = False

    def over(self, given: Mapping[str, str]) -> dict[str, str]:
        """`given` is the environment of the submitter, with the `env_vars` of the work."""
        place, explicit = self._place, dict(self._place.demand.env)
        ours = {name: value for name, value in place.env.items() if name in (CUDA, ORDER)}
        if CUDA in explicit:
            ours = {name: value for name, value in ours.items() if name not in explicit}
        elif ours.get(CUDA):
            if not (place.actor and self._is_at_work) and HIP not in explicit:  # an actor has its cards for life
                _check_still_allowed(given)
            if ORDER in ours and given.get(ORDER, ours[ORDER]) != ours[ORDER]:  # our numbers mean other cards then
                ours = {CUDA: gpus.by_uuid(ours[CUDA])}
        visible = ours.get(CUDA, given.get(CUDA, ""))
        if HIP not in explicit and (HIP in given or ROCR in given or amd.has_driver()):
            ours[HIP] = visible or "-1"  # it wins over CUDA's, and some versions take "" for all cards
        if visible:
            ours.update(_growth(given))
        self._is_at_work = True
        return ours


def _check_still_allowed(given: Mapping[str, str]) -> None:
    """A runtime finds its cards at its start. A cluster's are not the kernel's to choose."""
    devices = _runtime.current.description.get("devices") if _runtime.current else None
    if devices and (ruled_out := gpus.ruled_out(devices.split(","), given)):
        settings = _words.listed(f"{name}={given[name]!r}" for name in (CUDA, HIP, ROCR) if name in given)
        raise ResourceError(
            f"{settings} rules out GPU {_words.listed(ruled_out)}, which this runtime had already taken. "
            "To follow it, restart the runtime: nbparallel.shutdown()."
        )


class Returner:
    def __init__(self) -> None:
        self._lasting = 0  # bytes that were still in use after the last collection

    def _memories(self) -> list[GpuMemory]:
        place = context.place
        may_have_cards = place is not None and place.actor is None and (place.demand.gpus or place.demand.env)
        return list(_memory_of(_ALLOCATORS)) if may_have_cards else []

    def hand_back(self) -> None:
        """Free the GPU memory of work that has ended."""
        memories = self._memories()
        try:
            for memory in memories:
                memory.finish()
            self._lasting = min(self._lasting, in_use := sum(memory.in_use() for memory in memories))
            if in_use > self._lasting + _LITTLE:
                collector.collect()
                self._lasting = sum(memory.in_use() for memory in memories)
            for memory in memories:
                if memory.taken() > memory.in_use() + _LITTLE:
                    memory.release()
        except Exception:  # after a device-side assert or a bad address, every call to the card fails
            cleaner.is_spoiled = True

    def keeps_much(self) -> bool:
        """Whether, even so, much stays taken for as long as this process lives."""
        self.hand_back()
        return cleaner.is_spoiled or sum(memory.taken() for memory in self._memories()) >= _MOST_KEPT


returner = Returner()
