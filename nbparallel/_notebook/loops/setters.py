"""Settings and seeds belong to a process, and a loop's work and its tail run in different ones."""

from __future__ import annotations

import ast
import copy
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..._values.rules import words
from ..analysis.file_calls import called_name
from ..configuration.paths import Names
from ..configuration.survey import survey
from . import names

_DRAWING = words("matplotlib pylab seaborn")
_BUILD_ON_THE_LAST = words("setdefault chdir")
_MAKE_TEXT = words("print display str repr format to_string")


def are_among(
    statements: list[ast.stmt], hoisted: list[ast.expr], body: ast.Module, namespace: Mapping[str, Any], draws_too: bool
) -> bool:
    """Whether these statements of a loop's `body` change a setting, also through the notebook's functions.

    Their `hoisted` parts run in the work. If the tail draws, the settings for drawing do not count.
    """
    known, definitions = Names(namespace, {}), []
    for node in names.in_scope(body):
        match node:
            case ast.Import() | ast.ImportFrom():
                known.take_import(node)
            case ast.Assign([ast.Name(id=name)], value):
                known.bound[name] = known.path(value)
            case ast.FunctionDef():
                definitions.append(node)
    # A library's call stays, since it may give what is set, as in `decimal.getcontext().prec = n`.
    parts = [node for statement in statements for node in ast.walk(statement)]
    holders = {node.value for node in parts if isinstance(node, ast.Attribute | ast.Subscript)}
    of_libraries = {node for node in holders if known.path(node) is not None}
    tail = copy.deepcopy(statements, {id(node): ast.Constant(None) for node in hoisted if node not in of_libraries})
    found = survey(ast.Module([*definitions, *tail], []), known)
    packages = found.packages | {call.partition(".")[0] for call in found.unfollowed}
    return bool(packages - _DRAWING if draws_too else packages)


def make_text(statements: list[ast.stmt]) -> bool:
    """How a value is written depends on settings."""
    return any(_makes_text(node) for statement in statements for node in ast.walk(statement))


def _makes_text(node: ast.AST) -> bool:
    match node:
        case ast.JoinedStr() | ast.BinOp(ast.Constant(str()), ast.Mod()):
            return True
    return isinstance(node, ast.Call) and called_name(node) in _MAKE_TEXT


def come_first(block: list[ast.stmt], sets: Callable[[ast.stmt], bool], is_real: Callable[[ast.AST], bool]) -> bool:
    """Whether every item makes its settings afresh, before any work. If not, work may need what an earlier one set."""
    is_late = False
    for statement in _flattened(block):
        calls = [node for node in names.in_scope(statement) if isinstance(node, ast.Call)]
        if sets(statement):
            is_conditional = bool(names.blocks_of(statement))
            if is_late or is_conditional or _BUILD_ON_THE_LAST.intersection(map(called_name, calls)):
                return False
        elif ast.Continue in names.jumps(statement) or any(map(is_real, calls)):
            is_late = True
    return True


def _flattened(block: list[ast.stmt]) -> Iterator[ast.stmt]:
    """With the statements inside each `for`, `with` and `try` in its place."""
    for statement in block:
        if isinstance(statement, ast.For | ast.With | ast.Try):
            yield from _flattened([inner for part in names.blocks_of(statement) for inner in part])
        else:
            yield statement
