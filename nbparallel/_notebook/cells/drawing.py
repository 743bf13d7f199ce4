"""The engine's side of the global random generators. `streams.py` has the rules."""

from __future__ import annotations

import contextlib
import types
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..._api import objects, seeding
from ..._execution.imports import after_import, shield_imports
from ..._refs import ObjectRef
from ..._values.generators import GlobalGenerator, derived_seed, digest_of
from ..._values.library import generators


@dataclass
class Start:
    """Where a cell's stream of one generator begins. With no state and no seed, it begins at random."""

    state: Any = None  # the notebook's, if that is seeded
    follows: list[ObjectRef] = field(default_factory=list)  # outcomes whose last state comes first, newest first
    salt: str | None = None  # if set, each task has a stream of its own, derived from that state and this text
    seed: int | None = None  # from `--seed`


class Draw(NamedTuple):
    """What a task did with one generator."""

    has_moved: bool
    first: bytes | None  # a digest of the notebook's state that it began from
    last: Any  # the state for the notebook to go on from. None if it is not seeded.
    is_of_imports: bool = False  # only a library's first import has drawn


class Drawing:
    """One for each engine. A generator is set up when its module is imported, which may be in the cell."""

    def __init__(self) -> None:
        self._starts: dict[str, Start] = {}
        self._task = 0
        self._is_importing = self._imports_anew = False
        self._after_imports: dict[str, bytes] = {}  # digests, for as long as nothing else has drawn
        self._planted: dict[str, bytes] = {}
        self.moved: set[str] = set()  # the generators that the last cell drew from, or seeded

    def begin(self, starts: dict[str, Start], task: int, task_salt: int, imports_anew: bool) -> None:
        """`imports_anew` if the cell imports something that the notebook has not."""
        seeding.streams.restart(salt=(task_salt, task))
        is_seeded = any(start.state or start.follows or start.seed is not None for start in starts.values())
        self._imports_anew, self._after_imports = imports_anew, {}
        shield_imports(self._around_import if is_seeded else None)
        self._starts, self._task, self._planted = starts, task, {}
        for package, start in starts.items():
            start.state = _inherited(package, start)
            after_import(generators()[package].module_name, self._plant)

    @contextlib.contextmanager
    def _around_import(self) -> Iterator[None]:
        """Some libraries draw when they are imported. Unless the import is new, the notebook has had that draw."""
        planted = [] if self._is_importing else list(self._planted)
        states = {package: generators()[package].read() for package in planted if generators()[package].is_seeded()}
        was_importing, self._is_importing = self._is_importing, True
        try:
            yield
        finally:
            self._is_importing = was_importing
            for package, state in states.items():
                if not self._imports_anew:
                    generators()[package].write(state)
                elif digest_of(state) == self._after_imports.get(package, self._planted[package]):
                    self._after_imports[package] = generators()[package].digest()

    def _plant(self, module: types.ModuleType) -> None:
        package = module.__name__.partition(".")[0]
        if (start := self._starts.get(package)) is None:
            return
        generator = generators()[package]
        if start.seed is not None:
            generator.seed(start.seed if start.salt is None else derived_seed(start.seed, self._task))
        elif start.state is None:
            if generator.is_seeded():
                generator.scatter()
        elif start.salt is None:
            generator.write(start.state)
        else:
            generator.seed(derived_seed(digest_of(start.state), start.salt, self._task))
        self._planted[package] = generator.digest()

    def end(self) -> dict[str, Draw]:
        starts, self._starts = self._starts, {}
        shield_imports(None)
        self.moved = {package for package, digest in self._planted.items() if generators()[package].digest() != digest}
        return {package: self._draw(package, start) for package, start in starts.items() if start.seed is None}

    def _draw(self, package: str, start: Start) -> Draw:
        generator, first = generators()[package], None if start.state is None else digest_of(start.state)
        if package not in self._planted:
            return Draw(False, first, start.state)
        is_newly_seeded = start.state is None and generator.is_seeded()
        if package not in self.moved and not is_newly_seeded:
            return Draw(False, first, start.state)
        if start.salt is None:
            is_of_imports = self._after_imports.get(package) == generator.digest()
            return Draw(True, first, generator.read() if generator.is_seeded() else None, is_of_imports)
        return Draw(True, first, None if start.state is None else moved_on(generator, start.state))


def moved_on(generator: GlobalGenerator, state: Any) -> Any:
    """Where the notebook goes on after a sweep that drew, so that the next sweep has other streams."""
    generator.seed(derived_seed(digest_of(state)))
    return generator.read()


def _inherited(package: str, start: Start) -> Any:
    for ref in start.follows:
        try:
            draw = objects.get(ref).draws.get(package)
        except Exception:
            continue  # nothing of a cell that failed counts
        if draw is not None and draw.last is not None:
            return draw.last
    return start.state


drawing = Drawing()
