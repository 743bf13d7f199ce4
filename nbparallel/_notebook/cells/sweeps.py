"""Sweeps: the points of `%%remote for ...`, and what `--into` binds."""

from __future__ import annotations

import ast
import collections
import dataclasses
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NoReturn

from IPython.core.error import UsageError

from ... import _reports
from ..._threads import new_lock
from ...exceptions import TaskCancelledError
from .. import stop
from ..analysis.syntax import facts_of
from ..live import Live
from ..session import Session
from ..transfer.ledger import Arrival, Ledger
from ..transfer.outcomes import Outcome, Stop, missing_result
from .dataflow import Dataflow
from .remote_cell import RemoteCell
from .spread import Table, label_of
from .status import StatusLine
from .submit import Job, submit
from .work import Work

_MOST_POINTS = 100_000
_MOST_ROWS = 30  # of a shown table
_MOST_SHOWN = 20  # tables of one sweep that are kept current
_RETIRED = "\nThis copy is no longer kept current. Run its cell again for one that is."
_OWN = ("status", "seconds", "error")  # columns
_URGENCY = ("failed", "cancelled", "done", "pending")  # the order of rows in a table that is cut


def parse_loops(text: str) -> tuple[ast.Expression, tuple[str, ...]]:
    """An expression that generates the points, and the loop variables."""
    tree = ast.parse(f"[None {text}\n]", mode="eval")
    loops = tree.body
    if not isinstance(loops, ast.ListComp):
        raise SyntaxError("expected `for NAME in VALUES`")
    targets = (node for loop in loops.generators for node in ast.walk(loop.target))
    names = tuple(dict.fromkeys(node.id for node in targets if isinstance(node, ast.Name)))
    point = ast.Dict([ast.Constant(name) for name in names], [ast.Name(name, ast.Load()) for name in names])
    tree.body = ast.GeneratorExp(point, loops.generators)
    return ast.fix_missing_locations(tree), names


def evaluate_points(dataflow: Dataflow, tree: ast.Expression) -> list[dict[str, Any]]:
    dataflow.require(facts_of([ast.Expr(tree.body)]))
    points = list(itertools.islice(eval(compile(tree, "<sweep>", "eval"), dataflow.namespace), _MOST_POINTS + 1))
    if len(points) > _MOST_POINTS:
        raise UsageError(
            f"A sweep has at most {_MOST_POINTS:,} points, and this one has more, or no end. "
            "A loop under %%parallel has no such limit."
        )
    return points


def _column(name: str) -> str:
    return f"{name}_" if name in _OWN else name


def _result_of(work: Work, task: int) -> Outcome | BaseException | None:
    """A task that had none when the work ended shares its fate."""
    ending = work.ending
    return work.results.get(task, ending.error if ending else None)


class Point:
    """One point of a sweep. Its attributes are the loop variables and the names that the cell assigned."""

    def __init__(self, number: int, variables: dict[str, Any], namespace: dict[str, Any]) -> None:
        self._number, self._variables, self._namespace = number, variables, namespace
        self._arrival: Arrival | None = None
        self._work: Work | None = None
        self._index = 0
        self._final: Outcome | BaseException | None = None

    @property
    def _result(self) -> Outcome | BaseException | None:
        work = self._work
        result = self._final if work is None else _result_of(work, self._index)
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
        own: dict[str, Any] = {
            "status": self._status,
            "seconds": result.seconds if isinstance(result, Outcome) else None,
        }
        if isinstance(result, BaseException):
            own["error"] = f"{type(result).__name__}: {result}"
        return {**{_column(name): value for name, value in row.items()}, **own}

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
        namespace = session().dataflow.namespace
        self._points = [Point(number, given, namespace) for number, given in enumerate(job.spread.points or ())]
        self._active: list[RemoteCell] = []
        self._ended: list[StatusLine] = []  # since the last retry
        self._count = session().outputs.latest.count
        self._shown: collections.deque[Live] = collections.deque()
        self._showing = new_lock()  # or an older state could be shown after the final one

    def _start(self, points: list[Point], waited: bool) -> RemoteCell:
        spread = Table({point._number: point._variables for point in points}, self._job.spread.variables)
        session = self._session()
        remote = submit(session.dataflow, session.router, dataclasses.replace(self._job, spread=spread, waited=waited))
        work = remote.work
        for index, point in enumerate(points):
            point._index, point._work, point._final = index, work, None

        def keep(_: RemoteCell) -> None:
            self._active.remove(remote)
            self._ended.append(remote.status)
            for index, point in enumerate(points):
                if point._work is work:
                    point._final, point._work = _result_of(work, index), None

        remote.on_end.append(keep)
        self._active.append(remote)
        work.listeners.append(lambda _: self._refresh(self._shown))
        self._refresh(self._shown)
        return remote

    def _refresh(self, tables: Iterable[Live]) -> None:
        """A retry may end before the points of the first run have."""
        with self._showing:
            is_final = all(remote.work.ending is not None for remote in list(self._active))
            for table in tables:
                table.show(self._bundle, final=is_final)

    def _table(self, layout: Callable[[_reports.Rows, int, str], str]) -> str:
        """The status stands beside the loop variables. A table that is cut has its failures first."""
        statuses = [point._status for point in self._points]
        order: Sequence[int] = range(len(statuses))
        if is_cut := len(statuses) > _MOST_ROWS:
            order = sorted(order, key=lambda index: _URGENCY.index(statuses[index]))
        rows = [{"": index, **self._points[index]._row()} for index in order[:_MOST_ROWS]]
        for row in rows:
            row["seconds"] = "" if row["seconds"] is None else f"{row['seconds']:.2f}"
            if row["status"] == "cancelled":
                row.pop("error", None)  # it has none if it was cancelled just now
        first = [*([""] if is_cut else []), *map(_column, self._job.spread.variables), "status"]
        names = [*first, *(name for name in _reports.columns_of(rows) if name not in ("", *first, *_OWN)), *_OWN[1:]]
        names = [name for name in names if any(name in row for row in rows)]
        shown = [{name: row.get(name, "") for name in names} for row in rows]
        hidden = collections.Counter(statuses[index] for index in order[_MOST_ROWS:])
        rest = f" ({', '.join(f'{count:,} {status}' for status, count in hidden.items())}). `.df` has every point."
        return layout([*shown, *[{}] * hidden.total()], _MOST_ROWS, rest)

    def _bundle(self) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def _rows(self) -> list[dict[str, Any]]:
        """All with the same columns, the status last."""
        rows = [point._row() for point in self._points]
        names = [name for name in _reports.columns_of(rows) if name not in _OWN]
        names += [name for name in _OWN if name != "error" or any(name in row for row in rows)]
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
        others = [name for name in map(_column, self._job.spread.variables) if name not in (x, y)]
        return _reports.plot([point._row() for point in self._points], x, y, others, ax)

    def wait(self) -> Runs:
        """Wait for every point. A failed one raises nothing here; it has its row."""
        self._session().dataflow.wait_for(list(self._active))
        return self

    def retry(self) -> Runs:
        """Run the failed and cancelled points again, on the notebook's present values."""
        dataflow = self._session().dataflow
        dataflow.collect()
        if points := [point for point in self._points if point._status in ("failed", "cancelled")]:
            print(
                f"Running {len(points)} of {len(self)} points again, with the code that cell [{self._count}] had then. "
                "An edit to that cell counts only when you run the cell."
            )
            with stop.deferred():
                dataflow.take_failures(self._job.key)
                while self._ended:
                    self._ended.pop().tell_panel(is_retried=True)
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
        return self._table(_reports.text_table) if self._points else "a sweep with no points"

    def _repr_html_(self) -> str:
        return self._table(_reports.html_table) if self._points else repr(self)

    def _ipython_display_(self) -> None:
        """The table stays current. A terminal cannot update it, and shows it as it is."""
        outputs = self._session().outputs
        if outputs.kernel is None:
            print(self)
            return
        outputs.recorder.keep(outputs.latest.request)  # a retry changes even a finished table
        with self._showing:
            if len(self._shown) == _MOST_SHOWN:
                self._shown.popleft().show({kind: data + _RETIRED for kind, data in self._bundle().items()}, final=True)
            self._shown.append(table := Live(outputs.latest, period=0.5))
            self._refresh([table])

    def __reduce__(self) -> NoReturn:
        raise TypeError("a sweep's runs stay in the notebook; take `runs.df` or `runs.best(...).NAME` there first")
