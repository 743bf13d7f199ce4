"""Where hashes make an engine differ from the kernel.

Python salts the hashes of text anew in each process, and no running process can take on another's salt. The order of
any set also depends on how it has grown, which a copy cannot repeat.
"""

from __future__ import annotations

import ast
import dis
import enum
import functools
import itertools
import numbers
import os
import types
from collections.abc import Iterable, Iterator
from typing import Any

from ... import _words
from ..._pickling.functions import all_code, global_reads
from ..._values.rules import words
from ..analysis.file_calls import called_name

_KEEP_ORDER = words("enumerate list tuple zip iter deque join extend fromkeys fromiter")
_PREPARING = words("PUSH_NULL MAKE_FUNCTION SET_FUNCTION_ATTRIBUTE")  # instructions
_MOST_LOOKED_AT = 100  # members of a set
_OF_TEXT = (
    "an engine hashes text differently from the kernel, so `hash(text)` and the order of a set of strings are not "
    "the same there. Use `zlib.crc32` and `sorted`, or start Jupyter with PYTHONHASHSEED=0."
)


def cautions(statements: list[ast.stmt], functions: Iterable[types.FunctionType], values: dict[str, Any]) -> set[str]:
    """For a cell that may run those functions of the notebook's, and is sent those values."""
    nodes = list(_outside_hash_methods(statements))
    codes = [function.__code__ for function in functions if function.__name__ != "__hash__"]
    names = {node.func.id for node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)}
    names.update(*map(global_reads, codes))
    ordered = {each.id for node in nodes for each in _gone_through(node) if isinstance(each, ast.Name)}
    if any(map(_is_set, values.values())):
        ordered.update(*(_globals_gone_through(part) for code in codes for part in all_code(code)))
    sets = {name: values[name] for name in sorted(ordered) if _is_set(values.get(name))}
    is_salted = not os.environ.get("PYTHONHASHSEED", "").isdigit()
    of_text = {name for name, value in sets.items() if is_salted and _holds_text(value)}
    found = {_OF_TEXT} if of_text or (is_salted and "hash" in names and "hash" not in values) else set()
    if shuffled := [name for name, value in sets.items() if name not in of_text and not _keeps_order(value, is_salted)]:
        found.add(
            f"a copy of a set has an order of its own, so the cell may go through {_words.listed(shuffled)} in another "
            "order than the kernel would. Use `sorted`, or make a list of it in a local cell."
        )
    return found


def _outside_hash_methods(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    todo = list(nodes)
    for node in todo:
        if not (isinstance(node, ast.FunctionDef) and node.name == "__hash__"):
            todo += ast.iter_child_nodes(node)
            yield node


def _gone_through(node: ast.AST) -> list[ast.expr]:
    """What the node takes items from in a way that keeps their order."""
    match node:
        case ast.For(iter=source) | ast.Starred(value=source) | ast.Call(ast.Attribute(source, "pop"), []):
            return [source]
        case ast.ListComp() | ast.DictComp():
            return [loop.iter for loop in node.generators]
        case ast.Call() if called_name(node) in _KEEP_ORDER or called_name(node) == "tqdm":
            inner = (loop.iter for each in node.args if isinstance(each, ast.GeneratorExp) for loop in each.generators)
            return [*node.args, *inner]
    return []


@functools.lru_cache(maxsize=4096)
def _globals_gone_through(code: types.CodeType) -> frozenset[str]:
    """The same for a function, whose source we may not have: `for x in name`, `list(name)` and the like."""
    found = set[str]()
    steps = [each for each in dis.get_instructions(code) if each.opname not in _PREPARING]
    for before, step, after in zip(steps, steps[1:], steps[2:], strict=False):
        is_for_any_order = getattr(before.argval, "co_name", "") in ("<genexpr>", "<setcomp>")  # as in `any` or `max`
        is_given = before.opname.startswith("LOAD_") and str(before.argval) in _KEEP_ORDER
        if step.opname == "LOAD_GLOBAL" and (is_given or (after.opname == "GET_ITER" and not is_for_any_order)):
            found.add(step.argval)
    return frozenset(found)


def _is_set(value: object) -> bool:
    return isinstance(value, set | frozenset) and len(value) > 1


def _leaves(members: Iterable[Any]) -> Iterator[Any]:
    for member in itertools.islice(members, _MOST_LOOKED_AT):
        yield from _leaves(member) if isinstance(member, tuple | frozenset) else [member]


def _holds_text(members: Iterable[Any]) -> bool:
    return any(isinstance(leaf, str | bytes) for leaf in _leaves(members))


def _keeps_order(members: Iterable[Any], is_salted: bool) -> bool:
    """Unpickling adds them one by one. A date's hash is that of a text, and a plain object's is its address."""
    order = list(members)
    classes = set(map(type, _leaves(order)))
    hashes: set[object] = {cls.__hash__ for cls in classes}
    are_numbers = all(issubclass(cls, numbers.Number) and not issubclass(cls, enum.Enum) for cls in classes)
    return (are_numbers if is_salted else object.__hash__ not in hashes) and list(set(order)) == order
