"""The kernel's own streams, as in `def log(text, file=sys.stdout)`. Each process has its own."""

from __future__ import annotations

from typing import Any

from ..library import Library
from ..rules import Fixed
from ..sentinels import attribute_of


class StandardStream(Fixed):
    def reduce(self, value: Any) -> Any:
        return attribute_of, ("sys", value.name.strip("<>"))


LIBRARY = Library({"OutStream": StandardStream()})
