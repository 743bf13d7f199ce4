"""The global random generators in tasks.

Where a generator is seeded, each task gets a stream of its own that does not depend on its engine. Its seed comes
from the generator's state and the number of tasks submitted since that state last changed. The submitter's own
numbers are not disturbed. Whatever a task seeds ends with it.

Seeding takes about as long as a short task, so a function that cannot draw is spared it.
"""

from __future__ import annotations

import dis
import functools
import itertools
import sys
import types
from typing import Any, NamedTuple

from .._execution import context
from .._execution.imports import after_import
from .._pickling.watch import Watch, clock
from .._values.generators import GlobalGenerator, derived_seed
from .._values.libraries import random as pythons
from .._values.library import generators
from .._values.settings import is_imported

_IMPORT = dis.opmap["IMPORT_NAME"]
_SPREAD = 0x9E3779B1  # odd, so its multiples differ in their last 32 bits


def may_draw(watch: Watch) -> bool:
    """False only for functions that use nothing but builtins, numbers and Python's other modules."""
    if not watch.functions or watch.hashes or watch.classes:
        return True
    ours = {id(function): function for function, *_ in watch.functions}
    for value in (*(value for *_, value in watch.bindings), *(value for _, value in watch.cells)):
        if isinstance(value, types.ModuleType):
            if value.__name__ == "random" or value.__name__.partition(".")[0] not in sys.stdlib_module_names:
                return True
        elif callable(value) and id(value) not in ours:
            return True
    return any(_imports(function.__code__) for function in ours.values())


def _imports(code: types.CodeType) -> bool:
    inner = (constant for constant in code.co_consts if isinstance(constant, types.CodeType))
    return _IMPORT in code.co_code[::2] or any(map(_imports, inner))


def seeded_generators() -> dict[str, GlobalGenerator]:
    """By package."""
    seeded = {}
    for package, module_name, generator in _generators():
        if module_name in sys.modules and is_imported(module_name) and generator.is_seeded():
            seeded[package] = generator
    return seeded


@functools.cache
def _generators() -> list[tuple[str, str, GlobalGenerator]]:
    """With their packages and modules, in the form that is quickest to go through at each call."""
    return [(package, generator.module_name, generator) for package, generator in generators().items()]


class _Seeds:
    """Among a call's arguments. Loading it seeds the engine."""

    def __init__(self, seeds: dict[str, int]) -> None:
        self._seeds = seeds

    def __reduce__(self) -> tuple[Any, ...]:
        return _plant, (self._seeds,)


class ItemSeeds(NamedTuple):
    """For the items of a `map` or a loop. No two get one seed, and an item's does not depend on its batch."""

    roots: dict[str, int]

    def plant(self, item: int) -> None:
        for package, root in self.roots.items():
            seed, generator = (root + item * _SPREAD) % 2**32, generators()[package]
            if generator.module_name in sys.modules:
                generator.seed(seed)
            else:
                streams.waiting[package] = seed
                after_import(generator.module_name, streams.seed_module)


class TaskStreams:
    def __init__(self) -> None:
        self._roots: dict[str, bytes] = {}  # the digests of the seeded generators
        self._count = itertools.count()
        self._looked_at = -1, -1
        self._salt: object = None
        self.cells = itertools.count()  # gives remote cells their salts
        self.waiting: dict[str, int] = {}  # in an engine: seeds for modules that the task has not imported yet

    def restart(self, salt: object = None) -> None:
        """The generators may have been given the very state that they had.

        A remote cell has the notebook's state, so its tasks need a `salt` to differ from other cells' tasks.
        """
        self._roots, self._looked_at, self._salt = {}, (-1, -1), salt
        self.cells = itertools.count()

    @property
    def has_seeded_tasks(self) -> bool:
        """Since the last restart."""
        return bool(self._roots)

    def next_seeds(self) -> _Seeds | None:
        seeded = seeded_generators()
        if not seeded:
            return None
        if self._looked_at != (clock.waits, clock.cells) or seeded.keys() != self._roots.keys():
            roots = {package: generator.digest() for package, generator in seeded.items()}
            if roots != self._roots:
                self._roots, self._count = roots, itertools.count()
            self._looked_at = clock.waits, clock.cells
        number = next(self._count)
        return _Seeds({package: derived_seed(root, number, self._salt) for package, root in self._roots.items()})

    def item_seeds(self) -> ItemSeeds | None:
        seeds = self.next_seeds()
        return None if seeds is None else ItemSeeds(seeds._seeds)

    def loop_seeds(self) -> ItemSeeds | None:
        """From the generators' states alone, since a loop that draws moves them on."""
        seeded = seeded_generators()
        return ItemSeeds({p: derived_seed(g.digest(), "loop") for p, g in seeded.items()}) if seeded else None

    def seed_module(self, module: types.ModuleType) -> None:
        package = module.__name__.partition(".")[0]
        if package in self.waiting:
            generators()[package].seed(self.waiting.pop(package))

    def after_call(self) -> None:
        """An actor's generators are part of its state."""
        if context.place is not None and context.place.actor is None:
            self.waiting = {}
            for _, module_name, generator in _generators():
                if module_name in sys.modules and generator.is_seeded():
                    generator.scatter()
                    self.restart()


def _plant(seeds: dict[str, int]) -> None:
    streams.waiting = seeds
    for package in list(seeds):
        after_import(generators()[package].module_name, streams.seed_module)


streams = TaskStreams()
pythons.GENERATOR.forget_seed()
context.after_call.append(streams.after_call)
