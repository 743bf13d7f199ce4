"""What `%engine --ranks` reserves, and how it gets over a cell that failed on some of its ranks.

After each cell, every rank reports how it left it, and then settles with the reports of all. These are
calls on the ranks like the cells themselves, so no rank begins the next cell before all have left this
one. If a cell fails, the ranks that are still in it are interrupted. If they do not come out, or one
has died, the group is ended, and the next cell starts it afresh.
"""

from __future__ import annotations

import contextlib
import threading
import uuid
from collections.abc import Iterator
from typing import Any

from ... import _words
from ..._api import actors, frontend, lifecycle, objects, waiting
from ..._api.actors import ActorClass, ActorHandle, PreparedActor
from ..._api.options import ACTOR, check
from ..._refs import ObjectRef
from ..._threads import Flag, run_soon
from ...exceptions import ActorAlreadyExistsError, NbparallelError, ResourceError
from ...train import _group, _rank, _roles
from .engines import EngineGroup
from .graph import State
from .rank import Rank
from .remote_cell import RemoteCell
from .spread import Ranks, Spread
from .work import Work

_GRACE = 3.0  # seconds for the other ranks to end, or to fail, by themselves
_RECOVERY = {"": 10.0, "torch": 20.0, "tensorflow": 5.0}  # and then to come out; TensorFlow never does
_NO_CELL = -1  # an origin that neither Stop nor `%nbparallel cancel` reaches


@contextlib.contextmanager
def _outside_any_cell() -> Iterator[None]:
    token = frontend.chosen_origin.set(_NO_CELL)
    try:
        yield
    finally:
        frontend.chosen_origin.reset(token)


def _ended(refs: list[ObjectRef], seconds: float | None) -> bool:
    return not refs or len(refs[0]._runtime.wait(refs, len(refs), seconds, False, lambda: None)) == len(refs)


def _failed(refs: list[ObjectRef]) -> bool:
    return any(ref._runtime.state(ref)[0] == "failed" for ref in refs)


def _has_trouble(work: Work) -> bool:
    return work.first_error is not None or (work.ending is not None and work.ending.error is not None)


class _Turn:
    """A cell, between the settling before it and its own."""

    def __init__(self, remote: RemoteCell, before: list[ObjectRef], after: list[ObjectRef]) -> None:
        self.cell, self.work, self.before, self.after = remote.cell, remote.work, before, after
        self.watched = threading.Lock()
        self.over = Flag()


class RankGroup(EngineGroup):
    has_ranks = True

    def __init__(self, name: str, options: dict[str, Any], ranks: int, framework: str, servers: int) -> None:
        self._framework, self._size = framework, ranks
        self._roles = (
            _roles.tensorflow_roles(ranks, servers) if framework == "tensorflow" else _roles.torch_roles(ranks)
        )
        self._members: list[ActorHandle] = []  # the parameter servers too
        self._settled: list[ObjectRef] = []
        self._turns: list[_Turn] = []
        self._closed = self._has_run = False
        super().__init__(name, options)

    def _prepare(self) -> list[PreparedActor]:
        prepared = []
        for role in self._roles:
            options = {**self._options, "name": f"{self.name}.{role.rank}" if role.rank else self.name}
            options.update({"num_gpus": 0} if role.job == "ps" else {})
            prepared.append(ActorClass(Rank, check(options, ACTOR, "an engine"))._prepare((role.rank, self._size), {}))
        return prepared

    def start(self) -> None:
        try:
            self._members, self._prepared = actors.start_actors(self._prepared), []
        except ActorAlreadyExistsError:
            raise
        except ValueError as error:
            raise ResourceError(f"{self.name} cannot start: --cpus and --gpus are for each rank. {error}") from None
        self.handles, self._closed, self._has_run = self._members[: self._size], False, False
        self._names, self._code, self._pending, self._turns = {"rank", "world_size"}, [], [], []
        members = list(zip(self._members, self._roles, strict=True))
        self._settled = [_group.call(member, str(role), _rank.label, role) for member, role in members[1:]]
        if self._framework:
            self._settled += _group.connect(self._members, _roles.Meeting(self._roles, uuid.uuid4().hex))
        if self._framework == "torch":
            self._settled += [member.start_torch.remote() for member in self._members]
        elif self._framework == "tensorflow":
            self._settled += [member.start_tensorflow.remote(role.job == "ps") for member, role in members]

    def await_framework(self) -> None:
        """So that a missing one is an error of the `%engine` line. A group that waits for resources is left to it."""
        if _ended([member._nbp.ref for member in self._members], 0):
            objects.get(self._settled)

    def spread(self) -> Spread:
        self._make_ready()
        self.shares_streams = not self._has_run  # from then on their generators last, like their names
        return Ranks(self._size)

    def _make_ready(self) -> None:
        for turn in self._turns:
            if _has_trouble(turn.work) and _ended(turn.before, 0):
                with waiting.Wait(lifecycle.runtime(), (), cancels=False) as meanwhile:
                    while not turn.over.wait(waiting.SLICE):
                        meanwhile()
        self._turns = [turn for turn in self._turns if not turn.over.is_set()]
        if self._closed or _failed(self._settled):
            lost = sorted(self.own_names - {"rank", "world_size"})
            gone = f" These names were on its ranks, and are gone: {_words.listed(lost)}." if lost else ""
            frontend.active.note(f"Starting {self.name} afresh.{gone}")
            self.close()
            self._prepared = self._prepare()
            self.start()
            self.await_framework()

    def submitted(self, remote: RemoteCell) -> None:
        super().submitted(remote)
        self._has_run = True
        with _outside_any_cell():
            # The interrupt comes first, so that a rank does not also report its cut connection.
            standings = [rank.leave_cell.remote(remote.id, _GRACE + 0.5) for rank in self.handles]
            turn = _Turn(remote, self._settled, [member.settle.remote(*standings) for member in self._members])
        self._settled = turn.after
        remote.work.listeners.append(lambda _: self._watch(turn))
        self._turns = [*self._turns, turn]  # from now on, an earlier turn's recovery may cancel it

    def _watch(self, turn: _Turn) -> None:
        def recover() -> None:
            try:
                with contextlib.suppress(NbparallelError):  # the runtime has ended
                    self._recover(turn)
            finally:
                turn.over.set()

        state = turn.work.ending.state if turn.work.ending else State.PENDING
        # Without a framework nothing of ours makes a rank wait for another, so Stop costs no state.
        if state is State.FINISHED or (state is State.CANCELLED and not (self._framework and self._size > 1)):
            turn.over.set()
        elif _has_trouble(turn.work) and turn.watched.acquire(blocking=False):
            run_soon(recover)

    def _recover(self, turn: _Turn) -> None:
        work = turn.work
        _ended(turn.before, None)
        if not work.ended.wait(_GRACE):
            work.give_up()
        came_out = _ended(turn.after, _RECOVERY[self._framework])
        if self._closed or turn not in self._turns:
            return
        if came_out and not _failed(turn.after):
            if turn.after[0]._runtime.read(turn.after[0]):
                text = "stopped at different points, so check that their weights agree. Their names are kept"
                turn.cell.write("stderr", f"nbparallel: The ranks of {self.name} {text}, in a new process group.\n")
            return
        why = "a rank died" if came_out else "a rank was stuck where it could not be interrupted"
        turn.cell.write("stderr", f"nbparallel: {self.name} was ended, since {why}. The next cell starts it afresh.\n")
        for later in self._turns[self._turns.index(turn) + 1 :]:
            later.work.cancel(f"{self.name} was ended after {work.label}")
        self.close()

    def close(self) -> None:
        self._closed = True
        _group.end(self._members)
