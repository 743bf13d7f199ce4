"""Imports at the top of a cell that would bind a name to what it already is.

As an assignment, a repeated `import time` would make every other use of `time` wait for the cell. So the cell still
imports the module, for whatever that does, but reads the name from the notebook.
"""

from __future__ import annotations

import ast
import sys
import types

from .dataflow import Dataflow


def without_rebinding(tree: ast.Module, dataflow: Dataflow) -> ast.Module:
    """The same tree, if it begins with no import."""
    body: list[ast.stmt] = []
    rest, bound = tree.body, set[str]()
    while rest[1:] and isinstance(node := rest[0], ast.Import | ast.ImportFrom) and node.names[0].name != "*":
        rest = rest[1:]
        for alias in node.names:
            name = alias.asname or alias.name.partition(".")[0]
            # A new import may replace a member of another module.
            may_differ = name in bound if isinstance(node, ast.Import) else bool(bound)
            if not may_differ and _has(dataflow, name, _imported(node, alias)):
                statement = _import_only(node, alias)
            else:
                statement = type(node)(**{**dict(ast.iter_fields(node)), "names": [alias]})
                bound.add(name)
            for part in ast.walk(statement):
                ast.copy_location(part, node)
            body.append(statement)
    return ast.Module([*body, *rest], []) if body else tree


def _imported(node: ast.Import | ast.ImportFrom, alias: ast.alias) -> object:
    """What the import would bind, if the kernel has it already and it travels by its name. Otherwise None."""
    if isinstance(node, ast.Import):
        top = alias.name.partition(".")[0]
        return sys.modules.get(alias.name if alias.asname else top) if alias.name in sys.modules else None
    if node.level or node.module == "__future__":
        return None
    value = getattr(sys.modules.get(node.module or ""), "__dict__", {}).get(alias.name)
    if isinstance(value, type | types.FunctionType):
        return value if getattr(sys.modules.get(value.__module__), value.__qualname__, None) is value else None
    return value if isinstance(value, types.ModuleType) else None


def _has(dataflow: Dataflow, name: str, value: object) -> bool:
    return value is not None and not dataflow.is_claimed(name) and dataflow.namespace.get(name) is value


def _import_only(node: ast.Import | ast.ImportFrom, alias: ast.alias) -> ast.stmt:
    module, names = (alias.name, []) if isinstance(node, ast.Import) else (node.module, [alias.name])
    return ast.parse(f"__import__({module!r}, fromlist={names!r})").body[0]
