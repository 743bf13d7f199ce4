"""The values of names that remote cells are going to assign, or failed to.

While a local cell runs, such a name is out of the namespace, and its value is kept *aside*. So a read that no
analysis foresaw is a NameError and not an old value, and a name that turns up again is known to have been
assigned anew. Between cells the old values are back, for completion and inspection.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Container
from typing import Any

from ..._pickling.watch import MISSING


class Names:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self.aside: dict[str, Any] = {}  # MISSING for a name that has no value
        self._shown: set[str] = set()

    def hide(self) -> list[str]:
        """Returns the names that have been assigned meanwhile. Those are no longer kept aside."""
        expected = ((name, value if name in self._shown else MISSING) for name, value in self.aside.items())
        assigned = [name for name, value in expected if self._namespace.get(name, MISSING) is not value]
        for name in assigned:
            del self.aside[name]
        for name in self._shown & self.aside.keys():
            del self._namespace[name]
        self._shown.clear()
        return assigned

    # The methods below need the names hidden.

    def show(self, unreadable: Container[str]) -> None:
        for name, value in self.aside.items():
            if value is not MISSING and name not in unreadable:
                self._namespace[name] = value
                self._shown.add(name)

    def hold(self, name: str) -> None:
        self.aside[name] = self._namespace.pop(name, MISSING)

    def release(self, name: str) -> None:
        if (value := self.aside.pop(name)) is not MISSING:
            self._namespace[name] = value

    def value(self, name: str) -> Any:
        return self.aside[name] if name in self.aside else self._namespace.get(name, MISSING)

    def public_values(self) -> dict[str, Any]:
        found = {**self._namespace, **self.aside}
        public = (name for name in found if name[0] != "_" and name not in ("In", "Out", "exit", "quit"))
        return {name: found[name] for name in public if found[name] is not MISSING}


def may_be_called_back() -> bool:
    """Whether the notebook's functions may run between cells: in a thread that it started, or from a widget."""
    for thread in threading.enumerate():
        runs = getattr(thread, "_target", None) or getattr(thread, "function", None) or type(thread)
        if getattr(runs, "__module__", None) == "__main__":
            return True
    if (module := sys.modules.get("ipywidgets.widgets.widget")) is None:
        return False
    widgets = module._instances if hasattr(module, "_instances") else module.Widget.widgets  # before version 8
    return any(hasattr(type(widget), "disabled") for widget in list(widgets.values()))  # one that takes input
