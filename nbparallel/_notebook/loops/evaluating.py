"""`eval` and `exec`, whose texts may name anything. Workers get all that they may have, and must not read the rest."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Container
from typing import Any

from .messages import Refusal
from .sight import EVALUATORS, FullSight
from .slicing import Slice, quoted


def check(sliced: Slice, sight: FullSight) -> None:
    """The tail has only those of an item's variables that its syntax shows."""
    for first, unit in sliced.units.items() if sight.within_reach_of_eval else ():
        if EVALUATORS & sight.reads(ast.Module(unit.tail(), [])):
            raise Refusal(
                f"{quoted(first)} runs in the loop's order, where a text could not read the item's variables."
            )


class Builtins(dict[str, Any]):
    """A worker's. It is asked for each name that the namespace lacks, even where the `NameError` is then caught."""

    def __init__(self, withheld: Container[str]) -> None:
        super().__init__((name, value) for name, value in vars(builtins).items() if name not in withheld)
        self._withheld = withheld
        self._missed: set[str] = set()

    def __missing__(self, name: str) -> Any:
        if name in self._withheld:
            self._missed.add(name)
        raise KeyError(name)

    def check(self) -> None:
        if self._missed:
            raise Refusal(f"a text that it evaluates reads {min(self._missed)}, which no item's engine can have.")
