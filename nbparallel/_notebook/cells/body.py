"""The engine's side of a remote cell: rebuild its namespace, run it, and report what it changed."""

from __future__ import annotations

import contextlib
import importlib
import time
import types
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ... import _reports
from ..._api import objects
from ..._execution import output, runner
from ..._execution.settings import changes
from ..._pickling import classes
from ..._pickling.watch import MISSING
from ..._refs import ObjectRef
from ..._values.library import library_of
from ..._values.walker import reach
from ..transfer import outcomes, parcels
from ..transfer.baseline import Baseline
from ..transfer.lineage import Inheritance, Lineage, flat, named
from ..transfer.outcomes import Outcome, Packer
from ..transfer.parcels import Parcel, Unpacking
from . import history, interpreter
from .drawing import Start, drawing
from .resident import Resident

CHANGED_TOKENS = "_nbparallel_changed"  # on a failed cell's error


@dataclass
class Request:
    program: interpreter.Program
    cell: int
    key: str  # equal when the same cell runs again
    lineage: Lineage
    starts: dict[str, Start]  # of the global random generators, by package
    task_salt: int  # for the random streams of the tasks that it submits
    imports_anew: bool  # something that the notebook has not imported
    needs: set[str]
    assigns: set[str]
    definite: set[str]
    changed: set[str]
    absent: set[str]  # read, but not in the notebook
    modules: list[str]
    uses_shell: bool
    out: list[str] | None
    in_place: bool  # whether changes to inputs go back
    count: int | None
    watched: changes.Watched | None  # None if its settings stay where it runs
    setters: list[ObjectRef]  # the outcomes of pending cells whose settings it starts from, oldest first
    task: int = 1
    point: Parcel | None = None  # a sweep's loop variables


class Gather(NamedTuple):
    """In place of a request: only put the cell's inputs together, for the points of a sweep."""

    request: Request


def run(request: Request | Gather, inputs: Parcel, *nearest: Outcome) -> Outcome | Parcel:
    """The task of a cell. `nearest` are the outcomes of the cells that it needs."""
    namespace = runner.new_namespace()
    if isinstance(request, Gather):
        return _gather(request.request, inputs, nearest, namespace)
    assert runner.current is not None
    runner.current.main.namespace = namespace
    try:
        return _Execution(request, namespace).run(inputs, nearest)
    finally:
        runner.current.main.namespace = {}


def run_on(actor: object, request: Request | Gather, inputs: Parcel, *nearest: Outcome) -> Outcome | Parcel:
    """The same, in an actor."""
    assert runner.current is not None
    if isinstance(actor, Resident):
        classes.forget(keep=[value for value in actor.values().values() if isinstance(value, type)])
    else:
        classes.forget(keep=runner.current.own_classes)
    if isinstance(request, Gather):
        return _gather(request.request, inputs, nearest, runner.new_namespace())
    if not isinstance(actor, Resident):
        return _Execution(request, runner.new_namespace()).run(inputs, nearest, given={"self": actor})
    runner.current.main.namespace = actor.namespace
    actor.admit(request.key, request.needs, request.assigns, request.absent)
    return _Execution(request, actor.namespace, actor).run(inputs, nearest, given=actor.values())


def _gather(request: Request, inputs: Parcel, nearest: Sequence[Outcome], namespace: dict[str, Any]) -> Parcel:
    changes.apply(for_loading(_settings_of(request.setters)))
    values = Inheritance(inputs, request.lineage, nearest, namespace).values(request.needs, with_tokens=False)
    return parcels.pack(flat(values), inputs.base, namespace).parcel


class _Execution:
    def __init__(self, request: Request, namespace: dict[str, Any], resident: Resident | None = None) -> None:
        self._request, self._namespace, self._resident = request, namespace, resident
        self._point: dict[str, Any] = {}

    def run(self, inputs: Parcel, nearest: Sequence[Outcome], given: dict[str, Any] | None = None) -> Outcome:
        request, namespace, start = self._request, self._namespace, time.monotonic()
        inheritance = self._load(inputs, nearest)
        namespace.update(given or {})
        before, baseline = dict(namespace), _baseline(inheritance, request)
        sent = {n: v for n, v in before.items() if n in request.needs and n not in (given or ())}
        if self._resident is not None:
            self._resident.warn_of_copies(request.needs, request.changed)
        mark = None if request.watched is None else changes.watch(request.watched)
        drawing.begin(request.starts, request.task, request.task_salt, request.imports_anew)
        try:
            last = interpreter.execute(request.program, namespace, request.uses_shell, request.count)
            output.flush_figures()
        except BaseException as error:
            if self._resident is not None:
                self._resident.failed(request.key, request.assigns, before, error)
            with contextlib.suppress(Exception):
                setattr(error, CHANGED_TOKENS, list(map(baseline.token_of, baseline.compare().all())))
            if isinstance(error, SystemExit):  # as in IPython, it ends the cell and not the process
                raise RuntimeError(f"The cell called exit({error.code!r}).") from error
            raise
        finally:
            draws = drawing.end()
        settings = {} if mark is None else changes.changed_since(mark, namespace)
        outcome = self._report(before, sent, baseline, last if request.in_place else None)
        outcome.settings = settings
        if request.in_place:
            inheritance.hand_on(outcome)
        outcome.draws = draws
        outcome.seconds = time.monotonic() - start
        return outcome

    def _load(self, inputs: Parcel, nearest: Sequence[Outcome]) -> Inheritance:
        request, namespace = self._request, self._namespace
        earlier = _settings_of(request.setters)
        changes.apply(for_loading(earlier))
        for name in request.modules:
            with contextlib.suppress(ImportError):
                importlib.import_module(name)
        inheritance = Inheritance(inputs, request.lineage, nearest, namespace)
        namespace.update(inheritance.values(request.needs, with_tokens=request.in_place))
        if request.point is not None:
            self._point = named(Unpacking(request.point, namespace, {}).values)
            namespace.update(self._point)
        changes.apply(earlier)
        return inheritance

    def _report(self, before: dict[str, Any], sent: dict[str, Any], baseline: Baseline, last: object) -> Outcome:
        request, namespace, resident = self._request, self._namespace, self._resident
        assigned = {
            name: value
            for name, value in list(namespace.items())
            if (
                value is not before.get(name, MISSING)
                or name in request.definite
                or name in request.changed & self._point.keys()
            )
            and not (name.startswith("__") and name.endswith("__"))
        }
        deleted = [name for name in {*before, *request.definite} if name not in namespace]
        changed = baseline.compare()
        if resident is not None:
            resident.finished(list(assigned), deleted, sent)
            assigned, deleted = {}, []
        if request.out is not None:
            wanted = [values[name] for values in (sent, namespace) for name in request.out if name in values]
            changed = changed.only(outcomes.inside(reach(wanted), changed.all()))
            assigned = {name: namespace[name] for name in request.out if name in namespace}
            deleted = [name for name in deleted if name in request.out]
        shown = {history.NAME: last} if _is_cheap(last, [*sent.values(), *assigned.values()]) else {}
        outcome = Packer(request.cell, request.task, namespace, baseline).outcome({**assigned, **shown}, changed, sent)
        outcome.has_last_value = last is not None
        outcome.missing.pop(history.NAME, None)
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


def _is_cheap(last: object, travelling: list[Any]) -> bool:
    return last is not None and (any(last is value for value in travelling) or history.is_small(last))


def _settings_of(refs: list[ObjectRef]) -> changes.Changes:
    found: changes.Changes = {}
    for ref in refs:
        with contextlib.suppress(Exception):  # nothing of a cell that failed counts
            found.update(objects.get(ref).settings)
    return found


def for_loading(settings: changes.Changes) -> changes.Changes:
    """Those that bear on how a value is loaded, such as the path."""
    return {
        key: parcel
        for key, parcel in settings.items()
        if key.package in ("os", "sys") or library_of(key.package).loads_by_settings
    }


def _baseline(inheritance: Inheritance, request: Request) -> Baseline:
    return Baseline(inheritance.table, inheritance.synonyms) if request.in_place else Baseline({}, {})


def is_data(name: str, value: object) -> bool:
    """Worth a mention in the status line."""
    return not (name.startswith("_") or isinstance(value, types.ModuleType | types.FunctionType | type))
