"""A cached cell's course: replay an entry whose conditions hold, or else run the code and keep an entry."""

from __future__ import annotations

import contextlib
import itertools
import marshal
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from ... import _words
from ..._api import seeding
from ..._execution import context, modules, output
from ..._execution.settings import changes
from ..cells import history
from ..cells.course import Course, Request
from ..cells.drawing import Draw, drawing
from ..transfer.outcomes import Outcome, Stop
from ..transfer.parcels import Token
from . import recording, replay
from .conditions import Conditions, Witness, read_source
from .files import FileWatch, runtimes_folders
from .folder import Details, Draft, Entry, Summary, Unusable
from .inventory import Inventory, Uncacheable, digest
from .signatures import shown

_READS_A_GENERATOR = frozenset({"getstate", "get_state", "get_rng_state", "initial_seed"})
_STARTS_WORKERS = frozenset({"Parallel", "Pool", "ProcessPoolExecutor", "WorkerPool"})
_STARTS_TASKS = frozenset({"remote", "map", "apply"})
_MOST_REASONS = 3


class Cached(Course):
    def __init__(self, request: Request, namespace: dict[str, Any], earlier: changes.Changes) -> None:
        super().__init__(request, namespace, earlier)
        assert request.caching is not None
        self.caching, self.folder = request.caching, request.caching.folder
        self.transcript = recording.Transcript()
        self._source = read_source(request.program.source)
        self._labels = [f"code {self.caching.code}", f"cell {request.key}"]
        self._played: replay.Content | None = None
        self._saved: float | None = None
        self._seconds = 0.0

    def run(self) -> None:
        try:
            self.take_stock()
        except Uncacheable as reason:
            self.remark(f"not kept in the cache: {reason}")
            super().run()
            return
        if not self.hit():
            self.run_watched(output.emit)

    def take_stock(self) -> None:
        request = self.request
        self.inputs = inputs = {
            name: value for name, value in self.namespace.items() if not name[:2] == name[-2:] == "__"
        }
        self.inventory = Inventory(inputs, self.namespace)
        self._words = self.inventory.words.union(re.findall(r"\w+", request.program.source))
        self._texts = {value for value in inputs.values() if type(value) is str}
        if "get_actor" in self._words or ("env" in self._words and context.followers):
            raise Uncacheable("it uses an actor or `nbp.env`, whose state cannot be seen")
        parts = len(marshal.loads(request.program.code))  # a semicolon is in no syntax tree
        options = [request.out, request.in_place, parts, self.caching.has_gpus]
        self.key = digest([self.caching.code, sorted(self.inventory.digests.items()), options])
        self.witness = Witness(request.starts, request.task, self.earlier, self.caching.variables)

    # A hit

    def hit(self) -> bool:
        if self.caching.refreshes:
            return False
        reasons = []
        for path in self.folder.variants(self.key):
            try:
                entry = Entry(path, self.folder.secret)
                if broken := self.broken(entry.details.conditions):
                    reasons.append(broken)
                    continue
                loaded = replay.load(entry.content(), self.inventory, self.namespace)
            except Unusable:
                reasons.append("its entry is damaged, or is not yours")
            except Exception as error:
                reasons.append(f"its entry cannot be loaded ({type(error).__name__}: {error})")
            else:
                self.folder.note_use(path, self._labels)
                for kind, text in loaded.content["output"]:
                    recording.show(kind, text, self.request.count)
                self.play(entry, loaded, is_saved=True)
                return True
        self.remark(f"cache miss: {reasons[0] if reasons else self._what_changed()}")
        return False

    def broken(self, conditions: Conditions) -> str:
        return ", ".join(itertools.islice(self.witness.broken(conditions), _MOST_REASONS))

    def play(self, entry: Entry, loaded: replay.Loaded, is_saved: bool) -> None:
        self.replaced = replay.play(loaded, self.namespace)
        self.last = self.namespace.pop(history.NAME, None)
        self._played, self._saved = loaded.content, entry.summary.seconds if is_saved else None
        self.remarks += entry.details.remarks

    def _what_changed(self) -> str:
        """Against the newest entry of this code, or else of this cell."""
        keys = list(filter(str.isalnum, map(self.folder.newest_key, self._labels)))
        for path in (path for key in keys for path in self.folder.variants(key)):
            with contextlib.suppress(Unusable):
                then = Entry(path, self.folder.secret).details
                if then.code != self.caching.code:
                    return "the code changed"
                now = self.inventory.digests
                names = [name for name in sorted({*then.inputs, *now}) if then.inputs.get(name) != now.get(name)]
                if inputs := [name for name in names if name not in self.caching.loop_variables]:
                    return f"{_words.listed(inputs)} changed"
                return "a new point" if names else "an option changed"
        return "its entry was dropped" if keys else "no entry for this code yet"

    # A miss

    def _module_names(self) -> set[str]:
        inventory, source = self.inventory, self._source
        return {*inventory.modules, *inventory.words, *inventory.literals, *source.imports, *source.strings}

    def _literals(self) -> set[str]:
        own = self.witness.own_modules(self._module_names()).values()
        return self._texts.union(self.inventory.literals, self._source.strings, *(source.strings for _, source in own))

    def run_watched(self, show: Callable[[str, str], None]) -> None:
        def sink(kind: str, text: str) -> None:
            self.transcript.add(kind, text)
            show(kind, text)

        ours = [str(self.folder.path), *runtimes_folders()]
        with contextlib.ExitStack() as stack:
            try:
                files = FileWatch(self.caching.files, self.inventory.files, ours)
                files.hint(self.inventory.strings, self._literals())
                stack.enter_context(recording.recording(sink))
            except OSError as error:
                self.remark(f"not kept in the cache: {error.strerror}")
            else:
                stack.enter_context(self.witness.watching())
                stack.enter_context(files.watching())
                self.files = files
            start = time.monotonic()
            try:
                super().run()
            finally:
                output.flush_figures()
                self._seconds = time.monotonic() - start

    def conditions(self, drawn: Iterable[str]) -> Conditions:
        """But for the files."""
        return self.witness.conditions(self._module_names(), self._literals(), set(drawn) - self.caching.opens)

    def _drawn(self) -> set[str]:
        """A draw by a task or on a GPU rests on a generator without moving it."""
        if seeding.streams.has_seeded_tasks or self._words & _READS_A_GENERATOR:
            return set(self.request.starts)
        return drawing.moved | ({"torch"} if self.caching.has_gpus else set())

    def details(self) -> Details:
        """Of a run that is over."""
        assert self.files is not None
        self.files.hint(set(), self._literals())  # those of the modules that it imported
        conditions = self.conditions(self._drawn())
        conditions.files = self.files.conditions()
        unseen = dict(self.files.unseen)
        if self._words & _STARTS_WORKERS:
            unseen["a subprocess"] = None
        if self.inventory.uses_runtime or ("nbparallel" in self.inventory.modules and self._words & _STARTS_TASKS):
            unseen["a task"] = None
        remarks = ["from a run that was stopped early; --refresh runs it again"] if self.stop is Stop.HANDLED else []
        remarks += [f"not checked: data from {_words.listed(unseen)}"] if unseen else []
        return Details(self.caching.code, self.inventory.digests, conditions, remarks)

    def doubts(self, outcome: Outcome, details: Details) -> Iterator[str]:
        """Why the run must not pass for another."""
        assert self.files is not None
        if self.stop is Stop.RAISED:
            yield "it was stopped. A cell that catches KeyboardInterrupt is kept"
        for failure in filter(None, (update.failure for update in outcome.updates)):
            yield f"an input that it changed cannot be pickled: {failure}"
        yield from self.files.doubts()
        yield from self.witness.doubts(details.conditions)
        for name, (_, source) in self.witness.own_modules(self._module_names()).items():
            for path, changed in self.files.unopened(None if source.may_remember else source.strings).items():
                if modules.loaded_at(name) < changed:
                    yield f"{name} may have read {shown(path)} before that changed. Restart the kernel"

    def draft(self, details: Details, content: replay.Content) -> Draft:
        summary = Summary(self.key, self.caching.title, self._seconds, time.time())
        return Draft(summary, details, {**content, "output": self.transcript.events}, self.folder.secret)

    def add(self, draft: Draft, written: Path | None = None) -> None:
        older = self.folder.variants(self.key) if self.caching.refreshes else []
        path = self.folder.add(draft, written)
        self.folder.drop([other for other in older if other != path])
        self.folder.note_use(path, self._labels)

    # Either way

    def ended(self, outcome: Outcome, table: Mapping[Token, Any], error: BaseException | None) -> None:
        if self._played is not None:
            self._amend(outcome, self._played)
        elif self.files is not None and error is None:
            try:
                details = self.details()
                for doubt in self.doubts(outcome, details):
                    raise Uncacheable(doubt)
                self.add(self.draft(details, replay.content_of(outcome, table, self.inventory, self.namespace)))
            except Exception as reason:  # the result matters more than its entry
                self.remarks.append(f"not kept in the cache: {why_not(reason)}")
        outcome.remarks, outcome.saved = self.remarks, self._saved

    def _amend(self, outcome: Outcome, played: replay.Content) -> None:
        """With what a replay does not do to the engine."""
        outcome.settings, outcome.has_last_value = replay.settings_of(played), played["has_last_value"]
        outcome.lose(played["missing"])
        for package, draw in outcome.draws.items():
            last = played["draws"].get(package, self.request.starts[package].state)
            outcome.draws[package] = Draw(package in played["draws"], draw.first, last)


def why_not(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return str(error) if isinstance(error, Uncacheable) else f"{type(error).__name__}: {error}"
