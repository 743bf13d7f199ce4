"""The cells of `%%remote --setup`, which run in the kernel and once on every engine, now and later.

    with setups.running(key, tree, filename, source):
        ...  # run the cell in the kernel

An engine gets the notebook's names that the cell reads, as they were before it ran. A cell that fails in
the kernel is not kept, and nor is the one that it was to replace.
"""

from __future__ import annotations

import ast
import contextlib
import marshal
import os
import re
import types
import uuid
from collections.abc import Iterator
from typing import Any

from ..._execution.settings import parcels
from ..._execution.settings.keeper import keeper
from ..._execution.settings.setups import Setup
from ..._pickling import Pickler, diagnose
from ..._pickling.functions import global_reads

_OF_THE_SHELL = frozenset({"get_ipython", "display", "exit", "quit", "open", "In", "Out"})


class Setups:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._refs: dict[str, object] = {}  # by key: those among its values, kept alive for later engines

    @contextlib.contextmanager
    def running(self, key: str, tree: ast.Module, filename: str, source: str) -> Iterator[None]:
        """Raises `SerializationError` at once, if a name that the cell reads cannot travel."""
        values = {name: self._namespace[name] for name in _reads(tree, filename) if self._is_users(name)}
        try:
            packed = Pickler(self._namespace).pack(values)
        except Exception as error:
            raise diagnose.explain(error, "An input of the set-up cell", values.items()) from None
        data = parcels.flatten(packed)
        title = ast.unparse(tree).partition("\n")[0][:60]
        code = marshal.dumps(_compile(tree, filename))
        setup = Setup(uuid.uuid4().hex, title, code, filename, source, os.getcwd(), data)
        mark = keeper.mark()
        try:
            yield
        except BaseException:
            self.forget(key)
            raise
        keeper.excuse_changes(mark)
        self._refs[key] = packed.refs
        keeper.keep_setup(key, setup._replace(variables=frozenset(os.environ)))

    def _is_users(self, name: str) -> bool:
        if name not in self._namespace:
            return False
        return name not in _OF_THE_SHELL or getattr(self._namespace[name], "__module__", None) == "__main__"

    def forget(self, key: str) -> None:
        """Engines that have run it keep what it did."""
        keeper.keep_setup(key, None)
        self._refs.pop(key, None)

    def close(self) -> None:
        for key in list(self._refs):
            self.forget(key)


def _compile(tree: ast.Module, filename: str) -> types.CodeType:
    code: types.CodeType = compile(tree, filename, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    return code


def _reads(tree: ast.Module, filename: str) -> list[str]:
    """The names that it reads before it has bound them. One left from its last run may not even pickle."""
    reads: list[str] = []
    bound: set[str] = set()
    later: list[str] = []  # by its functions, when they are called
    for statement in tree.body:
        names = global_reads(_compile(ast.Module([statement], []), filename))
        stored = _stored(statement)
        if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef):
            at_once = [*statement.decorator_list, statement.args]
            early = {node.id for part in at_once for node in ast.walk(part) if isinstance(node, ast.Name)}
            later += names
            names = tuple(name for name in names if name in early)
        elif isinstance(statement, ast.With | ast.For | ast.Try):
            names = tuple(name for name in names if name not in stored or _is_read_first(name, statement))
        reads += [name for name in (*names, *_in_magics(statement)) if name not in bound]
        if not isinstance(statement, ast.If | ast.While):
            bound |= stored
    return list(dict.fromkeys([*reads, *(name for name in later if name not in bound)]))


def _stored(statement: ast.stmt) -> set[str]:
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return {statement.name}
    nodes = list(ast.walk(statement))
    names = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return names | {(node.asname or node.name).partition(".")[0] for node in nodes if isinstance(node, ast.alias)}


def _is_read_first(name: str, statement: ast.stmt) -> bool:
    """By line. Within a line, an assignment reads before it binds."""
    uses = []
    for node in ast.walk(statement):
        if isinstance(node, ast.Name) and node.id == name:
            uses.append((node.lineno, not isinstance(node.ctx, ast.Load)))
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name) and node.target.id == name:
            uses.append((node.lineno, False))
        elif isinstance(node, ast.alias) and (node.asname or node.name).partition(".")[0] == name:
            uses.append((node.lineno, True))
    return not min(uses)[1]


def _in_magics(statement: ast.stmt) -> list[str]:
    """The names in `{...}` or after `$`, in a magic's line or a `!` line."""
    calls = [node for node in ast.walk(statement) if isinstance(node, ast.Call)]
    lines = [ast.unparse(call) for call in calls if ast.unparse(call.func).startswith("get_ipython().")]
    return [name for line in lines for name in re.findall(r"[{$]([^\W\d]\w*)", line)]
