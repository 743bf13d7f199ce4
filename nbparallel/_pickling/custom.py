"""Serializers that the user has registered. They are keyed by name, so that they can travel."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

registered: dict[tuple[str, str], bytes] = {}


def register(cls: type, serializer: Callable[[Any], Any], deserializer: Callable[[Any], Any]) -> None:
    from .pickler import to_bytes

    registered[cls.__module__, cls.__qualname__] = to_bytes((serializer, deserializer))


def deregister(cls: type) -> None:
    registered.pop((cls.__module__, cls.__qualname__), None)


@functools.lru_cache(maxsize=256)
def _pair(data: bytes) -> Any:
    from .pickler import from_bytes

    return from_bytes(data)


def reduce(obj: object) -> tuple[Any, ...] | None:
    data = registered.get((type(obj).__module__, type(obj).__qualname__))
    return None if data is None else (_deserialize, (data, _pair(data)[0](obj)))


def _deserialize(data: bytes, state: object) -> Any:
    return _pair(data)[1](state)
