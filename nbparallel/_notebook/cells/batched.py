"""The kernel's side of a long sweep, whose points travel in batches. `leading.py` is the engines' side."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Sequence

from ..._api import lifecycle, options
from ..._api.functions import RemoteFunction
from ..._refs import ObjectRef
from ..._threads import run_soon
from ...exceptions import NbparallelError, TaskCancelledError
from . import leading
from .work import Work, failure, read_outcome

FEWEST_POINTS = 100  # below that, a leader costs more than it saves
# As a cell that holds no CPU, it gets the engine of cells.
_LEADER = RemoteFunction(leading.lead, {"max_retries": 0, "own_streams": True, "spare_threads": True, "num_cpus": 0})


class BatchedWork(Work):
    """Its one ref is the leader's. Its results are those of the points, as with a task for each."""

    _count, _outlives_failures = 0, False

    @functools.cached_property
    def awaited(self) -> list[ObjectRef]:
        """The leader until it has begun, and then the batches that it has last told of."""
        return list(self.refs)

    def launch(self, orders: leading.Orders, awaited: Sequence[ObjectRef]) -> None:
        self._count, self._outlives_failures = len(orders.points), orders.outlives_failures
        options.check_feasible(lifecycle.runtime(), orders.batch_task()._plan)
        stream = _LEADER.options(name=orders.options["name"])._submit((orders, *awaited), {})
        self.refs.append(stream.completed())

    def watch(self) -> None:
        leader = self.refs[0]
        run_soon(lambda: self._follow(leader))

    def _follow(self, leader: ObjectRef) -> None:
        try:
            self._hear(leader)
            with self.lock:
                if self.ending is None:
                    self._conclude_with(leader)
        except Exception as error:  # or else the cell would be pending for ever
            self.end(failure(error))

    def _hear(self, leader: ObjectRef) -> None:
        heard = 0
        with contextlib.suppress(NbparallelError):  # the runtime has ended, as the leader's ref will say
            while items := leader._runtime.next_items(leader, heard).result():
                heard += len(items)
                for item in _ready(items):
                    self._take(item._runtime.read(item))
            _ready([leader])

    def _take(self, news: leading.News) -> None:
        _ready(list(news.ended.values()))
        with self.lock:
            if self.ending is None:
                self.awaited[:] = news.batches
                for place, ref in news.ended.items():
                    self._record(place, ref)
                self._tell()

    def _conclude_with(self, leader: ObjectRef) -> None:
        if unfinished := [place for place in range(self._count) if place not in self.results]:
            error = read_outcome(leader)
            assert isinstance(error, Exception)
            if self.first_error is not None and not self._outlives_failures:
                error = TaskCancelledError("The point was cancelled, since another had failed.")
            else:
                self._cancel_orphans()  # batches whose leader has died, and whose points count as failed
            self.first_error = self.first_error or error
            self.results.update(dict.fromkeys(unfinished, error))
        self._conclude()

    def _unfinished(self) -> dict[int, ObjectRef]:
        return dict(enumerate(self.refs))

    def release(self) -> None:
        self.awaited.clear()
        super().release()

    def give_up(self) -> None:
        """The leader does that itself, once it has told of the points that had finished."""

    def has_failed(self) -> bool:
        return self.first_error is not None or super().has_failed()

    def processes(self) -> dict[int, int]:
        """Those that run a batch, each under its own number."""
        if self.ending is not None or self.line is None:
            return {}
        leader = self.refs[0]
        rows = (row for row in leader._runtime.query("engines") if row["task"] != f"{leader._id:x}")
        ours = (row for row in rows if (row["origin"], row["task_name"]) == (self.line.origin, leader._name))
        return {row["pid"]: row["pid"] for row in ours if row["pid"]}

    def is_running(self, task: int) -> bool:
        return task in self.processes()


def _ready(refs: list[ObjectRef]) -> list[ObjectRef]:
    return refs and refs[0]._runtime.wait(refs, len(refs), None, False, lambda: None)
