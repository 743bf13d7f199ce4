"""The graph's hands: it turns what happens in the kernel into events, and carries out the instructions.

Background threads only post their news. `collect` takes it in, on the main thread: before each local
statement, after each cell, and whenever the kernel is idle. So the notebook's objects never change under a
running statement.
"""

from __future__ import annotations

import itertools
import queue
import sys
import threading
import time
from collections import deque
from collections.abc import Iterable
from typing import Any

from ... import _words
from ..._api import frontend, objects, waiting
from ..._pickling.watch import MISSING, clock
from ..._threads import Flag, new_lock
from ..._values.walker import Region, Rests, only
from .. import stop
from ..analysis.effects import Effects, Found
from ..analysis.facts import Facts
from ..analysis.foresight import Analysis
from ..analysis.mentions import Mentions
from ..live import Live
from ..outputs import Outputs
from ..transfer import outcomes
from ..transfer.ledger import Arrival
from ..transfer.outcomes import Outcome
from . import graph, history, results
from .graph import Edges, Footprint, Graph, State
from .names import Names, may_be_called_back
from .outside import Outside, topics_read
from .remote_cell import RemoteCell
from .streams import Stream, Streams
from .work import Ending, Work, cancellation, failure

_QUIET_WAIT = 0.1  # seconds for which a wait goes unmentioned


def footprint_of(effects: Effects, facts: Facts, outside: Outside) -> Footprint:
    return Footprint(
        reads=effects.reads | effects.optional,
        read=effects.read,
        written=effects.written,
        outside=outside,
        assigns=effects.assigns,
        sure=effects.sure,
        spelled=facts.assigns,
        assigns_anything=effects.writes_anything,
    )


class Dataflow:
    def __init__(self, outputs: Outputs, previous: Dataflow | None = None) -> None:
        """`previous` has no pending cell. It hands on the names that its cells left unreadable."""
        self.outputs = outputs
        self.namespace: dict[str, Any] = outputs.shell.user_ns
        self.graph: Graph = previous.graph if previous else Graph()
        self.names: Names = previous.names if previous else Names(self.namespace)
        self.cells: dict[int, RemoteCell] = previous.cells if previous else {}  # all that the graph has
        self.ids: itertools.count[int] = previous.ids if previous else itertools.count(1)
        self.touched: list[Region] = []  # what may have changed while cells were pending, in order
        self.rests: Rests = {}  # long walks, which hold for as long as the same cells are pending
        self.cautioned: set[str] = set()  # what has been said once
        self.has_had_cells: bool = previous is not None and previous.has_had_cells
        self.streams = Streams()
        self._mentions = Mentions()
        self._news: queue.SimpleQueue[tuple[int, Ending]] = queue.SimpleQueue()
        self._has_news = Flag()
        self._due: deque[int] = deque()  # cells to apply
        self._arrived: dict[str, Any] = {}  # the values of the cell that is being applied
        self._turn = new_lock()  # a subshell runs its cells on another thread

    @property
    def pending(self) -> list[RemoteCell]:
        """Oldest first."""
        return [self.cells[cell] for cell in self.graph.active]

    def caution(self, texts: set[str]) -> None:
        """Say each once."""
        for text in sorted(texts - self.cautioned):
            self.cautioned.add(text)
            frontend.active.note(text)

    # What the analysis of a cell asks

    def lookup(self, name: str) -> Found:
        trace, value = self.graph.trace(name), self.names.value(name)
        values = [value] if trace.keeps_older and value is not MISSING else []
        return Found(values, [self.cells[maker] for maker in trace.makers])

    def is_claimed(self, name: str) -> bool:
        return name in self.graph.writers

    def may_hide_reads(self) -> bool:
        """Whether a function, wherever it is kept, could read what is pending or has failed."""
        if any(remote.effects.written.objects for remote in self.pending):
            return True
        return self._mentions.any_of(self.graph.writers.keys())

    # Before code runs

    def require(self, facts: Facts) -> None:
        """Wait for all that local code with these facts needs, or raise the error of a cell that it needs."""
        self.collect()
        if facts.inspects and not facts.reads - {"get_ipython", "dir", "print"}:
            self.rest()
            return
        if facts.resets:
            self.restore(self.graph.unreadable())
        facts.reads |= facts.presumed
        while not self.graph.is_quiet:
            analysis = Analysis(self)
            effects = analysis.run(facts)
            effects.optional |= facts.deletes
            randomness = effects.randomness()
            opens = analysis.certain_seeds(facts) - randomness.draws if randomness.seeds else set()
            topics = topics_read(effects, facts) | self.streams.awaited_by(randomness, opens)
            footprint = footprint_of(effects, facts, Outside(effects.files, topics))
            edges = self.graph.edges(footprint)
            if not (edges.needs or edges.after):
                self.check_failures(effects, facts)
                self.graph.ran_locally(footprint, f"cell [{self.outputs.latest.count}]")
                if self.graph.active and effects.read.objects:
                    self.touched.append(effects.read)
                for package in opens:
                    self.streams.open(Stream(package))
                break
            cells = [self.cells[cell] for cell in sorted(edges.needs | edges.after)]
            written = set().union(*(remote.effects.assigns | remote.effects.changes for remote in cells))
            self.wait_for(cells, _words.listed(sorted(footprint.reads & written)))
            for name in sorted(effects.reads.intersection(name for remote in cells for name in remote.unreached)):
                raise outcomes.not_reached(name)  # Stop ends the cells that are queued behind a local one, too
        for name in facts.deletes.intersection(self.graph.unreadable()):
            self.namespace[name] = None

    def awaited_by(self, facts: Facts) -> frozenset[int]:
        """The pending cells whose values local code with these facts would need."""
        effects = Analysis(self).run(facts)
        return self.graph.edges(footprint_of(effects, facts, Outside(effects.files, set()))).needs

    def check_failures(self, effects: Effects, facts: Facts) -> None:
        for name in sorted(effects.reads | facts.hinted | effects.hinted - facts.assigns):
            if isinstance(value := self.namespace.get(name), history.LeftBehind):
                raise value.error()
            if (failed := self.graph.trace(name).failed) is None:
                continue
            remote, state = self.cells[failed], self.graph.cells[failed].state
            if name not in remote.missing:
                how = {State.CANCELLED: "was cancelled", State.SKIPPED: "was not run"}.get(state, "failed")
                text = (
                    f"nbparallel: {name} comes from {remote.label}, which {how}. Run that cell again, or take "
                    f"the value from before it with `%nbparallel restore {name}`."
                )
                origin = self.cells.get(self.graph.cells[failed].cause or failed)
                if origin is not None and origin.remains:
                    text += (
                        f" `%nbparallel recover {origin.cell.count}` brings in what {origin.label} had at its error."
                    )
                print(text, file=sys.stderr)
            raise remote.error_for(name)

    def wait_for(self, cells: list[RemoteCell], what: str = "", announce: bool = True) -> None:
        """Stop ends the wait, and not the cells."""
        notice, start = Live(self.outputs.latest), time.monotonic()
        subject = _words.listed(remote.label for remote in cells)
        subject = f"{what} from {subject}" if what else subject
        shown, ending = False, "stopped waiting after"
        try:
            for remote in cells:
                refs = remote.work.refs
                wait = waiting.Wait(refs[0]._runtime, remote.work.awaited, cancels=False) if refs else None
                while self._is_pending(remote):
                    with stop.allowed():
                        self._has_news.wait(_QUIET_WAIT if announce and not shown else waiting.SLICE)
                        if announce and time.monotonic() - start >= _QUIET_WAIT and not self._has_news.is_set():
                            notice.show(f"waiting for {subject} · {round(time.monotonic() - start)} s")
                            shown = True
                        if wait is not None and not refs[0]._runtime.ended and not self._has_news.is_set():
                            wait.meanwhile()
            ending = "waited"
        finally:
            if shown:
                notice.show(f"{ending} {_words.duration(time.monotonic() - start)} for {subject}", final=True)

    def _is_pending(self, remote: RemoteCell) -> bool:
        self.collect(is_awaited=True)
        return remote.id in self.graph.active

    # Events from the notebook

    def add(self, remote: RemoteCell, key: str, footprint: Footprint, edges: Edges) -> None:
        """The edges must be from after the last `collect`."""
        with self._turn, stop.deferred():
            self.cells[remote.id], self.has_had_cells = remote, True
            remote.work.listeners.append(lambda work: self._post(remote.id, work))
            self.graph.submitted(remote.id, key, footprint, edges, remote.label)
            self.streams.submitted(remote.shares, remote.work)
            self.rests = {}
            self._follow_instructions()

    def run_again(self, key: str, facts: Facts) -> None:
        """The running cell has run before. Cancel what is left of that, and let it start from the old values."""
        latest = self.outputs.latest
        with self._turn, stop.deferred():
            self.collect()
            for remote in reversed(self.pending) if latest.cell_id else ():
                if self.graph.cells[remote.id].key == key and remote.cell.header != latest.header:
                    self.graph.replaced(remote.id)
            self._follow_instructions()
            self.graph.run_again(key, facts.assigns)
            self.collect()

    def cancel(self, cells: list[RemoteCell], why: str) -> None:
        with self._turn, stop.deferred():
            for remote in reversed(cells):
                remote.work.cancel(why)
            self.collect()

    def withdraw(self, cells: list[RemoteCell], why: str) -> None:
        """Cancel cells that have not begun. Their names have the older values again."""
        with self._turn, stop.deferred():
            self.cancel(cells, why)
            for remote in reversed(cells):
                if remote.id in self.graph.cells and self.graph.cells[remote.id].state is State.CANCELLED:
                    self.graph.recovered(remote.id, set(), set())
            self.collect()

    def recover(self, remote: RemoteCell) -> tuple[list[str], list[str]]:
        """Bring in what a failed cell had. Returns the names that it has written, and those that are missing."""
        with self._turn, stop.deferred():
            self.collect()
            work, claims = remote.work, set(self.graph.cells[remote.id].claims)
            stored = next(ref for ref in remote.remains if ref is not None)
            work.stored = {n: ref or stored for n, ref in enumerate(remote.remains)}
            try:
                with stop.allowed():
                    work.results = {n: objects.get(ref) if ref else Outcome() for n, ref in enumerate(remote.remains)}
                arrival = self._set_objects(remote)
                self._set_the_rest(remote, arrival)
                names = [name for outcome in work.outcomes for name in outcome.returned if name in claims]
                remote.remains, remote.is_recovered = [], True
            finally:
                remote.release()
            self.graph.recovered(remote.id, arrival.values.keys(), arrival.missing.keys())
            self._follow_instructions()
            self._arrived = {}
            clock.cells += 1
            return list(dict.fromkeys(names)), sorted(arrival.missing)

    def restore(self, names: Iterable[str]) -> None:
        with self._turn, stop.deferred():
            self.collect()
            self.graph.restore(names)
            self.collect()

    def take_failures(self, key: str | None = None) -> list[RemoteCell]:
        """The cells whose errors nobody has had raised at them, oldest first. From now on they count as raised."""
        with self._turn, stop.deferred():
            self.collect()
            found = [cell for cell in sorted(self.graph.unreported) if key in (None, self.graph.cells[cell].key)]
            failures = [self.cells[cell] for cell in found]
            self.graph.reported(found)
            self.collect()
            return failures

    def reported(self, remote: RemoteCell) -> None:
        with self._turn, stop.deferred():
            self.collect()
            self.graph.reported([remote.id])
            self.collect()

    def rest_if_idle(self, is_idle: bool = False) -> None:
        with self._turn:
            if self.outputs.is_idle:
                self.rest(is_idle)

    def rest(self, is_idle: bool = False) -> None:
        """This shell runs no code of the user's now. Unless another does, pending names' older values may be seen."""
        if not self.graph.is_quiet and self.outputs.is_alone:
            with self._turn, stop.deferred():
                self.collect(is_idle)
                self.names.show({*self.graph.unreadable(), *self._read_by_callbacks()})

    def _read_by_callbacks(self) -> list[str]:
        """A thread or a widget cannot wait for these. It must get a NameError, and not the older value."""
        names = [name for name in self.graph.writers if self._mentions.any_of([name])]
        return names if names and may_be_called_back() else []

    # Events from tasks

    def _post(self, cell: int, work: Work) -> None:
        if work.ending is not None:
            self._news.put((cell, work.ending))
            self._has_news.set()
            if (loop := getattr(self.outputs.kernel, "io_loop", None)) is not None:
                loop.add_callback(self.rest_if_idle, is_idle=True)

    def collect(self, is_idle: bool = False, is_awaited: bool = False) -> None:
        """Take in all news, and apply every cell that is due. It leaves the pending names hidden.

        An idle kernel runs in another context than its cells, and some settings are context variables. So a cell
        that has changed any is left for the next cell to apply. A subshell leaves it too, unless it waits for it.
        """
        is_idle |= threading.current_thread() is not threading.main_thread() and not is_awaited
        with self._turn, stop.deferred():
            for name in self.names.hide():
                self.graph.assigned_locally(name)
            self._follow_instructions()
            self._has_news.clear()
            while self._due or not self._news.empty():
                if not self._news.empty():
                    self._take_news(*self._news.get())
                elif is_idle and self._has_settings(self._due[0]):
                    break
                else:
                    self._apply(self._due[0])
                    self._due.popleft()  # only now, as Stop may end the loading
                self._follow_instructions()
                self._arrived = {}

    def _has_settings(self, cell: int) -> bool:
        return cell in self.graph.active and any(outcome.settings for outcome in self.cells[cell].work.outcomes)

    def _take_news(self, cell: int, ending: Ending) -> None:
        """That a cell was skipped is no news: the graph skips it when it hears of the one that failed."""
        if ending.state is State.FINISHED:
            self.graph.finished(cell)
        elif ending.state is State.FAILED:
            self.graph.failed(cell)
        elif ending.state is State.CANCELLED:
            self.graph.cancelled(cell, ending.why)

    # Instructions

    def _follow_instructions(self) -> None:
        while self.graph.instructions:
            match self.graph.instructions.popleft():
                case graph.Hold(name):
                    self.names.hold(name)
                case graph.Bind(name):
                    self.names.aside[name] = self._arrived[name]
                case graph.Release(name):
                    self.names.release(name)
                case graph.Apply(cell):
                    self._due.append(cell)
                case graph.Abandon() as order:
                    self._abandon(order)
                case graph.WarnOfName(cell, name, users):
                    results.warn_of_name(self.cells[cell], name, users)
                case graph.WarnOfRerun(cell) if not self.cells[cell].status.is_detached:
                    text = "nbparallel: this cell's last run was still going, and has been cancelled.\n"
                    self.outputs.latest.write("stderr", text)
                case graph.Forget(cell):
                    del self.cells[cell]

    def _apply(self, cell: int) -> None:
        if cell not in self.graph.active:
            return
        remote = self.cells[cell]
        try:
            arrival = self._set_objects(remote)
        except Exception as error:
            remote.can_recover, remote.why_no_remains = False, "its results could not be set"
            remote.work.end(failure(error))
            return
        self._set_the_rest(remote, arrival)
        remote.was_stopped = remote.work.was_stopped
        if remote.was_stopped:
            remote.unreached = set.intersection(*(set(outcome.unreached) for outcome in remote.work.outcomes))
        self.graph.applied(cell, arrival.values.keys(), arrival.missing.keys())
        self._release(remote)

    def _unsettled(self, besides: RemoteCell) -> list[RemoteCell]:
        """The cells whose results may yet arrive."""
        cells = (remote for remote in self.cells.values() if remote is not besides)
        return [remote for remote in cells if remote.id in self.graph.active or remote.remains]

    def _set_objects(self, remote: RemoteCell) -> Arrival:
        later = self._unsettled(remote)
        with self.streams.undisturbed(), stop.allowed():
            arrival = results.load(remote, self.namespace)
        if self.graph.active.keys() - {remote.id} and (changed := arrival.changed()):
            self.touched.append(only(changed))
        results.set_changes(remote, arrival, self.graph, self.names, self.namespace, later)
        return arrival

    def _set_the_rest(self, remote: RemoteCell, arrival: Arrival) -> None:
        results.set_settings(remote, self.graph, self.namespace)
        results.set_last_value(remote, arrival, self.graph)
        for package, share in remote.shares.items():
            draws = [outcome.draws[package] for outcome in remote.work.outcomes if package in outcome.draws]
            self.streams.apply(remote.id, remote.label, share, draws, lambda text: results.warn(remote, text))
        results.pass_on(remote, arrival, self.graph, self._unsettled(remote), len(self.touched))
        self._arrived = arrival.values

    def _abandon(self, order: graph.Abandon) -> None:
        remote = self.cells[order.cell]
        if order.cause is not None:
            cause = self.cells[order.cause].work
            assert cause.ending is not None
            remote.work.end(cause.ending._replace(state=State.SKIPPED, why=cause.label))
        elif remote.work.ending is None or remote.work.ending.state is not order.state:
            remote.work.end(cancellation(remote.label, order.why))
        if order.state is State.FAILED:
            results.keep_remains(remote)
        remote.spoilt = results.spoilt_names(remote, self.names)
        self.graph.spoiled(order.cell, remote.spoilt)
        self._release(remote)

    def _release(self, remote: RemoteCell) -> None:
        self.streams.ended(remote.shares, remote.work, was_last=not self.graph.active)
        remote.release()
        self.rests = {}
        if not self.graph.active:
            self.touched = []
        clock.cells += 1  # large globals may have changed in place
