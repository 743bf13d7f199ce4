"""What the kernel keeps of a remote cell, besides its place in the graph."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from ..._refs import ObjectRef
from ..._values.walker import Region
from ..analysis.effects import Effects
from ..analysis.facts import Facts
from ..outputs import Cell
from ..transfer.ledger import Ledger
from .status import StatusLine
from .streams import Share
from .work import Work


@dataclass(eq=False)
class RemoteCell:
    id: int
    cell: Cell  # where its output goes
    facts: Facts
    effects: Effects
    work: Work
    status: StatusLine
    shared: frozenset[str] | None  # if it yields lists: the names that are not lists
    binds: bool = True  # False if its outcomes are kept in a table, and not brought into the notebook
    ledger: Ledger = field(default_factory=Ledger)
    shares: dict[str, Share] = field(default_factory=dict)  # in the streams of random numbers, by package
    sets: frozenset[str] = frozenset()  # the packages whose settings it is foreseen to change
    missing: dict[str, BaseException] = field(default_factory=dict)  # for names that could not come back
    missed: list[tuple[RemoteCell, Region]] = field(default_factory=list)  # earlier changes that it did not wait for
    local_names: set[str] = field(default_factory=set)  # of the functions that it may call
    can_stop: bool = True
    can_recover: bool = True
    unreached: set[str] = field(default_factory=set)  # names that it was stopped too early to assign
    was_stopped: bool = False
    # Once it has failed: for each task, what it had then. The rest of this record is kept for `recover` too.
    remains: list[ObjectRef | None] = field(default_factory=list)
    why_no_remains: str = "its engine died, or did not answer in time"
    spoilt: set[str] = field(default_factory=set)
    has_run: bool = False  # or else it failed at its submission
    is_recovered: bool = False
    on_end: list[Callable[[RemoteCell], None]] = field(default_factory=list)  # called on the main thread

    @property
    def label(self) -> str:
        return self.work.label

    def error_for(self, name: str = "") -> BaseException:
        if name in self.missing:
            return self.missing[name].with_traceback(None)
        assert self.work.ending is not None
        return self.work.ending.raisable()

    def release(self) -> None:
        """It has ended. Keep only what a later error message needs, or `recover`."""
        while self.on_end:
            self.on_end.pop(0)(self)
        self.work.release()
        if not self.remains:
            self.effects, self.ledger, self.shares, self.missed = Effects(), Ledger(), {}, []
