"""Modules that are imported for what they register, as a group of settings.

No value leads to such a module, so nothing else would make an engine import it. Its *host* is the module
that it registers with, as xarray is for rioxarray. It is imported wherever its host is.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Iterable

from ..._values.settings import ABSENT, Items, Settings
from .. import context

NAME = "imports"
Registrar = tuple[str, str]  # a module and its host


class Registrars(Settings):
    is_complete = False

    def __init__(self) -> None:
        super().__init__(NAME)
        self._known: dict[Registrar, None] = {}

    def follow(self, registrars: Iterable[Registrar]) -> None:
        self._known = {**self._known, **dict.fromkeys(registrars)}

    def is_ready(self) -> bool:
        return True

    def read(self) -> Items:
        return {item: True for item in self._known if item[0] in sys.modules}

    def write(self, changes: Items) -> None:
        """An import cannot be undone."""
        self.follow(changes)
        for (module, _), value in changes.items():
            if value is not ABSENT:
                with context.muted():  # the notebook has shown what it prints
                    importlib.import_module(module)

    def waits_for(self, item: Registrar) -> str:
        return item[1]

    def package_of(self, item: Registrar) -> str:
        return item[1].partition(".")[0]

    def label(self, item: Registrar) -> str:
        return f"what `import {item[0]}` registers"
