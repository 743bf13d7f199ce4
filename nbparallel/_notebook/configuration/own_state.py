"""State that one of the user's own modules keeps, and that its functions change: a counter, a list, a generator.

Each process has its own copy of a module. Carrying such state would give every task the same random numbers, so
the user is told instead. A name that a function tests before it fills it is taken for a cache, which is no state.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator

from ..._values.libraries.standard import CONTAINER_CHANGES

_GENERATOR = re.compile(r"default_rng|RandomState|Random|Generator|count|cycle")
_Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef


def changed_by(tree: ast.Module, name: str) -> set[str]:
    """The module's variables that using this function or class of it may change."""
    definitions = {node.name: node for node in tree.body if isinstance(node, _Definition)}
    variables = _variables(tree)
    reached, changed = [name] if name in definitions else [], set[str]()
    for each in reached:
        nodes = list(ast.walk(definitions[each]))
        named = {node.id for node in nodes if isinstance(node, ast.Name)}
        reached += sorted(named & definitions.keys() - set(reached))
        for function in (node for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)):
            changed |= _changed_in(function, variables)
    return changed


def _variables(tree: ast.Module) -> dict[str, bool]:
    """Whether each is a generator, which any use changes."""
    found = {}
    for node in tree.body:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value is not None:
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                for name, value in _pairs(target, node.value):
                    maker = ast.unparse(value.func).rpartition(".")[2] if isinstance(value, ast.Call) else ""
                    found[name] = bool(_GENERATOR.fullmatch(maker))
    return found


def _pairs(target: ast.expr, value: ast.expr) -> Iterator[tuple[str, ast.expr]]:
    if isinstance(target, ast.Name):
        yield target.id, value
    elif isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
        for part, its in zip(target.elts, value.elts, strict=False):
            yield from _pairs(part, its)


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _changed_in(function: ast.FunctionDef | ast.AsyncFunctionDef, variables: dict[str, bool]) -> set[str]:
    declared, bound, changed, tested = set[str](), set[str](), set[str](), set[str]()
    for node in ast.walk(function):
        match node:
            case ast.Global(names=names):
                declared.update(names)
            case ast.arg(arg=name) | ast.Name(id=name, ctx=ast.Store()):
                bound.add(name)
            case ast.Name(id=name) if variables.get(name):
                changed.add(name)
            case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del()):
                changed.add(_root(node))
            case ast.Call(func=ast.Attribute(value=holder, attr="get" | "setdefault")):
                tested.add(_root(holder))
            case ast.Call(func=ast.Attribute(value=holder, attr=method)) if method in CONTAINER_CHANGES:
                changed.add(_root(holder))
            case ast.If(test=part) | ast.Try(body=[ast.Return(value=ast.expr() as part), *_]):
                tested.update(inner.id for inner in ast.walk(part) if isinstance(inner, ast.Name))
    caches = {name for name in tested if not variables.get(name)}
    return ((changed & variables.keys()) - bound | declared & bound) - caches
