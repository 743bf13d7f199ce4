"""What tasks, actors and methods share: checking a call's arguments, and packing them."""

from __future__ import annotations

import inspect
import itertools
import pickle
from collections.abc import Callable, Sequence
from typing import Any

from .._execution import context
from .._pickling import Packed, Pickler, diagnose, hints
from .._pickling.pickler import ATOMS, is_plain
from .._refs import ObjectRef, stale_ref_error
from .._runtime import STREAM, Call, Plan, Runtime
from . import code, frontend, seeding
from .streams import ObjectRefGenerator

_LONGEST_SIMPLE = 4096  # bytes


class Arity:
    """Which arguments a function takes. It holds no defaults or annotations, so it always pickles."""

    def __init__(self, function: Callable[..., object] | None, skip_first: bool = False) -> None:
        self._signature: inspect.Signature | None = None
        self._accepted: set[object] = set()
        try:
            # A decorator may supply arguments itself, so what it wraps says nothing.
            parameters = list(hints.signature(function, follow_wrapped=False).parameters.values())  # type: ignore[arg-type]
        except (TypeError, ValueError):  # many builtins do not say
            return
        if skip_first and parameters and parameters[0].kind is not inspect.Parameter.VAR_POSITIONAL:
            del parameters[0]
        bare = [p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else None) for p in parameters]
        self._signature = inspect.Signature(bare)

    def __getstate__(self) -> tuple[inspect.Signature | None]:
        """Without what it has learnt, which a loop would take for a change to the function."""
        return (self._signature,)

    def __setstate__(self, state: tuple[inspect.Signature | None]) -> None:
        self._signature, self._accepted = state[0], set()

    def check(self, name: str, args: tuple[object, ...], kwargs: dict[str, object]) -> None:
        shape = (len(args), *kwargs) if kwargs else len(args)
        if shape not in self._accepted and self._signature is not None:
            try:
                self._signature.bind(*args, **kwargs)
            except TypeError as error:
                raise TypeError(f"{name}({', '.join(self._signature.parameters)}): {error}") from None
        self._accepted.add(shape)

    def pack_simple(self, args: tuple[object, ...]) -> bytes | None:
        """For `Runtime.submit_simple`, if these are only numbers and None, and as many as have passed `check`."""
        if len(args) not in self._accepted:
            return None
        for value in args:
            if type(value) not in ATOMS:
                return None
        data = pickle.dumps((args, None, (), ()), 5)  # as `build_call` does, but twice as quick to pickle
        return data if len(data) <= _LONGEST_SIMPLE else None  # an int can be of any size

    def names(self, count: int) -> list[str]:
        parameters = self._signature.parameters.values() if self._signature else ()
        named = [p.name for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
        return [*named, *(f"argument {index + 1}" for index in range(len(named), count))]


def is_generator(function: object) -> bool:
    return inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function)


def may_be_simple(plan: Plan) -> bool:
    return plan.returns == 1 and context.place is None


def build_call(
    runtime: Runtime,
    plan: Plan,
    arity: Arity,
    args: tuple[object, ...],
    kwargs: dict[str, object],
    version: code.Version | None = None,
    is_seeded: bool = False,
) -> Call:
    """A call with its arguments packed. Refs among them become dependencies.

    One that `is_seeded` gets its own random streams, derived from those of ours that are seeded.
    `RemoteFunction.remote` skips this where it would add no seed, class or warning. A new rule belongs there too.
    """
    arity.check(plan.name, args, kwargs)
    may_draw = version is not None and (version.may_draw or kwargs or not ATOMS.issuperset(map(type, args)))
    seeds = seeding.streams.next_seeds() if is_seeded and may_draw else None
    positional, keywords = list(args), dict(kwargs)
    slots: list[int | str] = []
    dependencies: list[ObjectRef] = []
    classes: tuple[type, ...] = ()
    plain = True
    slot: Any
    for slot, value in (*enumerate(args), *kwargs.items()) if kwargs else enumerate(args):
        if type(value) is ObjectRef:
            if value._runtime is not runtime:
                raise stale_ref_error()
            slots.append(slot)
            dependencies.append(value)
            # A stored object carries its class as that was then. The task should get today's.
            for cls in value._classes:
                classes += () if cls in classes else (cls,)
            (keywords if isinstance(slot, str) else positional)[slot] = None
        elif not is_plain(value):
            plain = False
    known = version.classes if version else ()
    # The last part is only there to be loaded.
    content = positional, keywords, slots, [*itertools.filterfalse(known.__contains__, classes), seeds]
    if plain and not classes:
        arguments = Packed((pickle.dumps(content, 5),))
    else:
        try:
            arguments = Pickler().pack(content)
        except Exception as error:
            roots = [*zip(arity.names(len(args)), args, strict=False), *kwargs.items()]
            raise diagnose.explain(error, f"An argument of {plan.name}", roots) from None
    if arguments.generators or (version and version.generators):
        code.warn_of_copies([*code.generator_states(arguments), *(version.generators if version else ())], plan.name)
    if known:
        arguments.classes = tuple({*arguments.classes, *known})
    return Call(plan, arguments, dependencies, version.ref if version else None, None, frontend.origin(runtime))


def submit(runtime: Runtime, call: Call, after: Sequence[ObjectRef] = ()) -> Any:
    """What `.remote()` returns: a ref, a list of refs, a generator of refs, or None."""
    if after:
        if any(ref._runtime is not runtime for ref in after):
            raise stale_ref_error()
        call.after = tuple(after)
    refs: Sequence[ObjectRef] = runtime.submit(call)
    if call.arguments.classes:
        for ref in refs:
            ref._classes = call.arguments.classes
    returns = call.plan.returns
    if returns == 1:
        return refs[0]
    return ObjectRefGenerator(refs[0]) if returns == STREAM else refs if returns else None
