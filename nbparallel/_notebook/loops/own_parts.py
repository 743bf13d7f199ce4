"""Reads of a table in which each item stores a part of its own, as in `scores[key] = ...`."""

from __future__ import annotations

import ast

from . import names
from .sight import Sight


def _is_plain_path(node: ast.AST, name: str) -> bool:
    """Not `a[i - 1]`, `a[-1]` or `a[:i]`, which are there to reach other items."""
    parts = [*ast.walk(node)]
    has_bounds = any(isinstance(part, ast.Slice) and (part.lower or part.upper) for part in parts)
    has_steps = any(isinstance(part, ast.BinOp | ast.UnaryOp | ast.Call) and not _joins_text(part) for part in parts)
    return names.root_of(node) == name and not isinstance(node, ast.Name) and not (has_bounds or has_steps)


def is_only_read_back(sight: Sight, name: str) -> bool:
    """As in `oof[test] = ...` and then `score(y[test], oof[test])`."""
    uses = [node for node in ast.walk(sight.body) if isinstance(node, ast.Name) and node.id == name]
    stores = [store for store in names.stores(sight.body) if _is_plain_path(store, name)]
    stored = {ast.unparse(store): store for store in reversed(stores) if names.free(store) & sight.assigned}
    paths = (node for node in ast.walk(sight.body) if isinstance(node, ast.Subscript) and ast.unparse(node) in stored)
    own = (
        path
        for path in paths
        if path in stores or names.is_after(path, _statement_of(stored[ast.unparse(path)], sight))
    )
    return bool(stored) and set(uses) <= {node for path in own for node in ast.walk(path)}


def _statement_of(store: ast.expr, sight: Sight) -> ast.stmt:
    statements = (node for node in names.in_scope(sight.body) if isinstance(node, ast.stmt))
    return next(node for node in statements if any(store in ast.walk(part) for part in names.header_of(node)))


def _joins_text(node: ast.AST) -> bool:
    sides = (node.left, node.right) if isinstance(node, ast.BinOp) else ()
    return any(isinstance(side, ast.Constant) and isinstance(side.value, str) for side in sides)


def _tests_before_adding(sight: Sight, name: str) -> list[ast.expr]:
    """Each `key in done` before `done.add(key)`, if that is all that the loop does to `done`."""
    changes = [call for call in names.method_statements(sight.body) if names.root_of(call) == name]
    match changes:
        case [ast.Call(ast.Attribute(ast.Name(), "add" | "append"), [key]) as add] if names.free(key) & sight.assigned:
            texts = {f"{ast.unparse(key)} {test} {name}" for test in ("in", "not in")}
            tests = (node for node in names.in_scope(sight.body) if isinstance(node, ast.Compare))
            return [test for test in tests if ast.unparse(test) in texts and test.lineno < add.lineno]
    return []


def guessable_reads(sight: Sight, name: str) -> list[ast.expr]:
    """If each item stores its own part of `name`: the reads of parts that come before any such store."""
    stores = [store for store in names.stores(sight.body) if names.root_of(store) == name]
    if not stores:
        return _tests_before_adding(sight, name)
    if not all(_is_plain_path(each, name) and names.free(each) & sight.assigned for each in stores):
        return []
    writer = _statement_of(stores[0], sight)
    found: list[ast.expr] = []

    def look(node: ast.AST, is_called: bool) -> None:
        match node:
            case ast.Subscript(ctx=ast.Load()) | ast.Attribute(ctx=ast.Load()) if not is_called:
                is_guess = _is_plain_path(node, name)
            case ast.Compare(left=key, ops=[ast.In() | ast.NotIn()], comparators=[ast.Name(id=holder)]):
                is_guess = holder == name and name not in names.free(key)
            case ast.Call(func=ast.Attribute(value=ast.Name(id=holder), attr="get")):
                is_guess = holder == name
            case ast.Call(func=ast.Name(id="len"), args=[ast.Name(id=holder)]):
                is_guess = holder == name
            case _:
                is_guess = False
        if is_guess and isinstance(node, ast.expr):
            found.extend([node] if node.lineno <= (writer.end_lineno or 0) else [])
        elif node not in stores and not isinstance(node, names.Function | names.Comprehension | ast.ClassDef):
            for child in ast.iter_child_nodes(node):
                look(child, isinstance(node, ast.Call) and child is node.func)

    look(sight.body, False)
    return found
