"""ipywidgets. A widget is one end of a channel between the kernel and the page, so a copy would be dead."""

from __future__ import annotations

import pickle
from typing import Any

from ..library import Library
from ..rules import Rules


class Widget(Rules):
    is_opaque = True

    def reduce(self, value: Any) -> Any:
        raise pickle.PicklingError("a widget works only in the kernel; pass its `value`, and set that afterwards")


LIBRARY = Library({"Widget": Widget()})
