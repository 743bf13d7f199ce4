"""Files that a loop opens under one name, as in two `with open(...) as f`.

A name is either the work's or the tail's. So that one file can be read in the work and another written in the tail,
each but the last gets a name of its own.
"""

from __future__ import annotations

import ast
import collections
import copy
import re

from ..analysis.file_calls import called_name
from . import names

STAND_IN = re.compile(r"__(\w+?)_of_with_\d+__")


def told_apart(body: list[ast.stmt]) -> list[ast.stmt]:
    tree = ast.Module(copy.deepcopy(body), [])
    blocks = collections.defaultdict[str, list[ast.With]](list)
    for node in names.in_scope(tree):
        for item in node.items if isinstance(node, ast.With) else ():
            if called_name(item.context_expr) == "open" and isinstance(item.optional_vars, ast.Name):
                blocks[item.optional_vars.id].append(node)  # type: ignore[arg-type]
    for name, found in blocks.items():
        inside = [[node for node in names.in_scope(block) if _is_name(node, name)] for block in found]
        mentions = [node for node in ast.walk(tree) if _is_name(node, name)]
        is_read_first = any(name in names.free(block.items[0].context_expr) for block in found)
        if is_read_first or collections.Counter(mentions) != collections.Counter(n for each in inside for n in each):
            continue  # it is used outside them, or one lies in another
        for number, nodes in enumerate(inside[:-1]):
            for node in nodes:
                node.id = f"__{name}_of_with_{number}__"  # type: ignore[attr-defined]
    return tree.body


def _is_name(node: ast.AST, name: str) -> bool:
    return isinstance(node, ast.Name) and node.id == name
