"""A loop may set a module's variable for each item, but not build on it: each engine has its own copy."""

from __future__ import annotations

import ast

from ..analysis.file_calls import called_name
from . import names
from .messages import Refusal
from .sight import GATHERS, Sight


def check(sight: Sight) -> None:
    for path in _built_on(sight.body):
        if names.root_of(path) in sight.modules and not isinstance(path, ast.Name) and ast.unparse(path) != "sys.path":
            raise Refusal(
                f"{ast.unparse(path)} in line {path.lineno} needs the items before it, and each engine has its own "
                "copy of a module. Use a variable of the notebook."
            )


def _built_on(body: ast.Module) -> list[ast.expr]:
    """What it adds to, or reads before it sets it. What it sets twice is taken to be put back."""
    nodes = list(names.in_scope(body))
    found: list[ast.expr] = [node.target for node in nodes if isinstance(node, ast.AugAssign)]
    gathers = (call.func for call in names.method_statements(body) if called_name(call) in GATHERS)
    found += [method.value for method in gathers if isinstance(method, ast.Attribute) and _is_plain(method.value)]
    stored = [ast.unparse(store) for store in names.stores(body)]
    for statement in (node for node in nodes if isinstance(node, ast.Assign)):
        for store in (each for each in names.stores(statement) if stored.count(ast.unparse(each)) == 1):
            earlier = (n for n in nodes if isinstance(n, ast.expr) and not names.is_after(n, statement))
            if any(node is not store and _as_path(node) == ast.unparse(store) for node in earlier):
                found.append(store)
    return found


def _is_plain(path: ast.expr) -> bool:
    return not any(isinstance(node, ast.Call) for node in ast.walk(path))


def _as_path(node: ast.expr) -> str:
    match node:
        case ast.Call(func=ast.Attribute(value=holder, attr="get"), args=[key, *_]):
            return ast.unparse(ast.Subscript(holder, key, ast.Load()))
    return ast.unparse(node) if isinstance(node, ast.Attribute | ast.Subscript) else ""
