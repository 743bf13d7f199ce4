"""Functions pickled by value: which globals go with them, and which namespace they come back on."""

from __future__ import annotations

import contextlib
import contextvars
import dis
import functools
import linecache
import re
import sys
import types
import weakref
from collections.abc import Callable, Container, Iterator
from typing import Any

from .._values.libraries.standard import cell_value
from .._values.library import PACKAGES, library_of
from .._values.walker import strings_in

_target: contextvars.ContextVar[dict[str, Any]] = contextvars.ContextVar("namespace")
# The notebook's classes and functions that came last, for plain pickle to find also where no name leads to them.
arrived: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()
_GLOBAL_LOADS = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS")  # the last in a class's annotations
_NAME = re.compile(r"[^\W\d]\w*")
_PANDAS_NAME = re.compile(r"@([^\W\d]\w*)")


@functools.lru_cache(maxsize=4096)
def global_reads(code: types.CodeType) -> tuple[str, ...]:
    """The globals that code may read, also inside strings for `eval`, `exec` and pandas' `query`."""
    names = [i.argval for i in dis.get_instructions(code) if i.opname in _GLOBAL_LOADS]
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


def all_code(code: types.CodeType) -> list[types.CodeType]:
    inner = (constant for constant in code.co_consts if isinstance(constant, types.CodeType))
    return [code, *(found for constant in inner for found in all_code(constant))]


def hidden_reads(function: types.FunctionType) -> set[str]:
    """The globals that a library may look up for it, as DuckDB does a table in SQL, or pickle a class in a file."""
    parts, scope = all_code(function.__code__), function.__globals__
    used = {name for part in parts for name in part.co_names}
    read = [scope[name] for name in global_reads(function.__code__) if name in scope]
    patterns, found = set[re.Pattern[str]](), definitions_in(scope) if "__subclasses__" in used else set[str]()
    for package in {*map(_home_of, read), *(name.partition(".")[0] for name in used)}:
        library = library_of(package)
        names = used.union(getattr(value, "__name__", "") for value in read if _home_of(value) == package)
        patterns.update(pattern for call, pattern in library.names_in_strings.items() if call in names)
        if not library.unpicklers.isdisjoint({*names, *(f"{package}.{name}" for name in names)}):
            found = definitions_in(scope)
    for package in PACKAGES:
        if package in sys.modules or package in used:
            methods = library_of(package).names_in_strings.items()
            patterns.update(pattern for call, pattern in methods if call[0] == "." and call[1:] in used)
    if not patterns:
        return found
    held = [function.__defaults__, function.__kwdefaults__, *map(cell_value, function.__closure__ or ())]
    texts = strings_in([*read, *held, *(part.co_consts for part in parts)])
    return found | ({name for pattern in patterns for text in texts for name in pattern.findall(text)} & scope.keys())


def definitions_in(scope: dict[str, Any]) -> set[str]:
    """The names of the notebook's own classes and functions."""
    code = ((name, value) for name, value in list(scope.items()) if isinstance(value, type | types.FunctionType))
    return {name for name, value in code if value.__module__ == "__main__" and value.__qualname__ == name}


def _home_of(value: object) -> str:
    if isinstance(value, types.ModuleType):
        return value.__name__.partition(".")[0]
    is_code = isinstance(value, type | types.FunctionType | types.MethodType | types.BuiltinFunctionType)
    return str((value if is_code else type(value)).__module__).partition(".")[0].lstrip("_")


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
    can_travel: Callable[[object], bool],
) -> tuple[Any, ...]:
    """Change cloudpickle's recipe for a function into ours.

    `cells` has one stand-in for each closure cell, so that functions which share a variable still do.
    """
    make, (code, base_globals, *rest), (attributes, slots), _, _, set_state = reduced
    if function.__closure__:
        rest[-1] = tuple(cells.setdefault(id(cell), types.CellType()) for cell in function.__closure__)
    if parameters := getattr(function, "__type_params__", ()):
        slots["__type_params__"] = parameters
    scope = function.__globals__
    carried = slots["__globals__"]
    carried.update((name, scope[name]) for name in global_reads(code) if name in scope)
    if scope.get("__name__") == "__main__":  # a word in a string may be no name at all, so it must not fail the task
        hinted = [name for name in hidden_reads(function) - carried.keys() if scope is not home or name not in omit]
        carried.update((name, scope[name]) for name in sorted(hinted) if can_travel(scope[name]))
    if scope is home:
        make, base_globals = _make_on_target, make
        slots["__globals__"] = {name: value for name, value in carried.items() if name not in omit}
    # A cell's source is in no file. Without it, tracebacks, warnings and `inspect` show nothing.
    lines = cell_lines(code.co_filename)
    source = (sum(map(len, lines)), None, lines, code.co_filename) if lines else None
    state = (set_state, (attributes, slots), source)
    return make, (code, base_globals, *rest), state, None, None, _set_state


def cell_lines(filename: str) -> list[str]:
    """Empty for a real file. A cell has no time in the cache, or in IPython 7 is in a cache of IPython's too."""
    entry = linecache.cache.get(filename, ())
    if len(entry) == 4 and (entry[1] is None or filename in getattr(linecache, "_ipython_cache", ())):
        return entry[2]
    return []


def remember(code: Any) -> None:
    if code.__module__ == "__main__":
        arrived[code.__qualname__] = code


def _make_on_target(code: types.CodeType, make: Any, *rest: Any) -> Any:
    namespace = _target.get()
    # cloudpickle's `make` would give it other builtins than the namespace has.
    return (types.FunctionType if "__builtins__" in namespace else make)(code, namespace, *rest)


def _set_state(function: types.FunctionType, state: tuple[Any, ...]) -> None:
    set_state, inner, source = state
    builtins = function.__globals__.get("__builtins__")
    set_state(function, inner)
    if builtins is not None:
        function.__globals__["__builtins__"] = builtins
    remember(function)
    if source is not None:
        linecache.cache.setdefault(function.__code__.co_filename, source)
