"""Runs calls in this process: finds the function and fills in its arguments."""

from __future__ import annotations

import atexit
import contextlib
import functools
import inspect
import sys
import types
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn

from .. import _runtime
from .._pickling import Packed, classes, functions, loads
from .._pickling.watch import clock
from .._runtime import Plan
from .._values import devices
from .._values.rules import words
from . import batches, context, output
from .capture import Capture
from .results import items_of as items_of
from .results import pack_failure as pack_failure
from .results import pack_results as pack_results
from .results import pack_value as pack_value
from .results import run_to_end as run_to_end
from .settings import bursts
from .settings.keeper import keeper
from .surroundings import Follower

# Words in code that may leave something behind in its process, besides the setters of libraries.
_LASTING = words("chdir environ putenv sys seed manual_seed set_seed plt pyplot sns plot hist boxplot imshow scatter")


class ActorExit(SystemExit):
    """What `exit_actor` raises."""


def exit_actor() -> NoReturn:
    """End the calling actor for good, after its `__ray_shutdown__`. This call and those behind it fail."""
    if context.place is None or context.place.actor is None or _runtime.current is None:
        raise TypeError("exit_actor() can be called only inside an actor. From outside, use kill(handle).")
    _runtime.current.retire(context.place.actor_id)
    raise ActorExit(0)


def _call_function(actor: object, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    return function(actor, *args, **kwargs)


# The methods that every actor has.
BUILT_IN: dict[str, Callable[..., Any]] = {
    "__ray_call__": _call_function,
    "__ray_ready__": lambda actor: True,
    "__ray_terminate__": lambda actor: exit_actor(),
}


def _method_of(actor: Any, name: str) -> Any:
    """The class's, even if the instance has an attribute of that name."""
    cls = type(actor)
    for base in cls.__mro__:
        if name in base.__dict__:
            member = base.__dict__[name]
            try:
                bind = type(member).__get__
            except AttributeError:
                return member
            return bind(member, actor, cls)
    return functools.partial(BUILT_IN[name], actor) if name in BUILT_IN else getattr(actor, name)


class ActorChanges(NamedTuple):
    """All that an actor's creator has changed since, so that a restarted actor catches up too."""

    versions: dict[str, int]  # by global name; "" stands for the class
    classes: list[tuple[str, int]]  # tokens of classes whose attributes have changed, with versions
    content: Packed  # (globals, the actor's class, those classes)


@dataclass(slots=True)
class _Code:
    value: Any
    namespace: dict[str, Any]
    definitions: list[classes.Definition]
    homes: dict[int, devices.Home]  # of the values that came with it


class _Main(types.ModuleType):
    """`__main__`, in which plain pickle finds the running task's notebook functions and classes."""

    namespace: dict[str, Any]

    def __getattr__(self, name: str) -> Any:
        try:
            return self.namespace[name] if name in self.namespace else functions.arrived[name]
        except KeyError:
            raise AttributeError(f"module '__main__' has no attribute {name!r}") from None


def new_namespace() -> dict[str, Any]:
    return {"__name__": "__main__", "__builtins__": sys.modules["builtins"]}


class Runner:
    """`fetch(id)` gives the pickle of a call's code or surroundings. Each is loaded once."""

    def __init__(self, place: context.Place, fetch: Callable[[int], Packed]) -> None:
        global current
        context.place, current = place, self
        self.place = place
        devices.start_with({})
        self.actor: Any = None
        self.main = _Main("__main__")
        self.main.namespace = {}
        self._replaced_main = sys.modules["__main__"]  # its globals are cleared if it is collected
        sys.modules["__main__"] = self.main
        self._fetch = fetch
        self._code: dict[int, _Code] = {}
        self._surroundings: dict[int, Any] = {}
        self._follower = Follower(place, self._reached_by)
        self._capture = Capture()
        self.own_classes: list[type] = []  # an actor's class, and those that it uses
        self._changes = 0
        self._to_shut_down: Any = None
        self._versions: dict[object, int] = {}

    def forget(self, object_id: int) -> None:
        code = self._code.pop(object_id, None)
        self._surroundings.pop(object_id, None)
        if code is not None and code.namespace is self.main.namespace and self.place.actor is None:
            self.main.namespace = {}

    def prepare(self, plan: Plan, code: int, surroundings: int) -> Any:
        """Take on the submitter's surroundings, and return what to call. Calls must come here in order."""
        clock.waits += 1
        self._prepared = plan, code, surroundings
        if self.place.actor is None:
            classes.forget()
            self._capture.reset()
        if not plan.method:
            self.place.demand = plan.demand
        if surroundings:
            self.follow(surroundings, code)
        if plan.method:
            if code and code != self._changes:
                self._catch_up(loads(self._fetch(code)))
                self._changes = code
            return _method_of(self.actor, plan.method)
        known = self._code.get(code)
        devices.start_with(known.homes if known else {})
        if known is None:
            namespace = new_namespace()
            with classes.recording() as definitions:
                value = loads(self._fetch(code), namespace)
            known = self._code[code] = _Code(value, namespace, definitions, devices.so_far())
            if self.place.actor is not None:
                self.own_classes = [cls for cls, _ in definitions]
            namespace.update(new_namespace())  # cloudpickle has put a dict in place of the module of builtins
            name = getattr(known.value, "__qualname__", None)
            if isinstance(name, str) and name.isidentifier():
                namespace.setdefault(name, known.value)
        elif known.definitions:
            classes.restore(known.definitions)
        self.main.namespace = known.namespace
        if plan.is_batch:
            return functools.partial(batches.run, known.value, self._between_items(plan, code, surroundings))
        return known.value

    @contextlib.contextmanager
    def part(self, number: int) -> Iterator[None]:
        """In a generator that stands for several tasks, and yields once for each: one of those."""
        assert context.latest is not None
        if context.latest.part:
            self.prepare(*self._prepared)
        context.latest.part = number
        yield
        self.end_call()

    def _between_items(self, plan: Plan, code: int, surroundings: int) -> Callable[[], None] | None:
        """What an item of a batch sets ends with it, as with a task. That is skipped where a burst would skip it."""

        def start_afresh() -> None:
            self.end_call()
            self._capture.reset()
            self.follow(surroundings, code)

        has_env = "env" in context.followers  # whose variables are reset after each call
        may_set = has_env or bursts.names_any(self._reached_by(code), _LASTING | keeper.words())
        return start_afresh if may_set else None

    def follow(self, object_id: int, code: int = 0) -> None:
        """Take on the surroundings that are stored under this id, for a call of that code."""
        wanted = self._surroundings.get(object_id)
        if wanted is None:
            wanted = self._surroundings[object_id] = loads(self._fetch(object_id))
            if wanted.in_notebook:
                self._capture.offer_notebook_builtins()
        if self._follower.follow(wanted, code):
            self._code.clear()  # it may hold functions of the old module

    def _reached_by(self, code: int) -> list[object]:
        known = self._code.get(code)
        return [known.value, *known.namespace.values()] if known else []

    def _catch_up(self, changes: ActorChanges) -> None:
        def is_news(key: object, version: int) -> bool:
            return self._versions.get(key, 0) < version

        classes.forget_by_token([token for token, version in changes.classes if is_news(token, version)])
        with classes.recording() as definitions:
            values, new_class, _ = loads(changes.content, self.main.namespace)
        self.own_classes += [cls for cls, _ in definitions]
        news = [name for name, version in changes.versions.items() if is_news(name, version)]
        self.main.namespace.update((name, values[name]) for name in news if name in values)
        if "" in news:
            self.actor.__class__ = new_class
        self._versions.update([*changes.versions.items(), *changes.classes])

    def construct(self, cls: Any, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        """Make the actor. Returns what `__init__` did, which matters only if it is to be awaited."""
        if type(cls).__call__ is not type.__call__:
            self.actor = cls(*args, **kwargs)
            self._arm_shutdown_hook()
            return None
        # `cls(...)` would refuse a value returned by `__init__`.
        plain = cls.__new__ is object.__new__
        self.actor = object.__new__(cls) if plain else cls.__new__(cls, *args, **kwargs)
        outcome = type(self.actor).__init__(self.actor, *args, **kwargs)
        self._arm_shutdown_hook()
        return outcome if inspect.iscoroutine(outcome) else None

    def _arm_shutdown_hook(self) -> None:
        if hasattr(type(self.actor), "__ray_shutdown__"):
            self._to_shut_down = self.actor
            atexit.register(self.shut_down_actor)

    def shut_down_actor(self) -> None:
        """Call its `__ray_shutdown__`, once."""
        actor, self._to_shut_down = self._to_shut_down, None
        if actor is not None:
            run_to_end(_method_of(actor, "__ray_shutdown__")())

    def end_call(self) -> None:
        if "matplotlib.pyplot" in sys.modules:
            output.flush_figures()
        for hook in context.after_call:
            hook()


current: Runner | None = None


def load_arguments(arguments: Packed, inputs: list[Packed], plan: Plan) -> tuple[Sequence[Any], dict[str, Any]]:
    """The arguments, with the value of each dependency in its slot."""
    try:
        args, kwargs, slots, _ = loads(arguments)
    except (Exception, SystemExit) as error:
        if not plan.catches_exit:
            raise
        from concurrent.futures.process import BrokenProcessPool  # for an `Executor`, it is no error of the call's

        raise BrokenProcessPool(f"The arguments of {plan.name} cannot be unpickled: {error!r}") from error
    for slot, value in zip(slots, inputs, strict=True):
        (kwargs if isinstance(slot, str) else args)[slot] = loads(value)
    return args, kwargs or {}
