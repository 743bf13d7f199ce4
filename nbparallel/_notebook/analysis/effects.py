"""A cell's facts, applied to the values that its names have now, and to the code that those lead to."""

from __future__ import annotations

import collections
import functools
import inspect
import itertools
import math
import sys
import types
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from ..._pickling.packages import package_of
from ..._pickling.watch import cell_value
from ..transfer.kinds import Kind, kind_of
from ..transfer.reach import Region, functions_in, only, reach
from . import knowledge
from .facts import IN_PLACE, PASSED, SET_PART, Call, Facts, Source, Sources, Step
from .file_calls import Files
from .syntax import facts_of_function

_CONTAINERS = (list, tuple, dict, set, frozenset, collections.deque, bytearray)
_FUNCTIONS = (Facts, types.FunctionType, types.MethodType, types.BuiltinFunctionType, functools.partial)
_METHODS = (types.FunctionType, types.MethodDescriptorType)
_MOST_ELEMENTS = 1000
_DEEPEST_CALL = 6
_GENERATORS = ("Generator", "RandomState", "Random", "SeedSequence")


class Vague(NamedTuple):
    """A value that a pending cell will make or change. All that is known is where it may lead."""

    region: Region


@dataclass
class Effects:
    reads: set[str] = field(default_factory=set)
    optional: set[str] = field(default_factory=set)  # reads that it may well do without
    assigns: set[str] = field(default_factory=set)
    changes: set[str] = field(default_factory=set)  # names through which it writes in place
    read: Region = field(default_factory=Region)
    written: Region = field(default_factory=Region)
    direct: Region = field(default_factory=Region)  # the written objects, without what they hold
    outputs: Region = field(default_factory=Region)  # what `--out` names
    inflow: Region = field(default_factory=Region)  # what the written objects may come to hold
    holds: dict[str, Region] = field(default_factory=dict)  # what each assigned name may lead to
    code: list[Facts] = field(default_factory=list)  # all that its results may later run
    files: Files = field(default_factory=Files)
    modules: set[str] = field(default_factory=set)  # that it uses, submodules included
    reads_anything: bool = False
    writes_anything: bool = False

    def regions(self) -> list[Region]:
        return [self.read, self.written, self.direct, self.inflow, *self.holds.values()]


class Promise(Protocol):
    """A cell that has not come back yet."""

    facts: Facts
    effects: Effects


class World(Protocol):
    namespace: dict[str, Any]

    def lookup(self, name: str) -> tuple[list[Any], list[Promise]]:
        """The name's value, unless a pending cell is sure to replace it, and the cells that may."""

    def promises(self) -> Iterable[Promise]: ...


class Analysis:
    """`mark` tells this cell's unmade objects from another's. `hidden` names are not the notebook's."""

    def __init__(self, world: World, mark: int = 0, hidden: Iterable[str] = (), limit: float = math.inf) -> None:
        self._world, self._mark, self._hidden, self._limit = world, mark, set(hidden), limit
        self.effects = Effects()
        self._things: dict[str, list[Any]] = {}
        self._taken: set[int] = set()
        self._visited: set[Hashable] = set()
        self._queue: collections.deque[tuple[Facts, dict[str, list[Any]], bool]] = collections.deque()

    def run(self, facts: Facts, also: Iterable[Facts] = (), outputs: Iterable[str] = ()) -> Effects:
        effects = self.effects
        self._queue += [(facts, {}, False), *((code, {}, True) for code in also)]
        for name in outputs:
            if name not in facts.definite:
                self._write(self._global(name, optional=True), name, deep=True)
                effects.outputs.update(_region_of(self._things.get(name, []), deep=True))
        while self._queue:
            self._take(*self._queue.popleft())
        for name in set(outputs) & self._things.keys() & effects.changes:
            effects.outputs.update(_region_of(self._things[name], deep=True))
        effects.code += facts.latent
        for name in effects.assigns:
            own = Region([(self._mark, name)])
            effects.holds[name] = own.update(self._region(facts.aliases.get(name, frozenset()), {}))
        effects.inflow.objects[self._mark, ""] = None
        effects.optional -= effects.reads
        return effects

    def _take(self, facts: Facts, scope: dict[str, list[Any]], optional: bool) -> None:
        effects = self.effects
        effects.assigns |= facts.assigns
        effects.modules |= facts.modules
        effects.reads_anything |= facts.reads_anything
        effects.writes_anything |= facts.writes_anything
        for name in facts.reads:
            self._global(name, optional)
        for name in facts.hinted | (self._public_names() if facts.reads_anything else set()):
            self._global(name, optional=True)
        for name in facts.presumed:
            if not self._world.lookup(name)[1]:
                self._global(name, optional=True)
        for root, *attributes in facts.dotted:
            for module in self._things.get(root, ()):
                if isinstance(module, types.ModuleType):
                    paths = itertools.accumulate([module.__name__, *attributes], "{}.{}".format)
                    effects.modules.update(path for path in paths if path in sys.modules)
        for use in facts.files:
            effects.files.add(use, [value for name in use.names for value in self._root(name, facts, scope)])
        for call in facts.calls:
            self._call(call, facts, scope, 0)

    def _public_names(self) -> set[str]:
        names = {*self._world.namespace, *(name for p in self._world.promises() for name in p.effects.assigns)}
        return {name for name in names if name[0] != "_" and name not in ("In", "Out")}

    def _global(self, name: str, optional: bool = False) -> list[Any]:
        """Note a read, and return what the name may be."""
        if name in self._hidden:
            return []
        (self.effects.optional if optional else self.effects.reads).add(name)
        if name not in self._things:
            self._things[name] = []
            self._things[name] = self._look_up(name)
        return self._things[name]

    def _look_up(self, name: str) -> list[Any]:
        effects = self.effects
        values, makers = self._world.lookup(name)
        region = reach(values, limit=self._limit)
        vague = Region()
        for maker in makers:
            if name not in maker.facts.imports and name not in maker.facts.functions:
                vague.update(maker.effects.holds.get(name, Region()))
            effects.modules.update(filter(None, [maker.facts.imports.get(name)]))
        changers = []
        for promise in self._world.promises():  # oldest first, so what flows in is seen by the next
            if promise.effects.written.overlaps(region) or promise.effects.written.overlaps(vague):
                changers.append(promise)
                vague.update(promise.effects.inflow)
        for promise in (*makers, *changers):
            self._include(promise.effects.code, optional=True)
        region.update(vague)
        effects.read.update(region)
        for function in functions_in(region, self._world.namespace):
            self._follow(function)
        effects.modules.update(_package(value) for value in values)
        things = [Vague(vague.update(reach(values, with_code=False)))] if changers else [*values]
        things += [Vague(vague)] if vague and not changers else []
        things += [maker.facts.functions[name] for maker in makers if name in maker.facts.functions]
        for value in values:  # merely using one of these advances it
            if type(value).__name__ in _GENERATORS or isinstance(value, Iterator):
                self._write([value], name, deep=type(value).__name__ in _GENERATORS)
        return things

    def _include(self, code: Iterable[Facts], optional: bool, scope: dict[str, list[Any]] | None = None) -> None:
        for facts in code:
            if id(facts) not in self._taken:
                self._taken.add(id(facts))
                self.effects.code.append(facts)
                self._queue.append((facts, scope or {}, optional))

    def _follow(self, function: types.FunctionType) -> None:
        facts = facts_of_function(function)
        self._taken.discard(id(facts) if function.__closure__ and id(function) not in self._taken else 0)
        self._taken.add(id(function))
        self._include([facts], optional=False, scope=_enclosed(function))

    # From sources to things: real objects, `Vague` ones, or the `Facts` of a function yet to be defined.

    def _root(self, name: str, facts: Facts, scope: dict[str, list[Any]]) -> list[Any]:
        if name[0] == "#":
            return [] if facts.own else [Vague(Region([(self._mark, name)]))]
        if name in scope or name in facts.own:
            return scope.get(name, [])
        return self._things.get(name, [])

    def _resolve(self, source: Source, facts: Facts, scope: dict[str, list[Any]]) -> list[Any]:
        things = self._root(source.root, facts, scope)
        for step in source.path:
            things = [found for thing in things for found in _step(thing, step)]
        return things

    def _region(self, sources: Sources, scope: dict[str, list[Any]], facts: Facts | None = None) -> Region:
        return _region_of([t for source in sources for t in self._resolve(source, facts or Facts(), scope)], True)

    def _write(self, things: list[Any], name: str, deep: bool) -> bool:
        region = _region_of(things, deep)
        self.effects.written.update(region)
        self.effects.direct.update(_region_of(things, deep=False) if deep else region)
        if region and name in self._things:
            self.effects.changes.add(name)
        return bool(region)

    def _call(self, call: Call, facts: Facts, scope: dict[str, list[Any]], depth: int) -> None:
        stores = call.method in (SET_PART, IN_PLACE) or call.method in knowledge.CONTAINER_CHANGES
        for source in call.receiver:
            # A container that the code made around something changes without changing that.
            if source.depth and (stores or call.method in knowledge.READ_ONLY):
                continue
            name = "" if source.root in scope or source.root in facts.own else source.root
            name = scope.get(f"<{source.root}>", [name])[0]
            for thing, method in self._receivers(source, call.method, facts, scope):
                extent = _extent(thing, method)
                if extent and self._write([thing], name, deep=extent == "deep") and stores:
                    for sources in call.arguments:
                        self.effects.inflow.update(self._region(sources, scope, facts))
                if depth < _DEEPEST_CALL:
                    self._enter(thing, call._replace(method=method), facts, scope, depth, name)

    def _receivers(
        self, source: Source, method: str, facts: Facts, scope: dict[str, list[Any]]
    ) -> list[tuple[Any, str]]:
        """Each with the method that is called on it. An argument counts only if it is a function or a method."""
        things = self._resolve(source, facts, scope)
        if method != PASSED:
            return [(thing, method) for thing in things]
        if source.depth:
            return []
        if source.path and source.path[-1][0] == "attr":
            name, owners = str(source.path[-1][1]), self._resolve(source._replace(path=source.path[:-1]), facts, scope)
            if found := [o for o in owners if isinstance(inspect.getattr_static(type(o), name, None), _METHODS)]:
                return [(owner, name) for owner in found if not isinstance(owner, Vague | Facts)]
        return [(thing, "") for thing in things if isinstance(thing, _FUNCTIONS)]

    def _enter(self, thing: Any, call: Call, facts: Facts, scope: dict[str, list[Any]], depth: int, name: str) -> None:
        """See what a notebook function does to its arguments."""
        function, has_self = _callee(thing, call.method)
        if isinstance(function, Facts):
            inner, bound = function, {}
        elif isinstance(function, types.FunctionType) and function.__globals__ is self._world.namespace:
            inner, bound = facts_of_function(function), {**_enclosed(function), **_defaults(function)}
            if inner.rebinds_enclosed:
                self._write([function], name, deep=True)
        else:
            return
        bound.update((f"<{free}>", [name]) for free in list(bound))
        for parameter, sources in inner.bind(call, skip_first=has_self).items():
            found = [(source, thing) for source in sources for thing in self._resolve(source, facts, scope)]
            bound[parameter] = [[thing] if source.depth else thing for source, thing in found]
            roots = [scope.get(f"<{source.root}>", [source.root])[0] for source, _ in found if source.root[0] != "#"]
            bound[f"<{parameter}>"] = roots or [""]
        key = id(inner), *(id(thing) for parameter, things in bound.items() if parameter[0] != "<" for thing in things)
        if key not in self._visited:
            self._visited.add(key)
            for read in inner.reads:
                self._global(read, optional=isinstance(function, Facts))
            for nested in inner.calls:
                self._call(nested, inner, bound, depth + 1)


def _package(value: object) -> str:
    name = value.__name__ if isinstance(value, types.ModuleType) else getattr(type(value), "__module__", "")
    bases = [base.__module__ for base in (value if isinstance(value, type) else type(value)).__mro__]
    packages = [str(module).partition(".")[0] for module in (name, *bases)]
    return next((package for package in packages if package in knowledge.GPU_FRAMEWORKS), "builtins")


def _enclosed(function: types.FunctionType) -> dict[str, list[Any]]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: [cell_value(cell)] for name, cell in cells}


def _defaults(function: types.FunctionType) -> dict[str, list[Any]]:
    names = reversed(function.__code__.co_varnames[: function.__code__.co_argcount])
    positional = zip(names, reversed(function.__defaults__ or ()), strict=False)
    return {name: [value] for name, value in (*positional, *(function.__kwdefaults__ or {}).items())}


def _region_of(things: list[Any], deep: bool) -> Region:
    real = [thing for thing in things if not isinstance(thing, Vague | Facts)]
    region = reach(real, with_code=False) if deep else only(real)
    for thing in things:
        if isinstance(thing, Vague):
            region.update(thing.region)
    return region


def _is_container(thing: object) -> bool:
    return isinstance(thing, _CONTAINERS) and type(thing).__module__ in ("builtins", "collections")


def _step(thing: Any, step: Step) -> list[Any]:
    """Where a step may lead, found without running any of the user's code."""
    how, key = step
    if isinstance(thing, Vague):
        copies = how == "call" and key in knowledge.READ_ONLY - knowledge.ARRAY_VIEWS - knowledge.CONTAINER_PARTS
        return [] if copies or how == "model" else [thing]
    kind = Kind.FIXED if isinstance(thing, Facts) else kind_of(thing)
    if kind is Kind.FIXED:
        return []
    if how == "model":
        return [thing] if any(hasattr(type(thing), method) for method in knowledge.TRAINABLE) else []
    if _is_container(thing) and (how != "call" or key in knowledge.CONTAINER_PARTS) and how != "attr":
        if how == "key" and isinstance(thing, dict) and key in thing:
            return [dict.__getitem__(thing, key)]
        if how == "key" and isinstance(thing, list | tuple) and type(key) is int and key < len(thing):
            return [thing[key]]
        elements = list(thing.values() if isinstance(thing, dict) else thing)
        if len(elements) > _MOST_ELEMENTS or isinstance(thing, collections.defaultdict):
            return [Vague(reach([thing], with_code=False))]
        return elements
    if how == "item" or (how == "call" and _is_container(thing)):
        return []
    if kind is Kind.FRAME:
        return [thing] if how == "attr" and key in knowledge.FRAME_PARTS else []
    if kind in (Kind.ARRAY, Kind.TENSOR):
        views = {"attr": knowledge.ARRAY_PARTS, "call": knowledge.ARRAY_VIEWS}.get(how)
        return [thing] if views is None or key in views else []
    if how == "attr":
        found = inspect.getattr_static(thing, str(key), thing)
        return [thing if inspect.isdatadescriptor(found) else found]
    reads = how == "call" and key in knowledge.ESTIMATOR_READS - {"parameters", "named_parameters", "state_dict"}
    return [] if reads or kind in (Kind.CLASS, Kind.FUNCTION) else [thing]


def _extent(thing: Any, method: str) -> str:
    """How far a call changes its receiver: "deep", "shallow", or "" for not at all."""
    if isinstance(thing, Vague):
        return "" if method in knowledge.READ_ONLY else "deep"
    kind = Kind.FIXED if isinstance(thing, Facts) else kind_of(thing)
    forced = method in (SET_PART, IN_PLACE, "__iadd__")
    if _is_container(thing):
        return "shallow" if forced or method in knowledge.CONTAINER_CHANGES else ""
    if isinstance(thing, types.MethodType | types.BuiltinFunctionType):
        return "deep" if _extent(thing.__self__, thing.__name__) else ""
    if kind in (Kind.FIXED, Kind.WRAPPER):
        return ""
    if kind in (Kind.CLASS, Kind.FUNCTION):
        is_class_method = isinstance(inspect.getattr_static(thing, method, None), classmethod) if method else False
        return "shallow" if (forced or is_class_method) and thing.__module__ == "__main__" else ""
    package = package_of(type(thing))
    if kind is Kind.FRAME:
        return "deep" if forced or method in knowledge.FRAME_CHANGES else ""
    if kind in (Kind.ARRAY, Kind.TENSOR) or (package in ("scipy", "pandas", "pyarrow", "polars")):
        return "deep" if forced or method in knowledge.ARRAY_CHANGES or method.endswith("_") else ""
    return "" if package in ("sklearn", "torch") and method in knowledge.ESTIMATOR_READS else "deep"


def _callee(thing: Any, method: str) -> tuple[Any, bool]:
    """The function that a call runs, and whether its first parameter is taken."""
    if isinstance(thing, Vague | types.ModuleType):
        return None, False
    if not method and isinstance(thing, Facts | types.FunctionType):
        return inspect.unwrap(thing), False  # type: ignore[arg-type]
    if not method and isinstance(thing, types.MethodType):
        return thing.__func__, True
    owner = thing if isinstance(thing, type) else type(thing)
    found = inspect.getattr_static(owner, method or ("__init__" if owner is thing else "__call__"), None)
    return getattr(found, "__func__", found), not isinstance(found, staticmethod)
