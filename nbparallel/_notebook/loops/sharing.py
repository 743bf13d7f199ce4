"""The values that all items of a loop read. Each worker loads them once, so nothing may change them."""

from __future__ import annotations

import types
from collections.abc import Iterable, Set
from typing import Any

from ..._pickling import diagnose
from ..._pickling.functions import global_reads, hidden_reads
from ..._values.walker import reach
from ..transfer import outcomes, parcels
from ..transfer.baseline import Baseline
from ..transfer.parcels import KERNEL, Origin, Packing

_BASE = Origin(0, KERNEL, 0).base
_ENGINES_OWN = frozenset({"__builtins__", "__builtin__", "__name__", "get_ipython", "exit", "quit"})


class Unsendable(Exception):
    def __init__(self, reasons: dict[str, str]) -> None:
        self.reasons = reasons  # by name


def globals_of(functions: Iterable[types.FunctionType], namespace: dict[str, Any]) -> set[str]:
    """A parcel's functions come without them."""
    ours = [function for function in functions if function.__globals__ is namespace]
    return {name for function in ours for name in (*global_reads(function.__code__), *hidden_reads(function))}


def present(names: Iterable[str], namespace: dict[str, Any]) -> set[str]:
    found = (name for name in names if name in namespace and name not in _ENGINES_OWN)
    return {name for name in found if name != "open" or getattr(namespace[name], "__module__", "") == "__main__"}


def changed_names(changed: list[Any], values: dict[str, Any]) -> list[str]:
    return [name for name, value in values.items() if outcomes.inside(reach([value]), changed)]


class Shared:
    """The leader's side. `kept` are names that are not to be sent, whatever function reads them."""

    def __init__(self, names: Set[str], kept: Set[str], namespace: dict[str, Any]) -> None:
        wanted = present(names, namespace)
        while True:
            self.values = {name: namespace[name] for name in sorted(wanted)}
            self.packing = self._pack(namespace)
            if not (more := present(globals_of(self.packing.functions, namespace) - kept - wanted, namespace)):
                break
            wanted |= more
        self._namespace, self._baseline = namespace, Baseline(self.packing.objects, {})
        self.tokens = self._baseline.tokens

    def _pack(self, namespace: dict[str, Any]) -> Packing:
        try:
            return parcels.pack([list(self.values), *self.values.values()], _BASE, namespace)
        except Exception:
            culprits = {name: diagnose.find_culprits([(name, value)]) for name, value in self.values.items()}
            if reasons := {name: str(found[0]) for name, found in culprits.items() if found}:
                raise Unsendable(reasons) from None
            raise

    def changed(self, guessed: Set[str]) -> list[str]:
        """The names whose values have changed here, but for those that are checked read by read."""
        changed = self._baseline.compare().all()
        excused = outcomes.inside(reach(self.values[name] for name in guessed & self.values.keys()), changed)
        rest = [obj for obj in changed if id(obj) not in excused]
        rebound = [name for name, value in self.values.items() if self._namespace.get(name) is not value]
        return rebound + (changed_names(rest, self.values) or ["a value that the items read"] if rest else [])
