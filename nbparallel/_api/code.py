"""Keeping engines' code as current as the kernel's, at a cost of microseconds a call."""

from __future__ import annotations

import collections
import sys
import warnings
import weakref
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from .._execution import runner
from .._execution.settings.keeper import keeper
from .._execution.surroundings import Observer
from .._pickling import Packed, Pickler, diagnose, dumps
from .._pickling.classes import token_of
from .._pickling.watch import Watch, fingerprint
from .._refs import ObjectRef
from .._runtime import Runtime
from .._threads import new_lock
from .._values import nans
from ..exceptions import NbparallelWarning
from . import frontend, lifecycle, seeding

_KEYED = (dict, set, frozenset, collections.Counter, collections.defaultdict, collections.OrderedDict)
_MOST_GENERATORS = 10_000
_LARGEST_IN_BAND = 4 << 20  # bytes


def home() -> dict[str, Any]:
    """The notebook's namespace, or what stands for it in this engine."""
    return runner.current.main.namespace if runner.current else vars(sys.modules["__main__"])


def _pickle(value: object, name: str) -> tuple[Packed, Watch]:
    pickler = Pickler(home())
    packed = diagnose.pack(value, name, name, pickler.pack)
    packed.summary = f"code and globals of {name}"
    return packed, Watch(value, pickler)


@dataclass(slots=True)
class Version:
    ref: ObjectRef
    watch: Watch
    classes: tuple[type, ...]
    generators: list[bytes]
    may_draw: bool  # from the global generators


class Shipper:
    """Stores a function or class, with all that it reads, again whenever any of that has changed."""

    def __init__(self, value: object, name: str) -> None:
        self.value, self._name = value, name
        self.version: Version | None = None

    def current(self, runtime: Runtime) -> Version:
        version = self.version
        if version is None or version.ref._runtime is not runtime or version.watch.changed():
            packed, watch = _pickle(self.value, self._name)
            ref = runtime.put(packed, frontend.origin(runtime), internal=True)
            version = self.version = Version(
                ref, watch, packed.classes, generator_states(packed), seeding.may_draw(watch)
            )
            _shippers.add(self)
            frontend.active.look_at(self.value, self._name)
            _say_nan_keys(watch, self._name)
        return version


def _say_nan_keys(watch: Watch, name: str) -> None:
    for _, variable, value in watch.bindings:
        if type(value) in _KEYED and nans.numpys() in value:  # type: ignore[operator]
            frontend.active.note(
                f"{name} reads {variable}, which has NaN as a key. On an engine nothing matches that. Use `pd.isna`."
            )


_shippers: weakref.WeakSet[Shipper] = weakref.WeakSet()


def release_stale() -> None:
    """Let go of globals that have been deleted or rebound, so that `del big` frees the memory."""
    for shipper in list(_shippers):
        if shipper.version is None or shipper.version.watch.rebound():
            shipper.version = None
            _shippers.discard(shipper)


class _Everything:
    def __contains__(self, name: object) -> bool:
        return True


class ActorFollower:
    """Sends an actor the globals that its creator has changed. Those that only the actor changed stay."""

    def __init__(self, cls: type, watch: Watch) -> None:
        self.cls = cls
        self._watch = watch
        self._versions: dict[str, int] = {}
        self._classes: dict[type, int] = {}
        self._serial = 0
        self._changes: ObjectRef | None = None
        self._lock = new_lock()

    def changes(self, runtime: Runtime) -> ObjectRef | None:
        if self._watch.changed():
            with self._lock:  # or else another thread's reload could come between reading the class and following it
                self.follow(runtime, self.cls)
        return self._changes

    def follow(self, runtime: Runtime, cls: type) -> None:
        """Catch up, and become `cls` if that is another class."""
        with self._lock:
            scope, serial = home(), self._serial + 1
            _, watch = _pickle(cls, cls.__name__)
            before, classes_before = self._watch.global_marks(scope), self._watch.class_marks()
            versions = {name: serial for name, mark in watch.global_marks(scope).items() if before.get(name) != mark}
            versions = {**self._versions, **versions, **({} if cls is self.cls else {"": serial})}
            classes = {k: serial for k, mark in watch.class_marks().items() if classes_before.get(k, mark) != mark}
            classes = {**self._classes, **classes}
            values = {name: scope[name] for name in versions if name in scope}
            content = Pickler(scope, omit=_Everything()).pack((values, cls, list(classes)))
            changes = dumps(runner.ActorChanges(versions, [(token_of(k), n) for k, n in classes.items()], content))
            changes.summary = f"changed globals of {cls.__name__}"
            self._changes = runtime.put(changes, frontend.origin(runtime), internal=True)
            self.cls, self._versions, self._classes, self._serial = cls, versions, classes, serial
            self._watch = watch


_observer = Observer()
_sent: tuple[object, ObjectRef] | None = None


def surroundings(runtime: Runtime) -> ObjectRef:
    global _sent
    sent, captured = _sent, _observer.capture()
    if sent is None or sent[0] is not captured or sent[1]._runtime is not runtime:
        packed = dumps(captured._replace(environment={**captured.environment, **lifecycle.environment}))
        packed.summary = "environment, settings and local modules"
        packed.in_band = packed.size < _LARGEST_IN_BAND  # a full store must not stop all tasks
        for text in keeper.take_notes():
            frontend.active.note(text)
        sent = _sent = captured, runtime.put(packed, 0, internal=True)
    return sent[1]


_copied: dict[bytes, int] = {}


def generator_states(packed: Packed) -> list[bytes]:
    return [fingerprint(generator)[0] for generator in packed.generators]


def warn_of_copies(states: Iterable[bytes], name: str) -> None:
    """Warn, once, when a random generator goes to a second task in the same state."""
    if len(_copied) > _MOST_GENERATORS:
        _copied.clear()
    for state in set(states):
        count = _copied[state] = _copied.get(state, 0) + 1
        if count == 2:
            level, frame = 1, sys._getframe()
            while frame.f_back and frame.f_globals.get("__name__", "").startswith("nbparallel."):
                level, frame = level + 1, frame.f_back
            text = (
                f"The same random generator is copied into several calls of {name}, so they will draw the same "
                "numbers. Give each call its own seed or generator, for example from rng.spawn(n)."
            )
            warnings.warn(text, NbparallelWarning, stacklevel=level)
            return
