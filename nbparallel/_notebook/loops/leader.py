"""One loop, from its first item to its last. The code that `finding.py` makes of a cell calls `run`."""

from __future__ import annotations

import ast
import contextlib
import itertools
import linecache
import marshal
import os
import pickle
import re
import reprlib
import sys
import time
from collections.abc import Iterator
from typing import Any

from ... import _runtime, _words
from ..._api import calls, frontend, lifecycle, seeding
from ..._api.batching import Batch, Batcher, engines_for
from ..._api.functions import RemoteFunction
from ..._api.pace import Pace
from ..._execution import errors
from ..._execution.asking import AnyLine, line_of
from ..._pickling import dumps
from ..._pickling.watch import fingerprint
from ..._refs import ObjectRef
from ...exceptions import NbparallelError
from ..transfer import parcels
from ..transfer.parcels import Token, Unpacking
from . import (
    counting,
    evaluating,
    feeding,
    figures,
    files,
    fresh,
    handles,
    names,
    reused,
    seats,
    sharing,
    slicing,
    sources,
    turns,
)
from .aftermath import Aftermath
from .feeding import Feed, Load
from .finding import Found
from .messages import Content, Order, Refusal, Report, Task
from .parts import Parts
from .programs import Programs
from .replaying import Replay
from .sight import FullSight
from .worker import Worker

_PATIENCE = 2.0  # seconds for the batches to answer a stop
_SLOW_TAIL = 1.0  # seconds


def run(pickled: bytes, source: Any) -> Any:
    """Returns the list of a comprehension, or else whether the loop ran to its end."""
    namespace, found = sys._getframe(1).f_globals, pickle.loads(pickled)
    gathered = namespace["__gathered__"] = []
    parts = Parts(found.loop, source, namespace)
    try:
        has_ended = _run(found, parts, namespace)
        parts.check()
    except Refusal as refusal:
        raise Refusal(_in_users_words(refusal, found, parts)).for_user() from refusal.__cause__
    except BaseException:
        if found.result is not None and gathered and seats.chosen.get() is None:  # for `stop` and `recover`
            name, kind = found.result
            namespace[name] = kind(gathered)
        raise
    finally:
        parts.clean_up()
        for name in ("__gathered__", "__each__", *filter(handles.STAND_IN.fullmatch, names.binds(found.loop))):
            namespace.pop(name, None)
    return gathered if found.is_comprehension else has_ended


def _run(found: Found, parts: Parts, namespace: dict[str, Any]) -> bool:
    seat = seats.chosen.get() or seats.InRemoteCell()
    loop, feed = sources.flattened(parts.loop, parts.source, namespace)
    twin = turns.twin_of(parts.source) if loop is parts.loop else None
    if not (first := feed.first()):
        return True
    try:
        leader = Leader(found, loop, feed, parts, first, twin, namespace, seat)
    except Refusal as refusal:
        if found.is_alone:
            raise
        why = _in_users_words(refusal, found, parts).removesuffix(".")
        seat.remark(f"the loop in line {loop.lineno} ran in order: {why}")
        return _run_in_order(loop, feed.rest(), found.filename, namespace)
    return leader.run()


def _in_users_words(refusal: Refusal, found: Found, parts: Parts) -> str:
    """Without the names that stand for a comprehension's item and list, or for a part."""
    text = re.sub(r"`[^`]*__gathered__[^`]*`|__gathered__", "the comprehension", parts.reworded(str(refusal)))
    return handles.STAND_IN.sub(r"\1", text.replace("__each__", found.label))


def _run_in_order(loop: ast.For, items: Iterator[Any], filename: str, namespace: dict[str, Any]) -> bool:
    plain: Any = ast.parse("for _ in __items__: pass\nelse: __items__ = None").body[0]
    ast.increment_lineno(plain, loop.lineno - 1)
    plain.target, plain.body, namespace["__items__"] = loop.target, loop.body, items
    try:
        exec(compile(ast.Module([plain], []), filename, "exec", dont_inherit=True), namespace)
        return namespace["__items__"] is None
    finally:
        del namespace["__items__"]


def _drop_the_rest(report: Report, content: Content) -> None:
    """Of a batch in the middle of which the tail has left the loop."""
    if report.settings or report.acts or content.figures:
        raise Refusal("an item after the `break` may have made a setting or a figure, which cannot be taken back.")
    report.generators = {}


class _Known:
    """The leader's objects for the tokens in a report."""

    def __init__(self, packings: list[parcels.Packing]) -> None:
        self._packings = {packing.parcel.base: packing for packing in packings}

    def __getitem__(self, token: Token) -> Any:
        return self._packings[parcels.base_of(token)].objects[token]


class Leader:
    """Making one changes nothing that the first item would not. So a loop that it refuses can run in order."""

    def __init__(
        self,
        found: Found,
        loop: ast.For,
        feed: Feed,
        parts: Parts,
        first: list[Any],
        twin: Iterator[Any] | None,
        namespace: dict[str, Any],
        seat: seats.Seat,
    ) -> None:
        self._found, self._feed, self._namespace, self._seat = found, feed, namespace, seat
        self._parts = parts
        self._sight = sight = FullSight(loop, namespace, first, parts.held)
        for model in sight.evaluated.values():
            model.eval()
        while True:
            sliced, self._reused = reused.sliced(sight)
            self._slice = sliced
            self._programs = Programs(sliced, found.filename, {n: r.first for n, r in self._reused.items()})
            hidden = sight.reads_of_items(first) | sight.within_reach_of_eval
            reads = self._programs.work_reads | feed.made_from | (hidden - sliced.ordered)
            try:
                self._shared = sharing.Shared(reads - sight.assigned, sliced.ordered | sliced.private, namespace)
                break
            except sharing.Unsendable as unsendable:
                if unsendable.reasons.keys() <= sight.changed:
                    raise Refusal(f"{min(unsendable.reasons.values())}.") from None
                sight.changed |= unsendable.reasons.keys()
                sight.reasons.update((n, f"which cannot be sent: {why}") for n, why in unsendable.reasons.items())
        sources.check(sliced, parts.source, parts.held)
        self._views = sources.watched(sliced, sight, parts.source, feed.iterator)
        figures.check(sliced, sight)
        evaluating.check(sliced, sight)
        feed.shared, feed.kept, feed.private = self._shared, sliced.ordered, sliced.private
        writers = sorted(set().union(*map(sliced.reaches_items, sliced.units.values())))
        self._turns = turns.Turns(sliced, feed, twin, writers) if writers else None
        self._replay = Replay(self._programs, namespace, seat.show, self._turns)
        self._aftermath = Aftermath(
            sliced, sight, seat, files.texts_of(self._programs.work, self._shared.values.values())
        )
        counts = {name: step.counted(name, namespace) for name, step in sliced.foreseen.items()}
        self._counts = {name: count for name, count in counts.items() if count is not None}
        self._caches: dict[int, tuple[Any, dict[str, Any]]] = {}  # by id; set at the end, or they would be changes
        self._tail_seconds = 0.0
        self._replayed = 0  # items
        # What an item after a `break` does to itself or to its process must be left out, so it has its own batch.
        feed.keeps_apart = self._programs.may_break
        self._goes_singly = bool(self._reused) or (self._programs.may_break and sight.leaves_marks())

    def run(self) -> bool:
        runtime, seat, start = lifecycle.runtime(), self._seat, time.monotonic()
        line = line_of(runtime, int.from_bytes(os.urandom(8), "big"))  # by which its batches are stopped
        with seat.progress(self._feed.total) as show:
            function = self._function(runtime, line)
            engines = engines_for(runtime, function._plan.demand)
            pace = Pace(engines, most=1) if self._goes_singly else Pace(engines, is_brief=self._programs.may_break)
            batcher = Batcher(
                runtime, self._feed, lambda batch: self._submit(runtime, function, batch), engines, pace, show
            )
            try:
                with batcher:
                    has_ended = self._follow(runtime, batcher, line)
            except (Exception, KeyboardInterrupt) as error:
                if not isinstance(error, Refusal):
                    self._check_shared()
                raise
            finally:
                self._replay.clean_up()
        self._check_shared()
        for obj, attributes in self._caches.values():
            vars(obj).update({**attributes, **vars(obj)})
        if has_ended and self._turns is not None:
            self._turns.check_end()
        self._aftermath.ended(self._feed.read - self._replayed if not has_ended else 0)
        if lost := [name for name in self._replay.lost if not handles.STAND_IN.fullmatch(name)]:
            seat.remark(f"could not return {_words.listed(lost)}")
        if self._tail_seconds > max(_SLOW_TAIL, (time.monotonic() - start) / 2):
            culprits = "".join(f", such as {slicing.quoted(each.call)}" for each in self._slice.in_order[:1])
            seat.remark(f"most of its time went to what runs in order{culprits}")
        return has_ended

    def _check_shared(self) -> None:
        self._views.check()
        if changed := self._shared.changed(self._slice.guessed | self._sight.reused):
            raise Refusal(f"{_words.listed(changed)} changed while it ran, and the items saw the old value.")

    def _function(self, runtime: _runtime.Runtime, line: AnyLine) -> RemoteFunction:
        found, sliced, sight = self._found, self._slice, self._sight
        task = Task(
            code=marshal.dumps(self._programs.work),
            filename=found.filename,
            source="".join(linecache.getlines(found.filename)),
            shared=self._shared.packing.parcel,
            targets=sorted(names.binds(sliced.loop.target)),
            private=sorted(sliced.private),
            unsure=sorted(sliced.private if sight.within_reach_of_eval else sliced.unsure),  # a text may read any
            spared=sorted(sliced.private & names.always_bound(sliced.loop)) if not sliced.may_break else [],
            ordered=sorted(sliced.ordered | self._seat.unsent),
            counts=self._counts,
            reused={name: (reuse.keys, reuse.is_fitted) for name, reuse in self._reused.items()},
            handings=self._programs.handings,
            seeds=seeding.streams.loop_seeds(),
            watched=found.watched,
            homes={name: home for name, home in found.homes.items() if name in self._shared.values},
            line=line,
            seeds_itself=sight.seeds,
            evaluates=bool(sight.within_reach_of_eval),
            uses_shell=sight.uses_shell,
            opens_figures=sight.opens_figures,
            watches_files=self._seat.files is not None or sight.may_write_files,
        )
        packed = dumps(task)
        packed.summary = "what the items of a loop read"
        worker = Worker(runtime.put(packed, frontend.origin(runtime), internal=True))
        return RemoteFunction(worker, {"name": "%%parallel", "max_retries": 0, "own_streams": True}).options(
            **found.resources
        )

    def _submit(self, runtime: _runtime.Runtime, function: RemoteFunction, batch: Batch) -> ObjectRef:
        load = batch.kept = self._feed.load(batch.first, batch.items)
        if self._turns is not None:
            self._turns.sent(batch.first, batch.items)
        may_be_last = not self._feed.has_more_after(batch.first + len(batch.items))
        call = function._call(runtime, (Order(load.content, batch.first, batch.budget, may_be_last),), {})
        batch.size = call.arguments.size
        ref: ObjectRef = calls.submit(runtime, call)
        return ref

    # The results

    def _follow(self, runtime: _runtime.Runtime, batcher: Batcher, line: AnyLine) -> bool:
        batches = iter(batcher)
        while True:
            try:
                batch = next(batches, None)
            except KeyboardInterrupt:
                self._keep_finished(runtime, batcher, line)
                raise
            if batch is None:
                self._show_source_output(self._feed.read, 1)
                return True
            if self._take(batch):
                return False

    def _keep_finished(self, runtime: _runtime.Runtime, batcher: Batcher, line: AnyLine) -> None:
        """As far as they follow each other without a gap."""
        with contextlib.suppress(NbparallelError):
            if batcher.flying:
                line.stop(row["pid"] for row in runtime.query("engines") if row["pid"] not in (None, os.getpid()))
            for batch in batcher.drain(_PATIENCE):
                if self._take(batch):
                    return

    def _take(self, batch: Batch) -> bool:
        """Returns whether the loop has ended early."""
        if batch.done is None:
            assert batch.error is not None
            self._show_source_output(batch.first, 1)
            if batch.ref is not None:
                self._seat.show("stderr", f"nbparallel: {batch.label} failed.\n")
            raise batch.error
        report: Report = batch.done.value
        if report.refusal or report.content is None:
            raise Refusal(report.refusal)
        figures.act_on_open_ones(report.acts, batch.first + len(report.ends) - 1)
        self._aftermath.take_settings(batch.first, report.settings, self._feed.read)
        content = self._load(batch, report)
        start = time.monotonic()
        try:
            has_broken = self._replay.run(content, report.ends)
        except Exception as error:
            if not isinstance(error, Refusal):
                self._name_item(batch, self._replay.item)
            raise
        self._tail_seconds += time.monotonic() - start
        count = self._replay.item + 1 if has_broken else len(report.ends)
        self._replayed = batch.first + count
        if count < len(report.ends):
            _drop_the_rest(report, content)
        if has_broken and self._replay.generators:
            report.generators = self._replay.generators
        self._views.check_now_and_then()
        self._aftermath.take(report)
        if report.error is not None and not has_broken:
            self._name_item(batch, len(report.ends) - 1)
            self._aftermath.failed(self._feed.read - batch.first - len(report.ends))
            raise errors.unpack_error(report.error, remark=False)
        if has_broken or report.has_broken or report.was_stopped:
            return True
        if reason := counting.off_course(self._counts, batch.first + len(report.ends), self._namespace):
            raise Refusal(reason)
        return False

    def _load(self, batch: Batch, report: Report) -> Content:
        """Its items are changed first, since the tail may read them."""
        assert report.content is not None
        feed, load = self._feed, batch.kept
        assert isinstance(load, Load)
        known = _Known([self._shared.packing, *load.packings])
        feed.check_use(load, report.content.bases)
        content: Content = Unpacking(report.content, self._namespace, known, copy=True).values[0]
        if content.states or report.memory:
            with self._turns.changing(batch.first, batch.items) if self._turns else contextlib.nullcontext():
                feed.set_changes(load, known, content.states, report.memory)
        for token, attributes in content.caches.items():
            self._keep_caches(known[token], attributes)
        feed.replayed(batch.first, len(batch.items))
        sources.insert_output(feed.outputs, batch.first, content.log, report.ends)
        if self._turns is not None:
            self._turns.mark(batch.first, batch.items, content.log, report.ends)
        return content

    def _keep_caches(self, obj: object, attributes: dict[str, Any]) -> None:
        kept = self._caches.setdefault(id(obj), (obj, {}))[1]
        for name, value in attributes.items():
            if kept.setdefault(name, value) is not value and fingerprint(kept[name]) != fingerprint(value):
                raise Refusal(f"the cached property {name} has got two values. Read it once before the loop.")

    def _show_source_output(self, first: int, count: int) -> None:
        for event in itertools.chain(*(self._feed.outputs.pop(n, []) for n in range(first, first + count))):
            self._seat.show(*event)

    def _name_item(self, batch: Batch, index: int) -> None:
        item, target = self._parts.as_written(
            fresh.unwrapped(feeding.unfrozen(batch.items[index])), self._slice.loop.target
        )
        if isinstance(target, ast.Name):
            self._namespace[target.id] = item
        label = self._found.label if self._found.is_comprehension else ast.unparse(target)
        self._seat.show("stderr", f"nbparallel: item {batch.first + index} failed: {label} = {reprlib.repr(item)}\n")
