"""Starting the tasks of a cell that has been packed: one for each of its parts, or a leader for a long sweep."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass

from ..._api import code, frontend, lifecycle
from ..._execution.asking import Line
from ..._pickling import dumps
from ..._refs import ObjectRef
from .. import stop
from ..outputs import Cell
from ..routing import Router
from ..transfer.lineage import Lineage
from . import body, leading
from .batched import BatchedWork
from .course import Request, Variables
from .places import AnyEngine, Place
from .spread import Spread
from .work import Work


@dataclass
class Launch:
    router: Router
    cell: Cell
    name: str  # of its tasks
    place: Place
    spread: Spread
    timeout: float | None
    points: list[Variables]

    def start(self, work: Work, request: Request, inputs: ObjectRef) -> None:
        """Each task goes into `work` as it is submitted."""
        needed = [ref for need in work.needs for ref in need.refs]
        after = [ref for other in work.after for ref in other.refs]
        if len(self.points) > 1 and (work.needs or work.after):
            # One task does the waiting and the gathering, or each point would for each earlier point.
            with self._on_behalf_of(self.cell):
                gather = self.place.launcher({"name": self.name})
                work.helpers.append(inputs := gather(0, (body.Gather(request), inputs, *needed), after))
            request, needed, after = dataclasses.replace(request, lineage=Lineage()), [], []
        if isinstance(work, BatchedWork):
            with self._on_behalf_of(self.cell):
                work.launch(self._orders(request, inputs), work.helpers)
        else:
            self._start_each(work, request, [inputs, *needed], after)

    def _start_each(self, work: Work, request: Request, arguments: list[ObjectRef], after: list[ObjectRef]) -> None:
        launch, spread = self.place.launcher({"name": self.name, "timeout": self.timeout}), self.spread
        muted = self.cell.outputs.fork(is_muted=True) if spread.is_muted(1) else self.cell
        for task in range(spread.count):
            with stop.allowed():  # between two tasks, since a sweep may have very many
                own = dataclasses.replace(request, task=spread.number(task))
                own.point = self.points[task] if self.points else None
            with self._on_behalf_of(muted if spread.is_muted(task) else self.cell):
                work.refs.append(launch(task, (own, *arguments), after))

    def _orders(self, request: Request, inputs: ObjectRef) -> leading.Orders:
        assert isinstance(self.place, AnyEngine) and isinstance(request.line, Line)
        runtime, packed = lifecycle.runtime(), dumps(request)
        packed.summary = f"code of cell [{self.cell.count}]"
        return leading.Orders(
            cell=request.cell,
            line=request.line,
            request=runtime.put(packed, frontend.origin(runtime), internal=True),
            inputs=inputs,
            surroundings=code.surroundings(runtime),
            options={**self.place.resources, "name": self.name},
            points=[(self.spread.number(task), point) for task, point in enumerate(self.points)],
            outlives_failures=self.spread.outlives_failures,
        )

    @contextlib.contextmanager
    def _on_behalf_of(self, cell: Cell) -> Iterator[None]:
        token = frontend.chosen_origin.set(self.router.announce(cell, lifecycle.runtime()))
        try:
            yield
        finally:
            frontend.chosen_origin.reset(token)
