"""The actor behind `%engine`: a namespace that lasts from cell to cell."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

from ..._execution import runner
from ..._pickling.watch import MISSING
from ..._values.walker import reach


class _Stale(NamedTuple):
    value: object  # from before the cell that failed to assign it
    key: str
    error: BaseException


class Resident:
    def __init__(self, given: dict[str, Any] | None = None) -> None:
        self.namespace = {**runner.new_namespace(), **(given or {})}
        self.names = set(given or ())  # assigned here. The namespace's others are copies from the notebook.
        self._stale: dict[str, _Stale] = {}
        self._holding: dict[str, set[str]] = {}  # a name here -> the notebook's names that it holds a part of

    def values(self) -> dict[str, Any]:
        return {name: self.namespace[name] for name in self.names if name in self.namespace}

    def admit(self, key: str, needs: set[str], assigns: set[str], absent: set[str]) -> None:
        self.restore([name for name, stale in self._stale.items() if stale.key == key and name in assigns])
        for name in needs & self._stale.keys():
            print(f"nbparallel: {name} comes from a cell that failed on this engine.", file=sys.stderr)
            raise self._stale[name].error
        for name in absent - self.names:
            self.namespace.pop(name, None)

    def restore(self, names: Iterable[str] | None = None) -> list[str]:
        """Put back what names had before a failed cell."""
        chosen = [name for name in self._stale if names is None or name in names]
        for name in chosen:
            if (value := self._stale.pop(name).value) is not MISSING:
                self.namespace[name] = value
                self.names.add(name)
        return chosen

    def failed(self, key: str, assigns: set[str], before: dict[str, Any], error: BaseException) -> None:
        """What it did assign stays, as in a notebook. What it did not get to must not pass for new."""
        rebound = {name for name, value in self.namespace.items() if value is not before.get(name, MISSING)}
        self._own(rebound)
        for name in assigns - rebound - self._stale.keys():
            value = self.namespace.pop(name, MISSING)
            self._stale[name] = _Stale(value if name in self.names else MISSING, key, error)
            self.names.discard(name)

    def _own(self, names: Iterable[str]) -> None:
        for name in names:
            self.names.add(name)
            self._stale.pop(name, None)
            self._holding.pop(name, None)

    def finished(self, assigned: list[str], deleted: list[str], sent: dict[str, Any]) -> None:
        self._own(assigned)
        self.names.difference_update(deleted)
        copies = {name: reach([value], with_code=False) for name, value in sent.items() if name not in self.names}
        copies = {name: region for name, region in copies.items() if region}
        for name in assigned if copies else ():
            region = reach([self.namespace[name]], with_code=False)
            self._holding[name] = {other for other, copy in copies.items() if copy.overlaps(region)}

    def warn_of_copies(self, needs: set[str], changes: set[str]) -> None:
        for holder in needs & self._holding.keys():
            for name in (self._holding[holder] & needs) - self.names:
                if name in changes or _is_model(self.namespace.get(name)):
                    self._holding[holder].remove(name)
                    print(
                        f"nbparallel: {holder} lives on this engine and holds an earlier copy of {name}, which is "
                        f"the notebook's and is sent afresh to each cell. To keep one {name} here, write "
                        f"`{name} = {name}` in the cell that makes {holder}.",
                        file=sys.stderr,
                    )


def _is_model(value: object) -> bool:
    return not isinstance(value, type) and (hasattr(type(value), "parameters") or hasattr(type(value), "fit"))
