"""Annotations, which from Python 3.14 on are evaluated only when they are asked for.

They travel as values, as they do on older Pythons, since the names in them need not exist on the other side.
One that cannot be evaluated yet travels as a `ForwardRef`, which `typing.get_type_hints` resolves later.
"""

from __future__ import annotations

import inspect
import sys
import types
from collections.abc import Callable
from typing import Any

ARE_LAZY = sys.version_info >= (3, 14)


def of(owner: Any) -> dict[str, Any]:
    """Those of a function, or a class's own."""
    if sys.version_info >= (3, 14):
        import annotationlib

        return annotationlib.get_annotations(owner, format=annotationlib.Format.FORWARDREF)
    return vars(owner).get("__annotations__", {}) if isinstance(owner, type) else owner.__annotations__  # type: ignore[no-any-return]


def signature(function: Callable[..., object], follow_wrapped: bool = True) -> inspect.Signature:
    """As `inspect.signature`, which would raise NameError for a forward reference."""
    if sys.version_info >= (3, 14):
        import annotationlib

        forward = annotationlib.Format.FORWARDREF
        return inspect.signature(function, follow_wrapped=follow_wrapped, annotation_format=forward)
    return inspect.signature(function, follow_wrapped=follow_wrapped)


def evaluated(function: types.FunctionType) -> types.FunctionType:
    """A copy whose `__annotations__` can be read. The original stays lazy."""
    twin = types.FunctionType(function.__code__, function.__globals__, closure=function.__closure__)
    for name in ("__name__", "__qualname__", "__module__", "__doc__", "__defaults__", "__kwdefaults__", "__dict__"):
        setattr(twin, name, getattr(function, name))
    twin.__annotations__ = of(function)
    return twin


def add_to(members: dict[str, Any], cls: type) -> None:
    """Put a class's annotations among the members that travel, in place of the function that computes them."""
    members.pop("__annotate_func__", None)
    members.pop("__annotations_cache__", None)
    if "__annotations__" not in members and (found := of(cls)):
        members["__annotations_cache__"] = found
