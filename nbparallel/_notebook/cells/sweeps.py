"""Sweeps: the points of `%%remote for ...`, and what `--into` binds."""

from __future__ import annotations

import ast
import dataclasses
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

from ... import _reports
from ...exceptions import TaskCancelledError
from .. import stop
from ..analysis.syntax import facts_of
from ..session import Session
from ..transfer.ledger import Arrival, Ledger
from ..transfer.outcomes import Outcome, Stop, missing_result
from .dataflow import Dataflow
from .remote_cell import RemoteCell
from .spread import Table, label_of
from .submit import Job, submit
from .work import Work


def parse_loops(text: str) -> tuple[ast.Expression, tuple[str, ...]]:
    """An expression for the list of points, and the loop variables."""
    tree = ast.parse(f"[None {text}\n]", mode="eval")
    loops = tree.body
    if not isinstance(loops, ast.ListComp):
        raise SyntaxError("expected `for NAME in VALUES`")
    targets = (node for loop in loops.generators for node in ast.walk(loop.target))
    names = tuple(dict.fromkeys(node.id for node in targets if isinstance(node, ast.Name)))
    loops.elt = ast.Dict([ast.Constant(name) for name in names], [ast.Name(name, ast.Load()) for name in names])
    return ast.fix_missing_locations(tree), names


def evaluate_points(dataflow: Dataflow, tree: ast.Expression) -> list[dict[str, Any]]:
    dataflow.require(facts_of([ast.Expr(tree.body)]))
    return list(eval(compile(tree, "<sweep>", "eval"), dataflow.namespace))


class Point:
    """One point of a sweep. Its attributes are the loop variables and the names that the cell assigned."""

    def __init__(self, variables: dict[str, Any], namespace: dict[str, Any]) -> None:
        self._variables, self._namespace = variables, namespace
        self._arrival: Arrival | None = None
        self._work: Work | None = None
        self._index = 0
        self._final: Outcome | BaseException | None = None

    @property
    def _result(self) -> Outcome | BaseException | None:
        work = self._work
        result = self._final if work is None else work.results.get(self._index)
        was_stopped = isinstance(result, Outcome) and result.stop is Stop.RAISED
        return TaskCancelledError("The sweep was stopped before this point had finished.") if was_stopped else result

    @property
    def _status(self) -> str:
        result = self._result
        if result is None or isinstance(result, Outcome):
            return "pending" if result is None else "done"
        return "cancelled" if isinstance(result, TaskCancelledError) else "failed"

    def _row(self) -> dict[str, Any]:
        result = self._result
        row = {**self._variables, **(result.scalars if isinstance(result, Outcome) else {})}
        own = {"status": self._status, "seconds": result.seconds if isinstance(result, Outcome) else None}
        if isinstance(result, BaseException):
            own["error"] = f"{type(result).__name__}: {result}"
        return {**{f"{name}_" if name in ("status", "seconds", "error") else name: v for name, v in row.items()}, **own}

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        result = self._result
        if isinstance(result, Outcome):
            if self._arrival is None:
                self._arrival = Arrival(result, None, Ledger(), self._namespace)
            if name in self._arrival.missing:
                raise missing_result(name, self._arrival.missing[name])
            if name in result.assigned:
                return self._arrival.values[name]
        if name in (known := {**self._row(), **self._variables}):
            return known[name]
        if isinstance(result, BaseException):
            raise result
        reason = "has not finished" if result is None else f"has no name {name!r}. It has {', '.join(dir(self))}"
        raise AttributeError(f"The point {label_of(self._variables)} {reason}.")

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def __dir__(self) -> list[str]:
        result = self._result
        return [*self._variables, *(result.returned if isinstance(result, Outcome) else ())]

    def __repr__(self) -> str:
        return f"Point({label_of(self._row())})"


class Runs:
    """A sweep's points, which fill in as they finish. Nothing here waits but `wait`."""

    def __init__(self, session: Callable[[], Session], job: Job) -> None:
        """It may outlive a session, so it asks for the present one."""
        self._session, self._job = session, job
        self._points = [Point(variables, session().dataflow.namespace) for variables in job.spread.points or ()]
        self._active: list[RemoteCell] = []

    def _start(self, points: list[Point], waited: bool) -> RemoteCell:
        spread, session = Table([point._variables for point in points], self._job.spread.variables), self._session()
        remote = submit(session.dataflow, session.router, dataclasses.replace(self._job, spread=spread, waited=waited))
        work = remote.work
        for index, point in enumerate(points):
            point._index, point._work, point._final = index, work, None

        def keep(_: RemoteCell) -> None:
            self._active.remove(remote)
            for index, point in enumerate(points):
                if point._work is work:
                    point._final, point._work = (
                        work.results.get(index, work.ending.error if work.ending else None),
                        None,
                    )

        remote.on_end.append(keep)
        self._active.append(remote)
        return remote

    def _rows(self) -> list[dict[str, Any]]:
        """All with the same columns, the status last."""
        rows = [point._row() for point in self._points]
        last = ("status", "seconds", "error")
        names = [name for name in _reports.columns_of(rows) if name not in last]
        names += [name for name in last if name != "error" or any(name in row for row in rows)]
        return [{name: row.get(name) for name in names} for row in rows]

    @property
    def df(self) -> Any:
        """A row for each point: its loop variables, scalar names, `status` and `seconds`."""
        return _reports.frame(self._rows())

    def best(self, name: str, mode: str = "max") -> Point:
        """The finished point with the highest or lowest value of a name. NaN ranks last."""
        _reports.rank(0, mode)
        done = [(point, point._row()) for point in self._points if point._status == "done"]
        scored = [(point, row) for point, row in done if isinstance(_reports.scalar(row.get(name)), int | float)]
        if not done:
            raise ValueError("No point of this sweep has finished successfully. `.wait()` waits for them.")
        if not scored:
            columns = ", ".join(_reports.columns_of([row for _, row in done]))
            raise ValueError(f"No finished point has a number named {name!r}. The names are {columns}.")
        return max(scored, key=lambda pair: _reports.rank(pair[1][name], mode))[0]

    def plot(self, x: str, y: str, ax: Any = None) -> Any:
        """`y` against `x`, with a line for each combination of the other loop variables."""
        return _reports.plot(
            self._rows(), x, y, [name for name in self._job.spread.variables if name not in (x, y)], ax
        )

    def wait(self) -> Runs:
        """Wait for every point. A failed one raises nothing here; it has its row."""
        self._session().dataflow.wait_for(list(self._active))
        return self

    def retry(self) -> Runs:
        """Run the failed and cancelled points again, on the notebook's present values."""
        dataflow = self._session().dataflow
        dataflow.collect()
        if points := [point for point in self._points if point._status in ("failed", "cancelled")]:
            with stop.deferred():
                dataflow.take_failures(self._job.key)
                self._start(points, waited=False)
            if not dataflow.outputs.latest.attended:
                self.wait()
        return self

    def __len__(self) -> int:
        return len(self._points)

    def __iter__(self) -> Iterator[Point]:
        return iter(self._points)

    def __getitem__(self, index: int) -> Point:
        return self._points[index]

    def __repr__(self) -> str:
        return _reports.text_table(self._rows()) if self._points else "a sweep with no points"

    def _repr_html_(self) -> str:
        return _reports.html_table(self._rows())

    def __reduce__(self) -> NoReturn:
        raise TypeError("a sweep's runs stay in the notebook; take `runs.df` or `runs.best(...).NAME` there first")
