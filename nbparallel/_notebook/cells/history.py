"""A remote cell's last value, in `Out` and `_`.

Hardly anybody reads those, and a last value can be vast. So it comes back only if that is cheap. Otherwise its
place is taken by something that says so when it is used.
"""

from __future__ import annotations

import heapq
import math
from collections.abc import Container
from typing import Any, NoReturn

from ..._values.library import rules_of
from ..._values.walker import reach
from ...exceptions import MissingResultError

NAME = "<last value>"  # among an outcome's assigned names
_MOST_OBJECTS, _MOST_ELEMENTS = 300, 1_000_000
_RECENT = ("_", "__", "___")


def is_small(value: object) -> bool:
    region = reach([value], with_code=False)
    data = (obj for obj in region.objects.values() if rules_of(obj).is_opaque and hasattr(obj, "shape"))
    elements = sum(_count(obj.shape) for obj in data) + (len(value) if isinstance(value, str | bytes) else 0)
    return not region.rests and len(region.objects) <= _MOST_OBJECTS and elements <= _MOST_ELEMENTS


def _count(shape: Any) -> int:
    return math.prod(shape) if isinstance(shape, tuple) else 0


class LeftBehind:
    def __init__(self, label: str) -> None:
        self._label = label

    def error(self) -> MissingResultError:
        return MissingResultError(
            f"The last value of the remote {self._label} was too large to bring back unasked, or could not be "
            "pickled. Assign it to a name."
        )

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(name) if name.startswith("_") else self.error()

    def _refuse(self, *_: object) -> NoReturn:
        raise self.error()

    __getitem__ = __iter__ = __len__ = __call__ = __add__ = __mul__ = _refuse

    def __repr__(self) -> str:
        return f"<the last value of {self._label}, left on its engine>"


def record(shell: Any, count: int, value: object, claimed: Container[str]) -> None:
    """As IPython's display hook does, but in the order of the cells, whenever each ends."""
    hook, namespace = shell.displayhook, shell.user_ns
    history = namespace.get("_oh")
    if history is None or not hook.do_full_cache:
        return
    history[count] = value
    names = {f"_{count}": value}
    is_users = any(
        name in claimed or namespace.get(name, getattr(hook, name)) is not getattr(hook, name) for name in _RECENT
    )
    for name, number in zip(_RECENT, heapq.nlargest(len(_RECENT), history), strict=False):
        if not is_users:
            setattr(hook, name, history[number])
            names[name] = history[number]
    shell.push(names, interactive=False)
