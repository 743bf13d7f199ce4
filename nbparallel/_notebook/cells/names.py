"""The names that remote cells are going to assign, or failed to.

While a local cell runs, such a name is out of the namespace. So a read that no analysis foresaw is a
NameError and not an old value, and a name that turns up again is known to have been assigned anew.
Between cells the old values are back, for completion and inspection, unless their cell has failed.
"""

from __future__ import annotations

from typing import Any

from ..._pickling.watch import MISSING
from .run import Run


class Names:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._namespace = namespace
        self.writers: dict[str, list[Run]] = {}  # oldest first; an applied run here has failed the name
        self.older: dict[str, Any] = {}
        self._shown: set[str] = set()

    def notice_assignments(self) -> None:
        """The newest assignment wins."""
        for name in list(self.writers):
            if self._namespace.get(name, MISSING) is not (self.older[name] if name in self._shown else MISSING):
                self._let_go(name)

    def _let_go(self, name: str) -> None:
        del self.writers[name], self.older[name]
        self._shown.discard(name)

    def hide(self) -> None:
        self.notice_assignments()
        while self._shown:
            self._namespace.pop(self._shown.pop(), None)

    def show(self) -> None:
        self.notice_assignments()
        for name, runs in self.writers.items():
            if self.older[name] is not MISSING and not any(run.applied for run in runs):
                self._namespace[name] = self.older[name]
                self._shown.add(name)

    # The methods below need the names hidden.

    def claim(self, name: str, run: Run) -> None:
        if name not in self.writers:
            self.older[name], self.writers[name] = self._namespace.pop(name, MISSING), []
        if run not in self.writers[name]:
            self.writers[name] = sorted([*self.writers[name], run], key=lambda writer: writer.serial)

    def withdraw(self, name: str, run: Run) -> None:
        if run in self.writers.get(name, ()):
            self.writers[name].remove(run)
            if not self.writers[name]:
                if self.older[name] is not MISSING:
                    self._namespace[name] = self.older[name]
                self._let_go(name)

    def assign(self, name: str, value: object, run: Run) -> None:
        """Does nothing if something newer has been assigned since `run` claimed the name."""
        if run in self.writers.get(name, ()):
            self.writers[name] = self.writers[name][self.writers[name].index(run) :]
            self.older[name] = value
            self.withdraw(name, run)

    def trace(self, name: str) -> tuple[list[Any], list[Run], Run | None]:
        """Its value if that may still count, the pending runs that may assign it, and a failed one."""
        makers: list[Run] = []
        for run in reversed(self.writers.get(name, ())):
            if run.applied:
                return [], makers, run
            makers.append(run)
            if name in run.sure:
                return [], makers, None
        value = self.older[name] if name in self.writers else self._namespace.get(name, MISSING)
        return [] if value is MISSING else [value], makers, None

    def failed(self) -> list[str]:
        return [name for name, runs in self.writers.items() if any(run.applied for run in runs)]

    def present_values(self) -> dict[str, Any]:
        found = {**self._namespace, **self.older}
        public = (name for name in found if name[0] != "_" and name not in ("In", "Out", "exit", "quit"))
        return {name: found[name] for name in public if found[name] is not MISSING}
