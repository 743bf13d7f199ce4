"""Custom serializers, and finding what cannot be pickled."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal

from .._pickling import custom, diagnose
from .._pickling.pickler import to_bytes
from .actors import ActorClass
from .functions import RemoteFunction


def register_custom_serializer(
    cls: type, *, serializer: Callable[[Any], Any], deserializer: Callable[[Any], Any]
) -> None:
    """Send instances of exactly `cls` as `serializer(instance)`, and rebuild them with `deserializer`."""
    if not isinstance(cls, type):
        raise TypeError(f"register_custom_serializer() takes a class first, not {cls!r}.")
    for name, function in (("serializer", serializer), ("deserializer", deserializer)):
        if not callable(function):
            raise TypeError(f"{name} must be a function, not {function!r}.")
        diagnose.pack(function, f"The {name}", name)
    custom.registered[custom.key_of(cls)] = to_bytes((serializer, deserializer))


def deregister_custom_serializer(cls: type) -> None:
    custom.registered.pop(custom.key_of(cls), None)


def diagnose_serialization(obj: object) -> Literal[True] | set[str]:
    """True if `obj` can be sent to an engine. Otherwise print the path to each part that cannot, and
    return the names of those parts."""
    obj = obj.__wrapped__ if isinstance(obj, RemoteFunction | ActorClass) else obj
    name = getattr(obj, "__name__", None) if callable(obj) else None
    culprits = diagnose.find_culprits([(name if isinstance(name, str) else type(obj).__name__, obj)])
    for culprit in culprits:
        print(culprit)
    return {culprit.name for culprit in culprits} or True
