"""What some code is foreseen to read and write, and what `foresight.py` must be told of the notebook to find that."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from ..._values.generators import Called, Randomness
from ..._values.walker import Region, Rests
from . import library_calls
from .facts import Facts
from .file_calls import Files


class Unsettled(NamedTuple):
    """All that is known of it is where it may lead."""

    region: Region
    sources: Region  # the same, but with a pending cell's mark in place of all that the mark may lead to

    @classmethod
    def within(cls, region: Region) -> Unsettled:
        return cls(region, region)


@dataclass
class Effects:
    reads: set[str] = field(default_factory=set)
    optional: set[str] = field(default_factory=set)  # reads that it may well do without
    assigns: set[str] = field(default_factory=set)
    sure: set[str] = field(default_factory=set)  # assigned or deleted whenever it succeeds
    changes: set[str] = field(default_factory=set)  # names through which it writes in place
    certain: set[str] = field(default_factory=set)  # of those, the ones that are no mere precaution
    read: Region = field(default_factory=Region)
    written: Region = field(default_factory=Region)
    direct: Region = field(default_factory=Region)  # the written objects, without what they hold
    outputs: Region = field(default_factory=Region)  # what `--out` names
    inflow: Region = field(default_factory=Region)  # what the written objects may come to hold
    holds: dict[str, Region] = field(default_factory=dict)  # what each assigned name may lead to
    code: list[Facts] = field(default_factory=list)  # all that its results may later run
    files: Files = field(default_factory=Files)
    modules: set[str] = field(default_factory=set)  # that it uses, submodules included
    inherited_packages: set[str] = field(default_factory=set)  # that pending values may be of
    lingers: frozenset[str] = frozenset()  # the generators that its results may draw from, when they are used
    inherited_draws: frozenset[str] = frozenset()  # the same, of the pending values that it uses
    called: set[Called] = field(default_factory=set)  # with libraries' paths spelled out
    hinted: set[str] = field(default_factory=set)  # words in strings that a library takes for names
    reads_anything: bool = False
    writes_anything: bool = False
    asks_is_nan: bool = False

    def regions(self) -> list[Region]:
        return [self.read, self.written, self.direct, self.inflow, *self.holds.values()]

    def randomness(self) -> Randomness:
        found = library_calls.randomness_of(self.called, self.modules, self.read)
        return found._replace(draws=found.draws | self.inherited_draws, lingers=found.lingers | self.inherited_draws)

    def forget_assignments(self) -> None:
        self.assigns, self.sure, self.holds, self.writes_anything = set(), set(), {}, False

    def forget_changes(self) -> None:
        self.written, self.direct, self.changes, self.holds = Region(), Region(), set(), {}

    def limit_to(self, names: list[str], fetches_all: bool) -> None:
        """For `--out`. Unless it `fetches_all`, a name that is only changed in place keeps its place."""
        fetched = {name for name in names if fetches_all or name in self.assigns or name not in self.changes}
        self.assigns, self.sure, self.writes_anything = fetched, set(fetched), False
        self.changes &= set(names)
        self.written, self.direct = self.outputs, Region()

    def mark_assignments(self, cell: int) -> None:
        for name in self.assigns:
            self.holds.setdefault(name, Region([(cell, name)]))


class Promise(Protocol):
    """A cell that has not come back yet."""

    id: int
    facts: Facts
    effects: Effects


class Found(NamedTuple):
    values: list[Any]  # the name's value, unless it has none or a pending cell is sure to replace it
    makers: Sequence[Promise]  # the pending cells that may


class World(Protocol):
    namespace: dict[str, Any]
    rests: Rests

    @property
    def pending(self) -> Sequence[Promise]:
        """Oldest first."""

    def lookup(self, name: str) -> Found: ...

    def is_claimed(self, name: str) -> bool:
        """By a cell that is pending, or has failed."""

    def may_hide_reads(self) -> bool:
        """Whether a large value must be searched to its end for the notebook's functions."""
