"""Serializers that the user has registered. They are keyed by name, so that they can travel."""

from __future__ import annotations

import functools
from typing import Any

from .._values.rules import Rules
from .packed import from_bytes

registered: dict[tuple[str, str], bytes] = {}  # each a pickled serializer and deserializer


def key_of(cls: type) -> tuple[str, str]:
    return cls.__module__, cls.__qualname__


@functools.lru_cache(maxsize=256)
def _pair(data: bytes) -> Any:
    return from_bytes(data)


class _Custom(Rules):
    def reduce(self, value: Any) -> Any:
        data = registered[key_of(type(value))]
        return _deserialize, (data, _pair(data)[0](value))


RULES = _Custom()


def covers(cls: type) -> bool:
    return bool(registered) and key_of(cls) in registered


def _deserialize(data: bytes, state: object) -> Any:
    return _pair(data)[1](state)
