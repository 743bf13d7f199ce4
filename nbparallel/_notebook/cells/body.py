"""The engine's side of a remote cell: rebuild its namespace, run it, and report what it changed."""

from __future__ import annotations

import contextlib
import importlib
import time
import types
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

from ... import _reports, _runtime
from ..._api import objects
from ..._execution import context, errors, runner
from ..._execution.asking import Line
from ..._execution.garbage import collector
from ..._execution.leftovers import cleaner
from ..._execution.settings import changes
from ..._pickling import classes
from ..._pickling.watch import MISSING
from ..._refs import ObjectRef
from ..._values.walker import reach
from ...exceptions import TaskTimeoutError
from ..transfer import outcomes, parcels
from ..transfer.baseline import Baseline, Changes
from ..transfer.lineage import Inheritance, flat, named
from ..transfer.outcomes import Outcome, Packer, Remains, Stop
from ..transfer.parcels import Parcel, Unpacking
from . import history
from .course import Course, Request
from .drawing import drawing
from .homes import at_home
from .resident import Resident

MakeCourse = Callable[[Request, dict[str, Any], changes.Changes], Course]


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
    if not cleaner.is_watching:  # to the runner, quick cells are a burst of one function
        collector.collect_if_grown()
        cleaner.begin()
    try:
        return Execution(request, namespace).run(inputs, nearest)
    finally:
        runner.current.main.namespace = {}
        cleaner.disarm_wrappers(list(namespace.values()))


def run_on(actor: object, request: Request | Gather, inputs: Parcel, *nearest: Outcome) -> Outcome | Parcel:
    """The same, in an actor."""
    assert runner.current is not None
    collector.collect_if_grown()
    if isinstance(actor, Resident):
        classes.forget(keep=[value for value in actor.values().values() if isinstance(value, type)])
    else:
        classes.forget(keep=runner.current.own_classes)
    if isinstance(request, Gather):
        return _gather(request.request, inputs, nearest, runner.new_namespace())
    if not isinstance(actor, Resident):
        return Execution(request, runner.new_namespace()).run(inputs, nearest, given={"self": actor})
    runner.current.main.namespace = actor.namespace
    actor.admit(request.key, request.needs, request.assigns, request.absent)
    return Execution(request, actor.namespace, actor).run(inputs, nearest, given=actor.values())


def _gather(request: Request, inputs: Parcel, nearest: Sequence[Outcome], namespace: dict[str, Any]) -> Parcel:
    changes.apply(changes.for_loading(_settings_of(request.setters)))
    values = Inheritance(inputs, request.lineage, nearest, namespace).values(request.needs, with_tokens=False)
    return parcels.pack(flat(values), inputs.base, namespace).parcel


def _course(request: Request, namespace: dict[str, Any], earlier: changes.Changes) -> Course:
    if request.caching is None:
        return Course(request, namespace, earlier)
    from ..cache.cached import Cached
    from ..cache.detached import Detached

    return (Detached if request.caching.detaches else Cached)(request, namespace, earlier)


class Execution:
    """A cell that ends early, by an error or a stop, is reported like any other, as far as it has come."""

    def __init__(
        self,
        request: Request,
        namespace: dict[str, Any],
        resident: Resident | None = None,
        course: MakeCourse = _course,
    ) -> None:
        self._request, self._namespace, self._resident, self._make_course = request, namespace, resident, course
        self._point: dict[str, Any] = {}
        self._start = time.monotonic()

    def run(self, inputs: Parcel, nearest: Sequence[Outcome], given: dict[str, Any] | None = None) -> Outcome:
        request, namespace = self._request, self._namespace
        if request.point is not None and request.line.count_stops():
            return self._stopped_point()
        earlier = _settings_of(request.setters)
        self._inheritance = self._load(inputs, nearest, earlier)
        namespace.update(given or {})
        self._before, self._baseline = dict(namespace), _baseline(self._inheritance, request)
        self._sent = {n: v for n, v in namespace.items() if n in request.needs and n not in (given or ())}
        if self._resident is not None:
            self._resident.warn_of_copies(request.needs, request.changed)
        with at_home(request.homes, namespace):
            return self._execute(self._make_course(request, namespace, earlier))

    def _execute(self, course: Course) -> Outcome:
        request, self._course = self._request, course
        mark = None if request.watched is None else changes.watch(request.watched)
        drawing.begin(request.starts, request.task, request.task_salt, request.imports_anew)
        try:
            try:
                course.run()
            finally:
                self._draws = drawing.end()
                self._settings = {} if mark is None else changes.changed_since(mark, self._namespace)
        except BaseException as error:
            self._fail(self._timed_out(error) or error)
        if timeout := self._timed_out(None):  # it has caught that interrupt
            self._fail(timeout)
        if course.stop is Stop.RAISED and request.point is not None:
            return self._stopped_point()
        outcome = self._outcome(self._baseline.compare(course.replaced), None)
        if request.in_place:
            self._inheritance.hand_on(outcome)
        return outcome

    def _stopped_point(self) -> Outcome:
        """Half of a point's names would pass for a result among the others'."""
        return Outcome(stop=Stop.RAISED, unreached=sorted(self._request.assigns))

    def _timed_out(self, error: BaseException | None) -> TaskTimeoutError | None:
        """If it has, the hub now gives it time to pack its variables."""
        call, runtime = context.current_call(), _runtime.current
        if not (self._request.has_timeout and isinstance(self._request.line, Line) and call and runtime):
            return None
        text = runtime.query("reprieve", task_id=call.task)
        if not text:
            return None
        timeout = TaskTimeoutError(text).with_traceback(None if error is None else error.__traceback__)
        timeout.__suppress_context__ = True
        return timeout

    def _fail(self, error: BaseException) -> NoReturn:
        request = self._request
        if self._resident is not None:
            self._resident.failed(request.key, request.assigns, self._before, error)
        if isinstance(error, SystemExit):  # as in IPython, it ends the cell and not the process
            error, cause = RuntimeError(f"The cell called exit({error.code!r})."), error
            error.__cause__ = cause
        with contextlib.suppress(Exception):
            vars(error)[errors.KEEPSAKE] = self._remains(error)
        raise error

    def _remains(self, error: BaseException) -> Remains:
        changed = self._baseline.compare(self._course.replaced)
        tokens = list(map(self._baseline.token_of, changed.all()))
        if isinstance(error, KeyboardInterrupt) and _runtime.current is not None:
            return Remains(tokens, "it was interrupted")
        if not self._request.can_recover:
            return Remains(tokens)
        try:
            outcome = self._outcome(changed, error)
            return Remains(tokens, "", objects.put(outcome), outcome.assigned, outcome.returned)
        except Exception as second:
            return Remains(tokens, f"keeping its variables raised {type(second).__name__}: {second}")

    def _outcome(self, changed: Changes, error: BaseException | None) -> Outcome:
        request, course = self._request, self._course
        outcomes.swap(self._before, course.replaced)
        outcomes.swap(self._sent, course.replaced)
        is_whole = error is None and course.stop is not Stop.RAISED
        outcome = self._report(
            changed, request.definite if is_whole else set(), course.last if request.in_place else None
        )
        outcome.settings, outcome.draws, outcome.stop = self._settings, self._draws, course.stop
        if not is_whole:
            outcome.unreached = sorted(request.sure.difference(outcome.assigned, outcome.deleted))
        course.ended(outcome, self._inheritance.table, error)
        outcome.seconds = time.monotonic() - self._start
        return outcome

    def _load(self, inputs: Parcel, nearest: Sequence[Outcome], earlier: changes.Changes) -> Inheritance:
        request, namespace = self._request, self._namespace
        changes.apply(changes.for_loading(earlier))
        for name in request.modules:
            with contextlib.suppress(ImportError):
                importlib.import_module(name)
        inheritance = Inheritance(inputs, request.lineage, nearest, namespace)
        namespace.update(inheritance.values(request.needs, with_tokens=request.in_place))
        if (point := request.point) is not None:
            self._point = point if isinstance(point, dict) else named(Unpacking(point, namespace, {}).values)
            namespace.update(self._point)
        changes.apply(earlier)
        return inheritance

    def _report(self, changed: Changes, definite: set[str], last: object) -> Outcome:
        """`definite` are names that it has assigned or deleted, even if they have the objects that they had."""
        request, namespace, resident = self._request, self._namespace, self._resident
        before, sent, baseline = self._before, self._sent, self._baseline
        assigned = {
            name: value
            for name, value in list(namespace.items())
            if (
                value is not before.get(name, MISSING)
                or name in definite
                or name in request.changed & self._point.keys()
            )
            and not (name.startswith("__") and name.endswith("__"))
        }
        deleted = [name for name in {*before, *definite} if name not in namespace]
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


def _baseline(inheritance: Inheritance, request: Request) -> Baseline:
    return Baseline(inheritance.table, inheritance.synonyms) if request.in_place else Baseline({}, {})


def is_data(name: str, value: object) -> bool:
    """Worth a mention in the status line."""
    return not (name.startswith("_") or isinstance(value, types.ModuleType | types.FunctionType | type))
