"""Actor classes, handles and methods."""

from __future__ import annotations

import contextlib
import copy
import functools
import inspect
import pickle
import types
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn, TypeVar

from .. import _words
from .._execution.runner import BUILT_IN
from .._refs import ObjectRef, stale_ref_error
from .._runtime import ActorPlan, Call, Plan, Runtime
from ..exceptions import ActorAlreadyExistsError
from . import calls, code, frontend, lifecycle, redefinition, strategies
from . import options as checks

_ASYNC_CONCURRENCY = 1000
_F = TypeVar("_F")


class _Method(NamedTuple):
    arity: calls.Arity
    options: dict[str, Any]
    is_generator: bool


class _Interface(NamedTuple):
    class_name: str
    methods: dict[str, _Method]
    is_async: bool
    groups: tuple[str, ...]  # its concurrency groups


class ActorClassInheritanceException(TypeError):
    """An actor class was used as a base."""


def describe(cls: type, retries: int, groups: tuple[str, ...] = ()) -> bytes:
    """The pickled interface of a class."""
    methods = dict.fromkeys(BUILT_IN, _Method(calls.Arity(None), {"max_task_retries": retries}, False))
    is_async = False
    members = {name: member for base in reversed(cls.__mro__[:-1]) for name, member in vars(base).items()}
    for name, member in members.items():
        function = member.__func__ if isinstance(member, staticmethod | classmethod) else member
        if not isinstance(function, type) and (callable(function) or isinstance(member, functools.partialmethod)):
            known = function if inspect.isfunction(function) else None
            options = {"max_task_retries": retries, **getattr(function, "_nbparallel_options", {})}
            arity = calls.Arity(known, skip_first=not isinstance(member, staticmethod))
            methods[name] = _Method(arity, options, calls.is_generator(function))
            is_async |= inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function)
    methods.pop("__init__", None)
    return pickle.dumps(_Interface(cls.__name__, methods, is_async, groups))


_read_interface: Callable[[bytes], _Interface] = functools.lru_cache(maxsize=256)(pickle.loads)


def is_async(interface: bytes) -> bool:
    return _read_interface(interface).is_async


def method(**options: Any) -> Callable[[_F], _F]:
    """Give an actor's method default options, such as `num_returns`."""
    checked = checks.merged({}, checks.check(options, checks.METHOD, "a method"))

    def annotate(function: _F) -> _F:
        getattr(function, "__func__", function)._nbparallel_options = checked  # type: ignore[union-attr]
        return function

    return annotate


class ActorClass:
    """A class under `@remote`."""

    def __init__(self, cls: type, options: dict[str, Any]) -> None:
        self.__setstate__((cls, options))

    def __getstate__(self) -> tuple[object, ...]:
        return self.__wrapped__, self._options

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        cls = self.__wrapped__ = state[0]
        self._options: dict[str, Any] = state[1]
        self._shipper = code.Shipper(cls, cls.__name__)
        self.__doc__ = cls.__doc__

    def options(self, **options: Any) -> ActorClass:
        """The same class with some options changed."""
        checked = checks.check(options, checks.ACTOR, "an actor")
        changed = ActorClass(self.__wrapped__, checks.merged(self._options, checked))
        changed._shipper = self._shipper
        return changed

    def remote(self, /, *args: object, **kwargs: object) -> ActorHandle:
        """Start an actor, and return at once with its handle."""
        name, reuse = self._options.get("name", ""), self._options.get("get_if_exists")
        if reuse and not name:
            raise ValueError("get_if_exists=True needs a name for the actor.")
        while reuse:  # another caller may take the name, or give it up, between the two steps
            if found := find_actor(name, self._options.get("namespace")):
                return found
            with contextlib.suppress(ActorAlreadyExistsError):
                return start_actors([self._prepare(args, kwargs)])[0]
        return start_actors([self._prepare(args, kwargs)])[0]

    def _prepare(self, args: tuple[object, ...], kwargs: dict[str, object]) -> PreparedActor:
        runtime, cls, options = lifecycle.runtime(), self.__wrapped__, self._options
        plan = strategies.inherited(Plan(cls.__name__, checks.demand(options, cpus=0)))
        checks.check_feasible(runtime, plan)
        version = self._shipper.current(runtime)
        bare = cls.__init__ is object.__init__ and cls.__new__ is object.__new__
        arity = calls.Arity((lambda self: None) if bare else cls.__init__, skip_first=True)
        call = calls.build_call(runtime, plan, arity, args, kwargs, version)
        call.surroundings = code.surroundings(runtime)
        groups = options.get("concurrency_groups", ())
        interface = describe(cls, options.get("max_task_retries", 0), tuple(dict(groups)))
        asynchronous = is_async(interface)
        actor = ActorPlan(
            name=options.get("name", ""),
            max_restarts=options.get("max_restarts", 0),
            max_concurrency=options.get("max_concurrency", _ASYNC_CONCURRENCY if asynchronous else 1),
            is_async=asynchronous,
            detached=options.get("lifetime") == "detached",
            interface=interface,
            namespace=options.get("namespace") or lifecycle.namespace(),
            groups=groups,
            has_shutdown_hook=hasattr(cls, "__ray_shutdown__"),
        )
        return PreparedActor(call, actor, code.ActorFollower(cls, version.watch))

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        name = self.__wrapped__.__name__
        raise TypeError(f"{name} is an actor class. Make an actor with {name}.remote(...).")

    def __getattr__(self, name: str) -> Any:
        if name == "__wrapped__" or (name.startswith("__") and name not in ("__name__", "__qualname__")):
            raise AttributeError(name)
        return getattr(self.__wrapped__, name)

    def __dir__(self) -> list[str]:
        return [*{*super().__dir__(), *dir(self.__wrapped__)}]

    def __class_getitem__(cls, item: object) -> types.GenericAlias:
        return types.GenericAlias(cls, item)

    def __instancecheck__(self, instance: object) -> bool:
        return isinstance(instance, self.__wrapped__)

    def __mro_entries__(self, bases: object) -> NoReturn:
        name = self.__wrapped__.__name__
        text = f"{name} is an actor class, so it cannot be a base. Inherit from {name}.__wrapped__."
        raise ActorClassInheritanceException(text)

    def __repr__(self) -> str:
        return f"<actor class {self.__wrapped__.__name__}>"


class PreparedActor(NamedTuple):
    call: Call
    plan: ActorPlan
    follower: code.ActorFollower


def start_actors(group: Sequence[PreparedActor]) -> list[ActorHandle]:
    """Start all of them together, once there are resources for all."""
    try:
        refs = lifecycle.runtime().create_actors([(member.call, member.plan) for member in group])
    except ValueError as error:
        if "is taken" in str(error):
            raise ActorAlreadyExistsError(str(error)) from None
        raise
    handles = [
        handle_for(ref, member.plan.interface, member.plan.name) for ref, member in zip(refs, group, strict=True)
    ]
    for handle, member in zip(handles, group, strict=True):
        handle._nbp.follower, handle._nbp.gpus = member.follower, member.call.plan.demand.gpus
    return handles


class _Known:
    """What a handle knows. It is kept in one attribute, to leave all other names to the actor's methods."""

    def __init__(self, ref: ObjectRef, interface: bytes, name: str) -> None:
        self.ref, self.name = ref, name
        self.follower: code.ActorFollower | None = None  # only in the process that made the actor
        self.gpus: float | None = None  # the same
        self.outdated_by: object = None
        self.set_interface(interface)

    def set_interface(self, interface: bytes) -> None:
        self.interface = interface
        self.class_name, self.methods, _, self.groups = _read_interface(interface)
        self.plans: dict[str, Plan] = {}


class ActorHandle:
    """Calls an actor's methods. The actor lives for as long as a handle or a call does."""

    _nbp: _Known

    def __class_getitem__(cls, item: object) -> types.GenericAlias:
        return types.GenericAlias(cls, item)

    def __getattr__(self, name: str) -> ActorMethod:
        if name == "_nbp":
            raise AttributeError(name)
        known = self._nbp
        if name not in known.methods or name in ("__getstate__", "__setstate__"):
            hint = _words.suggestion(name, dir(self)) or " Attributes can be read only through a method."
            raise AttributeError(f"The actor {known.class_name} has no method {name!r}.{hint}")
        return ActorMethod(self, name, known.methods[name].options, known.plans.get(name))

    def __dir__(self) -> list[str]:
        return [name for name in self._nbp.methods if not name.startswith("__")]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ActorHandle) and other._nbp.ref == self._nbp.ref

    def __hash__(self) -> int:
        return hash(self._nbp.ref)

    def __repr__(self) -> str:
        known = self._nbp
        name = f" {known.name!r}" if known.name else ""
        methods = [method for method in dir(self) if not method.startswith("_")]
        listed = ", ".join(methods[:8] + ["..."] * (len(methods) > 8))
        return f"Actor({known.ref._id:x}: {known.class_name}{name}; methods: {listed or 'none'})"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self))

    def __reduce__(self) -> tuple[Any, ...]:
        return handle_for, (self._nbp.ref, self._nbp.interface, self._nbp.name)


# One handle for each actor, so that one which comes back to its maker still keeps the actor current.
_handles: weakref.WeakValueDictionary[ObjectRef, ActorHandle] = weakref.WeakValueDictionary()


def handle_for(ref: ObjectRef, interface: bytes, name: str) -> ActorHandle:
    handle = ActorHandle()
    handle._nbp = _Known(ref, interface, name)
    return _handles.setdefault(ref, handle)


def _runtime_of(handle: ActorHandle) -> Runtime:
    runtime = handle._nbp.ref._runtime
    if runtime is not lifecycle.running():
        raise stale_ref_error()
    return runtime


class ActorMethod:
    __slots__ = ("_handle", "_name", "_options", "_plan")

    def __init__(self, handle: ActorHandle, name: str, options: dict[str, Any], plan: Plan | None) -> None:
        known = handle._nbp
        self._handle, self._name, self._options = handle, name, options
        self._plan = plan or checks.plan(options, f"{known.class_name}.{name}", known.methods[name].is_generator, name)
        if plan is None and self._plan.group not in ("", *known.groups):
            raise ValueError(
                f"{self._plan.name} asks for the concurrency group {self._plan.group!r}, but its actor's "
                f"concurrency_groups are {list(known.groups)}."
            )
        if plan is None and options is known.methods[name].options:
            known.plans[name] = self._plan

    def remote(self, /, *args: object, **kwargs: object) -> Any:
        """Submit a call, and return at once with a ref to its result."""
        return self._submit(args, kwargs)

    def _submit(self, args: tuple[object, ...], kwargs: dict[str, object], after: Sequence[ObjectRef] = ()) -> Any:
        """As `remote`, but the call starts only once the refs in `after` have ended, however they end."""
        known, runtime = self._handle._nbp, _runtime_of(self._handle)
        plan, arity = self._plan, known.methods[self._name].arity
        if not (kwargs or after) and calls.may_be_simple(plan) and (arguments := arity.pack_simple(args)):
            changes, surroundings = _news_for(known, runtime)
            return runtime.submit_simple(plan, arguments, changes, surroundings, frontend.origin(runtime), known.ref)
        call = calls.build_call(runtime, plan, arity, args, kwargs)
        call.actor = known.ref
        call.code, call.surroundings = _news_for(known, runtime)
        return calls.submit(runtime, call, after)

    def options(self, **options: Any) -> ActorMethod:
        """The same method with some options changed."""
        changed = checks.merged(self._options, checks.check(options, checks.METHOD, "a method"))
        return ActorMethod(self._handle, self._name, changed, None)

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        raise TypeError(f"{self._plan.name} is an actor's method. Call it as .{self._name}.remote(...).")

    def __repr__(self) -> str:
        return f"<actor method {self._plan.name}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return ActorMethod, (self._handle, self._name, copy.copy(self._options), None)


def _news_for(known: _Known, runtime: Runtime) -> tuple[ObjectRef | None, ObjectRef | None]:
    """The changes to the actor's globals, and its surroundings. Only its creator sends those."""
    if known.follower is None:
        return None, None
    news = known.follower.changes(runtime), code.surroundings(runtime)
    newer = redefinition.newer_than(known.follower.cls)
    if newer is not None and newer is not known.outdated_by:
        known.outdated_by = newer
        frontend.active.note(
            f"{newer.__name__} has been redefined, but this actor still runs the old code. "
            f"`%actor --reload {known.name or 'NAME'}` swaps in the new and keeps its state."
        )
    return news


def find_actor(name: str, namespace: str | None = None) -> ActorHandle | None:
    found = lifecycle.runtime().find_actor(name, namespace or lifecycle.namespace())
    return None if found is None else handle_for(*found, name)


def get_actor(name: str, namespace: str | None = None) -> ActorHandle:
    """The handle of the living actor with this name."""
    if not isinstance(name, str):
        raise TypeError(f"get_actor() takes an actor's name, not {name!r}.")
    if namespace is not None:
        checks.ACTOR["namespace"]("namespace", namespace)
    handle = find_actor(name, namespace)
    if handle is None:
        elsewhere = [row["namespace"] for row in list_named_actors(all_namespaces=True) if row["name"] == name]
        hint = f" One has in namespace={elsewhere[0]!r}." if elsewhere else ""
        raise ValueError(f"No living actor has the name {name!r}.{hint}")
    return handle


def list_named_actors(all_namespaces: bool = False) -> list[Any]:
    """The names in this namespace. For all of them, dictionaries with a "name" and a "namespace"."""
    found = lifecycle.runtime().query("named_actors")
    if all_namespaces:
        return [{"name": name, "namespace": namespace} for namespace, name in found]
    return [name for namespace, name in found if namespace == lifecycle.namespace()]


def kill(actor: ActorHandle, *, no_restart: bool = True) -> None:
    """End an actor at once. Its unfinished calls fail."""
    if not isinstance(actor, ActorHandle):
        raise ValueError(f"kill() takes an actor's handle, not {type(actor).__name__}. For a task, use cancel().")
    _runtime_of(actor).kill(actor._nbp.ref, restart=not no_restart)
