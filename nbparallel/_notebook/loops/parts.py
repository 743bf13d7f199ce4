"""A loop that reaches its objects by index, as in `models[k].fit(X)`, runs as one over the pairs `k, models[k]`.

Each *part* then belongs to its item, which may change it. Otherwise `models` would be a value that all items read.
"""

from __future__ import annotations

import ast
import copy
import operator
from typing import Any, NamedTuple

from ..._api.items import is_fixed
from ..._values.walker import reach
from . import feeding, names
from .messages import Refusal

_MOST_ITEMS = 1_000_000


class _Path(NamedTuple):
    holder: str
    key: str

    @property
    def name(self) -> str:
        """What stands for it in the loop."""
        return f"__{self.holder}_at_{self.key}__"

    def __str__(self) -> str:
        return f"{self.holder}[{self.key}]"


class Parts:
    """`loop` and `source` are those to run. They are the given ones if there are no parts."""

    def __init__(self, loop: ast.For, source: Any, namespace: dict[str, Any]) -> None:
        self.loop, self.source, self._target, self._namespace = loop, source, loop.target, namespace
        self._taken: dict[_Path, tuple[list[Any], list[Any]]] = {}  # the keys, and the parts
        self.held = reach([source], with_code=False)  # what the items come from
        paths = _paths(loop, namespace)
        if not (paths and _can_be_listed(loop, source)):
            return
        items = list(source)
        self.source = items if hasattr(source, "__next__") else source
        for path in paths:
            if (found := self._look_up(path, items)) is not None:
                self._taken[path] = found
        if self._taken:
            self.loop = _with_parts(loop, list(self._taken))
            self.source = list(zip(items, *(parts for _, parts in self._taken.values()), strict=True))
            self.held.update(reach([self.source], with_code=False))

    def _look_up(self, path: _Path, items: list[Any]) -> tuple[list[Any], list[Any]] | None:
        """None unless each item has a part of its own, which can change."""
        holder = self._namespace[path.holder]
        try:
            keys = eval(f"[{path.key} for {ast.unparse(self._target)} in __items__]", {"__items__": items})
            parts = [holder[key] for key in keys]
        except Exception:
            return None  # its item will raise that
        are_own = len(set(map(id, parts))) == len(parts) and not any(map(is_fixed, set(map(type, parts))))
        return (keys, parts) if are_own else None

    def as_written(self, item: Any, target: ast.expr) -> tuple[Any, ast.expr]:
        return (item[0], self._target) if self._taken else (item, target)

    def reworded(self, text: str) -> str:
        for path in self._taken:
            text = text.replace(path.name, str(path))
        return text

    def check(self) -> None:
        """After the loop, which may have reached a holder by another name."""
        for path, (keys, parts) in self._taken.items():
            try:
                if all(map(operator.is_, map(self._namespace[path.holder].__getitem__, keys), parts)):
                    continue
            except LookupError:
                pass
            raise Refusal(f"{path.holder} changed while it ran, and the items saw the old value.")

    def clean_up(self) -> None:
        for path in self._taken:
            self._namespace.pop(path.name, None)


def _can_be_listed(loop: ast.For, source: Any) -> bool:
    """A named iterator must keep what a `break` leaves in it."""
    is_named_iterator = hasattr(source, "__next__") and not isinstance(loop.iter, ast.Call)
    return feeding.is_settled(source) and not is_named_iterator and 0 < (feeding.count_of(source) or 0) <= _MOST_ITEMS


def _path_of(node: ast.AST) -> _Path | None:
    match node:
        case ast.Subscript(value=ast.Name(id=holder), slice=ast.Name(id=key), ctx=ast.Load()):
            return _Path(holder, key)
    return None


def _paths(loop: ast.For, namespace: dict[str, Any]) -> list[_Path]:
    """Those that are the only way in which the body names their holder, and that a real call may change."""
    body = ast.Module(loop.body, [])
    inner = (node.target for node in ast.walk(body) if isinstance(node, ast.comprehension))
    keys = names.binds(loop.target) - names.binds(*loop.body, *inner)
    found = [path for node in names.in_scope(body) if (path := _path_of(node)) and path.key in keys]
    mentions = [node.id for node in ast.walk(body) if isinstance(node, ast.Name)]
    return [
        path
        for path in dict.fromkeys(found)
        if found.count(path) == mentions.count(path.holder)
        and path.holder not in names.binds(loop.target)
        and type(namespace.get(path.holder)) in (list, tuple, dict)
        and _is_given_to_a_call(path, body)
    ]


def _is_given_to_a_call(path: _Path, body: ast.Module) -> bool:
    """As its object or as an argument, maybe under a name of its own."""
    assignments = (node for node in names.in_scope(body) if isinstance(node, ast.Assign))
    roots = {path.holder, *(name for node in assignments if _path_of(node.value) == path for name in names.binds(node))}
    calls = (node for node in names.in_scope(body) if isinstance(node, ast.Call) and names.is_real(node, frozenset()))
    return any(names.root_of(part) in roots for call in calls for part in (call, *call.args))


def _with_parts(loop: ast.For, paths: list[_Path]) -> ast.For:
    found = ((node, _path_of(node)) for node in ast.walk(ast.Module(loop.body, [])))
    replacements = {
        id(node): ast.copy_location(ast.Name(path.name, ast.Load()), node)
        for node, path in found
        if path and path in paths
    }
    target = ast.Tuple([loop.target, *(ast.Name(path.name, ast.Store()) for path in paths)], ast.Store())
    made = ast.For(ast.copy_location(target, loop.target), loop.iter, copy.deepcopy(loop.body, replacements), [])
    return ast.fix_missing_locations(ast.copy_location(made, loop))
