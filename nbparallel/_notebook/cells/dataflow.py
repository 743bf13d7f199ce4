"""Keeping the notebook consistent while remote cells are pending. All of it runs on the main thread."""

from __future__ import annotations

import importlib
import itertools
import math
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ... import _words
from ..._api import waiting
from ..._pickling.watch import Clock
from ..analysis.effects import Analysis, Effects
from ..analysis.facts import Facts
from ..live import Live
from ..session import Session
from ..transfer import changes
from ..transfer.kinds import Kind, kind_of
from ..transfer.reach import Region, only, reach
from .body import CHANGED_TOKENS, missing_result
from .names import Names
from .run import Run, Use, listed

_BUDGET = 20_000  # objects looked at for one name, where a miss costs only a clearer message
_DATA = (Kind.ARRAY, Kind.FRAME)
_QUIET_WAIT = 0.1  # seconds for which a wait goes unmentioned


class Dataflow:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.namespace: dict[str, Any] = session.shell.user_ns
        self.names = Names(self.namespace)
        self.pending: list[Run] = []  # oldest first
        self.unreported: list[Run] = []  # background failures, for `%nbparallel wait`
        self.serials = itertools.count(1)

    @property
    def is_quiet(self) -> bool:
        return not (self.pending or self.names.writers)

    def lookup(self, name: str) -> tuple[list[Any], list[Any]]:
        return self.names.trace(name)[:2]

    def promises(self) -> Iterable[Run]:
        return self.pending

    def add(self, run: Run) -> None:
        """If Stop lands in here, a second call completes it."""
        self.names.hide()
        if run not in self.pending:
            run.on_finish.append(self._collect_when_idle)
            self.pending.append(run)
        for name in run.effects.assigns:
            self.names.claim(name, run)

    # Before code runs

    def needed_by(self, effects: Effects) -> tuple[list[Run], list[Run]]:
        """The pending runs whose values the code needs, and those that only have to come before it."""
        makers = {run for name in effects.reads | effects.optional for run in self.names.trace(name)[1]}
        values = [
            run
            for run in self.pending
            if run in makers
            or run.effects.writes_anything
            or run.effects.written.overlaps(effects.read)
            or run.effects.written.overlaps(effects.written)
        ]
        return values, [run for run in self.pending if run not in values and run.effects.files.conflicts(effects.files)]

    def check_failures(self, effects: Effects, hinted: Iterable[str] = ()) -> None:
        for name in sorted({*effects.reads, *hinted}):
            if (run := self.names.trace(name)[2]) is not None:
                if name not in run.missing:
                    how = "was cancelled" if run.cancelled else "failed"
                    print(
                        f"nbparallel: {name} comes from {run.label}, which {how}. Run that cell again, or take "
                        f"the value from before it with `%nbparallel restore {name}`.",
                        file=sys.stderr,
                    )
                raise run.raisable(name)

    def require(self, facts: Facts) -> None:
        """Wait for all that local code with these facts needs, or raise the error of a cell that it needs."""
        self.collect()
        if facts.inspects and not facts.reads - {"get_ipython", "dir", "print"}:
            self.names.show()
            return
        facts.reads |= facts.presumed
        while not self.is_quiet:
            effects = Analysis(self, limit=math.inf if self.pending else _BUDGET).run(facts)
            effects.optional |= facts.deletes
            runs = list(itertools.chain(*self.needed_by(effects)))
            if not runs:
                self.check_failures(effects, facts.hinted)
                self.record_use(f"cell [{self.session.latest.count}]", effects, self.pending)
                break
            wanted = sorted(n for n in effects.reads | effects.optional if any(n in _writes(run) for run in runs))
            self.wait_for(runs, listed(wanted))
        for name in facts.deletes.intersection(self.names.failed()):
            self.namespace[name] = None

    def record_use(self, label: str, effects: Effects, runs: Iterable[Run]) -> None:
        for run in runs:
            use = run.uses.setdefault(label, Use())
            use.names |= effects.reads
            use.read.update(effects.read)
            use.written.update(effects.written)

    def wait_for(self, runs: list[Run], what: str = "", announce: bool = True) -> None:
        """Stop ends the wait, and not the runs."""
        notice, start = Live(self.session.latest), time.monotonic()
        subject = f"{what} from " * bool(what) + listed(run.label for run in runs)
        shown, ending = False, "stopped waiting after"
        try:
            for run in _with_earlier(runs):
                refs = run.refs
                wait = waiting.Wait(refs[0]._runtime, refs, cancels=False) if refs else None
                while not run.finished.wait(waiting.SLICE if shown else _QUIET_WAIT):
                    if announce:
                        notice.show(f"waiting for {subject} · {round(time.monotonic() - start)} s")
                        shown = True
                    if wait is not None and not refs[0]._runtime.ended:
                        wait.meanwhile()
            ending = "waited"
        finally:
            if shown:
                notice.show(f"{ending} {_words.duration(time.monotonic() - start)} for {subject}", final=True)
        self.collect()

    def rerun(self, key: str, facts: Facts) -> None:
        """The running cell has run before. Cancel what is left of that, and let it start from the old values."""
        self.collect()
        cell = self.session.latest
        for run in [r for r in self.pending if cell.cell_id and r.key == key and r.cell.header != cell.header]:
            run.cancel("the cell was run again")
            cell.write("stderr", "nbparallel: this cell's last run was still going, and has been cancelled.\n")
            for later in self.pending:
                if run in later.earlier:
                    later.cancel(f"it needs {run.label}, which was run again")
        self.collect()
        self.unreported = [run for run in self.unreported if run.key != key]
        for name in self.names.failed():
            writers = self.names.writers[name]
            for run in [run for run in writers if run.applied and run.key == key]:
                if name in facts.assigns or name not in run.facts.assigns:
                    for spoilt in [w for w in writers if w is run or (w.applied and run in w.earlier)]:
                        self.names.withdraw(name, spoilt)

    def restore(self, names: Iterable[str]) -> None:
        self.names.hide()
        for name in names:
            for run in [run for run in self.names.writers.get(name, ()) if run.applied]:
                self.names.withdraw(name, run)

    # After a run has finished

    def _collect_when_idle(self, run: Run) -> None:
        def collect() -> None:
            if not self.session.depth:
                self.collect()
                self.names.show()

        if (loop := getattr(self.session.kernel, "io_loop", None)) is not None:
            loop.add_callback(collect)

    def collect(self) -> None:
        """Apply every finished run. If Stop lands in here, the next call does the same again."""
        self.names.hide()
        for run in list(self.pending):
            is_due = run.error is not None or all(earlier.applied for earlier in run.earlier)
            if run.finished.is_set() and is_due:
                self._apply(run)
                run.applied = True
                self.pending.remove(run)
                if run.error is not None and not run.waited and not run.cancelled:
                    self.unreported.append(run)
                run.release()
                Clock.cells += 1  # large globals may have changed in place

    def _apply(self, run: Run) -> None:
        if run.keeps_going:
            return
        failed = [earlier for earlier in run.earlier if earlier.error is not None and not earlier.keeps_going]
        if run.error is None and failed:  # its engine could use a result that the notebook could not
            run.fail(failed[0].raisable())
        if run.error is None:
            try:
                self._take_results(run)
                return
            except Exception as error:
                run.fail(error)
        self._spoil(run)

    def _take_results(self, run: Run) -> None:
        outcomes = run.outcomes
        for module in run.facts.modules:  # `import a.b` binds `a`, which alone would not have `b`
            if "." in module and run.facts.imports.get(module.partition(".")[0]):
                with suppress(ImportError):
                    importlib.import_module(module)
        changed = only(run.table[token] for outcome in outcomes for token in outcome.changed)
        if run.shared is None:
            applied = changes.apply(outcomes[0], run.table, self.namespace, True, self._conflicts(run, changed))
        else:
            applied = changes.gather(outcomes, run.shared, self.namespace, copy=True)
            applied.values.update({name: [] for name in run.sure - run.shared} if not outcomes else {})
        for name in applied.values:
            if name not in run.effects.assigns:
                self._warn_of_late_names(run, name)
                self.names.claim(name, run)
        for name, reason in (item for outcome in outcomes for item in outcome.missing.items()):
            run.missing[name] = missing_result(name, reason)
            if name not in run.effects.assigns:
                self.names.claim(name, run)
        self._pass_on(run, applied, changed)
        for name in (run.effects.assigns | applied.values.keys()) - run.missing.keys():
            if name in applied.values:
                self.names.assign(name, applied.values[name], run)
            else:
                self.names.withdraw(name, run)

    def _warn(self, run: Run, text: str) -> None:
        latest = self.session.latest
        for cell in [run.cell] + [latest] * (latest.header != run.cell.header and latest.attended):
            cell.write("stderr", f"nbparallel: {text}\n")

    def _warn_of_late_names(self, run: Run, name: str) -> None:
        if users := [label for label, use in run.uses.items() if name in use.names]:
            self._warn(run, f"{run.label} assigned {name} in a way that could not be foreseen, and {_again(users)}")

    def _conflicts(self, run: Run, changed: Region) -> set[int]:
        """Warn of changes that nobody waited for. Returns the objects that were changed here as well."""
        users = [label for label, use in run.uses.items() if use.read.overlaps(changed)]
        if not users:
            return set()
        written = Region()
        for use in run.uses.values():
            written.update(use.written)
        spared = {id(obj) for obj in changed.objects.values() if only([obj]).overlaps(written)}
        names = listed(run.outcomes[0].changed_names) or "one of its inputs"
        lost = " It was changed here too, so the remote change is not applied." if spared else ""
        self._warn(
            run,
            f"{run.label} changed {names} in place in a way that could not be foreseen, and {_again(users)}{lost} "
            f"With `--out` and its name, later cells wait for it.",
        )
        return spared

    def _pass_on(self, run: Run, applied: changes.Applied, changed: Region) -> None:
        """Let the other pending runs, and the notebook's names, know the objects that now exist."""
        others = [other for other in self.pending if other is not run]
        made = {(run.serial, ""): reach(changed.objects.values(), with_code=False)} if others else {}
        for name, region in run.effects.holds.items() if others else ():
            actual = reach([applied.values.get(name)], with_code=False)
            for mark in region.objects:
                if isinstance(mark, tuple) and mark[0] == run.serial:
                    made.setdefault(mark, Region()).update(actual)
        for other in others:
            if run in other.earlier:
                other.table.update(applied.created)
            changes.swap(other.table, applied.replaced)
            used = [region for use in other.uses.values() for region in (use.read, use.written)]
            for region in (*other.effects.regions(), *used):
                for mark in made.keys() & region.objects.keys():
                    region.update(made[mark])
        if applied.replaced:
            changes.swap(self.namespace, applied.replaced)
            changes.swap(self.names.older, applied.replaced)
            old = only(old for old, _ in applied.replaced)
            values = {n: v for n, v in self.names.present_values().items() if n not in applied.values}
            if holders := changes.names_touching(old, values):
                kinds = listed({type(old).__name__: None for old, _ in applied.replaced})
                text = f"a {kinds} that {run.label} changed cannot be changed in place, so it was replaced."
                self._warn(run, f"{text} The old one is still in {listed(holders)}.")

    def _spoil(self, run: Run) -> None:
        """Its assigned names stay claimed. Claim those that it changed in place, or was going to."""
        tokens = [t for result in run.results.values() for t in getattr(result, CHANGED_TOKENS, ())]
        region = only(run.table[token] for token in tokens if token in run.table)
        if not any(hasattr(result, CHANGED_TOKENS) and not _inherited(run) for result in run.results.values()):
            # Nobody saw what it changed. Data that a model merely holds is hardly ever written.
            foreseen = [obj for obj in run.effects.written.objects.values() if kind_of(obj) not in _DATA]
            region.update(only(foreseen)).update(run.effects.direct)
        values = self.names.present_values()
        for name in run.effects.changes & values.keys():
            if reach([values[name]], limit=_BUDGET).overlaps(run.effects.written):
                region.update(only([values[name]]))
                self.names.claim(name, run)
        for name, value in values.items() if region else ():
            if not isinstance(value, type) and reach([value], False, _BUDGET).overlaps(region):
                self.names.claim(name, run)


def _inherited(run: Run) -> bool:
    return any(earlier.error is not None for earlier in run.earlier)


def _writes(run: Run) -> set[str]:
    return run.effects.assigns | run.effects.changes


def _with_earlier(runs: list[Run]) -> list[Run]:
    found = {earlier for run in runs for earlier in run.earlier if not run.finished.is_set() or run.error is None}
    return sorted({*runs, *found}, key=lambda run: run.serial)


def _again(users: list[str]) -> str:
    return f"{listed(users)} already used the old value. Run {'it' if len(users) == 1 else 'them'} again."
