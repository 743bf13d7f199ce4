"""Which global names the notebook's functions mention at all.

A large container could hold a function that reads a pending name. If no function in the notebook mentions
that name, there is no need to search the container for one.
"""

from __future__ import annotations

import ast
import linecache
from collections.abc import Iterable

from ..._pickling.functions import cell_lines
from ..._values.library import WORD

_DEFERRED = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.GeneratorExp


class Mentions:
    def __init__(self) -> None:
        self._names: set[str] = set()
        self._read: set[str] = set()  # the cells' file names

    def any_of(self, names: Iterable[str]) -> bool:
        for filename in linecache.cache.keys() - self._read:
            self._read.add(filename)
            self._take("".join(cell_lines(filename)))
        return not self._names.isdisjoint(names)

    def _take(self, source: str) -> None:
        try:
            tree = ast.parse(source)
        except (SyntaxError, ValueError):
            return
        for function in (node for node in ast.walk(tree) if isinstance(node, _DEFERRED)):
            for node in ast.walk(function):
                if isinstance(node, ast.Name):
                    self._names.add(node.id)
                elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                    self._names.update(WORD.findall(node.value))
