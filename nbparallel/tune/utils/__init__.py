"""Helpers for trainables and their configs."""

from ..._api.serialization import diagnose_serialization
from .._dicts import deep_update, flatten_dict, merge_dicts, unflatten_dict, unflattened_lookup
from .._usage import UtilMonitor
from ._helpers import get_pinned_object, pin_in_object_store, validate_save_restore, warn_if_slow

__all__ = [
    "UtilMonitor",
    "deep_update",
    "diagnose_serialization",
    "flatten_dict",
    "get_pinned_object",
    "merge_dicts",
    "pin_in_object_store",
    "unflatten_dict",
    "unflattened_lookup",
    "validate_save_restore",
    "warn_if_slow",
]
