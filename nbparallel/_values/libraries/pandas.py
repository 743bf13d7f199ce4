"""pandas. A frame is one value, since it shares memory with others only until one of them is written."""

from __future__ import annotations

from typing import Any

from ..library import Each, Library
from ..rules import ASSIGN, Extent, Hasher, MostlyRead, Snapshot, Step, words
from .numpy import array_identity


class Frame(MostlyRead):
    """A data frame or a series."""

    is_data = is_opaque = travels_apart = True
    changing = words("insert pop update isetitem __delitem__") | {ASSIGN}
    _parts = words("loc iloc at iat index columns attrs")

    def extent(self, value: Any, method: str) -> Extent:
        return Extent.DEEP if method in self.changing else Extent.NONE

    def step(self, value: Any, step: Step) -> list[Any] | None:
        how, key = step
        return [value] if how == "attr" and key in self._parts else []

    def describe(self, value: Any) -> str:
        return f"{super().describe(value)} {value.dtype}" if value.ndim == 1 else super().describe(value)

    def snapshot(self, value: Any, hasher: Hasher) -> Snapshot:
        return Snapshot(values=hasher.deep(value))

    def state(self, value: Any) -> Any:
        return value.copy(deep=False)

    def restore(self, value: Any, state: Any) -> None:
        value.__setstate__(state.__getstate__())


def _identity(value: Any, each: Each) -> object:
    if hasattr(value, "columns"):
        return each([value.index, value.columns, *(column for _, column in value.items())])
    return array_identity(value, each)


LIBRARY = Library(dict.fromkeys(("DataFrame", "Series"), Frame()), default=MostlyRead(), identity=_identity)
