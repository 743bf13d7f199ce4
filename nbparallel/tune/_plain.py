"""Any value as JSON can hold it. Nothing here raises, since logging must never fail a trial."""

from __future__ import annotations

import enum
import math
import os
import re
import reprlib
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from .._reports import scalar

_DEEPEST = 30
_LONGEST = 10_000  # items; a longer list or array is only described
_LONGEST_IN_CONFIG = 100
_ADDRESS = re.compile(r" at 0x[0-9a-f]+")
_short = reprlib.Repr()
_short.maxother = _short.maxstring = 200


def plain(value: Any, longest: int = _LONGEST, depth: int = 0) -> Any:
    if value is None or type(value) in (bool, int, float, str):
        return value
    try:
        return _convert(value, longest, depth + 1) if depth < _DEEPEST else "..."
    except Exception:
        return f"<{type(value).__name__}>"


def _convert(value: Any, longest: int, depth: int) -> Any:
    if isinstance(value, enum.Enum):
        return f"{type(value).__name__}.{value.name}"
    if isinstance(value, type) or (callable(value) and isinstance(getattr(value, "__name__", None), str)):
        return value.__name__
    if (number := scalar(value)) is not None:
        return str.__str__(number) if isinstance(number, str) else number
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, Mapping) and len(value) <= _LONGEST:
        return {str(plain(key, longest, depth)): plain(item, longest, depth) for key, item in value.items()}
    if isinstance(value, list | tuple | set | frozenset) and len(value) <= longest:
        items = [plain(item, longest, depth) for item in value]
        return items if isinstance(value, list | tuple) else sorted(items, key=repr)
    if hasattr(value, "shape"):
        return _from_array(value, longest, depth)
    return _ADDRESS.sub("", _short.repr(value))


def _from_array(array: Any, longest: int, depth: int) -> Any:
    size = math.prod(array.shape)
    if size <= longest and not hasattr(array, "tolist") and hasattr(array, "numpy"):
        array = array.numpy()
    if size > longest or not hasattr(array, "tolist"):
        return f"<{type(array).__name__} {tuple(array.shape)}>"
    items = array.tolist()
    while size == 1 and isinstance(items, list):  # a loss of shape (1,) is still a number to rank by
        items = items[0]
    return plain(items, longest, depth)


def plain_config(config: object) -> Any:
    """Data in a config is only described, since every line of results repeats it."""
    return plain(config, _LONGEST_IN_CONFIG)


def is_exact(value: object) -> bool:
    """Whether a config comes back from JSON as it is."""
    if type(value) is dict:
        return len(value) <= _LONGEST and all(type(key) is str and is_exact(item) for key, item in value.items())
    if type(value) is list:
        return len(value) <= _LONGEST_IN_CONFIG and all(map(is_exact, value))
    return value is None or type(value) in (bool, int, float, str)
