"""Classes pickled by value. The first definition that a process meets wins.

cloudpickle keeps a class's identity, but overwrites its attributes at every load. Here a class that
is defined stays as it is. The kernel and actors never forget that. An engine for plain tasks does,
before each task, so that the task gets the class as it was at submission.
"""

from __future__ import annotations

import contextlib
import copyreg
import weakref
from collections.abc import Iterable, Iterator
from typing import Any

from cloudpickle.cloudpickle import _DYNAMIC_CLASS_TRACKER_BY_CLASS, _DYNAMIC_CLASS_TRACKER_BY_ID

from .._values.libraries.standard import set_on_members
from . import class_bodies, hints
from .functions import remember

Definition = tuple[type, tuple[Any, Any]]

_defined: weakref.WeakSet[type] = weakref.WeakSet()
_applied: weakref.WeakKeyDictionary[type, tuple[int, frozenset[str]]] = weakref.WeakKeyDictionary()
_recorded: list[Definition] | None = None


def adapt(cls: type, reduced: tuple[Any, ...], able_to_travel: class_bodies.Filter) -> tuple[Any, ...]:
    """Change cloudpickle's recipe for a class into ours."""
    make, arguments, state, _, _, set_state = reduced
    arguments, state = class_bodies.completed(cls, arguments, state[0], able_to_travel)
    if hints.ARE_LAZY:
        hints.add_to(state[0], cls)
    _defined.add(cls)
    # Pickling an instance caches this on the class, which must not look like a change later.
    copyreg._slotnames(cls)  # type: ignore[attr-defined]
    making = make, arguments, cls.__qualname__, class_bodies.has_only_inner_hooks(cls)
    return _find_or_make, making, (set_state, state), None, None, _define


def _find_or_make(make: Any, arguments: tuple[Any, ...], name: str, skips_hooks: bool = False) -> Any:
    # Even a skeleton that is thrown away would run its bases' `__init_subclass__`.
    cls = _DYNAMIC_CLASS_TRACKER_BY_ID.get(arguments[-2])
    if cls is None:
        with class_bodies.without_hooks(arguments[0], arguments[2]) if skips_hooks else contextlib.nullcontext():
            cls = make(*arguments)
        type.__setattr__(cls, "__qualname__", name)
    return cls


def _define(cls: type, definition: tuple[Any, Any]) -> None:
    if cls in _defined:
        remember(cls)
        return
    set_state, state = definition
    # What the last definition had and this one lacks must go, and so must what a task has added.
    inherent = _applied[cls][1] if cls in _applied else frozenset(vars(cls)).difference(state[0])
    for name in vars(cls).keys() - inherent - state[0].keys():
        with contextlib.suppress(AttributeError, TypeError):  # as for `__module__`, which a class always has
            delattr(cls, name)
    set_state(cls, state)
    set_on_members(cls, state[1])
    remember(cls)
    _applied[cls] = id(definition), inherent
    _defined.add(cls)
    if _recorded is not None:
        _recorded.append((cls, definition))


def forget(keep: Iterable[type] = ()) -> None:
    """Let the next load define any other class again."""
    if _defined.data:  # type: ignore[attr-defined]  # before each task, for which its `__len__` is too slow
        _defined.clear()
        _defined.update(keep)


def token_of(cls: type) -> str:
    """What a class that has been pickled is known by in every process."""
    return str(_DYNAMIC_CLASS_TRACKER_BY_CLASS[cls])


def forget_by_token(tokens: list[str]) -> None:
    _defined.difference_update(filter(None, map(_DYNAMIC_CLASS_TRACKER_BY_ID.get, tokens)))


@contextlib.contextmanager
def made_anew(tokens: list[str]) -> Iterator[None]:
    """Around a load that stands for running their definitions again. No process has met these classes before."""
    known = {token: _DYNAMIC_CLASS_TRACKER_BY_ID.pop(token, None) for token in set(tokens)}
    try:
        yield
    finally:
        for token, cls in known.items():
            if (made := _DYNAMIC_CLASS_TRACKER_BY_ID.pop(token, None)) is not None:
                _DYNAMIC_CLASS_TRACKER_BY_CLASS.pop(made, None)
            if cls is not None:
                _DYNAMIC_CLASS_TRACKER_BY_ID[token] = cls


@contextlib.contextmanager
def recording() -> Iterator[list[Definition]]:
    """Collect the definitions that a load makes, for `restore`."""
    global _recorded
    _recorded = []
    try:
        yield _recorded
    finally:
        _recorded = None


def restore(definitions: list[Definition]) -> None:
    """Put recorded definitions back, where another load has replaced them."""
    for cls, definition in definitions:
        if _applied.get(cls, (0,))[0] == id(definition):
            _defined.add(cls)
            remember(cls)
        else:
            _define(cls, definition)
