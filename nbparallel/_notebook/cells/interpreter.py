"""Compiling a cell in the kernel, and executing it in an engine as IPython would."""

from __future__ import annotations

import ast
import contextlib
import inspect
import linecache
import marshal
import re
import threading
import types
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

from ..._execution import output
from ..._pickling.pickler import ATOMS

_ENDS_IN_SEMICOLON = re.compile(r";\s*(#[^\n]*\s*)*\Z")


class Program(NamedTuple):
    code: bytes  # marshalled: the statements, and the last expression or None
    filename: str
    source: str
    shows_value: bool
    uses_shell: bool


def compile_cell(shell: Any, line: str, body: str) -> tuple[Program, ast.Module]:
    """Line numbers are those in the editor, where the magic is line 1."""
    blank = len(re.match(r"(\s*\n)?", body)[0].split("\n")) - 1  # type: ignore[index]
    source = f"# %%remote {line}".rstrip() + "\n" * (1 + blank) + shell.transform_cell(body)
    count = len(shell.history_manager.input_hist_raw) - 1
    filename = shell.compile.cache(source, count, raw_code=f"{source}# %%remote")
    flags = shell.compile.flags | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    tree = compile(source, filename, "exec", flags | ast.PyCF_ONLY_AST, dont_inherit=True)
    last = tree.body[-1] if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    statements = ast.Module(tree.body[:-1] if last else tree.body, [])
    parts: Any = (
        compile(statements, filename, "exec", flags, dont_inherit=True),
        last and compile(ast.Expression(last.value), filename, "eval", flags, dont_inherit=True),
    )
    shown = last is not None and not _ENDS_IN_SEMICOLON.search(source)
    return Program(marshal.dumps(parts), filename, source, shown, "get_ipython" in source), tree


class _Module:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self.__dict__ = namespace


@contextlib.contextmanager
def _shell_on(namespace: dict[str, Any]) -> Iterator[None]:
    from ..._execution.shell import engine_shell

    shell = engine_shell()
    before = shell.user_module, shell.user_ns
    shell.user_module, shell.user_ns = _Module(namespace), namespace
    try:
        yield
    finally:
        shell.user_module, shell.user_ns = before


def execute(program: Program, namespace: dict[str, Any], uses_shell: bool, count: int | None) -> None:
    """`count` is the number for an `Out[...]` prompt, where the cell is still open to take one."""
    linecache.cache[program.filename] = len(program.source), None, program.source.splitlines(True), program.filename
    parts: list[types.CodeType] = [part for part in marshal.loads(program.code) if part]
    with _shell_on(namespace) if program.uses_shell or uses_shell else contextlib.nullcontext():
        if any(part.co_flags & inspect.CO_COROUTINE for part in parts):
            value = _run_async(parts, namespace)
        else:
            for part in parts:
                value = eval(part, namespace)
    if program.shows_value and value is not None:
        _show(value, count)


def _run_async(parts: list[types.CodeType], namespace: dict[str, Any]) -> object:
    import asyncio

    async def run() -> object:
        for part in parts:
            value = eval(part, namespace)
            if part.co_flags & inspect.CO_COROUTINE:
                value = await value
        return value

    if threading.current_thread() is threading.main_thread():
        return asyncio.run(run())
    with ThreadPoolExecutor(1) as thread:  # an async actor's own loop is running on this one
        return thread.submit(asyncio.run, run()).result()


def _show(value: object, count: int | None) -> None:
    if type(value) in ATOMS or type(value) is str:
        data, metadata = {"text/plain": repr(value)}, {}  # spares the engine IPython's import
    else:
        from ..._execution.shell import engine_shell

        data, metadata = engine_shell().display_formatter.format(value)
    if data and count is not None:
        output.publish("execute_result", {"data": data, "metadata": metadata, "execution_count": count})
    elif data:
        output.publish("display_data", {"data": data, "metadata": metadata})
