"""Which groups of settings this process has. They grow with its imports."""

from __future__ import annotations

import sys
from collections.abc import Iterable

from ..._values.library import PACKAGES, library_of, setters_of
from ..._values.python_settings import SETTERS
from ..._values.settings import Settings


class Catalogue:
    def __init__(self, groups: Iterable[Settings]) -> None:
        self._unseen = set(PACKAGES)
        self._coming = [*groups, *library_of("builtins").settings]  # not ready when last asked
        self._count = 0
        self.words: set[str] = set()  # by which code visibly sets any of them
        for package in SETTERS:
            self._learn(package)
        self.words -= {"path", "environ", "chdir", "filterwarnings", "simplefilter"}  # those are checked at each call

    def _learn(self, package: str) -> None:
        for setters in setters_of(package):
            if setters.packages:
                self.words |= setters.calls | setters.holders | setters.scopes

    def coming(self) -> list[Settings]:
        """Those of imported packages that are not ready yet."""
        if len(sys.modules) != self._count:
            self._count = len(sys.modules)
            for package in sorted(name for name in self._unseen if name in sys.modules):
                groups = library_of(package).settings
                self._learn(package)
                self._coming = [*self._coming, *groups]
                self._unseen.discard(package)
        return self._coming

    def arrivals(self) -> list[Settings]:
        """Those that are ready, and have not been `accept`ed."""
        return [group for group in self.coming() if group.is_ready()]

    def accept(self, group: Settings) -> None:
        self._coming = [other for other in self._coming if other is not group]
