"""Functions pickled by value: which globals go with them, and which namespace they come back on."""

from __future__ import annotations

import contextlib
import contextvars
import dis
import functools
import linecache
import re
import types
from collections.abc import Container, Iterator
from typing import Any

_target: contextvars.ContextVar[dict[str, Any]] = contextvars.ContextVar("namespace")
_NAME = re.compile(r"[^\W\d]\w*")
_PANDAS_NAME = re.compile(r"@([^\W\d]\w*)")


@functools.lru_cache(maxsize=4096)
def global_reads(code: types.CodeType) -> tuple[str, ...]:
    """The globals that code may read, also inside strings for `eval`, `exec` and pandas' `query`."""
    names = [i.argval for i in dis.get_instructions(code) if i.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    pattern = None
    if "eval" in names or "exec" in names:
        pattern = _NAME
    elif "query" in code.co_names or "eval" in code.co_names:
        pattern = _PANDAS_NAME
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            names += global_reads(constant)
        elif pattern and isinstance(constant, str):
            names += pattern.findall(constant)
    return tuple(dict.fromkeys(names))


@contextlib.contextmanager
def rebuilding_on(namespace: dict[str, Any]) -> Iterator[None]:
    token = _target.set(namespace)
    try:
        yield
    finally:
        _target.reset(token)


def adapt(
    function: types.FunctionType,
    reduced: tuple[Any, ...],
    home: dict[str, Any] | None,
    omit: Container[str],
    cells: dict[int, types.CellType],
) -> tuple[Any, ...]:
    """Change cloudpickle's recipe for a function into ours.

    `cells` has one stand-in for each closure cell, so that functions which share a variable still do.
    """
    make, (code, base_globals, *rest), (attributes, slots), _, _, set_state = reduced
    if function.__closure__:
        rest[-1] = tuple(cells.setdefault(id(cell), types.CellType()) for cell in function.__closure__)
    scope = function.__globals__
    carried = slots["__globals__"]
    carried.update((name, scope[name]) for name in global_reads(code) if name in scope)
    if scope is home:
        make, base_globals = _make_on_target, make
        slots["__globals__"] = {name: value for name, value in carried.items() if name not in omit}
    # A cell's source is in no file. Without it, tracebacks, warnings and `inspect` show nothing.
    source = linecache.cache.get(code.co_filename)
    if source is not None and (len(source) != 4 or source[1] is not None):
        source = None
    state = (set_state, (attributes, slots), source)
    return make, (code, base_globals, *rest), state, None, None, _set_state


def _make_on_target(code: types.CodeType, make: Any, *rest: Any) -> Any:
    return make(code, _target.get(), *rest)


def _set_state(function: types.FunctionType, state: tuple[Any, ...]) -> None:
    set_state, inner, source = state
    builtins = function.__globals__.get("__builtins__")
    set_state(function, inner)
    if builtins is not None:
        function.__globals__["__builtins__"] = builtins
    if source is not None:
        linecache.cache.setdefault(function.__code__.co_filename, source)
