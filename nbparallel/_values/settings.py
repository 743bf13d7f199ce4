"""How a library's file declares its settings, and the code that changes them.

A *setting* is state that a library keeps for the whole process and that bears on results: an option, a
style, or an entry in a registry. Settings come in *groups*, such as matplotlib's rcParams, and a group
is a dict of *items*. An item is the unit of change: two cells that set different items do not conflict.

The rules, which `tests/values/test_settings.py` holds for every group:

- `read` changes nothing, and takes microseconds. Two reads are equal unless something was set in between.
- What `read` gave does not change later. So it copies a list, and the library's own dict.
- An item has the same key in every process, made of strings, numbers and tuples.
- `write` takes what `read` gave in another process. `ABSENT` removes an item, or restores its default.
- Neither is called before the group's module is imported.

`_execution/settings` does the rest.
"""

from __future__ import annotations

import enum
import operator
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .rules import words

Items = dict[Any, Any]


class Absent(enum.Enum):
    ABSENT = 0


ABSENT = Absent.ABSENT


def is_imported(name: str) -> bool:
    """False while its import is still running."""
    module = sys.modules.get(name)
    if module is None:
        return False
    try:
        spec = object.__getattribute__(module, "__spec__")  # does not wake a lazy module
    except AttributeError:
        return True
    return not getattr(spec, "_initializing", False)


def same(one: object, other: object) -> bool:
    try:
        return one is other or bool(one == other)
    except Exception:  # arrays, which have no one truth value
        return False


def differences(before: Items, after: Items) -> Items:
    """What to write to get from one to the other."""
    if same(before, after):
        return {}
    changed = {item: value for item, value in after.items() if not same(before.get(item, ABSENT), value)}
    changed.update((item, ABSENT) for item, value in before.items() if item not in after and value is not ABSENT)
    return changed


def comes_from(value: object, package: str) -> bool:
    """Whether a function or class, or else the value's class, is defined in that package."""
    module = getattr(value, "__module__", None) or type(value).__module__
    return isinstance(module, str) and module.partition(".")[0] == package


class Settings:
    """One group. Its `name` starts with the package whose results it bears on."""

    per_thread = False  # each thread has its own, and the main thread's are the ones that count
    refuses_duplicates = False  # to register a name again is an error or a warning
    is_complete = True  # an item that `read` leaves out does not exist
    variables = ""  # the prefix of the environment variables that are part of it

    def __init__(self, name: str, module: str = "") -> None:
        self.name = name
        self.package = name.partition(".")[0]
        self.module_name = module or self.package

    @property
    def module(self) -> Any:
        return sys.modules[self.module_name]

    def is_ready(self) -> bool:
        return is_imported(self.module_name)

    def read(self) -> Items:
        raise NotImplementedError

    def write(self, changes: Items) -> None:
        raise NotImplementedError

    def waits_for(self, item: Any) -> str:
        """A module without which the item has no use, so that its value does not import it for nothing."""
        return ""

    def is_made_anew(self, item: Any) -> bool:
        """Whether each process makes this item for itself, so that it is no loss if it cannot travel."""
        return False

    def package_of(self, item: Any) -> str:
        return self.package

    def label(self, item: Any) -> str:
        """For messages."""
        return f"{self.name}[{item!r}]"

    def reread_environment(self) -> None:
        """Called when we have changed `os.environ`."""


@dataclass(frozen=True)
class Option:
    """Both functions are given the module."""

    get: Callable[[Any], Any]
    set: Callable[[Any, Any], object]


def attribute(path: str) -> Option:
    holder, _, name = path.rpartition(".")

    def set_it(module: Any, value: Any) -> None:
        setattr(operator.attrgetter(holder)(module) if holder else module, name, value)

    return Option(operator.attrgetter(path), set_it)


def functions(getter: str, setter: str) -> Option:
    get, put = operator.attrgetter(getter), operator.attrgetter(setter)
    return Option(lambda module: get(module)(), lambda module, value: put(module)(value))


class Options(Settings):
    """A fixed set of items. One that this version of the library lacks is left out."""

    def __init__(self, name: str, options: Mapping[str, Option], module: str = "", per_thread: bool = False) -> None:
        super().__init__(name, module)
        self._options, self.per_thread = options, per_thread

    def read(self) -> Items:
        module, items = self.module, {}
        for item, option in self._options.items():
            try:
                items[item] = option.get(module)
            except (AttributeError, KeyError, RuntimeError):
                continue
        return items

    def write(self, changes: Items) -> None:
        for item, option in self._options.items():
            if changes.get(item, ABSENT) is not ABSENT:
                option.set(self.module, changes[item])


class Table(Settings):
    """A dict at a `path` in the module. `keep(module, item, value)` leaves out what the library is born with."""

    def __init__(
        self,
        name: str,
        module: str,
        path: str,
        keep: Callable[[Any, Any, Any], bool] = lambda module, item, value: True,
        refuses_duplicates: bool = False,
    ) -> None:
        super().__init__(name, module)
        self._find, self._keep, self.refuses_duplicates = operator.attrgetter(path), keep, refuses_duplicates
        self._last: tuple[Items, Items] = {}, {}  # all of it, and what was kept

    @property
    def table(self) -> Any:
        return self._find(self.module)

    def read(self) -> Items:
        if not same(self._last[0], self.table):
            whole = dict(self.table)
            self._last = whole, {item: value for item, value in whole.items() if self._keep(self.module, item, value)}
        return dict(self._last[1])

    def write(self, changes: Items) -> None:
        table = self.table
        for item, value in changes.items():
            if value is not ABSENT:
                table[item] = value
            elif item in table:
                del table[item]


class Additions(Settings):
    """What other code has set on a library's classes. An item is a class's path and an attribute's name."""

    def __init__(self, name: str, classes: str, module: str = "") -> None:
        super().__init__(name, module)
        self._paths = classes.split()
        self._last: dict[str, tuple[Items, Items]] = {}  # by class: all its attributes, and the foreign ones
        self._native: Items = {}  # what `write` has covered

    def is_foreign(self, value: object) -> bool:
        value = value.fget if isinstance(value, property) else getattr(value, "__func__", value)
        return callable(value) and not any(comes_from(value, package) for package in (self.package, "builtins"))

    def _class(self, path: str) -> Any:
        return operator.attrgetter(path)(self.module)

    def read(self) -> Items:
        items: Items = {}
        for path in self._paths:
            try:
                members = vars(self._class(path))
            except AttributeError:
                continue
            if path not in self._last or not same(members, self._last[path][0]):
                whole = dict(members)
                foreign = {(path, name): value for name, value in whole.items() if self.is_foreign(value)}
                self._native.update(((path, n), value) for n, value in whole.items() if (path, n) not in foreign)
                self._last[path] = whole, foreign
            items.update(self._last[path][1])
        return items

    def write(self, changes: Items) -> None:
        for (path, name), value in changes.items():
            cls = self._class(path)
            if value is ABSENT:
                value = self._native.get((path, name), ABSENT)
            if value is not ABSENT:
                setattr(cls, name, value)
            elif name in vars(cls):
                delattr(cls, name)


class Setters:
    """How code visibly changes the settings of some `packages`, through the library whose file lists this.

    `calls` are functions, by their last name. `holders` are what code assigns into or calls a changing
    method on: a table, a function that returns one, or a type. `owners` are types that only have `calls` as
    methods. `scopes` are context managers that undo what their block changes. `magics` are patterns for a line
    magic's text. With no packages, the calls look like configuration but need no following.
    """

    def __init__(
        self, packages: str, calls: str = "", holders: str = "", scopes: str = "", magics: str = "", owners: str = ""
    ) -> None:
        self.packages, self.calls, self.owners = words(packages), words(calls), words(owners)
        self.holders, self.scopes, self.magics = words(holders), words(scopes), magics
