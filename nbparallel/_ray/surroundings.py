"""A node has a Python and an environment of its own. A task gets only what its submitter added to those."""

from __future__ import annotations

import os
import sys

from .._execution.surroundings import Surroundings
from .._pickling import Packed, dumps, loads

_RAYS = ("RAY_", "SPT_NOENV")


def _is_installed(entry: str) -> bool:
    libraries = (os.path.join(prefix, "lib", "python") for prefix in (sys.prefix, sys.base_prefix))
    return "site-packages" in entry or "dist-packages" in entry or entry.startswith(tuple(libraries))


class Baseline:
    """What this process had before the user's code ran."""

    def __init__(self, environment: dict[str, str]) -> None:
        self._environment = environment
        self._path = list(sys.path)

    def subtract(self, packed: Packed) -> Packed:
        whole: Surroundings = loads(packed)
        before, now = self._environment, whole.environment
        changes = {name: now.get(name) for name in {*before, *now} if before.get(name) != now.get(name)}
        changes = {name: value for name, value in changes.items() if not name.startswith(_RAYS)}
        cut = next((index for index, entry in enumerate(whole.path) if _is_installed(entry)), len(whole.path))
        behind = [entry for entry in whole.path[cut:] if not _is_installed(entry)]
        return dumps((whole._replace(environment={}, path=whole.path[:cut]), changes, behind))

    def add(self, packed: Packed) -> Packed:
        rest, changes, behind = loads(packed)
        environment = {name: value for name, value in {**self._environment, **changes}.items() if value is not None}
        path = list(dict.fromkeys([*rest.path, *self._path, *behind]))
        return dumps(rest._replace(environment=environment, path=path))
