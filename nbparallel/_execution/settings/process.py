"""The folder, the path, the environment and the warning filters, as groups of settings.

They reach an engine as fields of the surroundings, since they must be in place before any import. These
groups serve the way back. The path and the filters are lists, and an entry's value is its rank: so two
cells' entries merge, each in its own order.
"""

from __future__ import annotations

import os
import re
import sys
import time
import warnings
from collections.abc import Iterable
from typing import Any

from ..._values.settings import ABSENT, Items, Option, Options, Settings
from .. import reporting


class _Environment(Settings):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._last: tuple[Items, Items] = {}, {}  # as bytes, which are quick to compare, and as text

    def read(self) -> Items:
        raw = vars(os.environ)["_data"]
        if raw != self._last[0]:
            self._last = dict(raw), dict(os.environ)
        return dict(self._last[1])

    def write(self, changes: Items) -> None:
        for name, value in changes.items():
            if value is ABSENT:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
        if "TZ" in changes and hasattr(time, "tzset"):
            time.tzset()


class _Path(Settings):
    """A rank counts from the standard library's entry: below zero before it, and above zero behind it."""

    def read(self) -> Items:
        entries = [entry for entry in dict.fromkeys(sys.path) if isinstance(entry, str)]
        standard = os.path.dirname(os.__file__)
        middle = entries.index(standard) if standard in entries else 0
        return {entry: index - middle for index, entry in enumerate(entries)}

    def write(self, changes: Items) -> None:
        ranked = sorted((rank, entry) for entry, rank in changes.items() if rank is not ABSENT)
        others = [entry for entry in sys.path if entry not in changes]
        sys.path[:] = [*(e for rank, e in ranked if rank < 0), *others, *(e for rank, e in ranked if rank >= 0)]


class _Filters(Settings):
    """A rank counts from the end, so a new filter at the front changes no other."""

    def read(self) -> Items:
        return {entry: rank for rank, entry in enumerate(reversed(dict.fromkeys(_captured(warnings.filters))))}

    def write(self, changes: Items) -> None:
        others = [entry for entry in warnings.filters if not changes.keys() & _captured([entry])]
        front = sorted((entry for entry in changes if changes[entry] is not ABSENT), key=changes.__getitem__)
        reporting.follow_filters(front[::-1], behind=others)

    def label(self, item: Any) -> str:
        return f"the filter {item[0]!r} for {item[2][1]}"


def _captured(filters: Iterable[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    """A default filter has its module as text. scikit-learn turns that into a pattern, which is no change."""
    return [
        (action, text, kind, re.compile(module) if isinstance(module, str) else module, line)
        for action, text, kind, module, line in reporting.capture_filters(filters)
    ]


def _folder(module: Any) -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return ""


ENVIRONMENT = _Environment("os.environ")
FILTERS = _Filters("warnings.filters")
GROUPS = (
    Options("os.folder", {"folder": Option(_folder, lambda module, folder: os.chdir(folder))}),
    _Path("sys.path"),
    ENVIRONMENT,
    FILTERS,
)
