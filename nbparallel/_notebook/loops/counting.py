"""Counters that each item moves by the same whole step, as in `fold += 1`.

Such a counter needs no earlier item: its value follows from the item's number. So the work may have a copy that is
*foreseen*. The tail still counts for itself, and both are checked against the forecast.
"""

from __future__ import annotations

import ast
from collections.abc import Mapping
from typing import Any, NamedTuple

from . import names


class Count(NamedTuple):
    start: int
    step: int

    def after(self, items: int) -> int:
        return self.start + items * self.step


class Step(NamedTuple):
    statement: ast.stmt
    sign: int
    size: ast.Constant | ast.Name

    def counted(self, name: str, values: Mapping[str, Any]) -> Count | None:
        """None unless both numbers are plain integers, whose sums do not depend on how they are made."""
        start = values.get(name)
        size = self.size.value if isinstance(self.size, ast.Constant) else values.get(self.size.id)
        return Count(start, self.sign * size) if type(start) is int and type(size) is int else None


def steps(loop: ast.For) -> dict[str, Step]:
    """By name: the steps that no item can skip, where nothing else in the loop assigns that name or the size."""
    found = {}
    for statement in loop.body:
        if ast.Continue in names.jumps(statement):
            break
        if (step := _step_of(statement)) is not None:
            (name,) = names.binds(statement)
            others = names.binds(loop.target, *(other for other in loop.body if other is not statement))
            if name not in others and not names.free(step.size) & {name, *others}:
                found[name] = step
    return found


def _step_of(statement: ast.stmt) -> Step | None:
    match statement:
        case ast.AugAssign(target=ast.Name(), op=operator, value=size):
            pass
        case ast.Assign([ast.Name(id=name)], ast.BinOp(ast.Name(id=same), operator, size)) if same == name:
            pass
        case _:
            return None
    sign = {ast.Add: 1, ast.Sub: -1}.get(type(operator))
    return Step(statement, sign, size) if sign and isinstance(size, ast.Constant | ast.Name) else None


def off_course(counts: Mapping[str, Count], items: int, namespace: Mapping[str, Any]) -> str:
    """What to refuse the loop for, if a counter is not as foreseen after that many whole items."""
    for name, count in counts.items():
        if type(value := namespace.get(name)) is not int or value != count.after(items):
            return f"{name} changed in another way than by its step, and the items saw the value that was foreseen."
    return ""
