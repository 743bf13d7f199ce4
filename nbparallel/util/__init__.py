"""What `ray.util` has for programs on one machine."""

import importlib as _importlib
import typing as _typing

from .._api.actors import list_named_actors
from . import scheduling_strategies
from ._helpers import as_completed, get_node_ip_address, map_unordered
from .actor_pool import ActorPool
from .check_serialize import inspect_serializability
from .placement_group import (
    get_current_placement_group,
    get_placement_group,
    placement_group,
    placement_group_table,
    remove_placement_group,
)
from .serialization import deregister_serializer, register_serializer

__all__ = [
    "ActorPool",
    "as_completed",
    "deregister_serializer",
    "get_current_placement_group",
    "get_node_ip_address",
    "get_placement_group",
    "inspect_serializability",
    "list_named_actors",
    "map_unordered",
    "placement_group",
    "placement_group_table",
    "register_serializer",
    "remove_placement_group",
    "scheduling_strategies",
]

if not _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in ("joblib", "multiprocessing", "queue"):
            return _importlib.import_module(f".{name}", __name__)
        hint = "" if name.startswith("_") else ". If it is one of Ray's, see docs/from-ray.md for what to use."
        raise AttributeError(f"module 'nbparallel.util' has no attribute {name!r}{hint}")
