"""Nested dictionaries."""

from __future__ import annotations

import copy
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from ._space import own_copy

_ABSENT: Any = object()


def merge_dicts(d1: dict[Any, Any], d2: Mapping[Any, Any]) -> dict[Any, Any]:
    """A deep copy of `d1`, updated at every depth with `d2`."""
    return deep_update(copy.deepcopy(d1), d2, new_keys_allowed=True)


def deep_update(
    original: dict[Any, Any],
    new_dict: Mapping[Any, Any],
    new_keys_allowed: bool = False,
    allow_new_subkey_list: Collection[Any] | None = None,
    override_all_if_type_changes: Collection[Any] | None = None,
    override_all_key_list: Collection[Any] | None = None,
) -> dict[Any, Any]:
    """Update `original` in place, at every depth, and return it.

    A key that it lacks is an error, unless `new_keys_allowed`, or under a top-level key of
    `allow_new_subkey_list`. A dictionary is replaced whole under a key of `override_all_key_list`,
    and under a top-level key of `override_all_if_type_changes` if its "type" changes.
    """
    for key, new in new_dict.items():
        if key not in original and not new_keys_allowed:
            raise ValueError(f"Unknown config parameter `{key}`. The known ones are {list(original)}.")
        old = original.get(key)
        merges = isinstance(old, dict) and isinstance(new, dict) and key not in (override_all_key_list or ())
        if merges and not (key in (override_all_if_type_changes or ()) and _type_changes(original[key], new)):
            is_open = new_keys_allowed or key in (allow_new_subkey_list or ())
            deep_update(original[key], new, is_open, override_all_key_list=override_all_key_list)
        else:
            original[key] = new
    return original


def _type_changes(old: dict[Any, Any], new: dict[Any, Any]) -> bool:
    return "type" in old and "type" in new and old["type"] != new["type"]


def flatten_dict(
    dt: Mapping[Any, Any], delimiter: str = "/", prevent_delimiter: bool = False, flatten_list: bool = False
) -> dict[Any, Any]:
    """`{"a": {"b": 1}}` becomes `{"a/b": 1}`. With `prevent_delimiter`, a key that holds it is an error."""

    def leaves(items: Any, prefix: str | None) -> Iterator[tuple[Any, Any]]:
        for key, value in items:
            if prevent_delimiter and isinstance(key, str) and delimiter in key:
                raise ValueError(f"The key {key!r} holds the delimiter {delimiter!r}. Rename it, or choose another.")
            name = key if prefix is None else f"{prefix}{delimiter}{key}"
            if isinstance(value, dict):
                yield from leaves(value.items(), str(name))
            elif flatten_list and isinstance(value, list):
                yield from leaves(enumerate(value), str(name))
            else:
                yield name, value

    flat = copy.copy(dt) if isinstance(dt, dict) else {}
    flat.clear()
    flat.update(leaves(dt.items(), None))
    return flat


def unflatten_dict(dt: Mapping[Any, Any], delimiter: str = "/") -> dict[Any, Any]:
    """`{"a/b": 1}` becomes `{"a": {"b": 1}}`."""
    kind = type(dt) if isinstance(dt, dict) else dict
    nested = kind()
    for key, value in dt.items():
        *parents, last = key.split(delimiter) if isinstance(key, str) else [key]
        level = nested
        for parent in parents:
            level = level.setdefault(parent, kind())
            if not isinstance(level, dict):
                raise TypeError(f"{key!r} cannot go under {parent!r}, which is {level!r}. Rename one of them.")
        if last in level:
            raise TypeError(f"{key!r} has a value and also keys under it. Rename one of them.")
        level[last] = own_copy(value) if isinstance(value, dict) else value  # later keys may go under it
    return nested


def unflattened_lookup(flat_key: str, lookup: Any, delimiter: str = "/", *, default: Any = _ABSENT) -> Any:
    """`"a/0/b"` finds `lookup["a"][0]["b"]`. What is missing is a KeyError, unless there is a `default`."""
    if isinstance(lookup, Mapping) and flat_key in lookup:
        return lookup[flat_key]
    found = lookup
    for part in flat_key.split(delimiter):
        try:
            found = found[int(part) if isinstance(found, Sequence) and not isinstance(found, str) else part]
        except (LookupError, TypeError, ValueError):
            if default is _ABSENT:
                raise KeyError(flat_key) from None
            return default
    return found
