"""Following what the notebook's cells show of their settings, one cell after another."""

from __future__ import annotations

import ast
import types
from typing import Any, NamedTuple

from ..._execution import modules
from ..._execution.settings import attributes
from ..._execution.settings.changes import Watched
from ..._execution.settings.keeper import keeper
from ..._pickling.functions import global_reads
from ..._values.library import rules_of
from ..._values.rules import Nature
from .paths import Names, Path, bound_by
from .registering import registrars
from .survey import Survey, survey


class Foreseen(NamedTuple):
    packages: frozenset[str]  # whose settings the cell visibly changes
    watched: Watched  # for `changes.watch`, on its engine
    held_names: frozenset[str]  # the globals of the functions that settings hold, which have their own copies there
    homes: dict[str, tuple[str, str]]  # see `cells/homes.py`


class Configuration:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self._imported: dict[str, Path] = {}
        self._unfollowed: dict[str, str] = {}  # yet to be told
        self._stateful: dict[tuple[str, str], str] = {}  # the same
        self._told: set[object] = set()

    def before_local_cell(self, tree: ast.Module) -> None:
        """Call it also for the cells that ran before this was made, in their order."""
        self._take(tree)

    def before_remote_cell(self, tree: ast.Module) -> Foreseen:
        found, watched = self._take(tree)
        hosts = {host.partition(".")[0] for _, host in watched.registrars}
        held = (name for function in self.held_functions() for name in global_reads(function.__code__))
        return Foreseen(frozenset(found.packages | hosts), watched, frozenset(held), self._homes())

    def state_changed_by(self, statements: list[ast.stmt]) -> dict[tuple[str, str], str]:
        """The variables of the user's own modules that they change, each with the call that does it."""
        return survey(ast.Module(statements, []), Names(self._namespace, self._imported)).stateful

    def _homes(self) -> dict[str, tuple[str, str]]:
        homes = {}
        for name, path in self._imported.items():
            module, value = ".".join(path.steps[:-1]), self._namespace.get(name)
            is_own = module in modules.tracker.sources and rules_of(value).nature is Nature.MUTABLE
            if is_own and attributes.find((module, path.steps[-1]))[0] is value:
                homes[name] = module, path.steps[-1]
        return homes

    def before_setup_cell(self, tree: ast.Module) -> None:
        """Every engine runs it. So nothing in it needs following, and of its calls only a later one needs a note."""
        for name in survey(tree, Names(self._namespace, self._imported)).unfollowed:
            self._unfollowed.pop(name, None)
            self._told.discard(name)

    def _take(self, tree: ast.Module) -> tuple[Survey, Watched]:
        found = survey(tree, Names(self._namespace, self._imported))
        for node in tree.body:
            if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level):
                self._imported.update(bound_by(node))
        watched = Watched(tuple(found.places), tuple(registrars(found.imports)))
        if watched.places or watched.registrars:
            keeper.follow_code(watched.places, watched.registrars)
        self._unfollowed.update(found.unfollowed)
        self._stateful.update(found.stateful)
        self._told.update(place[:2] for place in found.places)  # they are followed
        return found, watched

    def held_functions(self) -> list[types.FunctionType]:
        """The notebook's functions that settings hold, such as a formatter. A cell may run one without naming it."""
        return [function for function in dict.fromkeys(keeper.functions()) if function.__globals__ is self._namespace]

    def take_notes(self) -> list[str]:
        """For a remote cell to say, after `before_remote_cell`. Each call is told of once."""
        calls = [f"`{text}(...)`" for name, text in self._unfollowed.items() if name not in self._told]
        states = [
            f"`{call}(...)` changes {'.'.join(variable)}, and each process has its own copy of a module. So the "
            "kernel and the engines do not see each other's changes. Keep that value in the notebook, and pass it in."
            for variable, call in sorted(self._stateful.items())
            if variable not in self._told
        ]
        self._told.update(self._unfollowed, self._stateful)
        self._unfollowed, self._stateful = {}, {}
        return states + [
            f"{call} may configure a library in a way that is not carried between the kernel and engines. "
            "If remote work needs it, put it in a cell with `%%remote --setup`."
            for call in calls
        ]
