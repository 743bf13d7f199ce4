"""`env`: values that each process builds for itself, so that they never need to be pickled."""

from __future__ import annotations

import sys
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from .. import _words
from .._execution import context
from .._pickling import Packed, Pickler, diagnose
from .._pickling.watch import MISSING, Watch
from .._refs import ObjectRef
from .._runtime import Runtime
from .._threads import new_lock
from ..exceptions import NbparallelError, SerializationError
from . import frontend, lifecycle, objects


@dataclass(frozen=True)
class EnvironmentVariable:
    """How a process builds a value, and how it resets that value after a task has used it."""

    initializer: Callable[[], Any]
    reinitializer: Callable[[Any], Any] | None = None

    def __post_init__(self) -> None:
        if not callable(self.initializer):
            raise TypeError(f"The initializer must be a function that returns the value, not {self.initializer!r}.")
        if self.reinitializer is not None and not callable(self.reinitializer):
            raise TypeError(f"The reinitializer must be a function of the value, or None, not {self.reinitializer!r}.")


class _Recipe(NamedTuple):
    """What travels with a task. An engine fetches the code only if a task reads the variable."""

    assignment: str
    code: ObjectRef | str  # or why it could not be sent


class _Export:
    """Keeps the stored copy of a variable's code as current as the kernel's."""

    def __init__(self, name: str, variable: EnvironmentVariable) -> None:
        self._name, self._variable = f"env.{name}", variable
        self._assignment = uuid.uuid4().hex
        self._packed, self._watch = self._pickle()
        self._sent: tuple[Runtime, _Recipe] | None = None
        self._frozen = self._noted = False

    def _pickle(self) -> tuple[Packed, Watch]:
        pickler = Pickler()
        packed = diagnose.pack(self._variable, self._name, self._name, pickler.pack)
        packed.summary = f"code and globals of {self._name}"
        return packed, Watch(self._variable, pickler)

    def recipe(self, runtime: Runtime) -> _Recipe:
        sent = self._sent[1] if self._sent and self._sent[0] is runtime else None
        if sent is not None and (self._frozen or not self._watch.changed()):
            return sent
        if sent is not None:
            self._note_rebinding()
        try:
            self._packed, self._watch = self._pickle()
        except NbparallelError as error:
            # An initializer that ran here may have left its value in a global. That must not stop
            # every submission, so engines go on with the last code that could be sent.
            self._frozen = True
            frontend.active.note(f"{error} Engines will build {self._name} with its globals as they were before.")
        code: ObjectRef | str = f"{self._name} holds a ref of a runtime that has ended. Assign it again."
        if all(ref._runtime is runtime for ref in self._packed.refs):
            code = runtime.put(self._packed, 0, internal=True)
        self._sent = runtime, _Recipe(self._assignment, code)
        return self._sent[1]

    def _note_rebinding(self) -> None:
        names = [n for scope, n, old in self._watch.bindings if old is not MISSING and scope.get(n) is not old]
        if names and not self._noted:
            self._noted = True
            frontend.active.note(
                f"{self._name} depends on {', '.join(names)}, which has changed. A process that has already built "
                f"the value keeps it. To build it afresh everywhere, assign {self._name} again."
            )


class _Slot:
    """One assignment, and the value that this process has built from it."""

    def __init__(self, name: str, source: EnvironmentVariable | _Recipe) -> None:
        self._name, self.source = name, source
        self._variable: EnvironmentVariable | None = None
        self._value: Any = MISSING
        self._building = False
        self._users: set[int] = set()  # tasks; an actor's calls may overlap
        self._lock = new_lock()

    def read(self) -> Any:
        with self._lock:
            if self._value is MISSING:
                self._build()
            call = context.current_call()
            if call is not None and self._variable is not None and self._variable.reinitializer is not None:
                self._users.add(call.task)
                _used.setdefault(call.task, {})[self] = None
            return self._value

    def _build(self) -> None:
        if self._building:
            raise NbparallelError(f"The initializer of env.{self._name} needs env.{self._name} itself.")
        self._building = True
        try:
            source = self.source
            if isinstance(source, EnvironmentVariable):
                variable = source
            elif isinstance(source.code, str):
                raise SerializationError(source.code)
            else:
                variable = objects.get(source.code)
            self._value, self._variable = variable.initializer(), variable
        finally:
            self._building = False

    def release(self, task: int) -> None:
        with self._lock:
            if self._users == {task} and self._value is not MISSING:
                assert self._variable is not None and self._variable.reinitializer is not None
                try:
                    self._value = self._variable.reinitializer(self._value)
                except BaseException:
                    self._value = MISSING  # it may be half reset, so the next task builds a new one
                    self._users.clear()
                    raise
            self._users.discard(task)


_slots: dict[str, _Slot] = {}
_exports: dict[str, _Export] = {}  # in the kernel
_recipes: dict[str, _Recipe] = {}  # replaced, never changed, so that it can be compared by identity
_used: dict[int, dict[_Slot, None]] = {}  # by task, in order of first use


def _capture() -> dict[str, _Recipe]:
    global _recipes
    if context.place is None and (_exports or _recipes):
        runtime = lifecycle.runtime()
        recipes = {name: export.recipe(runtime) for name, export in list(_exports.items())}
        if recipes != _recipes:
            _recipes = recipes
    return _recipes


def _apply(recipes: dict[str, _Recipe]) -> None:
    global _recipes
    for name in _recipes.keys() - recipes.keys():
        del _slots[name]
    for name, recipe in recipes.items():
        if name in _recipes and _recipes[name].assignment == recipe.assignment:
            _slots[name].source = recipe
        else:
            _slots[name] = _Slot(name, recipe)
    _recipes = recipes


def _reset_used() -> None:
    call = context.current_call() if _used else None
    if call is None:
        return
    errors: list[BaseException] = []
    done: set[_Slot] = set()
    # A reinitializer may read another variable, which is then due for a reset too.
    while slot := next((slot for slot in _used.get(call.task, ()) if slot not in done), None):
        done.add(slot)
        try:
            slot.release(call.task)
        except BaseException as error:
            errors.append(error)
    for slot in _used.pop(call.task, ()):
        slot._users.discard(call.task)
    if errors:
        raise errors[0]


def _undefined(name: str) -> AttributeError:
    hint = _words.suggestion(name, list(_slots)) or f" Define it with env.{name} = EnvironmentVariable(initializer)."
    return AttributeError(f"env has no variable {name!r}.{hint}")


def _require_kernel(name: str) -> None:
    if context.place is not None:
        raise NbparallelError(
            f"env.{name} cannot be assigned or deleted on an engine, since no other process would know. "
            "Do that in the kernel, in a cell without %%remote."
        )


class _Environment:
    """Assign an `EnvironmentVariable` to an attribute. Reading it gives this process's own value."""

    def __getattr__(self, name: str) -> Any:
        if name not in _slots:
            raise _undefined(name)
        return _slots[name].read()

    def __setattr__(self, name: str, variable: EnvironmentVariable) -> None:
        if not isinstance(variable, EnvironmentVariable):
            raise TypeError(f"env.{name} takes an EnvironmentVariable(initializer), not {type(variable).__name__}.")
        if name.startswith("_"):
            raise ValueError(f"The name of a variable of env cannot start with an underscore, as {name!r} does.")
        caller = sys._getframe(1)
        if context.place and caller.f_code.co_name == "<module>" and caller.f_globals.get("__name__") != "__main__":
            # An engine is importing a module that defines the variable. The kernel's definition wins.
            _slots.setdefault(name, _Slot(name, variable))
            return
        _require_kernel(name)
        _exports[name], _slots[name] = _Export(name, variable), _Slot(name, variable)

    def __delattr__(self, name: str) -> None:
        _require_kernel(name)
        if name not in _slots:
            raise _undefined(name)
        del _exports[name], _slots[name]

    def __dir__(self) -> list[str]:
        return list(_slots)

    def __repr__(self) -> str:
        return f"<env: {', '.join(_slots) or 'no variables'}>"

    def __reduce__(self) -> str:
        return "env"


env = _Environment()
context.followers["env"] = _capture, _apply
context.after_call.append(_reset_used)
