"""Which cell waits for which, and who owns each name: a state machine with no kernel, thread, ref or clock.

A notebook means its cells in the order in which they were run, but remote cells overlap and end in any
order. The graph keeps the first true in spite of the second. Each public method is an event or a question.
An event leaves what should happen in the world in `instructions`, and some of those are answered by
another event.

A cell's *footprint* is what it is foreseen to read and write. From it come its edges to earlier cells:

    Needs   it uses a value that the other makes or changes. If the other does not succeed, it is skipped.
    After   it only has to start later, as for a file that both write. The other's failure is not its own.

A cell has one state:

    PENDING ──> FINISHED ──> DONE          its tasks have succeeded, and then its results are in the notebook
       └───────────┴───────> FAILED, CANCELLED or SKIPPED

A cell *claims* the names that it will assign. A name's *writers* are the cells that claim it, oldest first.
A claim ends when the value arrives, or when a newer assignment makes it moot. The claim of a cell that has
ended without the value stays, so that reading the name raises that cell's error and never gives an old value.

The rules, which the tests check after each of many random events:

1. Edges lead only to earlier cells, so no wait is circular.
2. A cell is applied only when all that it needs is done, and all that it comes after has ended.
3. No cell goes on once one that it needs has ended without success.
4. The newest assignment wins, whichever value arrives last.
5. The graph keeps an ended cell only while it has a claim or an unreported failure.

For example, `a = f()` and then `b = a + 1` are both remote. The second Needs the first. If the first fails,
the second is SKIPPED, both keep their claims, and reading `b` raises the first one's error.
"""

from __future__ import annotations

import enum
from collections import deque
from collections.abc import Iterable, Set
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol


class State(enum.Enum):
    PENDING = enum.auto()
    FINISHED = enum.auto()
    DONE = enum.auto()
    FAILED = enum.auto()
    CANCELLED = enum.auto()
    SKIPPED = enum.auto()


class Area(Protocol):
    """Some objects, or some files."""

    def overlaps(self, other: Any) -> bool: ...


class Footprint(NamedTuple):
    reads: Set[str]
    read: Area
    written: Area  # objects that it changes in place
    outside: Area  # what else orders it, such as files
    assigns: Set[str] = frozenset()
    sure: Set[str] = frozenset()  # of those, the ones that it assigns or deletes whenever it succeeds
    spelled: Set[str] = frozenset()  # the names that its own text assigns
    assigns_anything: bool = False
    hands_on: bool = True  # its outcome tells later cells what its ancestors changed


class Edges(NamedTuple):
    needs: frozenset[int]
    after: frozenset[int]


class Use(NamedTuple):
    """What later code took from the notebook while a cell was pending, without waiting for it."""

    user: str
    names: Set[str]
    read: Area | None  # None if the user gets the cell's changes anyway
    written: Area | None
    outside: Area


@dataclass(eq=False)
class Cell:
    id: int
    key: str  # equal when the same cell is run again
    footprint: Footprint
    edges: Edges
    ancestors: frozenset[int]  # all that it needs, directly or not, and that had not ended when it came
    state: State = State.PENDING
    cause: int | None = None  # if it was skipped: the cell that failed or was cancelled
    uses: list[Use] = field(default_factory=list)
    claims: set[str] = field(default_factory=set)


class Trace(NamedTuple):
    """Where a name's value will come from."""

    makers: list[int]  # the cells that may yet assign it, newest first
    keeps_older: bool  # whether the value from before those may still count
    failed: int | None = None  # a cell that should have assigned it, and did not


# Instructions


class Apply(NamedTuple):
    """Bring its results in, and answer with `applied` or `failed`."""

    cell: int


class Abandon(NamedTuple):
    """It has ended without success. Stop its tasks, and answer with `spoiled`."""

    cell: int
    state: State
    cause: int | None
    why: str


class Hold(NamedTuple):
    """Take the name out of the namespace, and keep its value aside."""

    name: str


class Bind(NamedTuple):
    """The value that is kept aside is now the one that this cell made."""

    name: str
    cell: int


class Release(NamedTuple):
    """Put the value that is kept aside back in the namespace."""

    name: str


class WarnOfName(NamedTuple):
    """The cell assigned a name unforeseen, and these have used the old value."""

    cell: int
    name: str
    users: list[str]


class WarnOfRerun(NamedTuple):
    """The cell was run again before it had ended."""

    cell: int


class Forget(NamedTuple):
    cell: int


Instruction = Apply | Abandon | Hold | Bind | Release | WarnOfName | WarnOfRerun | Forget


class Graph:
    def __init__(self) -> None:
        self.cells: dict[int, Cell] = {}
        self.active: dict[int, Cell] = {}  # those that are PENDING or FINISHED, oldest first
        self.writers: dict[str, list[int]] = {}
        self.unreported: set[int] = set()  # failures that nobody has had raised at them
        self.instructions: deque[Instruction] = deque()
        self._applying: set[int] = set()
        self._spoiling: set[int] = set()

    # Questions

    @property
    def is_quiet(self) -> bool:
        return not (self.active or self.writers)

    def trace(self, name: str) -> Trace:
        makers: list[int] = []
        for writer in reversed(self.writers.get(name, ())):
            if writer not in self.active:
                return Trace(makers, keeps_older=False, failed=writer)
            makers.append(writer)
            if name in self.cells[writer].footprint.sure:
                return Trace(makers, keeps_older=False)
        return Trace(makers, keeps_older=True)

    def unreadable(self) -> list[str]:
        return [name for name, writers in self.writers.items() if not self.active.keys() >= set(writers)]

    def edges(self, footprint: Footprint) -> Edges:
        """What code with this footprint would have to wait for, be it a remote cell or a local statement."""
        needs = {maker for name in footprint.reads for maker in self.trace(name).makers}
        after = set()
        for cell in self.active.values():
            theirs = cell.footprint
            is_needed = cell.id in needs or theirs.assigns_anything
            if is_needed or theirs.written.overlaps(footprint.read) or theirs.written.overlaps(footprint.written):
                needs.add(cell.id)
            elif theirs.outside.overlaps(footprint.outside):
                after.add(cell.id)
        return Edges(frozenset(needs), frozenset(after))

    def ancestors(self, needs: Iterable[int]) -> frozenset[int]:
        found: set[int] = set()
        for need in sorted(needs, reverse=True):
            if need not in found:
                found |= {need, *self.cells[need].ancestors}
        return frozenset(found & self.active.keys())

    def nearest(self, needs: Iterable[int]) -> list[int]:
        """The fewest ancestors whose ends imply the ends of all, and whose outcomes tell of all their changes."""
        kept: list[int] = []
        awaited, told = set[int](), set[int]()
        for cell in (self.cells[ancestor] for ancestor in sorted(self.ancestors(needs), reverse=True)):
            if cell.id not in (told if cell.footprint.hands_on else awaited):
                kept.append(cell.id)
                awaited |= cell.ancestors
                if cell.footprint.hands_on:
                    told |= cell.ancestors
        return kept[::-1]

    def uses_of(self, cell: int, changed: Area) -> list[Use]:
        """The uses that a change comes too late for."""
        return [use for use in self.cells[cell].uses if use.read is not None and use.read.overlaps(changed)]

    # Events from the notebook

    def submitted(self, cell_id: int, key: str, footprint: Footprint, edges: Edges, label: str) -> None:
        cell = Cell(cell_id, key, footprint, edges, self.ancestors(edges.needs))
        for other in self.active.values():
            if other.id in cell.ancestors:
                unseen = set() if other.footprint.assigns_anything else footprint.reads - other.footprint.assigns
                other.uses.append(Use(label, unseen, None, None, footprint.outside))
            else:
                other.uses.append(Use(label, footprint.reads, footprint.read, footprint.written, footprint.outside))
        self.cells[cell_id] = self.active[cell_id] = cell
        for name in sorted(footprint.assigns):
            self._claim(name, cell)

    def ran_locally(self, footprint: Footprint, label: str) -> None:
        """A statement that had nothing to wait for."""
        for cell in self.active.values():
            cell.uses.append(Use(label, footprint.reads, footprint.read, footprint.written, footprint.outside))

    def assigned_locally(self, name: str) -> None:
        for writer in self.writers.pop(name, ()):
            self.cells[writer].claims.discard(name)
            self._forget_if_unused(writer)

    def replaced(self, cell: int) -> None:
        """It has been run again before it ended."""
        if cell in self.active:
            self.instructions.append(WarnOfRerun(cell))
            for later in reversed([later for later in self.active.values() if cell in later.ancestors]):
                self._end(later, State.CANCELLED, why="it needs a cell that was run again")
            self.cancelled(cell, "the cell was run again")

    def run_again(self, key: str, assigns: Set[str]) -> None:
        """A cell starts that has failed before. It starts from the values that the names had before that.

        A name that only its old text assigned stays unreadable.
        """
        for old in [cell for cell in self.cells.values() if cell.key == key and cell.id not in self.active]:
            for name in sorted(old.claims - (old.footprint.spelled - assigns)):
                self._withdraw_with_followers(name, old.id)
            self.reported([old.id])

    def recovered(self, cell_id: int, assigned: Set[str], missing: Set[str]) -> None:
        """What a cell had when it ended without success is brought in after all. It keeps its state.

        A name that it did not get to has its older value again. The cells that it took down with it make no
        difference to its names.
        """
        for name in sorted(self.cells[cell_id].claims - missing):
            if name in assigned:
                self._bind(name, cell_id)
            self._withdraw_with_followers(name, cell_id)
        self.reported([cell_id])

    def restore(self, names: Iterable[str]) -> None:
        for name in names:
            for writer in [writer for writer in self.writers.get(name, ()) if writer not in self.active]:
                self._withdraw(name, writer)

    def reported(self, cells: Iterable[int]) -> None:
        for cell in self.unreported & set(cells):
            self.unreported.remove(cell)
            self._forget_if_unused(cell)

    # Events from a cell's tasks. They may speak of a cell that has ended meanwhile.

    def finished(self, cell: int) -> None:
        if cell in self.active:
            self.cells[cell].state = State.FINISHED
            self._advance()

    def failed(self, cell: int) -> None:
        if cell in self.active:
            self._end(self.cells[cell], State.FAILED)
            self._advance()

    def cancelled(self, cell: int, why: str) -> None:
        if cell in self.active:
            self._end(self.cells[cell], State.CANCELLED, why=why)
            self._advance()

    # Answers to instructions

    def applied(self, cell_id: int, assigned: Set[str], missing: Set[str]) -> None:
        """`missing` are names that it wrote, but whose values could not come back."""
        cell = self.cells[cell_id]
        for name in sorted((assigned | missing) - cell.footprint.assigns):
            if users := [use.user for use in cell.uses if name in use.names and name in assigned]:
                self.instructions.append(WarnOfName(cell_id, name, list(dict.fromkeys(users))))
            self._claim(name, cell)
        for name in sorted(cell.claims - missing):
            if name in assigned:
                self._bind(name, cell_id)
            self._withdraw(name, cell_id)
        self._leave(cell, State.DONE)
        self._forget_if_unused(cell_id)
        self._advance()

    def spoiled(self, cell: int, names: Iterable[str]) -> None:
        """The names of what it changed in place, or was going to. Their values are now those of no moment."""
        for name in sorted(names):
            self._claim(name, self.cells[cell])
        self._spoiling.remove(cell)
        self._forget_if_unused(cell)

    # Transitions

    def _advance(self) -> None:
        for cell in self.active.values():
            is_due = cell.state is State.FINISHED and cell.id not in self._applying
            if is_due and self.active.keys().isdisjoint(cell.edges.needs | cell.edges.after):
                self._applying.add(cell.id)
                self.instructions.append(Apply(cell.id))

    def _end(self, cell: Cell, state: State, why: str = "") -> None:
        skipped = [later for later in self.active.values() if cell.id in later.ancestors]
        for ended in (cell, *skipped):
            if ended is not cell:
                ended.cause = cell.id
            self._leave(ended, state if ended is cell else State.SKIPPED)
            if ended.state is not State.CANCELLED:
                self.unreported.add(ended.id)
            self._spoiling.add(ended.id)
            self.instructions.append(Abandon(ended.id, ended.state, ended.cause, why))

    def _leave(self, cell: Cell, state: State) -> None:
        cell.state, cell.uses = state, []
        cell.footprint = cell.footprint._replace(read=NOWHERE, written=NOWHERE)
        del self.active[cell.id]
        self._applying.discard(cell.id)

    def _claim(self, name: str, cell: Cell) -> None:
        if name not in self.writers:
            self.instructions.append(Hold(name))
        self.writers[name] = sorted({*self.writers.get(name, ()), cell.id})
        cell.claims.add(name)

    def _bind(self, name: str, cell: int) -> None:
        self.instructions.append(Bind(name, cell))
        for older in [writer for writer in self.writers[name] if writer < cell]:
            self._withdraw(name, older)

    def _withdraw_with_followers(self, name: str, cell: int) -> None:
        followers = [w for w in self.writers[name] if cell in self.cells[w].ancestors and w not in self.active]
        for writer in [cell, *followers]:
            self._withdraw(name, writer)

    def _withdraw(self, name: str, writer: int) -> None:
        self.writers[name].remove(writer)
        self.cells[writer].claims.remove(name)
        if not self.writers[name]:
            del self.writers[name]
            self.instructions.append(Release(name))
        self._forget_if_unused(writer)

    def _forget_if_unused(self, cell: int) -> None:
        is_used = cell in self.active or cell in self.unreported or cell in self._spoiling
        if cell in self.cells and not is_used and not self.cells[cell].claims:
            del self.cells[cell]
            self.instructions.append(Forget(cell))


class _Nowhere:
    def overlaps(self, other: object) -> bool:
        return False


NOWHERE = _Nowhere()
