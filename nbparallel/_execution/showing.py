"""A cell's last value, as the notebook's formatters show it."""

from __future__ import annotations

import sys
from typing import Any

from .._pickling.pickler import ATOMS
from .._values.libraries.IPython import FORMATTERS
from .settings.keeper import keeper


def format_value(value: object) -> tuple[dict[str, Any], dict[str, Any]]:
    """Its data and metadata, by MIME type."""
    is_simple = type(value) in ATOMS or type(value) is str
    if is_simple and "IPython" not in sys.modules and not keeper.differs_from_new(FORMATTERS):
        return {"text/plain": repr(value)}, {}  # spares the engine IPython's import
    from .shell import engine_shell

    data, metadata = engine_shell().display_formatter.format(value)
    return data, metadata
