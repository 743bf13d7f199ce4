"""The cell graph under random events. A plain model of the notebook says what each name must hold."""

import itertools

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from support.properties import SEEDED

from nbparallel._notebook.cells import graph as cells
from nbparallel._notebook.cells.graph import Footprint, Graph, State

NAMES = "abcd"
LIVE = (State.PENDING, State.FINISHED)
MOVES = {
    State.PENDING: set(State),  # FINISHED and DONE can come in one event
    State.FINISHED: set(State) - {State.PENDING},
}


class Area(frozenset):
    def overlaps(self, other):
        return not self.isdisjoint(other)


def footprint(reads="", assigns="", sure=None, read=(), written=(), files=()):
    sure = assigns if sure is None else sure
    return Footprint(set(reads), Area(read), Area(written), Area(files), set(assigns), set(sure), set(assigns))


names = st.sets(st.sampled_from(NAMES), max_size=2)
things = st.sets(st.integers(0, 3), max_size=1)
footprints = st.builds(
    lambda reads, sure, maybe, read, written, files: footprint(reads, sure | maybe, sure, read, written, files),
    *(names, names, names, things, things, things),
)


class Notebook(RuleBasedStateMachine):
    """A value is the moment at which it was assigned, so that a newer one is larger."""

    def __init__(self):
        super().__init__()
        self.graph, self.moments = Graph(), itertools.count(1)
        self.namespace, self.aside = dict.fromkeys(NAMES, 0), {}
        self.newest = dict.fromkeys(NAMES, 0)  # of the assignments that have happened
        self.all, self.states, self.due, self.abandoned = {}, {}, [], []
        self.forgotten = set()  # as in the kernel, a cell's record lasts until that instruction's turn

    def follow(self):
        graph = self.graph
        while graph.instructions:
            match graph.instructions.popleft():
                case cells.Hold(name):
                    self.aside[name] = self.namespace.pop(name)
                case cells.Bind(name, cell):
                    assert name in self.aside
                    self.aside[name] = cell
                case cells.Release(name):
                    self.namespace[name] = self.aside.pop(name)
                case cells.Apply(cell):
                    edges = self.all[cell].edges
                    assert all(self.all[need].state is State.DONE for need in edges.needs)
                    assert all(self.all[earlier].state not in LIVE for earlier in edges.after)
                    self.due.append(cell)
                case cells.Abandon(cell, state, cause):
                    assert cell not in self.abandoned and state is self.all[cell].state
                    assert cause not in self.forgotten
                    self.abandoned.append(cell)
                    graph.spoiled(cell, NAMES[cell % 7 :][:1])
                case cells.Forget(cell):
                    assert cell not in self.forgotten and cell not in graph.cells
                    self.forgotten.add(cell)

    def pick(self, data, among):
        return data.draw(st.sampled_from(sorted(among)))

    @rule(footprint=footprints, key=st.sampled_from("xyz"))
    def submit(self, footprint, key):
        cell = next(self.moments)
        self.graph.submitted(cell, key, footprint, self.graph.edges(footprint), f"cell {cell}")
        self.all[cell] = self.graph.cells[cell]
        self.follow()

    @precondition(lambda self: self.all)
    @rule(data=st.data(), event=st.sampled_from(["finished"] * 4 + ["failed", "cancelled", "replaced"]))
    def hear(self, data, event):
        arguments = ("by the test",) if event == "cancelled" else ()
        getattr(self.graph, event)(self.pick(data, self.graph.active or self.all), *arguments)
        self.follow()

    @precondition(lambda self: self.due)
    @rule(skipped=names, missing=names)
    def apply(self, skipped, missing):
        cell = self.all[self.due.pop(0)]
        if cell.id in self.graph.active:
            written = cell.footprint.sure | (cell.footprint.assigns - skipped)
            for name in written - missing:
                self.newest[name] = max(self.newest[name], cell.id)
            self.graph.applied(cell.id, written - missing, written & missing)
            self.follow()

    @rule(name=st.sampled_from(NAMES))
    def assign_locally(self, name):
        self.namespace[name] = self.newest[name] = next(self.moments)
        self.aside.pop(name, None)
        self.graph.assigned_locally(name)
        self.follow()

    @rule(footprint=footprints)
    def run_a_statement(self, footprint):
        edges = self.graph.edges(footprint)
        for name in footprint.reads if not edges.needs else ():
            assert name in self.namespace or self.graph.trace(name).failed is not None
        for cell in self.graph.active.values():
            theirs = cell.footprint
            if theirs.written & (footprint.read | footprint.written):
                assert cell.id in edges.needs
            elif theirs.outside & footprint.outside:
                assert cell.id in edges.needs | edges.after
        if not (edges.needs or edges.after):
            self.graph.ran_locally(footprint, "a statement")

    @rule(key=st.sampled_from("xyz"), assigns=names)
    def run_again(self, key, assigns):
        self.graph.run_again(key, assigns)
        self.follow()

    @precondition(lambda self: set(self.abandoned) & self.graph.cells.keys())
    @rule(data=st.data(), skipped=names, missing=names)
    def recover(self, data, skipped, missing):
        cell = self.all[self.pick(data, set(self.abandoned) & self.graph.cells.keys())]
        assigned = cell.footprint.assigns - skipped - missing
        for name in assigned & cell.claims & {name for name in NAMES if self.newest[name] < cell.id}:
            self.newest[name] = cell.id
        self.graph.recovered(cell.id, {name for name in assigned if self.newest[name] == cell.id}, missing)
        self.follow()
        assert cell.claims <= missing

    @rule(restored=names)
    def restore_and_report(self, restored):
        self.graph.restore(restored)
        self.graph.reported(list(self.graph.unreported)[:1])
        self.follow()
        assert not restored & set(self.graph.unreadable())

    @invariant()
    def a_state_only_moves_on(self):
        for cell in self.all.values():
            before = self.states.get(cell.id, State.PENDING)
            assert cell.state in MOVES.get(before, {before})
            assert (cell.id in self.graph.active) == (cell.state in LIVE)
            assert (cell.id in self.abandoned) == (cell.state not in (*LIVE, State.DONE))
            self.states[cell.id] = cell.state

    @invariant()
    def a_failure_crosses_needs_and_nothing_else(self):
        for cell in self.all.values():
            assert all(earlier < cell.id for earlier in cell.edges.needs | cell.edges.after)
            lost = [need for need in cell.edges.needs if self.all[need].state not in (*LIVE, State.DONE)]
            assert not (lost and cell.state in (*LIVE, State.DONE))
            if cell.state is State.SKIPPED:
                assert lost and self.all[cell.cause].state in (State.FAILED, State.CANCELLED)

    @invariant()
    def nothing_waits_for_nothing(self):
        for cell in self.graph.active.values():
            is_blocked = (cell.edges.needs | cell.edges.after) & self.graph.active.keys()
            assert cell.state is State.PENDING or is_blocked or cell.id in self.due

    @invariant()
    def the_newest_assignment_wins(self):
        assert {**self.namespace, **self.aside} == self.newest

    @invariant()
    def a_claimed_name_is_out_of_the_namespace(self):
        graph = self.graph
        assert graph.writers.keys() == self.aside.keys() == set(NAMES) - self.namespace.keys()
        claims = {(name, cell.id) for cell in graph.cells.values() for name in cell.claims}
        assert claims == {(name, writer) for name, writers in graph.writers.items() for writer in writers}
        assert all(writers and writers == sorted(writers) for writers in graph.writers.values())

    @invariant()
    def an_ended_cell_is_kept_only_for_a_reason(self):
        for cell in self.graph.cells.values():
            assert cell.state in LIVE or cell.claims or cell.id in self.graph.unreported
        assert self.graph.unreported <= self.graph.cells.keys()


TestRandomEvents = Notebook.TestCase
TestRandomEvents.settings = settings(SEEDED, max_examples=150, stateful_step_count=50)


def submit(graph, cell, **parts):
    graph.submitted(cell, str(cell), footprint(**parts), graph.edges(footprint(**parts)), f"cell {cell}")
    return graph.cells[cell]


def test_a_failure_skips_the_cell_that_needs_it_and_not_the_one_that_comes_after():
    graph = Graph()
    first = submit(graph, 1, assigns="a", files=["log"])
    needing, following = submit(graph, 2, reads="a", assigns="b"), submit(graph, 3, assigns="c", files=["log"])
    graph.finished(3)
    assert cells.Apply(3) not in graph.instructions
    graph.failed(1)
    assert (first.state, needing.state, needing.cause) == (State.FAILED, State.SKIPPED, 1)
    assert following.state is State.FINISHED and cells.Apply(3) in graph.instructions


def test_each_link_of_a_chain_waits_only_for_the_last():
    graph = Graph()
    chain = [submit(graph, cell, read=["rows"], written=["rows"]) for cell in range(1, 30)]
    assert [graph.nearest(cell.edges.needs) for cell in chain[1:]] == [[cell] for cell in range(1, 29)]


def test_a_name_that_was_assigned_unforeseen_is_reported_to_those_that_read_it():
    graph = Graph()
    submit(graph, 1)
    graph.ran_locally(footprint(reads="a"), "the reader")
    graph.finished(1)
    graph.applied(1, {"a", "b"}, set())
    warnings = [order for order in graph.instructions if isinstance(order, cells.WarnOfName)]
    assert warnings == [cells.WarnOfName(1, "a", ["the reader"])]
