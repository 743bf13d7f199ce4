"""The launching side of a group: introducing its ranks to each other, and watching them for a failure."""

from __future__ import annotations

import contextlib
import queue
import re
import time
from collections.abc import Callable, Collection, Sequence

from .. import _threads
from .._api import lifecycle, waiting
from .._api.actors import ActorHandle, kill
from .._refs import ObjectRef
from ..exceptions import ActorDiedError, NbparallelError, RuntimeDiedError
from . import _rank
from ._roles import Meeting, Role

_CAUSE_PATIENCE = 4.0  # seconds for which an error that only echoes another waits for that one
_ECHO_CLASSES = {
    *("AbortedError", "CancelledError", "DeadlineExceededError", "UnavailableError"),  # TensorFlow
    *("DistBackendError", "DistNetworkError", "DistStoreError"),  # torch
    *("BrokenBarrierError", "ConnectionError"),
}
_ECHO_TEXT = re.compile(r"(closed|reset) by peer|broken pipe|gloo/transport|NCCL communicator was aborted", re.I)


def call(rank: ActorHandle, name: str, function: Callable[..., object], *args: object) -> ObjectRef:
    ref: ObjectRef = rank.__ray_call__.options(name=name).remote(function, *args)
    return ref


def connect(ranks: Sequence[ActorHandle], meeting: Meeting) -> list[ObjectRef]:
    """Give each rank the variables by which its framework finds the others."""
    members = list(zip(ranks, meeting.roles, strict=True))
    addresses = [call(rank, str(role), _rank.claim_address) for rank, role in members]
    return [call(rank, str(role), _rank.join, meeting, role, *addresses) for rank, role in members]


def end(ranks: Sequence[ActorHandle]) -> None:
    for rank in ranks:
        with contextlib.suppress(NbparallelError):  # the runtime has ended, and so has the rank
            kill(rank)


def is_echo(error: BaseException) -> bool:
    """Whether a rank raised this only because it lost another."""
    if isinstance(error, ActorDiedError):
        return False
    return any(kind.__name__ in _ECHO_CLASSES for kind in type(error).__mro__) or bool(_ECHO_TEXT.search(str(error)))


class Outcomes:
    """The ends of one call on each rank, in the order in which they happen."""

    def __init__(self, calls: dict[Role, ObjectRef]) -> None:
        self._runtime = lifecycle.runtime()
        self._ended: queue.SimpleQueue[ObjectRef] = queue.SimpleQueue()
        self.pending = {ref: role for role, ref in calls.items()}
        self.errors: dict[Role, Exception] = {}
        for ref in calls.values():
            self._runtime.on_ready(ref, self._ended.put)

    def wait(self, until: Callable[[], object], seconds: float = float("inf")) -> None:
        deadline = time.monotonic() + seconds
        with waiting.Wait(self._runtime, list(self.pending)) as meanwhile:
            while self.pending and not until() and time.monotonic() < deadline:
                try:
                    self._take(_threads.take(self._ended, waiting.SLICE))
                except queue.Empty:
                    meanwhile()

    def _take(self, ref: ObjectRef) -> None:
        role = self.pending.pop(ref)
        if self._runtime.ended:
            raise RuntimeDiedError(self._runtime.ended)
        try:
            self._runtime.read(ref)
        except ActorDiedError as error:
            # One that the script itself raised, about some actor of its own, has its rank already.
            self.errors[role] = error if hasattr(error, "cause") else ActorDiedError(f"[{role}] {error}")
        except Exception as error:
            self.errors[role] = error

    def finished(self, roles: Collection[Role]) -> bool:
        return not any(role in roles for role in self.pending.values())

    def first_real_error(self) -> Exception:
        """A rank that loses its peer can report before the peer does."""
        self.wait(lambda: not all(map(is_echo, self.errors.values())), _CAUSE_PATIENCE)
        return min(self.errors.values(), key=is_echo)
