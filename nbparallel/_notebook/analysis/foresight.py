"""A cell's effects: its facts, applied to the values that its names have now, and to the code that those lead to.

Syntax says that `model.fit(X)` calls a method on whatever `model` is. Only the value says whether that changes
anything, which other names see the change, and which globals the method reads. So each name is looked up, and
each source is resolved to *things*, without running any of the user's code. A thing is one of:

    an object       of the notebook's, whose rules `_values` has
    `Unsettled`     a value that a pending cell will make or change
    `Facts`         a function that a pending cell will define

An object that a pending cell has yet to make stands in regions as a *mark*: the cell's id and a name.

This is foresight, and it can be wrong. What it misses is found after the run, and then reported.
"""

from __future__ import annotations

import collections
import functools
import inspect
import itertools
import sys
import types
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from ..._pickling.functions import definitions_in
from ..._values.generators import Called
from ..._values.libraries.standard import CONTAINER_CHANGES
from ..._values.library import rules_of
from ..._values.rules import Extent, Step
from ..._values.walker import Region, only, reach, strings_in
from . import glances, knowledge, library_calls
from .effects import Effects, Unsettled, World
from .facts import IN_PLACE, PASSED, SET_PART, Call, Facts, Source, Sources
from .syntax import facts_of_function
from .things import callee_of, defaults_of, enclosed_by, extent_of, is_certain, packages_of

_FUNCTIONS = (Facts, types.FunctionType, types.MethodType, types.BuiltinFunctionType, functools.partial)
_METHODS = (types.FunctionType, types.MethodDescriptorType)
_DEEPEST_CALL = 6


class Analysis:
    """`mark` tells this cell's unmade objects from another's. `hidden` names are not the notebook's."""

    def __init__(self, world: World, mark: int = 0, hidden: Iterable[str] = ()) -> None:
        self._world, self._mark, self._hidden = world, mark, set(hidden)
        self._pending = world.pending
        self._pending_effects = {promise.id: promise.effects for promise in self._pending}
        self.functions: set[types.FunctionType] = set()  # the notebook's, that it has followed
        self._definitions: dict[int, Region] = {}  # the mark of each pending function, by its facts' id
        self._glanced: set[str] = set()
        self._code: list[Facts] = []  # all that it has taken
        self._is_guessing = False  # what it follows from now on may never run
        self._constructors: list[Facts] = []
        self.effects = Effects()
        self._things: dict[str, list[Any]] = {}
        self._taken: set[int] = set()
        self._visited: set[Hashable] = set()
        self._queue: collections.deque[tuple[Facts, dict[str, list[Any]], bool]] = collections.deque()

    def run(
        self,
        facts: Facts,
        also: Iterable[Facts] = (),
        outputs: Iterable[str] = (),
        functions: Iterable[types.FunctionType] = (),
    ) -> Effects:
        """The code may `also` run that, and those `functions`. `outputs` are the names after `--out`."""
        effects = self.effects
        effects.sure = set(facts.definite)
        self._follow(functions)
        self._queue += [(facts, {}, False), *((code, {}, True) for code in also)]
        for name in outputs:
            if name not in facts.definite:
                self._write(self._global(name, optional=True), name, deep=True)
                effects.outputs.update(self._region_of(self._things.get(name, []), deep=True))
        while self._queue:
            while self._queue:
                self._take(*self._queue.popleft())
            self._take_library_calls(facts)
        for name in set(outputs) & self._things.keys() & effects.changes:
            effects.outputs.update(self._region_of(self._things[name], deep=True))
        self._take_files()
        effects.code += facts.latent
        for name in effects.assigns:
            own = Region([(self._mark, name)])
            effects.holds[name] = own.update(self._region(facts.aliases.get(name, frozenset()), {}))
        effects.inflow.marks.add((self._mark, ""))
        effects.optional -= effects.reads
        return effects

    def certain_seeds(self, own: Facts) -> set[str]:
        """After `run`: the generators that the code seeds on every path, itself or through the notebook's functions."""
        calls, seen, waiting = set[Called](), set[Called](), [own]
        while waiting:
            for call in waiting.pop().surely_called - seen:
                seen.add(call)
                values, makers = self._world.lookup(call.path)
                if call.path in own.functions:
                    waiting.append(own.functions[call.path])
                elif values and not makers and any(values[0] is function for function in self.functions):
                    waiting.append(facts_of_function(values[0]))
                elif spelled := self._spelled_out(call, own):
                    calls.add(spelled)
        return set(library_calls.randomness_of(calls, (), Region()).seeds)

    def _take(self, facts: Facts, scope: dict[str, list[Any]], optional: bool) -> None:
        effects = self.effects
        self._code.append(facts)
        effects.assigns |= facts.assigns
        effects.modules |= facts.modules
        effects.reads_anything |= facts.reads_anything
        effects.writes_anything |= facts.writes_anything
        for name in facts.reads:
            if not self._glance(name, facts):
                self._global(name, optional)
        for name in facts.hinted | (self._public_names() if facts.reads_anything else set()):
            self._global(name, optional=True)
        for name in facts.presumed:
            if not self._world.lookup(name).makers:
                self._global(name, optional=True)
        for root, *attributes in facts.dotted:
            for module in self._things.get(root, ()):
                if isinstance(module, types.ModuleType):
                    paths = itertools.accumulate([module.__name__, *attributes], "{}.{}".format)
                    effects.modules.update(path for path in paths if path in sys.modules)
        effects.asks_is_nan |= facts.asks_is_nan
        for use in facts.files:
            effects.files.add(use, [value for name in use.names for value in self._root(name, facts, scope)])
        for call in facts.calls:
            self._call(call, facts, scope, 0)

    def _take_library_calls(self, own: Facts) -> None:
        """A name in a string is a read. It may lead to more code, which is then in the queue."""
        effects = self.effects
        calls = {call for code in self._code if code.called and not self._is_constructor(code) for call in code.called}
        if any(isinstance(thing, type) for call in calls for thing in self._things.get(call.path, ())):
            calls.update(call for code in self._constructors for call in code.called)
        effects.called = {spelled for call in calls if (spelled := self._spelled_out(call, own))}
        if patterns := library_calls.name_patterns(effects.called, effects.modules):
            makers = [maker.facts for name in effects.reads for maker in self._world.lookup(name).makers]
            texts = {text for code in (*self._code, *makers) for text in code.strings}
            texts.update(strings_in(thing for name in effects.reads for thing in self._things.get(name, ())))
            for name in {name for pattern in patterns for text in texts for name in pattern.findall(text)}:
                if any(self._world.lookup(name)) or self._world.is_claimed(name):
                    effects.hinted.add(name)
                    self._global(name, optional=True)
        if library_calls.may_find_any_class(effects.called):
            self._is_guessing = True
            for name in definitions_in(self._world.namespace) | {n for p in self._pending for n in p.facts.functions}:
                self._global(name, optional=True)

    def _take_files(self) -> None:
        """A memory map is not copied, so it is its file that must be read and written in order."""
        effects = self.effects
        for region, paths in ((effects.read, effects.files.read), (effects.written, effects.files.written)):
            if region.spans:
                paths.update(filter(None, (rules_of(obj).file(obj) for obj in region.objects.values())))

    def _is_constructor(self, code: Facts) -> bool:
        return any(code is constructor for constructor in self._constructors)

    def _spelled_out(self, call: Called, own: Facts) -> Called | None:
        """None for a call that is of no library's."""
        root, dot, rest = call.path.partition(".")
        if not root or root[0] == ":":
            return call._replace(path=call.path.removeprefix(":")) if call.path != "." else None
        values, makers = self._world.lookup(root)
        paths = [code.import_paths.get(root) for code in (own, *(maker.facts for maker in makers))]
        if path := next(filter(None, [*paths, *map(library_calls.path_of, values)]), None):
            return call._replace(path=path + dot + rest)
        return call._replace(path=f".{call.name}") if rest and PASSED not in call.keywords else None

    def _public_names(self) -> set[str]:
        names = {*self._world.namespace, *(name for p in self._pending for name in p.effects.assigns)}
        return {name for name in names if name[0] != "_" and name not in ("In", "Out")}

    def _global(self, name: str, optional: bool = False) -> list[Any]:
        """Note a read, and return what the name may be."""
        if name in self._hidden:
            return []
        (self.effects.optional if optional else self.effects.reads).add(name)
        if name not in self._things or name in self._glanced:
            self._glanced.discard(name)
            self._things[name] = []
            self._things[name] = self._look_up(name)
        return self._things[name]

    def _glance(self, name: str, facts: Facts) -> bool:
        """Note a read of only some elements of a container, if that is all that the statement does."""
        values, makers = self._world.lookup(name)
        if name not in facts.glances or facts.uses_shell or makers or not values or name in self._things:
            return False
        seen = glances.seen_of(values[0], facts.glances[name], self._world.namespace)
        if seen is not None:
            self.effects.reads.add(name)
            self._glanced.add(name)
            self._things[name] = self._look_up(name, self._reach(seen).update(only(values)))
        return seen is not None

    def _reach(self, values: list[Any], with_code: bool = True) -> Region:
        return reach(values, with_code, self._world.rests)

    def _look_up(self, name: str, region: Region | None = None) -> list[Any]:
        effects = self.effects
        values, makers = self._world.lookup(name)
        region = self._reach(values) if region is None else region
        for piece in region.pieces() if region.rests and self._world.may_hide_reads() else [region]:
            self._follow(piece.functions)
        sources = Region()
        for maker in makers:
            if name in maker.facts.functions:
                self._definitions[id(maker.facts.functions[name])] = definition = Region([(maker.id, name)])
                region.update(definition)
            elif name not in maker.facts.imports:
                sources.marks.add((maker.id, name))
            effects.modules.update(filter(None, [maker.facts.imports.get(name)]))
            if name not in maker.facts.imports:  # its value may be of any library that its maker uses
                effects.inherited_packages.update(module.partition(".")[0] for module in maker.effects.modules)
                effects.inherited_packages |= maker.effects.inherited_packages
                effects.inherited_draws |= maker.effects.lingers
        unsettled, changers = self._spelled_in_full(sources), []
        for promise in self._pending:  # oldest first, so what flows in is seen by the next
            if promise.effects.written.overlaps(region) or promise.effects.written.overlaps(unsettled):
                changers.append(promise)
                sources.marks.add((promise.id, ""))
                self._spelled_in_full(Region([(promise.id, "")]), into=unsettled)
        for promise in (*makers, *changers):
            self._include(promise.effects.code, optional=True)
        effects.read.update(region).update(unsettled)
        effects.modules.update(package for value in values for package in packages_of(value))
        if changers:
            held = self._reach(values, with_code=False)
            things: list[Any] = [Unsettled(unsettled.update(held), sources.update(held))]
        else:
            things = [*values, Unsettled(unsettled, sources)] if unsettled else [*values]
        things += [maker.facts.functions[name] for maker in makers if name in maker.facts.functions]
        if any(name in maker.facts.figures for maker in makers):
            self._write(things, name, deep=True)
        for value in values:  # merely using one of these advances it
            if rules_of(value).changes_when_used or isinstance(value, Iterator):
                self._write([value], name, deep=rules_of(value).changes_when_used)
        return things

    def _spelled_in_full(self, region: Region, into: Region | None = None) -> Region:
        """With all that its marks may lead to.

        A cell's own effects keep only the marks. Otherwise each link of a chain would keep alive the values of
        all the links before it.
        """
        full, waiting = Region() if into is None else into, [region]
        while waiting:
            part = waiting.pop()
            for cell, name in part.marks - full.marks:
                if (effects := self._pending_effects.get(cell)) is not None:
                    waiting.append(effects.holds.get(name, Region()) if name else effects.inflow)
            full.update(part)
        return full

    def _include(self, code: Iterable[Facts], optional: bool, scope: dict[str, list[Any]] | None = None) -> None:
        for facts in code:
            if id(facts) not in self._taken:
                self._taken.add(id(facts))
                self.effects.code.append(facts)
                self._queue.append((facts, scope or {}, optional))

    def _follow(self, functions: Iterable[types.FunctionType]) -> None:
        for function in functions:
            if function.__globals__ is self._world.namespace and function not in self.functions:
                self.functions.add(function)
                facts = facts_of_function(function)
                if function.__name__ == "__init__":
                    self._constructors.append(facts)
                if function.__closure__:  # the same code, but on other variables
                    self._taken.discard(id(facts))
                self._include([facts], optional=self._is_guessing, scope=enclosed_by(function))

    # From sources to things: real objects, `Unsettled` ones, or the `Facts` of a function yet to be defined.

    def _root(self, name: str, facts: Facts, scope: dict[str, list[Any]]) -> list[Any]:
        if name[0] == "#":
            return [] if facts.own else [Unsettled.within(Region([(self._mark, name)]))]
        if name in scope or name in facts.own:
            return scope.get(name, [])
        return self._things.get(name, [])

    def _resolve(self, source: Source, facts: Facts, scope: dict[str, list[Any]]) -> list[Any]:
        things = self._root(source.root, facts, scope)
        for step in source.path:
            things = [found for thing in things for found in self._step(thing, step)]
        return things

    def _region(self, sources: Sources, scope: dict[str, list[Any]], facts: Facts | None = None) -> Region:
        """What something that is given these may come to hold."""
        things = [thing for source in sources for thing in self._resolve(source, facts or Facts(), scope)]
        held = self._region_of([thing for thing in things if not isinstance(thing, Unsettled)], deep=True)
        for thing in things:
            if isinstance(thing, Unsettled):
                held.update(thing.sources)
        return held

    def _region_of(self, things: list[Any], deep: bool) -> Region:
        real = [thing for thing in things if not isinstance(thing, Unsettled | Facts)]
        region = self._reach(real, with_code=False) if deep else only(real)
        for thing in things:
            if isinstance(thing, Unsettled):
                region.update(thing.region)
            elif isinstance(thing, Facts):
                region.update(self._definitions.get(id(thing), Region()))
        return region

    def _step(self, thing: Any, step: Step) -> list[Any]:
        how, key = step
        if isinstance(thing, Unsettled):
            copies = how == "call" and key in knowledge.READ_ONLY - knowledge.VIEWS
            return [] if copies or how == "model" else [thing]
        if isinstance(thing, Facts) and how == "attr" and id(thing) in self._definitions:
            return [Unsettled.within(self._definitions[id(thing)])]
        if isinstance(thing, Facts) or (rules := rules_of(thing)).is_leaf:
            return []
        if how == "model":
            return [thing] if any(hasattr(type(thing), method) for method in knowledge.TRAINABLE) else []
        found = rules.step(thing, step)
        return [Unsettled.within(self._reach([thing], with_code=False))] if found is None else found

    def _write(self, things: list[Any], name: str, deep: bool) -> bool:
        region = self._region_of(things, deep)
        if deep and any(hasattr(type(thing), "fit") and type(thing).__module__ != "__main__" for thing in things):
            region = self._without_named_data(region)
        self.effects.written.update(region)
        self.effects.direct.update(self._region_of(things, deep=False) if deep else region)
        if region and name in self._things:
            self.effects.changes.add(name)
        return bool(region)

    def _without_named_data(self, region: Region) -> Region:
        """A library's model keeps the data that it was fitted on, but does not write it."""
        named = {id(value) for value in self._world.namespace.values() if rules_of(value).is_data}
        if named.isdisjoint(region.objects):
            return region
        rest = only(obj for key, obj in region.objects.items() if key not in named)
        rest.marks, rest.rests = region.marks, region.rests
        return rest

    def _call(self, call: Call, facts: Facts, scope: dict[str, list[Any]], depth: int) -> None:
        stores = call.method in (SET_PART, IN_PLACE) or call.method in CONTAINER_CHANGES
        for source in call.receiver:
            # A container that the code made around something changes without changing that.
            if source.depth and (stores or call.method in knowledge.READ_ONLY):
                continue
            name = "" if source.root in scope or source.root in facts.own else source.root
            name = scope.get(f"<{source.root}>", [name])[0]
            for thing, method in self._receivers(source, call.method, facts, scope):
                extent = extent_of(thing, method)
                if extent is not Extent.NONE and name in self._things and is_certain(thing, method):
                    self.effects.certain.add(name)
                if extent is not Extent.NONE and self._write([thing], name, deep=extent is Extent.DEEP) and stores:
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
                return [(owner, name) for owner in found if not isinstance(owner, Unsettled | Facts)]
        return [(thing, "") for thing in things if isinstance(thing, _FUNCTIONS)]

    def _enter(self, thing: Any, call: Call, facts: Facts, scope: dict[str, list[Any]], depth: int, name: str) -> None:
        """See what a notebook function does to its arguments."""
        function, has_self = callee_of(thing, call.method)
        if isinstance(function, Facts):
            inner, bound = function, {}
        elif isinstance(function, types.FunctionType) and function.__globals__ is self._world.namespace:
            inner, bound = facts_of_function(function), {**enclosed_by(function), **defaults_of(function)}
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
