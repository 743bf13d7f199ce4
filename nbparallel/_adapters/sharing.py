"""Memory that a standard pool's workers share with their parent, and that ours get a copy of."""

from __future__ import annotations

import functools
import mmap
import sys
import types
import warnings
from collections.abc import Iterable
from typing import Any

from .._pickling.functions import global_reads
from .._values.library import package_of
from ..exceptions import NbparallelWarning


def _is_shared_tensor(value: Any) -> bool:
    torch: Any = sys.modules.get("torch")
    if not hasattr(torch, "nn"):
        return False
    if isinstance(value, torch.nn.Module):
        value = next(value.parameters(), None)
    if not isinstance(value, torch.Tensor):
        return False
    try:
        return bool(value.is_cpu and value.is_shared())
    except (RuntimeError, ValueError):  # it has no plain storage: it is sparse, say
        return False


def _is_shared_array(value: Any) -> bool:
    """One that lies on a `multiprocessing.Array` or a `SharedMemory`. A memory map stays on its file."""
    owner = value
    while isinstance(owner, memoryview) or (package_of(type(owner)), type(owner).__name__) == ("numpy", "ndarray"):
        owner = owner.obj if isinstance(owner, memoryview) else owner.base
    is_shared = type(owner) is mmap.mmap or package_of(type(owner)) == "multiprocessing"
    return is_shared and owner is not value and bool(getattr(getattr(value, "flags", None), "writeable", False))


def _globals_reached(function: types.FunctionType) -> dict[str, Any]:
    scope, found, functions = function.__globals__, dict[str, Any](), [function]
    for each in functions:
        new = {name: scope[name] for name in global_reads(each.__code__) if name in scope and name not in found}
        found.update(new)
        functions += [f for f in new.values() if isinstance(f, types.FunctionType) and f.__globals__ is scope]
    return found


class Lookout:
    """Warns once for its pool. It sees only arguments, and the globals that a function or its helpers name."""

    def __init__(self) -> None:
        self._has_warned = False
        self._last: types.CodeType | None = None

    def check_inherited(self, function: Any, values: Iterable[Any] = ()) -> None:
        """Of what a forked worker would have had from the start."""
        named = [("An argument of the initializer", value) for value in values]
        while isinstance(function, functools.partial):
            function = function.func
        if isinstance(function, types.FunctionType) and function.__code__ is not self._last:
            self._last = function.__code__
            named += [(f"The global {name}", value) for name, value in _globals_reached(function).items()]
        for what, value in named:
            if _is_shared_array(value) or _is_shared_tensor(value):
                self._warn(what)

    def check_arguments(self, values: Iterable[Any]) -> None:
        if "torch" in sys.modules and any(map(_is_shared_tensor, values)):
            self._warn("An argument")

    def _warn(self, what: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            text = (
                f"{what} is in shared memory, but calls get a copy of it, so what they write there is lost. "
                "Return the results, or use an np.memmap, or open a SharedMemory by its name in the call."
            )
            warnings.warn(text, NbparallelWarning, stacklevel=4)
