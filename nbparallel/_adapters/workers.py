"""Processes of a pool's own, for pools that have an initializer or replace their workers.

An ordinary engine will not do for those, since what a task sets there ends with the task. So each worker is an actor.

An initializer usually fills globals for the calls to read: `global model; model = load()`. All the functions that
come to a worker are therefore rebuilt on one namespace. A global that is there already is left as the worker has
it, unless the submitter has changed its own since it last sent it.
"""

from __future__ import annotations

import contextlib
import functools
import itertools
import types
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from .._api import code, lifecycle
from .._api import options as checks
from .._api.actors import ActorClass, ActorHandle, ActorMethod, kill
from .._api.functions import name_of
from .._api.objects import put
from .._pickling import Packed, Pickler, diagnose, loads
from .._pickling.watch import Watch
from .._refs import ObjectRef
from ..exceptions import NbparallelError

_MOST_FUNCTIONS = 64
_OF_A_CALL = ("retry_exceptions", "timeout", "name", "catches_exit")


class _Parcel(NamedTuple):
    number: int  # 0 if it is for one call only
    versions: dict[str, int]  # of the globals in it
    content: Packed


class PoolWorker:
    def __init__(self, parcel: _Parcel) -> None:
        self._versions: dict[str, int] = {}
        self._last: tuple[int, Any] = 0, None
        self._open(parcel)()

    def _open(self, parcel: _Parcel) -> Any:
        if not parcel.number or parcel.number != self._last[0]:
            namespace = code.home()
            changed = {name for name, version in parcel.versions.items() if version > self._versions.get(name, version)}
            own = {name: value for name, value in namespace.items() if name not in changed}
            try:
                self._last = parcel.number, loads(parcel.content, namespace)
            finally:
                namespace.update(own)
            self._versions.update(parcel.versions)
        return self._last[1]

    def run(self, parcel: _Parcel, /, *args: Any, **kwargs: Any) -> Any:
        return self._open(parcel)(*args, **kwargs)


def _nothing() -> None:
    pass


def slots_for(options: dict[str, Any]) -> int:
    """How many tasks with these options the runtime can run at a time."""
    total = lifecycle.runtime().query("resources")["total"]
    counts = [int(total.get(name, 0) / n + 1e-6) for name, n in checks.demand(options, cpus=1).amounts().items()]
    return max(1, min(counts, default=int(total.get("CPU", 1))))


class Workers:
    """Its owner makes one call at a time, and starts no more work than there may be workers.

    `options` are a task's. A worker holds the resources that they name for its whole life, and by default none.
    """

    def __init__(self, start: Callable[[], object] | None, most_calls: int, options: dict[str, Any]) -> None:
        retries = options.get("max_retries", 0)
        self._class = ActorClass(PoolWorker, {**options, "name": "", "max_restarts": retries})
        self._options = {"max_task_retries": retries, **{key: options[key] for key in _OF_A_CALL if key in options}}
        self._most_calls = most_calls
        self._numbers = itertools.count(1)
        self._marks: dict[str, tuple[object, int, object]] = {}  # with its version, and the value so that its id lasts
        self._functions: dict[object, tuple[Watch, ObjectRef]] = {}
        self._start_function = start or _nothing
        self._start: ObjectRef | None = None
        self._idle: deque[ActorHandle] = deque()
        self._calls: dict[ActorHandle, int] = {}

    def _store(self, function: Callable[..., Any], is_reused: bool) -> tuple[Watch, ObjectRef]:
        scope, number = code.home(), next(self._numbers)
        pickler = Pickler(scope)
        content = diagnose.pack(function, name_of(function), name_of(function), pickler.pack)
        watch = Watch(None, pickler)
        marks = watch.global_marks(scope)
        for name, mark in marks.items():
            if name not in self._marks or self._marks[name][0] != mark:
                self._marks[name] = mark, number, scope[name]
        versions = {name: self._marks[name][1] for name in marks}
        return watch, put(_Parcel(number if is_reused else 0, versions, content))

    def _parcel(self, function: Callable[..., Any]) -> ObjectRef:
        """A function is stored once. A method or a callable object has state, which each call must see afresh."""
        if type(function) is not types.FunctionType:
            return self._store(function, is_reused=False)[1]
        known = self._functions.get(function)
        if known is None or known[0].changed():
            if len(self._functions) >= _MOST_FUNCTIONS:
                self._functions.clear()
            known = self._functions[function] = self._store(function, is_reused=True)
        return known[1]

    def add(self) -> ActorHandle:
        self._start = self._start or self._store(self._start_function, is_reused=False)[1]
        worker = self._class.remote(self._start)
        self._calls[worker] = 0
        self._idle.append(worker)
        return worker

    def call(
        self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any], name: str
    ) -> tuple[ObjectRef, ActorHandle]:
        """The worker is busy until it is given back."""
        if not self._idle:
            self.add()
        worker = self._idle[0]
        method = ActorMethod(worker, "run", {"name": name, **self._options}, None)
        ref = method.remote(self._parcel(function), *args, **kwargs)
        self._calls[self._idle.popleft()] += 1
        return ref, worker

    def give_back(self, worker: ActorHandle, is_sound: bool) -> None:
        if is_sound and self._calls.get(worker, -1) not in (-1, self._most_calls):
            self._idle.append(worker)
            return
        self._calls.pop(worker, None)
        if not is_sound:
            with contextlib.suppress(NbparallelError):
                kill(worker)

    def close(self) -> None:
        """Each worker ends with its last call."""
        self._idle.clear()
        self._calls.clear()
        self._functions.clear()
        self._marks.clear()
        self._start = None


def start_failure(worker: ActorHandle) -> Exception | None:
    """What its initializer raised. Ask once a call of it has ended."""
    runtime = worker._nbp.ref._runtime
    try:
        runtime.wait([worker._nbp.ref], 1, None, False, _nothing)
        runtime.read(worker._nbp.ref)
    except Exception as error:
        return error
    return None


def starter(initializer: Callable[..., object] | None, initargs: Any) -> Callable[[], object] | None:
    if initializer is not None and not callable(initializer):
        raise TypeError(f"initializer must be a callable, not {initializer!r}.")
    return None if initializer is None else functools.partial(initializer, *initargs)
