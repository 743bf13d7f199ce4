"""The kernel's side of stopping a running cell, and of peeking into one. `_execution/asking.py` has the way there."""

from __future__ import annotations

import ast
import builtins
import contextlib
import copy
import time
from typing import Any

from ... import _words
from ..._execution.asking import ClusterLine, Line
from ..._pickling.pickler import to_bytes
from ..._pickling.watch import MISSING
from ...exceptions import GetTimeoutError, NbparallelError
from ..analysis.facts import Facts
from ..analysis.syntax import facts_of
from . import questions
from .dataflow import Dataflow
from .remote_cell import RemoteCell

_PATIENCE = 5.0  # seconds for a cell to stop
_PAUSE = 0.02


def stop(dataflow: Dataflow, cells: list[RemoteCell]) -> list[RemoteCell]:
    """Returns those that have not ended in time. One that has not begun is as if it had never been run."""
    if not all(remote.can_stop for remote in cells):
        raise NbparallelError(questions.RANKS_CANNOT_STOP)
    processes = [remote.work.processes() for remote in cells]
    idle = [remote for remote, found in zip(cells, processes, strict=True) if not (found or _has_begun(remote))]
    dataflow.withdraw(idle, "it was stopped before it began")
    for remote, found in zip(cells, processes, strict=True):
        if remote.work.line is not None:
            remote.work.line.stop(found.values())
    deadline = time.monotonic() + _PATIENCE
    late = [remote for remote in cells if not remote.work.ended.wait(max(0, deadline - time.monotonic()))]
    dataflow.collect()
    return late


def _has_begun(remote: RemoteCell) -> bool:
    """Though it has no process here: it runs on another node, or has results, which its own thread may not know yet."""
    work = remote.work
    if isinstance(work.line, ClusterLine) and work.engines():
        return True
    return bool(work.results) or any(ref._runtime.state(ref)[0] != "pending" for ref in work.refs)


def peek(dataflow: Dataflow, expression: str, count: int | None, timeout: float) -> Any:
    tree = ast.parse(expression.strip(), "<peek>", "eval")
    facts, deadline = facts_of([ast.Expr(tree.body)]), time.monotonic() + timeout
    while cells := _concerned(dataflow, facts, count):
        for remote in cells:
            if not isinstance(line := remote.work.line, Line):
                raise NbparallelError("peek does not work on a cluster. Have the cell print what you want to see.")
            question = questions.Question(ast.unparse(tree), _spare(dataflow, facts, remote), timeout)
            if answers := _ask(remote, line, question):
                return answers if remote.shared is not None else answers[""]
        if time.monotonic() > deadline:
            activity = cells[-1].status.present_activity()
            raise GetTimeoutError(f"There is nothing to peek at yet: {cells[-1].label} is {activity}.")
        time.sleep(_PAUSE)
    dataflow.require(facts)
    return copy.deepcopy(eval(compile(tree, "<peek>", "eval"), dict(dataflow.namespace)))


def _concerned(dataflow: Dataflow, facts: Facts, count: int | None) -> list[RemoteCell]:
    """The cells to ask, newest first. With none, the notebook has the answer."""
    dataflow.collect()
    cells = [remote for remote in reversed(dataflow.pending) if remote.work.ending is None]
    if count is not None:
        return [remote for remote in cells if remote.cell.count == count]
    awaited = dataflow.awaited_by(facts)
    writers = [remote for remote in cells if remote.id in awaited or facts.reads & remote.facts.assigns]
    unknown = {name for name in facts.reads - vars(builtins).keys() if dataflow.names.value(name) is MISSING}
    return writers or [remote for remote in cells if unknown & _words_of(remote)]


def _words_of(remote: RemoteCell) -> set[str]:
    """The names in the cell, and the local names of the functions that it may call."""
    return remote.facts.reads.union(remote.facts.hinted, remote.local_names)


def _spare(dataflow: Dataflow, facts: Facts, remote: RemoteCell) -> dict[str, bytes]:
    found = {}
    for name in facts.reads - remote.effects.reads - remote.facts.assigns - dataflow.graph.writers.keys():
        if name in dataflow.namespace:
            with contextlib.suppress(Exception):  # it is then a NameError
                found[name] = to_bytes(dataflow.namespace[name])
    return found


def _ask(remote: RemoteCell, line: Line, question: questions.Question) -> dict[str, Any]:
    """By the label of each running task."""
    answers, work, spread = {}, remote.work, remote.status.spread
    places = {spread.number(place): place for place in range(spread.count)}
    for index, pid in work.processes().items():
        try:
            answer = line.ask(pid, to_bytes(question), question.timeout, lambda: work.is_running(index))  # noqa: B023
        except TimeoutError:
            answer = questions.NOT_HEARD
        if answer == questions.NOT_HEARD:
            raise GetTimeoutError(
                f"{remote.label} did not answer in {_words.duration(question.timeout)}. It may be inside a long C "
                "call, where Python cannot look. It goes on undisturbed. Peek again, or give a longer `timeout`."
            )
        if answer is not None and answer != questions.ENDED:
            number, value = questions.read(answer)
            answers[places[number]] = value
    return {spread.label(place): answers[place] for place in sorted(answers)}
