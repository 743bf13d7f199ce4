"""The engine's side of a remote cell: rebuild its namespace, run it, and report what it changed."""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
import time
import types
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ... import _reports
from ..._execution import output, runner
from ..._pickling import classes
from ..._pickling.watch import MISSING
from ...exceptions import MissingResultError
from ..transfer import bundles, changes
from ..transfer.bundles import Bundle, Table
from ..transfer.changes import Baseline, Outcome
from . import interpreter, seeds
from .resident import Resident

CHANGED_TOKENS = "_nbparallel_changed"  # on a failed cell's error


class Earlier(NamedTuple):
    """A cell that was pending at submission. Its outcomes come as arguments."""

    outcomes: int
    replay: bool  # False if it only had to come first
    takes: list[str]  # the names that it is to supply
    shared: frozenset[str] | None  # if it yields lists: the names that are not lists


@dataclass
class Request:
    program: interpreter.Program
    prefix: tuple[int, int]
    key: str  # equal when the same cell runs again
    earlier: list[Earlier]
    needs: set[str]
    assigns: set[str]
    definite: set[str]
    changes: set[str]
    absent: set[str]  # read, but not in the notebook
    modules: list[str]
    uses_shell: bool
    out: list[str] | None
    in_place: bool  # whether changes to inputs go back
    count: int | None
    seeds: seeds.Seeds = field(default_factory=dict)
    point: Bundle | None = None  # a sweep's loop variables


def missing_result(name: str, reason: str) -> MissingResultError:
    return MissingResultError(f"{name} was written by a remote cell, but could not be brought back: {reason}")


def run_cell(request: Request, inputs: Bundle, *outcomes: Outcome) -> Outcome:
    namespace = runner.new_namespace()
    assert runner.current is not None
    runner.current.main.namespace = namespace
    try:
        return _Execution(request, namespace).run(inputs, iter(outcomes))
    finally:
        seeds.scatter()
        runner.current.main.namespace = {}


def run_cell_on(actor: object, request: Request, inputs: Bundle, *outcomes: Outcome) -> Outcome:
    assert runner.current is not None
    if not isinstance(actor, Resident):
        classes.forget(keep=runner.current.own_classes)
        request.seeds = {}  # the actor's generators are part of its state
        execution = _Execution(request, runner.new_namespace())
        return execution.run(inputs, iter(outcomes), given={"self": actor})
    classes.forget(keep=[value for value in actor.values().values() if isinstance(value, type)])
    runner.current.main.namespace = actor.namespace
    actor.admit(request.key, request.needs, request.assigns, request.absent)
    if actor.cells_run > 1:
        request.seeds = {}  # from then on its generators last, like its names
    return _Execution(request, actor.namespace, actor).run(inputs, iter(outcomes), given=actor.values())


class _Execution:
    def __init__(self, request: Request, namespace: dict[str, Any], resident: Resident | None = None) -> None:
        self._request, self._namespace, self._resident = request, namespace, resident
        self._point: dict[str, Any] = {}

    def run(self, inputs: Bundle, outcomes: Iterator[Outcome], given: dict[str, Any] | None = None) -> Outcome:
        request, namespace, start = self._request, self._namespace, time.monotonic()
        table = self._load(inputs, outcomes)
        namespace.update(given or {})
        before, baseline, folder = dict(namespace), Baseline(table), os.getcwd()
        sent = {n: v for n, v in before.items() if n in request.needs and n not in (given or ())}
        if self._resident is not None:
            self._resident.warn_of_copies(request.needs, request.changes)
        seeds.plant(request.seeds)
        try:
            interpreter.execute(request.program, namespace, request.uses_shell, request.count)
            output.flush_figures()
        except BaseException as error:
            if self._resident is not None:
                self._resident.failed(request.key, request.assigns, before, error)
            with contextlib.suppress(Exception):
                setattr(error, CHANGED_TOKENS, baseline.tokens_of(baseline.compare()) if request.in_place else [])
            if isinstance(error, SystemExit):  # as in IPython, it ends the cell and not the process
                raise RuntimeError(f"The cell called exit({error.code!r}).") from error
            raise
        if self._resident is None and os.getcwd() != folder:
            print("nbparallel: the change of folder stays on the engine.", file=sys.stderr)
        outcome = self._report(before, sent, baseline)
        outcome.seconds = time.monotonic() - start
        return outcome

    def _load(self, inputs: Bundle, outcomes: Iterator[Outcome]) -> Table:
        request, namespace = self._request, self._namespace
        for name in request.modules:
            with contextlib.suppress(ImportError):
                importlib.import_module(name)
        (values, earlier_table), table = bundles.unpack(inputs, namespace, {})
        table = {**earlier_table, **table}
        namespace.update(values)
        missing: dict[str, str] = {}
        for earlier in request.earlier:
            parts = [next(outcomes) for _ in range(earlier.outcomes)]
            if not earlier.replay:
                continue
            if earlier.shared is None:
                applied = changes.apply(parts[0], table, namespace, copy=False)
            else:
                applied = changes.gather(parts, earlier.shared, namespace, copy=False)
            table.update(applied.created)
            changes.swap(table, applied.replaced)
            changes.swap(namespace, applied.replaced)
            for name in applied.values.keys() & set(earlier.takes):
                namespace[name] = applied.values[name]
                missing.pop(name, None)
                if namespace[name] is MISSING:
                    del namespace[name]
            for part in parts:
                changed = set(part.changed_names)
                missing.update(item for item in part.missing.items() if item[0] in {*earlier.takes, *changed})
        for name in missing.keys() & request.needs:
            raise missing_result(name, missing[name])
        if request.point is not None:
            self._point = bundles.unpack(request.point, namespace, {})[0][0]
            namespace.update(self._point)
        return table if request.in_place else {}

    def _report(self, before: dict[str, Any], sent: dict[str, Any], baseline: Baseline) -> Outcome:
        request, namespace, resident = self._request, self._namespace, self._resident
        assigned = {
            name: value
            for name, value in list(namespace.items())
            if (
                value is not before.get(name, MISSING)
                or name in request.definite
                or name in request.changes & self._point.keys()
            )
            and not (name.startswith("__") and name.endswith("__"))
        }
        deleted = [name for name in {*before, *request.definite} if name not in namespace]
        changed = baseline.compare()
        if resident is not None:
            resident.finished(list(assigned), deleted, sent)
            assigned, deleted = {}, []
        if request.out is not None:
            changed = changes.within(changed, [sent[name] for name in request.out if name in sent])
            assigned = {name: namespace[name] for name in request.out if name in namespace}
            deleted = [name for name in deleted if name in request.out]
        outcome = changes.pack_outcome(request.prefix, namespace, assigned, baseline, changed, sent)
        outcome.deleted = deleted
        for name in set(request.out or ()) - assigned.keys() - set(deleted):
            outcome.missing[name] = "the cell did not assign it"
        data = [name for name, value in assigned.items() if is_data(name, value) and name not in outcome.missing]
        outcome.returned = list(dict.fromkeys(data + outcome.changed_names))
        if request.point is not None:
            scalars = ((name, _reports.scalar(assigned[name])) for name in data)
            outcome.scalars = {name: value for name, value in scalars if value is not None}
        outcome.resident = list(resident.names) if resident else []
        return outcome


def is_data(name: str, value: object) -> bool:
    """Worth a mention in the status line."""
    return not (name.startswith("_") or isinstance(value, types.ModuleType | types.FunctionType | type))
