"""What an expression stands for, as a path from a module: `plt.style.use` is matplotlib, pyplot, style, use.

Steps are as in `_execution/settings/attributes.py`. A path is *direct* if it leads through attributes and
items alone. One that goes through a call, or starts at an instance, only tells its package and the names
on the way: `logging.getLogger().setLevel`, or `logger.setLevel`, which starts at logging, Logger.
"""

from __future__ import annotations

import ast
import sys
import types
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..._execution.settings import attributes


class Path(NamedTuple):
    steps: tuple[Any, ...]
    is_direct: bool = True

    @property
    def package(self) -> str:
        return str(self.steps[0])

    def then(self, step: Any) -> Path:
        return Path((*self.steps, step), self.is_direct)

    def place(self) -> attributes.Place:
        """It starts at the longest prefix that is an imported module, and ends at its first unknown key."""
        steps = self.steps[: self.steps.index(...) + 1] if ... in self.steps else self.steps
        for count in range(len(steps) - 1, 1, -1):
            prefix = steps[:count]
            name = ".".join(map(str, prefix))
            # A package may hide a module behind a function or an object of the same name.
            if name in sys.modules and attributes.find(prefix)[0] is sys.modules[name]:
                return (name, *steps[count:])
        return steps


def dotted(name: str) -> Path:
    return Path(tuple(name.split(".")))


def bound_by(node: ast.Import | ast.ImportFrom, package: str = "") -> dict[str, Path]:
    """The names that an import binds. `package` is where a relative one starts."""
    if isinstance(node, ast.Import):
        return {
            alias.asname or alias.name.partition(".")[0]: dotted(
                alias.name if alias.asname else alias.name.partition(".")[0]
            )
            for alias in node.names
        }
    parents = package.split(".")
    start = parents[: len(parents) - node.level + 1] if node.level else []
    base = dotted(".".join([*start, *filter(None, [node.module])]))
    return {alias.asname or alias.name: base.then(alias.name) for alias in node.names}


class Names:
    """Names as some code sees them: those that it has bound so far, and then the namespace's.

    `imported` has what earlier cells have imported, or will once they have ended.
    """

    def __init__(self, namespace: Mapping[str, Any], imported: Mapping[str, Path]) -> None:
        self.namespace, self._imported = namespace, imported
        self.bound: dict[str, Path | None] = {}
        self.stars: list[Path] = []  # from `import *`

    def inside(self, parameters: list[str]) -> Names:
        inner = Names(self.namespace, self._imported)
        inner.bound, inner.stars = {**self.bound, **dict.fromkeys(parameters)}, self.stars
        return inner

    def take_import(self, node: ast.Import | ast.ImportFrom, package: str = "") -> None:
        bound = bound_by(node, package)
        if (star := bound.pop("*", None)) is not None:
            self.stars = [*self.stars, Path(star.steps[:-1])]
        self.bound.update(bound)

    def path(self, node: ast.AST) -> Path | None:
        if isinstance(node, ast.Name):
            return self._name(node.id)
        if isinstance(node, ast.Call):
            return (path := self.path(node.func)) and Path(path.steps, is_direct=False)
        if isinstance(node, ast.Attribute):
            return (path := self.path(node.value)) and path.then(node.attr)
        if isinstance(node, ast.Subscript):
            step = (node.slice.value,) if isinstance(node.slice, ast.Constant) and node.slice.value is not ... else ...
            return (path := self.path(node.value)) and path.then(step)
        return None

    def _name(self, name: str) -> Path | None:
        if name in self.bound:
            return self.bound[name]
        if name == "get_ipython":
            return Path(("IPython", name))
        if name not in self.namespace and name in self._imported:
            return self._imported[name]
        if name not in self.namespace:
            return self.stars[-1].then(name) if self.stars and name not in vars(sys.modules["builtins"]) else None
        value = self.namespace[name]
        if issubclass(type(value), types.ModuleType):
            return dotted(value.__name__)
        if (path := self._imported.get(name)) is not None and attributes.find(path.place())[0] is value:
            return path
        is_code = issubclass(type(value), (type, types.FunctionType, types.BuiltinFunctionType))
        owner = value if is_code else type(value)
        module = getattr(owner, "__module__", None)
        if not isinstance(module, str) or module in ("__main__", "builtins") or module not in sys.modules:
            return None
        return Path((*module.split("."), *owner.__qualname__.split(".")), is_direct=is_code)
