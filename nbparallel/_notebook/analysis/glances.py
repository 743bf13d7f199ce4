"""Names that a statement only glances at, as in `len(rows)`, `rows[0]` or `rows.append(x)`.

If such a name is a builtin container, what else it holds does not matter to the statement, however much that is.
"""

from __future__ import annotations

import ast
from collections import Counter
from typing import Any

_ADDING = ("append", "appendleft", "add", "extend", "insert")
Glances = dict[str, list[ast.expr]]  # for each name, the keys that are looked up


def glances_of(statement: ast.stmt) -> Glances:
    if not isinstance(statement, ast.Expr | ast.Assign | ast.AugAssign):
        return {}  # a key could be assigned on the way
    found: Glances = {}
    uses, glanced = Counter[str](), Counter[str]()
    for node in ast.walk(statement):
        match node:
            case ast.NamedExpr() | ast.comprehension() | ast.Lambda():
                return {}
            case ast.Name(id=name):
                uses[name] += 1
                continue
            case ast.Subscript(value=ast.Name(id=name), slice=key):
                keys = [key]
            case ast.Compare(left=key, ops=[ast.In() | ast.NotIn()], comparators=[ast.Name(id=name)]):
                keys = [ast.Starred(key)]
            case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr="get"), args=[key, *_]):
                keys = [key]
            case ast.Call(func=ast.Name(id="len"), args=[ast.Name(id=name)]):
                keys = []
            case ast.Call(func=ast.Attribute(value=ast.Name(id=name), attr=method)) if method in _ADDING:
                keys = []
            case _:
                continue
        glanced[name] += 1
        found.setdefault(name, []).extend(keys)
    return {name: keys for name, keys in found.items() if glanced[name] == uses[name]}


def seen_of(container: Any, keys: list[ast.expr], namespace: dict[str, Any]) -> list[Any] | None:
    """The elements that those keys give. None if that cannot be told without running code."""
    if type(container) not in (list, tuple, dict, set):
        return None
    elements = []
    for node in keys:
        if isinstance(node, ast.Starred):  # a test for membership, which searches a sequence
            if type(container) in (list, tuple):
                return None
            continue
        try:
            key = _key(node, namespace)
            elements.append(container.get(key) if type(container) is dict else container[key])
        except (ValueError, LookupError, TypeError):
            return None
    return elements


def _key(node: ast.expr | None, namespace: dict[str, Any]) -> Any:
    if isinstance(node, ast.Slice):
        return slice(*(_key(part, namespace) for part in (node.lower, node.upper, node.step)))
    if isinstance(node, ast.Name) and type(namespace[node.id]) in (int, str):
        return namespace[node.id]
    return node and ast.literal_eval(node)
