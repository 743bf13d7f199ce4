"""An engine's side of a loop: run the work on a batch of items, and report."""

from __future__ import annotations

import contextlib
import functools
import importlib
import inspect
import linecache
import marshal
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from ... import _words
from ..._api import objects
from ..._execution import context, descriptors, errors, runner
from ..._execution.asking import Listener
from ..._execution.batches import Done
from ..._execution.settings import changes
from ..._pickling import diagnose
from ..._pickling.watch import MISSING, fingerprint, is_constant
from ..._refs import ObjectRef
from ..._values import devices
from ..._values.library import generators
from ..._values.settings import is_imported
from ..cache import recording
from ..cells.homes import at_home
from ..cells.interpreter import shell_on
from ..transfer import arrays, parcels
from ..transfer.baseline import Baseline, Changes, rules_for
from ..transfer.parcels import Origin, Parcel, Token, Unpacking
from . import cells, counting, draws, evaluating, figures, reused, sharing
from .messages import Content, Entry, Order, Refusal, Report, Special, Task, Values, digest_of_guess
from .sight import FIT_A_CLONE

_BASE = Origin(0, 1, 0).base
_OUTPUT_PERIOD = 0.001  # seconds between looks at what C code has written, which are made as an item ends
_UNTOUCHED = object()  # a private name's value until an item of this batch assigns it


class Worker:
    """The function of a loop's tasks. An engine keeps it, with the shared values, until the loop ends."""

    def __init__(self, task: ObjectRef) -> None:
        self._ref, self._loaded = task, list[_Loaded]()

    def __call__(self, order: Order) -> Done:
        assert runner.current is not None
        if not self._loaded:
            context.keeps_cpu.set(True)
            try:
                self._loaded.append(_Loaded(objects.get(self._ref)))
            finally:
                context.keeps_cpu.set(False)
        runner.current.main.namespace = self._loaded[0].namespace
        devices.start_with(self._loaded[0].homes)
        return _Batch(self._loaded[0], order).run()


class _Loaded:
    def __init__(self, task: Task) -> None:
        self.task, self.code, self.namespace = task, marshal.loads(task.code), runner.new_namespace()
        linecache.cache[task.filename] = len(task.source), None, task.source.splitlines(True), task.filename
        assert runner.current is not None
        runner.current.main.namespace = self.namespace
        self.builtins = evaluating.Builtins({*task.ordered, *task.unsure})
        if task.evaluates:  # a function keeps those that it is made with
            self.namespace["__builtins__"] = self.builtins
        unpacking = Unpacking(task.shared, self.namespace, {})
        self.values = dict(zip(unpacking.values[0], unpacking.values[1:], strict=True))
        self.namespace.update(self.values)  # to look at an object may run its `__getstate__`
        self.homes = devices.so_far()
        figures.close_all()  # loading a figure opens it, but it is the leader's to show
        if task.opens_figures:
            importlib.import_module("matplotlib.pyplot")
        self.table, self.baseline = unpacking.objects, Baseline(unpacking.objects, {})
        self.copies = {name: reused.Copy(self.values[name], *how) for name, how in task.reused.items()}
        self.parts = {name: reused.parts(self.values[name]) for name in task.reused}
        self.overwritten = {id(part) for parts in self.parts.values() for part in parts}
        self.sent_caches: set[tuple[int, str]] = set()


class _Batch:
    def __init__(self, loaded: _Loaded, order: Order) -> None:
        self._loaded, self._task, self._order, self._namespace = loaded, loaded.task, order, loaded.namespace
        self._report, self._log = Report(), list[Entry]()
        self._given: dict[str, Any] = dict(loaded.values)
        self._earlier: dict[str, Any] = {}  # what earlier items assigned to the unsure names
        self._pauses: list[Values] = []
        self._after_item: list[Callable[[], None]] = []
        self._seeded: dict[str, bytes] = {}
        self._overwritten: set[str] = set()  # of the reused objects, which an item that skips leaves as they were
        self._caches: dict[Token, dict[str, Any]] = {}
        self._draws = draws.Sender(self._log) if any(each.may_draw for each in self._task.handings.values()) else None
        self._deadline = 0.0

    def run(self) -> Done:
        begin, report, seconds = time.perf_counter(), self._report, 0.0
        items = self._load_items()
        self._has_several = len(items) > 1
        self._prepare_namespace()
        self._baseline = Baseline(self._table, {})
        mark = changes.watch(self._task.watched)
        with self._surroundings():
            start = time.perf_counter()
            self._run_items(items)
            seconds = time.perf_counter() - start
        report.settings = changes.changed_since(mark, self._namespace)
        is_last = bool(report.has_broken or report.error or report.was_stopped or report.refusal)
        try:
            self._check_shared()
            self._pack(is_last or (self._order.may_be_last and len(report.ends) == len(items)))
        except Refusal as refusal:
            self._refuse(str(refusal))
        finally:
            self._namespace.clear()  # an idle engine keeps no item
            figures.close_all()
        overhead = time.perf_counter() - begin - seconds
        size = report.content.packed.size if report.content is not None and self._pauses else 0
        return Done(len(report.ends), seconds, report, overhead, is_last or bool(report.refusal), size)

    def _refuse(self, text: str) -> None:
        self._report.refusal = self._report.refusal or text

    def _load_items(self) -> list[Any]:
        items, self._table = list[Any](), dict[Token, Any]()
        for part in self._order.load:
            if type(part) is not Parcel:
                items.append(part)
                continue
            unpacking = Unpacking(part, self._namespace, self._loaded.table)
            self._given.update(unpacking.values[0])
            cells.link(unpacking.values[1])
            items += unpacking.values[2:]
            self._table.update(unpacking.objects)
        figures.close_all()
        return items

    def _prepare_namespace(self) -> None:
        ours = {
            "__note__": self._log.append,
            "__hand__": self._hand,
            "__guess__": self._guess,
            "__overwrite__": self._overwritten.add,
        }
        self._namespace.update(
            runner.new_namespace(), **self._given, **ours, __caught__=self._caught, __handled__=_handled
        )
        if self._task.evaluates:
            self._namespace["__builtins__"] = self._loaded.builtins
        self._namespace.update(dict.fromkeys(set(self._task.private).difference(self._task.unsure), _UNTOUCHED))

    @contextlib.contextmanager
    def _surroundings(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            self._catch_up = stack.enter_context(recording.collecting(self._note_output, descriptors.file_in_memory))
            stack.enter_context(at_home(self._task.homes, self._namespace))
            stack.enter_context(figures.watching(self._report.acts, self._end_after_this_item))
            if self._task.uses_shell:
                stack.enter_context(shell_on(self._namespace))
            if self._task.watches_files:
                from ..cache.files import watch_of_a_task

                self._report.files = watch_of_a_task()
                stack.enter_context(self._report.files.watching())
            yield

    def _note_output(self, kind: str, text: str) -> None:
        self._log.append((Special.OUTPUT, kind, text))

    def _end_after_this_item(self) -> None:
        self._deadline = 0.0

    # The items

    def _run_items(self, items: list[Any]) -> None:
        listener, report = Listener(self._task.line, lambda question: b""), self._report
        try:
            with listener.listening():
                self._loop(items, listener)
        except BaseException as error:
            if isinstance(error, KeyboardInterrupt) and not listener.stops:
                raise
            if not listener.stops:
                self._caught()
                self._end_item()
                report.error = errors.pack_error(error, "%%parallel")
        if listener.stops:  # the item that was under way leaves nothing but its output
            end, report.was_stopped = report.ends[-1] if report.ends else 0, True
            self._log[end:] = [entry for entry in self._log[end:] if entry[0] == Special.OUTPUT]

    def _loop(self, items: list[Any], listener: Listener) -> None:
        namespace, code, log, ends = self._namespace, self._loaded.code, self._log, self._report.ends
        task, ended = self._task, namespace["__note__"]
        is_plain = not (task.unsure or task.seeds or task.handings or task.counts)
        clock, next_look = time.perf_counter, 0.0
        self._deadline = clock() + self._order.budget
        for item in items:
            if not is_plain:
                self._begin_item()
            namespace["__item__"] = item
            exec(code, namespace)
            if (now := clock()) > next_look:
                next_look = now + _OUTPUT_PERIOD
                self._catch_up()
            if listener.stops:  # it has caught the interrupt
                return
            if is_plain:
                ends.append(len(log))
            else:
                self._end_item()
            if namespace["__item__"] is not ended:
                self._report.has_broken = True
                return
            if task.counts:
                self._refuse(counting.off_course(task.counts, self._order.first + len(ends), namespace))
            if now > self._deadline:
                return

    def _begin_item(self) -> None:
        self._earlier.update((name, self._namespace.pop(name)) for name in self._task.unsure if name in self._namespace)
        number = self._order.first + len(self._report.ends)
        self._namespace.update((name, count.after(number)) for name, count in self._task.counts.items())
        if (seeds := self._task.seeds) is not None:
            seeds.plant(number)
            unknown = (package for package in seeds.roots if package not in self._report.drew)
            self._seeded = {package: _digest(package) for package in unknown}

    def _end_item(self) -> None:
        while self._after_item:
            self._after_item.pop()()
        if self._draws is not None:
            self._draws.end_item()
        self._report.drew.update(package for package, before in self._seeded.items() if _digest(package) != before)
        self._report.ends.append(len(self._log))

    # What the work's code calls

    def _caught(self) -> None:
        """A name that is missing here would have had an earlier item's value."""
        error = sys.exc_info()[1]
        name = error.name if isinstance(error, NameError) else None
        if name in self._task.unsure or name in self._task.ordered:
            number = self._order.first + len(self._report.ends)
            self._refuse(f"item {number} reads {name}, which it has not assigned, so each item needs the last one's.")

    def _guess(self, number: int, read: Callable[[], Any], *private: Any) -> Any:
        try:
            value = read()
        except Exception as error:
            self._log.append((Special.GUESS, number, private, type(error).__name__))
            raise
        self._log.append((Special.GUESS, number, private, digest_of_guess(value)))
        return value

    def _hand(self, entry: Entry) -> None:
        """The log is pickled at the end of the batch, when these values may no longer be as they are now."""
        handing, namespace = self._task.handings[entry[0]], self._namespace
        for index in handing.looked_at:
            text = f"the item changes {handing.labels[index]} after {handing.text} has used it. Use a copy there."
            self._if_changed(entry[index + 1], lambda text=text: self._refuse(text))  # type: ignore[misc]
        present = (name for name in handing.watched if namespace.get(name, _UNTOUCHED) is not _UNTOUCHED)
        if watched := {name: namespace[name] for name in present if not is_constant(namespace[name])}:
            self._log.append((Special.WATCH, entry[0], watched))
            self._after_item.append(lambda: self._log.append((Special.CHECK,)))
        if handing.may_draw and self._draws is not None:
            self._draws.send()
        if handing.pauses and self._task.seeds_itself and self._draws is None:
            self._log.append((Special.GENERATORS, draws.seeded_states()))
        if handing.pauses and (handing.has_work_after or self._has_several):
            self._log.append((Special.PAUSE, len(self._pauses)))
            self._pauses.append(values := self._values())
            values.deleted.extend(name for name in handing.caught if values.assigned.pop(name, None) is not None)
            for name, value in values.assigned.items() if handing.has_work_after else ():
                self._if_changed(value, lambda name=name: values.lost.append(name))  # type: ignore[misc]
        self._log.append(entry)

    def _if_changed(self, value: object, act: Callable[[], None]) -> None:
        if not is_constant(value):
            before = fingerprint(value)
            self._after_item.append(lambda: None if fingerprint(value) == before else act())

    # After the items

    def _check_shared(self) -> None:
        namespace, given = self._namespace, self._given
        self._loaded.builtins.check()
        own = {*self._task.private, *self._task.targets, *self._task.counts, "_exit_code"}
        candidates = (name for name in {*namespace, *given} - own if not name[:2] == name[-2:] == "__")
        names = sorted(name for name in candidates if namespace.get(name, MISSING) is not given.get(name, MISSING))
        names += [name for name in self._reused() if not self._loaded.copies[name].keeps_nothing(namespace)]
        found = self._loaded.baseline.compare()
        if changed := [obj for obj in found.all() if id(obj) not in self._loaded.overwritten]:
            names += sharing.changed_names(changed, self._loaded.values) or ["a value that all items read"]
        if names:
            names = list(dict.fromkeys(names))
            culprits = [*changed, *map(self._loaded.values.get, names)]
            cure = f" {FIT_A_CLONE}." if any(rules_for(obj).refitted(obj) for obj in culprits) else ""
            raise Refusal(f"an item changes {_words.listed(names)}, and the items after it would not see that.{cure}")
        self._take_caches(found, self._loaded.baseline, self._loaded.sent_caches)

    def _reused(self) -> list[str]:
        return sorted(self._overwritten) if self._report.ends else []

    def _take_caches(self, found: Changes, baseline: Baseline, sent: set[tuple[int, str]]) -> None:
        """A cached property keeps its first value, whatever becomes of what it was computed from."""
        for obj, names in found.caches:
            for name in [name for name in names if (id(obj), name) not in sent]:
                sent.add((id(obj), name))
                is_property = isinstance(inspect.getattr_static(type(obj), name, None), functools.cached_property)
                if is_property and self._can_travel(value := vars(obj)[name]):
                    self._caches.setdefault(baseline.token_of(obj), {})[name] = value

    def _values(self) -> Values:
        namespace, task = self._namespace, self._task
        found = {**self._earlier, **{name: namespace[name] for name in task.private if name in namespace}}
        deleted = [name for name in task.private if name not in found and name not in task.unsure]
        return Values({name: value for name, value in found.items() if value is not _UNTOUCHED}, deleted, [])

    def _pack(self, is_final: bool) -> None:
        report, last, changed = self._report, self._values(), self._baseline.compare()
        if changed.replaced:
            raise Refusal(f"an item's {type(changed.replaced[0]).__name__} changes in a way that cannot be set on it.")
        if is_final:
            report.generators = draws.seeded_states() if self._draws is None else {}
        else:
            last.deleted.extend(name for name in self._task.spared if last.assigned.pop(name, MISSING) is not MISSING)
        token_of = self._baseline.token_of
        report.memory = {token_of(block): arrays.content_of(block) for block in changed.blocks}
        states = {token_of(obj): rules_for(obj).state(obj) for obj in changed.objects}
        self._take_caches(changed, self._baseline, set())
        for part in (part for name in self._reused() for part in self._loaded.parts[name]):
            states[self._loaded.baseline.token_of(part)] = rules_for(part).state(part)
        content = Content(figures.open_ones(), self._log, last, self._pauses, states, self._caches)
        with contextlib.suppress(Exception):
            report.content = self._parcel(content)
            return
        for values in (last, *self._pauses):
            values.lost.extend(name for name, value in values.assigned.items() if not self._can_travel(value))
            for name in values.lost:
                values.assigned.pop(name, None)
        try:
            report.content = self._parcel(content)
        except Exception as error:
            results = [("result", value) for entry in self._log for value in entry[1:]]
            items = [("item", obj) for obj in changed.objects]
            raise diagnose.explain(error, "A result of this loop", results + items) from None

    def _can_travel(self, value: object) -> bool:
        try:
            self._parcel(value)
        except Exception:
            return False
        return True

    def _parcel(self, value: object) -> Parcel:
        shared, own = self._loaded.baseline.tokens, self._baseline.tokens
        token_of = (lambda key: own.get(key) or shared.get(key)) if own else shared.get if shared else None
        blocks = [*self._loaded.baseline.blocks, *self._baseline.blocks]
        return parcels.pack([value], _BASE, self._namespace, token_of, blocks).parcel


def _handled() -> Entry:
    error = sys.exc_info()[1]
    assert error is not None
    return Special.HANDLED, errors.pack_error(error, "%%parallel")


def _digest(package: str) -> bytes:
    generator = generators()[package]
    return generator.digest() if is_imported(generator.module_name) else b""
