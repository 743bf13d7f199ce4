"""Python salts the hashes of text anew in each process, and no running process can take on another's salt."""

from __future__ import annotations

import ast
import itertools
import os
import types
from collections.abc import Iterable, Iterator
from typing import Any

from ..._pickling.functions import global_reads

_KEEP_ORDER = frozenset({"enumerate", "list", "tuple", "zip"})
_MOST_LOOKED_AT = 100  # members of a set
_CAUTION = (
    "an engine hashes text differently from the kernel, so `hash(text)` and the order of a set of strings are not "
    "the same there. Use `zlib.crc32` and `sorted`, or start Jupyter with PYTHONHASHSEED=0."
)


def cautions(statements: list[ast.stmt], functions: Iterable[types.FunctionType], values: dict[str, Any]) -> set[str]:
    """For a cell that may run those functions of the notebook's, and is sent those values."""
    if os.environ.get("PYTHONHASHSEED", "").isdigit():
        return set()
    nodes = list(_outside_hash_methods(statements))
    names = {node.func.id for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)}
    names.update(name for f in functions if f.__name__ != "__hash__" for name in global_reads(f.__code__))
    ordered = (each.id for node in nodes for each in _gone_through(node) if isinstance(each, ast.Name))
    hashes = "hash" in names and "hash" not in values
    return {_CAUTION} if hashes or any(_is_set_of_text(values.get(name)) for name in ordered) else set()


def _outside_hash_methods(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    todo = list(nodes)
    for node in todo:
        if not (isinstance(node, ast.FunctionDef) and node.name == "__hash__"):
            todo += ast.iter_child_nodes(node)
            yield node


def _gone_through(node: ast.AST) -> list[ast.expr]:
    """What the node takes items from in a way that keeps their order."""
    match node:
        case ast.For():
            return [node.iter]
        case ast.ListComp():
            return [loop.iter for loop in node.generators]
        case ast.Call(func=ast.Name(id=name)) if name in _KEEP_ORDER:
            return node.args
    return []


def _is_set_of_text(value: object) -> bool:
    if not isinstance(value, set | frozenset) or len(value) < 2:
        return False
    return any(isinstance(member, str | bytes) for member in itertools.islice(value, _MOST_LOOKED_AT))
