"""Putting a wait in front of each statement of a local cell.

It must be in the cell itself: IPython swallows errors and Stop in `pre_run_cell`, and would then run
the cell on stale values.
"""

from __future__ import annotations

import ast
import builtins
import functools
import itertools
import threading
from collections.abc import Callable
from typing import Any

from ..analysis.facts import Facts
from ..analysis.glances import glances_of
from ..analysis.knowledge import CELL_MAGICS
from ..analysis.syntax import facts_of, may_show_value
from ..outputs import Cell
from .dataflow import Dataflow

_Step = Callable[[Dataflow], None]
_NAME = "__nbparallel_wait__"


def key_of(cell: Cell, source: str) -> str:
    """Equal for two runs of one cell. Where the front end gives no id, only an unedited cell is known again."""
    return cell.cell_id or source.strip()


class _NotAMagic:
    """A name that is out of the namespace, such as `history`, must not be taken for `%history`."""

    priority, enabled = 0, True

    def __init__(self, dataflow: Callable[[], Dataflow]) -> None:
        self._dataflow = dataflow

    def check(self, line: Any) -> Any:
        is_ours = line.ifun.partition(".")[0] in self._dataflow().graph.writers and not line.esc
        return self._dataflow().outputs.shell.prefilter_manager.get_handler_by_name("normal") if is_ours else None


class Guard:
    """`dataflow()` gives the present session's."""

    def __init__(self, dataflow: Callable[[], Dataflow]) -> None:
        self._dataflow = dataflow
        self._sources: dict[int, str] = {}  # by thread: of a cell that has begun, and whose tree has not come by yet
        self._steps: dict[int, _Step] = {}
        self._numbers = itertools.count()
        shell = dataflow().outputs.shell
        shell.ast_transformers.append(self)
        shell.prefilter_manager.register_checker(_NotAMagic(dataflow))
        shell.events.register("pre_run_cell", self._before_cell)
        shell.events.register("post_run_cell", self._after_cell)
        setattr(builtins, _NAME, self._step)

    def _before_cell(self, info: Any) -> None:
        self._sources[threading.get_ident()] = info.raw_cell or ""

    def _after_cell(self, result: Any) -> None:
        self._sources.pop(threading.get_ident(), None)
        numbers = list(self._steps)  # first, since a subshell may begin a cell at any moment
        if self._dataflow().outputs.is_idle:
            for number in numbers:
                self._steps.pop(number, None)

    def _step(self, number: int) -> None:
        if number in self._steps:
            self._steps[number](self._dataflow())

    def visit(self, tree: ast.Module) -> ast.Module:
        """Only a cell's own tree is guarded: not that of `%timeit`, nor an inspector's request."""
        source, dataflow = self._sources.pop(threading.get_ident(), None), self._dataflow()
        if source is None or dataflow.outputs.latest.is_inspector:
            return tree
        if dataflow.graph.is_quiet and "run_cell" not in source:
            return tree
        whole = facts_of(tree.body)
        tree.body = self._guarded(tree.body, ends_cell=True)
        if tree.body and not source.lstrip().startswith(CELL_MAGICS):  # those first check their own text
            rerun = functools.partial(Dataflow.run_again, key=key_of(dataflow.outputs.latest, source), facts=whole)
            tree.body.insert(0, self._call(rerun, tree.body[0]))
        return tree

    def _guarded(self, statements: list[ast.stmt], ends_cell: bool = False) -> list[ast.stmt]:
        guarded = []
        for statement in statements:
            if isinstance(statement, ast.Try):  # so that its handlers can catch a remote cell's error
                for handler in statement.handlers:
                    handler.body = self._guarded(handler.body)
                statement.body = self._guarded(statement.body)
                statement.orelse = self._guarded(statement.orelse)
                statement.finalbody = self._guarded(statement.finalbody)
                kinds = [ast.Expr(handler.type) for handler in statement.handlers if handler.type]
                facts: Facts = facts_of(kinds)
            else:
                facts = facts_of([statement])
                facts.glances = glances_of(statement)
                facts.shows_value = ends_cell and statement is statements[-1] and may_show_value(statement)
            guarded += [self._call(functools.partial(Dataflow.require, facts=facts), statement), statement]
        return guarded

    def _call(self, step: _Step, place: ast.stmt) -> ast.stmt:
        number = next(self._numbers)
        self._steps[number] = step
        call = ast.Expr(ast.Call(ast.Name(_NAME, ast.Load()), [ast.Constant(number)], []))
        for node in ast.walk(call):
            ast.copy_location(node, place)
        return call
