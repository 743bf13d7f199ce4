"""What a Tuner's trial sets in its own config. On Ray its results show that, and programs rely on it.

New values travel and are kept as JSON has them. Each part that is as it was drawn stays the drawn object itself.
"""

from __future__ import annotations

from typing import Any

from ._plain import plain, plain_config
from ._space import Config

_AS_DRAWN = ...
_LONGEST = 1000


class Watch:
    """On the engine."""

    def __init__(self, config: Config) -> None:
        self._first = _snapshot(config)

    def edited(self, config: object) -> Config | None:
        words = _words(config, self._first)
        return words if isinstance(words, dict) else None


def _snapshot(node: Any) -> Any:
    """New containers, empty ones too. A long one is data, and is known only by its identity."""
    if isinstance(node, dict) and len(node) <= _LONGEST:
        return {key: _snapshot(part) for key, part in node.items()}
    return list(map(_snapshot, node)) if type(node) is list and len(node) <= _LONGEST else node


def _words(now: Any, first: Any) -> Any:
    if now is first or (type(now) is type(first) is list and _reads_as(plain_config(now), first)):
        return _AS_DRAWN
    if not (isinstance(now, dict) and isinstance(first, dict)):
        return plain_config(now)
    parts = {
        str(plain(key)): _words(part, first[key]) if key in first else plain_config(part) for key, part in now.items()
    }
    return _AS_DRAWN if len(now) == len(first) and all(part is _AS_DRAWN for part in parts.values()) else parts


def _reads_as(words: Any, value: Any) -> bool:
    return repr(words) == repr(plain_config(value))  # not ==, for which 5.0 is 5


def with_objects(words: Any, drawn: Any) -> Any:
    if words is _AS_DRAWN or _reads_as(words, drawn):
        return drawn
    if not (isinstance(words, dict) and isinstance(drawn, dict)):
        return words
    keys = {str(plain(key)): key for key in drawn}
    return {
        keys.get(name, name): with_objects(part, drawn[keys[name]]) if name in keys else part
        for name, part in words.items()
    }
