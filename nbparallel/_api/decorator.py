"""`@remote`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol, overload

from . import options as checks
from .actors import ActorClass
from .functions import RemoteFunction


class _Decorator(Protocol):
    @overload
    def __call__(self, target: type, /) -> ActorClass: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, target: Callable[..., object], /) -> RemoteFunction: ...


@overload
def remote(target: type, /, **options: Any) -> ActorClass: ...
@overload
def remote(target: Callable[..., object], /, **options: Any) -> RemoteFunction: ...
@overload
def remote(**options: Any) -> _Decorator: ...


def remote(*targets: Any, **options: Any) -> Any:
    """Make a function into a remote function, or a class into an actor class.

    Use it bare, or with options: `@remote(num_gpus=1)`.
    """
    if not targets:
        checks.check(options, {**checks.TASK, **checks.ACTOR}, "a task or an actor")
        return lambda target: remote(target, **options)
    target = targets[0]
    if len(targets) > 1 or not callable(target):
        raise TypeError(f"remote takes a function or a class, and options by name; not {targets[-1]!r}.")
    if isinstance(target, RemoteFunction | ActorClass):
        raise TypeError(f"{target!r} is already remote. To change its options, use .options(...).")
    if isinstance(target, type):
        return ActorClass(target, checks.merged({}, checks.check(options, checks.ACTOR, "an actor")))
    return RemoteFunction(target, checks.merged({}, checks.check(options, checks.TASK, "a task")))
