"""Remote functions."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from .._execution import context
from .._refs import ObjectRef
from .._runtime import Call, Runtime
from . import calls, code, frontend, lifecycle, seeding, strategies
from . import options as checks


def name_of(function: object) -> str:
    if isinstance(function, functools.partial):
        return name_of(function.func)
    return str(getattr(function, "__name__", None) or type(function).__name__)


class RemoteFunction:
    """A function under `@remote`."""

    def __init__(self, function: Callable[..., object], options: dict[str, Any]) -> None:
        self._function = function
        self._shipper = code.Shipper(function, name_of(function))
        self._arity = calls.Arity(function)
        self._configure(options)
        functools.update_wrapper(self, function, updated=())

    def _configure(self, options: dict[str, Any]) -> None:
        self._options = options
        self._plan = checks.plan(options, name_of(self._function), calls.is_generator(self._function))
        self._feasible_on: Runtime | None = None
        self._simple_on: Runtime | None = None  # the same, if its calls may go by `submit_simple`

    def remote(self, /, *args: object, **kwargs: object) -> Any:
        """Submit a call, and return at once with a ref to its result."""
        runtime, version = lifecycle.runtime(), self._shipper.version
        if (  # most calls of a burst, which need little of what `_call` does
            self._simple_on is runtime
            and not (kwargs or version is None or version.classes or version.generators)
            and (arguments := self._arity.pack_simple(args))
            and not (version.may_draw and seeding.seeded_generators())
            and self._shipper.current(runtime) is version
        ):
            origin = frontend.origin(runtime)
            return runtime.submit_simple(self._plan, arguments, version.ref, code.surroundings(runtime), origin, None)
        return calls.submit(runtime, self._call(runtime, args, kwargs))

    def _submit(self, args: tuple[object, ...], kwargs: dict[str, object], after: Sequence[ObjectRef] = ()) -> Any:
        """As `remote`, but the call starts only once the refs in `after` have ended, however they end."""
        runtime = lifecycle.runtime()
        return calls.submit(runtime, self._call(runtime, args, kwargs), after)

    def _call(self, runtime: Runtime, args: tuple[object, ...], kwargs: dict[str, object]) -> Call:
        plan = self._plan
        if context.place is not None and context.place.demand.where is not None:
            plan = strategies.inherited(plan)
        if self._feasible_on is not runtime or plan is not self._plan:
            checks.check_feasible(runtime, plan)
            self._feasible_on = runtime
            self._simple_on = runtime if calls.may_be_simple(plan) else None
        version, is_seeded = self._shipper.current(runtime), "own_streams" not in self._options
        call = calls.build_call(runtime, plan, self._arity, args, kwargs, version, is_seeded)
        call.surroundings = code.surroundings(runtime)
        return call

    def options(self, **options: Any) -> RemoteFunction:
        """The same function with some options changed."""
        changed = copy.copy(self)
        changed._configure(checks.merged(self._options, checks.check(options, checks.TASK, "a task")))
        return changed

    def __call__(self, *args: object, **kwargs: object) -> NoReturn:
        name = name_of(self._function)
        raise TypeError(f"{name} is a remote function. Call it as {name}.remote(...).")

    def __repr__(self) -> str:
        return f"<remote function {name_of(self._function)}>"

    def __copy__(self) -> RemoteFunction:
        twin = object.__new__(RemoteFunction)
        vars(twin).update(vars(self))
        return twin

    def __getstate__(self) -> tuple[object, ...]:
        return self._function, self._options, self._plan, self._arity

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        # A recursive function is only half made at this point, so nothing here may look into it.
        self._function, self._options, self._plan, self._arity = state
        self._shipper, self._feasible_on, self._simple_on = code.Shipper(self._function, self._plan.name), None, None
        self.__wrapped__, self.__name__ = self._function, self._plan.name
