"""What an engine is asked to do for a cell, and the plain way to do it."""

from __future__ import annotations

import contextvars
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ..._execution import output
from ..._execution.asking import AnyLine, Line, Listener
from ..._execution.settings import changes
from ..._refs import ObjectRef
from ..transfer.lineage import Lineage
from ..transfer.outcomes import Outcome, Stop
from ..transfer.parcels import Parcel, Token
from . import interpreter, questions
from .drawing import Start
from .homes import Homes

if TYPE_CHECKING:
    from ..cache.files import FileWatch
    from ..cache.policy import Caching

Variables = Parcel | dict[str, Any]  # the loop variables of a sweep's point; as they are, if all are plain


@dataclass
class Request:
    program: interpreter.Program
    cell: int
    key: str  # equal when the same cell runs again
    lineage: Lineage
    starts: dict[str, Start]  # of the global random generators, by package
    task_salt: int  # for the random streams of the tasks that it submits
    imports_anew: bool  # something that the notebook has not imported
    needs: set[str]
    assigns: set[str]
    definite: set[str]
    sure: set[str]  # the names for which later cells are sent no older value
    changed: set[str]
    absent: set[str]  # read, but not in the notebook
    unsent: set[str]  # those of them that are there after all, but cannot be pickled
    modules: list[str]
    homes: Homes
    uses_shell: bool
    out: list[str] | None
    in_place: bool  # whether changes to inputs go back
    count: int | None
    watched: changes.Watched | None  # None if its settings stay where it runs
    setters: list[ObjectRef]  # the outcomes of pending cells whose settings it starts from, oldest first
    line: AnyLine
    can_stop: bool
    can_recover: bool
    has_timeout: bool
    caching: Caching | None
    task: int = 1
    point: Variables | None = None


class Course:
    """How a cell's namespace gets from before to after. This one runs its code."""

    def __init__(self, request: Request, namespace: dict[str, Any], earlier: changes.Changes) -> None:
        """`earlier` are the settings of pending cells that it starts from."""
        self.request, self.namespace, self.earlier = request, namespace, earlier
        self.last: object = None  # the value that it showed
        self.stop: Stop | None = None
        self.replaced: list[tuple[Any, Any]] = []  # inputs, and the objects that have taken their places
        self.remarks: list[str] = []
        self.files: FileWatch | None = None  # what a cached cell has opened
        self.listener = Listener(request.line, lambda question: questions.answer(question, namespace, request.task))
        if not request.can_stop:
            self.listener.on_stop = lambda: output.emit("stderr", f"nbparallel: {questions.RANKS_CANNOT_STOP}\n")

    def remark(self, text: str) -> None:
        """For the status line, from now on."""
        self.remarks.append(text)
        if isinstance(self.request.line, Line):
            self.request.line.say(text)

    def run(self) -> None:
        request, token = self.request, running.set(self)
        try:
            with self.listener.listening():
                self.last = interpreter.execute(request.program, self.namespace, request.uses_shell, request.count)
        except (KeyboardInterrupt, SystemExit):  # some trainers turn the first into the second
            if not (self.listener.stops and request.can_stop):
                raise
            self.stop = Stop.RAISED
        else:
            self.stop = Stop.HANDLED if self.listener.stops and request.can_stop else None
        finally:
            running.reset(token)
        output.flush_figures()

    def ended(self, outcome: Outcome, table: Mapping[Token, Any], error: BaseException | None) -> None:
        """It may amend the outcome, which after an error is what the cell had by then. `table` has its inputs."""
        outcome.remarks = self.remarks


running: contextvars.ContextVar[Course] = contextvars.ContextVar("course")
