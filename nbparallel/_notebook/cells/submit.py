"""Submitting a remote cell, in three steps.

1. *Foresee* what it reads and writes. That gives its footprint, and the graph gives its edges.
2. *Pack* the values that the notebook has now. Those that pending cells have yet to make are left to its lineage.
3. *Launch* its tasks (`launching.py`). They wait in the runtime, so a chain advances while the kernel is busy.

The first two change nothing, and Stop may end them. However they end, the cell then enters the graph, so that
the names which it should have assigned do not look done.
"""

from __future__ import annotations

import ast
import contextlib
import dataclasses
import functools
import sys
import types
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ... import _words
from ..._api import lifecycle, seeding
from ..._execution.asking import AnyLine, Line, line_of
from ..._pickling import diagnose, dumps
from ..._pickling.pickler import is_plain
from ..._refs import ObjectRef
from ..._values.library import generators, library_of, rules_of
from ..._values.rules import Nature
from ..._values.walker import Rests
from ...exceptions import ResourceError
from .. import stop
from ..analysis.effects import Found, Promise
from ..analysis.facts import Facts
from ..analysis.foresight import Analysis
from ..analysis.library_calls import TRAVELLED_NAN, cautions
from ..configuration.follower import Foreseen
from ..routing import Router
from ..transfer import parcels
from ..transfer.ledger import INPUTS, POINT, Ledger
from ..transfer.lineage import LEADER, Ancestor, Lineage, flat
from ..transfer.parcels import KERNEL, Origin, Packing, Parcel
from . import batched, body, hashing, streams
from .course import Request, Variables
from .dataflow import Dataflow, footprint_of
from .drawing import Start
from .interpreter import Program
from .launching import Launch
from .outside import EVERY_CALL, LAST_VALUES, Outside, topics_read
from .places import AnyEngine, Place
from .remote_cell import RemoteCell
from .spread import Spread, Table
from .status import StatusLine
from .work import Work, failure

if TYPE_CHECKING:
    from ..cache.policy import Caching

_ENGINES_OWN = ("__builtins__", "__builtin__", "__name__")
_IPYTHONS = ("get_ipython", "exit", "quit", "open")  # unless the notebook has its own


@dataclass
class Job:
    """A remote cell as its user wrote it."""

    program: Program
    statements: list[ast.stmt]
    facts: Facts
    key: str
    place: Place
    spread: Spread
    waited: bool
    foreseen: Foreseen  # of its settings
    timeout: float | None = None
    out: list[str] | None = None
    seed: int | None = None
    caching: Caching | None = None
    magic: str = "remote"


def submit(dataflow: Dataflow, router: Router, job: Job) -> RemoteCell:
    """Call it with Stop deferred. The cell is pending on return."""
    dataflow.collect()
    dataflow.rests = {}  # what this cell writes must be walked as it is now
    with stop.allowed():
        submission = _Submission(dataflow, router, job)
        if writers := submission.history_writers():  # `_` and `Out` are made only in the kernel
            dataflow.wait_for(writers)
            submission = _Submission(dataflow, router, job)
    try:
        try:
            with stop.allowed():
                submission.pack()
        finally:
            remote = submission.enter()
        submission.launch(remote)
    except BaseException as error:
        remote.status.raises = True
        if isinstance(error, KeyboardInterrupt):
            remote.work.cancel("it was stopped")
        else:
            remote.work.end(failure(error))
        dataflow.reported(remote)
        raise
    return remote


def _as_ancestor(remote: RemoteCell) -> Ancestor:
    first = LEADER if isinstance(remote.work, batched.BatchedWork) else 1
    return Ancestor(dict(enumerate(remote.work.refs, first)), remote.shared)


class _WithPoints:
    """The notebook, in which each loop variable has all its values at once."""

    def __init__(self, dataflow: Dataflow, points: list[dict[str, Any]]) -> None:
        self._dataflow, self._points, self.namespace = dataflow, points, dataflow.namespace
        self.pending: list[Promise] = []
        self.rests: Rests = {}

    def lookup(self, name: str) -> Found:
        if name in self._points[0]:
            return Found([point[name] for point in self._points], [])
        return self._dataflow.lookup(name)

    def is_claimed(self, name: str) -> bool:
        return False

    def may_hide_reads(self) -> bool:
        return False


class _Submission:
    def __init__(self, dataflow: Dataflow, router: Router, job: Job) -> None:
        self._dataflow, self._router, self._job = dataflow, router, job
        self._id, self._cell = next(dataflow.ids), dataflow.outputs.fork()
        self._ledger = Ledger()
        self._points: list[Variables] = []
        self._line: AnyLine | None = None
        self._sent, self._remarks = "", list[str]()
        self._changed_variables = self._find_changed_variables()
        self._foresee([])

    # 1. Foresee

    def _hidden(self) -> set[str]:
        given, lookup = self._dataflow.outputs.shell.user_ns_hidden, self._dataflow.lookup
        found = ((name, lookup(name)) for name in _IPYTHONS)
        replaced = {name for name, (values, makers) in found if makers or any(v is not given.get(name) for v in values)}
        return {*_ENGINES_OWN, *_IPYTHONS} - replaced

    def _find_changed_variables(self) -> set[str]:
        """As in `for model in models` with `model.fit(X)`. They come back as lists, like assigned names."""
        points = self._job.spread.points or []
        if all(rules_of(value).nature is Nature.FIXED for point in points for value in point.values()):
            return set()
        effects = Analysis(_WithPoints(self._dataflow, points), hidden=self._hidden()).run(self._job.facts)
        return effects.changes & set(self._job.spread.variables)

    def _foresee(self, functions: list[types.FunctionType]) -> None:
        """`functions` are those that it may run although no walk led to them."""
        job, facts = self._job, self._job.facts
        hidden = {*self._hidden(), *job.spread.variables, *job.place.own_names}
        analysis = Analysis(self._dataflow, self._id, hidden)
        effects = self._effects = analysis.run(facts, job.place.latent_code(facts), job.out or (), functions)
        self._functions = analysis.functions
        effects.assigns |= self._changed_variables
        self._assigns, self._changes = set(effects.assigns), effects.changes | self._changed_variables
        self._shares = self._share_streams()
        self._outside = self._find_outside()
        self._edges = self._dataflow.graph.edges(footprint_of(effects, facts, self._outside))
        # From here on, its effects are only those that come back to the notebook.
        kept = sorted(effects.changes - set(job.out or ()) - facts.assigns)
        yields_lists = job.spread.shared(facts) is not None
        if job.out is not None:
            effects.limit_to(job.out, fetches_all=job.place.keeps_names or yields_lists)
        elif job.place.keeps_names:
            effects.forget_assignments()
        self._remarks = [remark] if (remark := job.spread.narrow(effects, kept)) else []
        if yields_lists and job.foreseen.packages and not job.place.keeps_names:
            self._remarks.append(f"settings of {_words.listed(sorted(job.foreseen.packages))} stay in each point")
        effects.mark_assignments(self._id)

    @functools.cached_property
    def _salt(self) -> str | None:
        """Not the magic's line, so that a longer sweep repeats the numbers of a shorter one."""
        job = self._job
        return None if job.spread.shared(job.facts) is None else "\n".join(map(ast.unparse, job.statements))

    def _share_streams(self) -> dict[str, streams.Share]:
        job = self._job
        if job.seed is not None or not job.place.shares_streams:
            return {}
        randomness = self._effects.randomness()
        self._effects.lingers = randomness.lingers
        opens = streams.opening_seeds(job.statements, self._dataflow) if randomness.seeds else set()
        return self._dataflow.streams.shares(randomness, opens, self._salt)

    def _imports_anew(self) -> bool:
        coming = {module.partition(".")[0] for remote in self._dataflow.pending for module in remote.facts.modules}
        return any(name not in sys.modules and name.partition(".")[0] not in coming for name in self._job.facts.modules)

    def _starts(self) -> dict[str, Start]:
        if self._job.seed is not None:
            return {package: Start(salt=self._salt, seed=self._job.seed) for package in generators()}
        return {package: share.start for package, share in self._shares.items()}

    @property
    def _returns_settings(self) -> bool:
        """An actor keeps its own, and those of a sweep's points would contradict each other."""
        return isinstance(self._job.place, AnyEngine) and self._salt is None

    def _sets(self) -> frozenset[str]:
        packages = self._job.foreseen.packages if self._returns_settings else frozenset()
        makes_errors = "warnings" in packages and "error" in self._job.facts.strings
        return packages | {EVERY_CALL} if makes_errors else packages

    def _find_outside(self) -> Outside:
        job, shares = self._job, self._shares.values()
        reads = topics_read(self._effects, job.facts).union(share.stream for share in shares if share.reads)
        writes: set[Hashable] = {share.stream for share in shares if share.writes}
        writes |= self._sets()
        if job.facts.shows_value and self._salt is None:
            writes.add(LAST_VALUES)
        return Outside(self._effects.files, reads | job.foreseen.packages, writes)

    def history_writers(self) -> list[RemoteCell]:
        pending = self._dataflow.pending if LAST_VALUES in self._outside.reads else []
        return [remote for remote in pending if remote.facts.shows_value]

    def _setters(self) -> list[RemoteCell]:
        return [remote for remote in self._dataflow.pending if not remote.sets.isdisjoint(self._outside.reads)]

    # 2. Pack

    def pack(self) -> None:
        job, dataflow = self._job, self._dataflow
        functions = self._pack_points()
        while True:
            self._follow(functions)
            dataflow.check_failures(self._effects, job.facts)
            self._ledger = Ledger()
            self._ledger.inherit(dataflow.cells[cell].ledger for cell in dataflow.graph.ancestors(self._edges.needs))
            values = self._values()
            packing = self._pack(values, INPUTS, self._effects.optional, self._ledger.blocks_in(self._effects.read))
            if not self._unfollowed(functions := functions + packing.functions):
                break
        self._check_gpus(packing, values)
        self._say_cautions(values)
        lenders = self._ledger.lend(self._id, dataflow.touched, dataflow.namespace, self._store)
        self._inputs = self._ledger.send(packing, self._effects.read, len(dataflow.touched), self._store).stored
        self._line = line = line_of(lifecycle.runtime(), self._cell.origin)
        self._request = self._make_request(values, self._lineage(lenders), line)
        if data := [name for name, value in values.items() if body.is_data(name, value)]:
            self._sent = f"sent {_words.listed(data)} ({_words.size(packing.parcel.packed.size)})"

    def _pack_points(self) -> list[types.FunctionType]:
        """Returns the functions among them."""
        functions: list[types.FunctionType] = []
        for point in self._job.spread.points or ():
            packing = None if all(map(is_plain, point.values())) else self._pack(point, POINT)
            self._points.append(packing.parcel if packing else point)
            functions += packing.functions if packing else ()
        return functions

    def _say_cautions(self, values: dict[str, Any]) -> None:
        dataflow, job = self._dataflow, self._job
        texts = cautions(self._effects.called, job.facts.strings)
        texts |= hashing.cautions(job.statements, self._functions, values)
        if self._effects.asks_is_nan:
            texts.add(TRAVELLED_NAN)
        effects = [self._effects, *(remote.effects for remote in dataflow.pending)] if job.foreseen.held_names else []
        for name in job.foreseen.held_names & {name for each in effects for name in each.assigns | each.certain}:
            texts.add(
                f"a function in the notebook's settings, such as a formatter, reads {name}, which a remote cell "
                "writes. On an engine that function does not see the write. Set the name in a local cell."
            )
        dataflow.caution(texts)

    def _unfollowed(self, functions: list[types.FunctionType]) -> bool:
        home = self._dataflow.namespace
        return any(function.__globals__ is home and function not in self._functions for function in functions)

    def _follow(self, functions: list[types.FunctionType]) -> None:
        """Pickle can meet functions that the analysis did not, as deep in a long list. Their globals must go too."""
        if self._unfollowed(functions):
            self._foresee(functions)

    def _values(self) -> dict[str, Any]:
        effects, lookup = self._effects, self._dataflow.lookup
        values = {name: found[0] for name in sorted(effects.reads | effects.optional) if (found := lookup(name).values)}
        for name in (self._job.facts.deletes | self._job.facts.unbinds) - effects.reads - effects.optional:
            if lookup(name).values or name in self._dataflow.graph.writers:
                values[name] = None  # it only has to exist
        return values

    def _pack(
        self, values: dict[str, Any], parcel: int, optional: Iterable[str] = (), also: Iterable[Any] = ()
    ) -> Packing:
        """Names that the cell may well not need are taken out of `values` if they cannot be pickled."""

        def attempt(content: list[Any]) -> Packing:
            return parcels.pack(content, Origin(self._id, KERNEL, parcel).base, self._dataflow.namespace)

        with contextlib.suppress(Exception):
            return attempt(flat(values, also))
        for name in values.keys() & optional:
            try:
                attempt([values[name]])
            except Exception:
                del values[name]
        try:
            return attempt(flat(values, also))
        except Exception as error:
            raise diagnose.explain(error, "An input of this cell", values.items()) from None

    def _store(self, parcel: Parcel) -> ObjectRef:
        packed, runtime = dumps(parcel), lifecycle.runtime()
        packed.summary = f"inputs of cell [{self._cell.count}]"
        return runtime.put(packed, self._router.announce(self._cell, runtime), internal=True)

    def _check_gpus(self, packing: Packing, values: dict[str, Any]) -> None:
        if self._job.place.has_gpus:
            return
        fix = "Add --gpus 1" + ("" if isinstance(self._job.place, AnyEngine) else " where the engine or actor is made")
        if packing.parcel.on_gpu:
            names = _words.listed(name for name, value in values.items() if parcels.pack([value], 0, {}).parcel.on_gpu)
            raise ResourceError(f"{names} is on a GPU, but this cell has none. {fix}, or move it to the CPU.")
        packages = {module.partition(".")[0] for module in self._effects.modules}
        frameworks = [package for package in sorted(packages) if library_of(package).uses_gpus]
        if frameworks and lifecycle.runtime().description["resources"].get("GPU"):
            self._remarks.append(f"{frameworks[0]} sees no GPU ({fix.lower()})")

    def _lineage(self, lenders: dict[int, list[ObjectRef]]) -> Lineage:
        graph, cells, effects = self._dataflow.graph, self._dataflow.cells, self._effects
        anything = [cell for cell in self._edges.needs if cells[cell].effects.writes_anything]
        suppliers = {
            name: sorted(makers, reverse=True)
            for name in effects.reads | effects.optional
            if (makers := {*graph.trace(name).makers, *anything})
        }
        nearest = graph.nearest(self._edges.needs)
        named = set(nearest).union(*suppliers.values())
        ancestors = {cell: _as_ancestor(cells[cell]) for cell in named}
        pending = graph.ancestors(self._edges.needs)
        counts = {cell: cells[cell].status.spread.count for cell in pending if cells[cell].shared is not None}
        return Lineage(pending, tuple(nearest), ancestors, suppliers, lenders, counts)

    def _make_request(self, values: dict[str, Any], lineage: Lineage, line: AnyLine) -> Request:
        job, facts, effects = self._job, self._job.facts, self._effects
        yields_lists = job.spread.shared(facts) is not None
        return Request(
            program=job.program,
            cell=self._id,
            key=job.key,
            lineage=lineage,
            starts=self._starts(),
            task_salt=next(seeding.streams.cells),
            imports_anew=self._imports_anew(),
            needs=effects.reads | facts.reads | facts.hinted | values.keys() | set(job.out or ()) - self._assigns,
            assigns=self._assigns,
            definite=facts.definite,
            sure=effects.sure,
            changed=self._changes,
            watched=job.foreseen.watched if self._returns_settings else None,
            setters=[ref for setter in self._setters() for ref in setter.work.refs],
            absent=(effects.reads | effects.optional) - values.keys(),
            unsent={name for name in effects.optional - values.keys() if self._dataflow.lookup(name).values},
            modules=sorted(name for name in effects.modules - facts.modules if "." in name),
            homes={name: home for name, home in job.foreseen.homes.items() if name in values},
            uses_shell=any(each.uses_shell for each in effects.code),
            out=job.out,
            in_place=not yields_lists,
            count=self._cell.count if job.waited and not yields_lists else None,
            line=line,
            can_stop=job.spread.can_stop,
            can_recover=not self._why_no_remains(),
            has_timeout=job.timeout is not None,
            caching=job.caching and self._complete(job.caching),
        )

    def _why_no_remains(self) -> str:
        if self._job.place.keeps_names:
            return "what it assigned is still on its engine, where `--out` fetches it"
        return "its table has the finished points" if isinstance(self._job.spread, Table) else ""

    def _complete(self, caching: Caching) -> Caching:
        job, randomness = self._job, self._effects.randomness()
        opens = streams.opening_seeds(job.statements, self._dataflow) if randomness.seeds else set()
        draws = set(randomness.draws if job.seed is None else generators())
        return dataclasses.replace(caching, files=self._effects.files, draws=draws, opens=opens)

    # 3. Launch

    def _goes_in_batches(self) -> bool:
        """A timeout, and a retry after a lost node, are for one task."""
        job = self._job
        is_long = len(self._points) >= batched.FEWEST_POINTS
        return is_long and isinstance(job.place, AnyEngine) and job.timeout is None and isinstance(self._line, Line)

    def enter(self) -> RemoteCell:
        job, dataflow = self._job, self._dataflow
        needs = [dataflow.cells[cell].work for cell in dataflow.graph.nearest(self._edges.needs)]
        after = [dataflow.cells[cell].work for cell in sorted(self._edges.after)]
        work = (batched.BatchedWork if self._goes_in_batches() else Work)(
            f"cell [{self._cell.count}]", needs, after, self._line
        )
        work.listeners.append(job.spread.heard)
        status = StatusLine(self._cell, work, job.spread, raises=job.waited)
        status.sent, status.remarks = self._sent, self._remarks
        remote = RemoteCell(self._id, self._cell, job.facts, self._effects, work, status, job.spread.shared(job.facts))
        remote.binds, remote.ledger = not isinstance(job.spread, Table), self._ledger
        remote.shares, remote.can_stop = self._shares, job.spread.can_stop
        remote.local_names = {
            name for f in self._functions for name in (*f.__code__.co_varnames, *f.__code__.co_cellvars)
        }
        remote.local_names.update(*(each.own for each in (*job.facts.latent, *self._effects.code)))
        if why := self._why_no_remains():
            remote.can_recover, remote.why_no_remains = False, why
        status.is_detached = job.caching is not None and job.caching.detaches
        remote.sets = self._sets()
        footprint = footprint_of(self._effects, job.facts, self._outside)._replace(hands_on=remote.shared is None)
        dataflow.add(remote, job.key, footprint, self._edges)
        return remote

    def launch(self, remote: RemoteCell) -> None:
        job, name = self._job, f"%%{self._job.magic} [{self._cell.count}]"
        assert self._inputs is not None
        launch = Launch(self._router, self._cell, name, job.place, job.spread, job.timeout, self._points)
        try:
            launch.start(remote.work, self._request, self._inputs)
        finally:
            if remote.work.refs:
                job.place.submitted(remote)
        remote.status.begin()
        remote.work.watch()
