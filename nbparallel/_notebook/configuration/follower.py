"""Following what the notebook's cells show of their settings, one cell after another."""

from __future__ import annotations

import ast
from typing import Any, NamedTuple

from ..._execution.settings.changes import Watched
from ..._execution.settings.keeper import keeper
from .paths import Names, Path, bound_by
from .registering import registrars
from .survey import Survey, survey


class Foreseen(NamedTuple):
    packages: frozenset[str]  # whose settings the cell visibly changes
    watched: Watched  # for `changes.watch`, on its engine


class Configuration:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._imported: dict[str, Path] = {}
        self._unfollowed: dict[str, str] = {}  # yet to be told
        self._told: set[str] = set()

    def before_local_cell(self, tree: ast.Module) -> None:
        """Call it also for the cells that ran before this was made, in their order."""
        self._take(tree)

    def before_remote_cell(self, tree: ast.Module) -> Foreseen:
        found, watched = self._take(tree)
        hosts = {host.partition(".")[0] for _, host in watched.registrars}
        return Foreseen(frozenset(found.packages | hosts), watched)

    def before_setup_cell(self, tree: ast.Module) -> None:
        """Every engine runs it. So nothing in it needs following, and its calls need no note, here or elsewhere."""
        self._told.update(survey(tree, Names(self._namespace, self._imported)).unfollowed)

    def _take(self, tree: ast.Module) -> tuple[Survey, Watched]:
        found = survey(tree, Names(self._namespace, self._imported))
        for node in tree.body:
            if isinstance(node, ast.ImportFrom) and not node.level:
                self._imported.update(bound_by(node))
        watched = Watched(tuple(found.places), tuple(registrars(found.imports)))
        if watched.places or watched.registrars:
            keeper.follow_code(watched.places, watched.registrars)
        self._unfollowed.update(found.unfollowed)
        return found, watched

    def take_notes(self) -> list[str]:
        """For a remote cell to say, after `before_remote_cell`. Each call is told of once."""
        calls = [f"`{text}(...)`" for name, text in self._unfollowed.items() if name not in self._told]
        self._told.update(self._unfollowed)
        self._unfollowed = {}
        return [
            f"{call} may configure a library in a way that is not carried between the kernel and engines. "
            "If remote work needs it, put it in a cell with `%%remote --setup`."
            for call in calls
        ]
