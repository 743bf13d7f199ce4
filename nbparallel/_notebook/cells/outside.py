"""What orders two pieces of code although no value passes between them.

Besides files, that is a *topic*: a stream of random numbers, the settings of one package, or the history of
cells' last values. Code that reads a topic comes After the pending cells that visibly write it.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Hashable, Set
from typing import Any, NamedTuple

from ..._execution.modules import tracker
from ..._values.library import PACKAGES, library_of
from ..analysis.effects import Effects
from ..analysis.facts import Facts
from ..analysis.file_calls import Files
from ..analysis.library_calls import packages_used

LAST_VALUES = "Out"
EVERY_CALL = "<every call>"  # what a filter that turns warnings into errors bears on
HISTORY_NAME = re.compile(r"_{1,3}|_\d+|Out|_oh")
_BASICS = ("numpy", "pandas", "matplotlib")  # a library that we do not know may build on any
_PLOTS = re.compile("plot|hist|show|draw|figure|scatter")


class Outside(NamedTuple):
    files: Files
    reads: Set[Hashable] = frozenset()  # topics
    writes: Set[Hashable] = frozenset()

    def overlaps(self, later: Any) -> bool:
        return not self.writes.isdisjoint(later.reads) or self.files.overlaps(later.files)


def topics_read(effects: Effects, facts: Facts) -> set[Hashable]:
    """The packages whose settings may bear on some code, and the history if it reads that."""
    packages = packages_used(effects.modules | effects.inherited_packages, effects.read)
    packages.update(base for package in list(packages) for base in library_of(package).builds_on)
    if packages - PACKAGES - sys.stdlib_module_names - tracker.sources.keys() - {"", "__main__"}:
        packages.update(_BASICS)
    if any(_PLOTS.search(call.name) for call in effects.called):
        packages.add("matplotlib")
    if facts.shows_value or "display" in effects.reads:
        packages.add("IPython")
    if effects.files.read or effects.files.written or facts.uses_shell or not packages.isdisjoint(tracker.sources):
        packages.add("os")
    if any(module not in sys.modules for module in facts.modules):
        packages.update(("os", "sys"))
    if effects.called or effects.read:
        packages.add(EVERY_CALL)
    if any(map(HISTORY_NAME.fullmatch, effects.reads)):
        packages.add(LAST_VALUES)
    return {*packages}
