"""The objects that a space holds: classes, functions, data and refs.

They travel with the trainable, once. A config names them by their place in the space, so a search
that is continued in a new kernel gets that kernel's objects, and large data is never written to disk.
"""

from __future__ import annotations

from typing import Any

from . import _space
from ._space import Config, Path

Detached = tuple[Config, list[tuple[Path, str]]]  # the config with holes, and the name of what fills each
_LONGEST_COPIED = 100


class Constants:
    def __init__(self, *spaces: object) -> None:
        self.by_name: dict[str, Any] = {}
        for path, node in _space.walk(spaces):
            if _is_constant(node) and not any(_space.label(path[:n]) in self.by_name for n in range(len(path))):
                self.by_name[_space.label(path)] = node
        self._names = {id(value): name for name, value in self.by_name.items()}

    def detach(self, config: Config) -> Detached:
        holes: list[tuple[Path, str]] = []

        def cut(node: Any, path: Path) -> Any:
            if path and id(node) in self._names:
                holes.append((path, self._names[id(node)]))
                return None
            changes = {key: cut(child, (*path, key)) for key, child in _space.children(node)}
            return _space.rebuilt(node, changes) if changes else node

        return cut(config, ()), holes


def _is_constant(node: Any) -> bool:
    if isinstance(node, dict) or type(node) in (list, tuple):
        return len(node) > _LONGEST_COPIED and not _space.varies(node)
    return not (node is None or isinstance(node, bool | int | float | str | _space.Domain))


def attach(detached: Detached, by_name: dict[str, Any]) -> Config:
    def fill(node: Any, path: Path, value: object) -> Any:
        return _space.rebuilt(node, {path[0]: fill(node[path[0]], path[1:], value)}) if path else value

    config, holes = detached
    for path, name in holes:
        config = fill(config, path, by_name[name])
    return config
