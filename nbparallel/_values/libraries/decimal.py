"""decimal. The current context's fields are settings; see `python_settings.py`."""

from __future__ import annotations

import decimal
from typing import Any

from ..library import Library
from ..rules import Rules
from .standard import Constant


class Context(Rules):
    """The current one travels as the receiver's current one. Any other is a value."""

    is_opaque = True

    def is_followed(self, value: Any, with_code: bool) -> bool:
        return value is not decimal.getcontext()

    def reduce(self, value: Any) -> Any:
        return (decimal.getcontext, ()) if value is decimal.getcontext() else NotImplemented


LIBRARY = Library({decimal.Decimal: Constant(), decimal.Context: Context()})
