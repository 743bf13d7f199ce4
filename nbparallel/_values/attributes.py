"""An object's attributes, read and set without the methods of its class."""

from __future__ import annotations

import contextlib
import copyreg
import sys
from collections.abc import Iterable
from typing import Any


def own_dict(value: object) -> dict[Any, Any]:
    try:
        found: dict[Any, Any] = object.__getattribute__(value, "__dict__")
    except AttributeError:
        return {}
    return found


def slots_of(cls: type) -> list[str]:
    return [] if cls.__module__ == "builtins" else copyreg._slotnames(cls)  # type: ignore[attr-defined]


def attributes_of(value: object) -> dict[str, Any]:
    found = dict(own_dict(value))
    for name in slots_of(type(value)):
        with contextlib.suppress(AttributeError):
            found[name] = object.__getattribute__(value, name)
    return found


def replace_attributes(value: object, attributes: Iterable[tuple[Any, Any]]) -> None:
    slots, own = slots_of(type(value)), own_dict(value)
    for name in slots:
        with contextlib.suppress(AttributeError):
            object.__delattr__(value, name)
    own.clear()
    for name, part in attributes:
        if name in slots:
            object.__setattr__(value, name, part)
        else:
            own[sys.intern(name) if type(name) is str else name] = part  # as pickle does, for quick look-ups
