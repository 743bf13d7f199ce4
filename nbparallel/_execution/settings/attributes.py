"""What the notebook's code assigns inside modules, such as `config.LIMIT = 3`, as a group of settings.

A *place* is a path that starts with a module's name. Each further step is an attribute's name, or a key
in a tuple of one. `...` as the last step stands for whatever is in there, as the code does not say which:

    config.LIMIT = 3            ("config", "LIMIT")
    config.table["a"] = 3       ("config", "table", ("a",))
    config.table[key] = 3       ("config", "table", ...)

For a dict, a class or a module, `...` adds a place for each entry that is ever seen in it. A list or a set
is one item, and is set in place. Anything else is replaced whole.

A place whose module is not imported is left out. One with nothing in it reads as `ABSENT`.
"""

from __future__ import annotations

import collections
import contextlib
import copy
import importlib
import sys
import types
from collections.abc import Iterable, MutableMapping
from typing import Any

from ..._pickling.watch import EVERY_CALL, fingerprint, is_constant
from ..._values.settings import ABSENT, Items, Settings, is_imported, same

Place = tuple[Any, ...]
NAME = "attributes"
_MOST_ENTRIES = 1000  # a larger dict is one item
_CONTAINERS = (list, set, dict, collections.deque)


class Held:
    """A value, which is equal to another only if that is the same and has not been changed in place."""

    def __init__(self, value: Any, stamp: object = None) -> None:
        self.value, self._stamp = value, stamp

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Held) and self._stamp is not None and same(self._stamp, other._stamp)

    def __reduce__(self) -> tuple[Any, ...]:
        return Held, (self.value,)


def _step(holder: Any, step: Any) -> Any:
    """It runs none of the code by which modules import lazily, or tables make entries."""
    if isinstance(step, tuple):
        return holder[step[0]] if isinstance(holder, MutableMapping) and step[0] in holder else ABSENT
    if isinstance(holder, types.ModuleType) and not hasattr(type(holder), step):
        return vars(holder).get(step, ABSENT)
    try:
        return getattr(holder, step)
    except Exception:
        return ABSENT


def find(place: Place) -> tuple[Any, str]:
    """What is there, or `ABSENT`, and the name of the last module on the way."""
    module = place[0]
    if not is_imported(module):
        return ABSENT, module
    value: Any = sys.modules[module]
    for step in place[1:]:
        value = _step(value, step)
        if value is ABSENT:
            break
        if isinstance(value, types.ModuleType) and sys.modules.get(value.__name__) is value:
            module = value.__name__
    return value, module


def spell(place: Place) -> str:
    steps = (f"[{step[0]!r}]" if isinstance(step, tuple) else f".{step}" for step in place[1:] if step is not ...)
    return str(place[0]) + "".join(steps)


def _is_key(key: Any) -> bool:
    return all(map(_is_key, key)) if type(key) is tuple else type(key) in (str, int, float, bool, bytes, type(None))


class Attributes(Settings):
    is_complete = False

    def __init__(self) -> None:
        super().__init__(NAME)
        self.places: dict[Place, None] = {}  # replaced, never changed, so it can be compared by identity
        self._large: dict[Place, Held] = {}
        self._first_seen: dict[Place, Items] = {}  # the attributes of classes and modules

    def follow(self, places: Iterable[Place]) -> None:
        if new := [place for place in places if place not in self.places]:
            self.places = {**self.places, **dict.fromkeys(new)}
            for module in {place[0] for place in new}:
                if module.partition(".")[0] in sys.stdlib_module_names:  # we do not watch their imports
                    with contextlib.suppress(ImportError):
                        importlib.import_module(module)

    def is_ready(self) -> bool:
        return True

    def read(self) -> Items:
        items: Items = {}
        whole = set()
        for place in list(self.places):
            if place[-1] is ... or isinstance(place[-1], tuple):
                holder = find(place[:-1])[0]
                entries = self._entries(place, holder)
                if entries is not None:
                    self.follow((*place[:-1], step) for step in entries)
                else:
                    whole.add(place[:-1])
                    contents = copy.copy(holder) if isinstance(holder, _CONTAINERS) else holder
                    items[(*place[:-1], ...)] = self._hold(place[:-1], contents, holder)
        for place in self.places:
            if place[-1] is not ... and place[:-1] not in whole and (holder := find(place[:-1])[0]) is not ABSENT:
                value = vars(holder).get(place[-1], ABSENT) if isinstance(holder, type) else _step(holder, place[-1])
                items[place] = value if value is ABSENT else self._hold(place, value, value)
        return items

    def _entries(self, place: Place, holder: Any) -> list[Any] | None:
        """The steps that the place adds, or None if its holder is one item."""
        if isinstance(holder, MutableMapping):
            if place[-1] is not ...:
                return []
            return [(key,) for key in holder] if len(holder) <= _MOST_ENTRIES and all(map(_is_key, holder)) else None
        if isinstance(holder, types.ModuleType | type) and place[-1] is ...:
            first = self._first_seen.setdefault(place[:-1], dict(vars(holder)))
            return [
                name
                for name, value in vars(holder).items()
                if first.get(name, ABSENT) is not value or _is_key(value) or _is_notebooks(value)
                if not name.startswith("__") and not isinstance(value, types.ModuleType)
            ]
        return [] if holder is ABSENT or callable(holder) else None

    def _hold(self, place: Place, value: Any, original: Any) -> Held:
        if is_constant(value):
            return Held(value, (type(value), value))
        large = self._large.get(place)
        if large is not None and large.value is original:
            return large
        digest, weight = fingerprint(value)
        if digest and weight <= EVERY_CALL:
            self._large.pop(place, None)
            return Held(value, digest)
        large = self._large[place] = Held(original, id(original))
        return large

    def write(self, changes: Items) -> None:
        for place, held in changes.items():
            holder, step = find(place[:-1])[0], place[-1]
            if holder is ABSENT:
                continue
            if held is ABSENT:
                self._remove(holder, place)
            elif step is ... and isinstance(holder, _CONTAINERS):
                if held.value is not holder:
                    holder.clear()
                    (holder.update if isinstance(holder, dict | set) else holder.extend)(held.value)
            elif step is ...:
                self.write({place[:-1]: held})
            elif isinstance(step, tuple):
                holder[step[0]] = held.value
            else:
                setattr(holder, step, held.value)

    def _remove(self, holder: Any, place: Place) -> None:
        step = place[-1]
        if isinstance(step, tuple):
            holder.pop(step[0], None)
        elif step in (first := self._first_seen.get(place[:-1], {})):
            setattr(holder, step, first[step])
        elif step is not ...:
            delattr(holder, step)

    def waits_for(self, item: Place) -> str:
        return find(item[:-1])[1]

    def package_of(self, item: Place) -> str:
        return str(item[0]).partition(".")[0]

    def label(self, item: Place) -> str:
        return spell(item)


def _is_notebooks(value: object) -> bool:
    return isinstance(value, types.FunctionType | type) and value.__module__ == "__main__"
