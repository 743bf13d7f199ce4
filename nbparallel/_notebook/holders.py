"""Which variables keep which stored objects alive."""

from __future__ import annotations

import contextlib
import gc
import re
import sys
import types
from collections.abc import Iterator
from typing import Any

from .._api.actors import ActorHandle
from .._refs import ObjectRef
from .._values.library import package_of, rules_of

_BUDGET = 50_000  # objects looked at for one name
_DEEPEST = 12
_HISTORY = re.compile(r"_{1,3}|_\d+")
_LAST_ERROR = ("last_traceback", "last_value", "last_exc")
_MACHINERY = ("RemoteFunction", "ActorClass", "ActorFollower", "Dataflow", "Notebook", "Session", "Outputs")
TRACEBACK = "the last traceback"


def _leads(value: Any) -> list[Any]:
    rules = rules_of(value)
    if rules.is_block(value):  # a view of the store holds its ref
        return [value.base]
    if isinstance(value, memoryview):
        return [value.obj]
    if isinstance(value, types.TracebackType):
        frame = value.tb_frame
        return [value.tb_next, *(() if frame.f_code.co_name == "<module>" else frame.f_locals.values())]
    if isinstance(value, types.FunctionType):
        return [value.__closure__, value.__defaults__]
    is_machinery = package_of(type(value)) == "nbparallel" and type(value).__name__ in _MACHINERY
    return [] if rules.is_leaf or isinstance(value, type) or is_machinery else gc.get_referents(value)


def _refs_in(value: object, namespace: dict[str, Any]) -> Iterator[ObjectRef]:
    layer, seen = [value], {id(namespace), id(vars(sys.modules["__main__"]))}
    for _ in range(_DEEPEST):
        following: list[Any] = []
        for found in layer[: max(0, _BUDGET - len(seen))]:
            if type(found) is ObjectRef:
                yield found
            elif type(found) not in (int, float, str) and id(found) not in seen:
                seen.add(id(found))
                with contextlib.suppress(ValueError):  # a released memoryview
                    following += _leads(found)
        layer = following


def names_of_refs(namespace: dict[str, Any]) -> dict[int, list[str]]:
    """By object id, the names that lead to it. `name[…]` has it somewhere inside."""
    roots = {
        name: value
        for name, value in list(namespace.items())
        if name not in ("In", "Out", "_ih", "_oh", "exit", "quit", "get_ipython") and not name.startswith("__b")
    }
    roots.update({f"_{count}": value for count, value in list(namespace.get("_oh", {}).items())})
    roots[TRACEBACK] = [getattr(sys, name, None) for name in _LAST_ERROR]
    names: dict[int, list[str]] = {}
    for name in sorted(roots, key=lambda name: (name == TRACEBACK, name.startswith("_"), not name.strip("_"))):
        value = roots[name]
        is_direct = isinstance(value, ObjectRef | ActorHandle) or rules_of(value).is_block(value) or name == TRACEBACK
        for object_id in {ref._id for ref in _refs_in(value, namespace)}:
            if name != TRACEBACK or object_id not in names:  # its frames can lead to the shell, and so to anything
                names.setdefault(object_id, []).append(name if is_direct else f"{name}[…]")
    return names


def release_hidden(shell: Any) -> None:
    """Drop the refs that IPython keeps for the user: in cells' last values, and in the last traceback."""
    namespace, hook = shell.user_ns, shell.displayhook

    def holds(value: object) -> bool:
        return any(True for _ in _refs_in(value, namespace))

    history = namespace.get("_oh", {})
    for count in [count for count, value in history.items() if holds(value)]:
        del history[count]
    for scope in (namespace, shell.user_ns_hidden, vars(hook)):
        for name in [name for name, value in scope.items() if _HISTORY.fullmatch(name) and holds(value)]:
            if name.strip("_"):
                del scope[name]
            else:
                scope[name] = ""
    for name in _LAST_ERROR:
        if hasattr(sys, name):
            delattr(sys, name)
    shell.InteractiveTB.tb = shell.last_execution_result = None
    gc.collect()
