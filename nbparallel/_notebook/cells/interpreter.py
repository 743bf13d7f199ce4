"""Compiling a cell in the kernel, and executing it in an engine as IPython would."""

from __future__ import annotations

import ast
import contextlib
import inspect
import linecache
import marshal
import re
import sys
import threading
import types
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from ..._execution import output
from ..._execution.showing import format_value

_ENDS_IN_SEMICOLON = re.compile(r";\s*(#[^\n]*\s*)*\Z")


class Program(NamedTuple):
    code: bytes  # marshalled: the statements, and then each whose value is shown
    filename: str
    source: str
    uses_shell: bool

    def of_tree(self, shell: Any, tree: ast.Module) -> Program:
        """The same cell, with this code."""
        flags, is_silent = shell.compile.flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, _ENDS_IN_SEMICOLON.search(self.source)
        quiet, shown = _split(tree.body, "none" if is_silent else shell.ast_node_interactivity)
        parts = [compile(ast.Module(quiet, []), self.filename, "exec", flags, dont_inherit=True)]
        parts += [compile(ast.Interactive([node]), self.filename, "single", flags, dont_inherit=True) for node in shown]
        return self._replace(code=marshal.dumps(parts))


def compile_cell(shell: Any, line: str, body: str, magic: str = "remote") -> tuple[Program, ast.Module]:
    """Line numbers are those in the editor, where the magic is line 1."""
    blank = len(re.match(r"(\s*\n)?", body)[0].split("\n")) - 1  # type: ignore[index]
    source = f"# %%{magic} {line}".rstrip() + "\n" * (1 + blank) + shell.transform_cell(body)
    count = len(shell.history_manager.input_hist_raw) - 1
    filename = shell.compile.cache(source, count, raw_code=f"{source}# %%{magic}")
    flags = shell.compile.flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    tree = compile(source, filename, "exec", flags | ast.PyCF_ONLY_AST, dont_inherit=True)
    return Program(b"", filename, source, "get_ipython" in source).of_tree(shell, tree), tree


def _split(statements: list[ast.stmt], interactivity: str) -> tuple[list[ast.stmt], list[ast.stmt]]:
    """Those that only run, and then those whose values are shown, by IPython's `ast_node_interactivity`."""
    if interactivity == "all":
        return [], statements
    match statements[-1:] if interactivity != "none" else []:
        case [ast.Expr()]:
            return statements[:-1], statements[-1:]
        case [_] if interactivity == "last":
            return statements[:-1], statements[-1:]
        case [ast.Assign(targets=[target]) | ast.AugAssign(target=target) | ast.AnnAssign(target=target)]:
            if interactivity == "last_expr_or_assign" and isinstance(target, ast.Name):
                value = ast.copy_location(ast.Name(target.id, ast.Load()), target)
                return statements, [ast.copy_location(ast.Expr(value), target)]
    return statements, []


class _Module:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self.__dict__ = namespace


@contextlib.contextmanager
def shell_on(namespace: dict[str, Any]) -> Iterator[None]:
    from ..._execution.shell import engine_shell

    shell = engine_shell()
    before = shell.user_module, shell.user_ns
    shell.user_module, shell.user_ns = _Module(namespace), namespace
    try:
        yield
    finally:
        shell.user_module, shell.user_ns = before


def execute(program: Program, namespace: dict[str, Any], uses_shell: bool, count: int | None) -> object:
    """Returns the last value that it showed, or None.

    `count` is the number for an `Out[...]` prompt, where the cell is still open to take one.
    """
    linecache.cache[program.filename] = len(program.source), None, program.source.splitlines(True), program.filename
    parts: list[types.CodeType] = marshal.loads(program.code)
    last, hook = None, sys.displayhook

    def show(value: object) -> None:
        nonlocal last
        if value is not None:
            last = value
            _show(value, count)

    sys.displayhook = show
    try:
        with shell_on(namespace) if program.uses_shell or uses_shell else contextlib.nullcontext():
            if any(part.co_flags & inspect.CO_COROUTINE for part in parts):
                _run_async(parts, namespace)
            else:
                for part in parts:
                    exec(part, namespace)
    finally:
        sys.displayhook = hook
    return last


def run_here(program: Program, namespace: dict[str, Any]) -> None:
    """In the kernel, whose own hook shows the values."""
    parts: list[types.CodeType] = marshal.loads(program.code)
    if any(part.co_flags & inspect.CO_COROUTINE for part in parts):
        with ThreadPoolExecutor(1) as thread:  # the kernel's loop is running on this one
            thread.submit(_run_async, parts, namespace).result()
    else:
        for part in parts:
            exec(part, namespace)


def _run_async(parts: list[types.CodeType], namespace: dict[str, Any]) -> None:
    import asyncio

    async def run() -> None:
        for part in parts:
            value = eval(part, namespace)
            if part.co_flags & inspect.CO_COROUTINE:
                await value

    if threading.current_thread() is threading.main_thread():
        asyncio.run(run())
    else:
        with ThreadPoolExecutor(1) as thread:  # an async actor's own loop is running on this one
            thread.submit(asyncio.run, run()).result()


def _show(value: object, count: int | None) -> None:
    data, metadata = format_value(value)
    if data and count is not None:
        output.publish("execute_result", {"data": data, "metadata": metadata, "execution_count": count})
    elif data:
        output.publish("display_data", {"data": data, "metadata": metadata})
