"""Importing a library while idle, so that nobody can tell, other than by the next cell's speed.

A library reads its variables and its path as it loads, so the kernel's surroundings come first. They also hide
the GPUs, as from any work that asks for none.

The rules:

- Nothing is shown. The kernel has already shown whatever the import prints.
- None of the user's own modules runs.
- A library that fails to load, or that asks for one of those modules, may be left half made. Then the engine
  exits, and the hub gives that library up. A cell that needs it imports it as usual, and sees any error itself.
"""

from __future__ import annotations

import contextlib
import importlib
import importlib.machinery
import os
import sys
import types
from collections.abc import Iterator, Sequence

from ..._execution import context, modules, runner
from ..._own_files import is_own_file


class _InstalledOnly:
    """An import finder that stands before all the others, and refuses the user's own modules."""

    def __init__(self) -> None:
        self.has_refused = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: types.ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        # Not those before this one: a library's own finder may be the caller.
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (finder.find_spec(name, path, target) for finder in later if hasattr(finder, "find_spec"))
        spec = next(filter(None, specs), None)
        if spec is not None and spec.has_location and _is_the_users(name, spec.origin or ""):
            self.has_refused = True
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return spec


def _is_the_users(name: str, path: str) -> bool:
    return name.partition(".")[0] != "nbparallel" and is_own_file(path)


@contextlib.contextmanager
def _installed_only() -> Iterator[_InstalledOnly]:
    modules.follow({})  # puts the finder of the user's modules in place, or it would later get ahead of this one
    finder = _InstalledOnly()
    sys.meta_path.insert(0, finder)
    try:
        yield finder
    finally:
        sys.meta_path.remove(finder)


@contextlib.contextmanager
def _silence() -> Iterator[None]:
    """The streams stay the same objects, since a library may keep them. With no call, they write to descriptors."""
    latest, context.latest = context.latest, None
    kept = {descriptor: os.dup(descriptor) for descriptor in (1, 2)}
    with open(os.devnull, "wb") as nowhere:
        for descriptor in kept:
            os.dup2(nowhere.fileno(), descriptor)
    try:
        yield
    finally:
        for descriptor, original in kept.items():
            os.dup2(original, descriptor)
            os.close(original)
        context.latest = latest


def import_library(engine: runner.Runner, names: list[str], surroundings: int) -> None:
    """`names` are modules of one library."""
    with _silence(), _installed_only() as finder:
        try:
            engine.follow(surroundings)
        except Exception:  # they need one of the user's modules, say
            return
        finally:
            engine.forget(surroundings)  # so that the next cell gets them afresh, with those modules allowed
        finder.has_refused = False
        try:
            importlib.import_module(names[0].partition(".")[0])
            for name in names:
                with contextlib.suppress(ImportError):  # some names are aliases, which no import can reach
                    importlib.import_module(name)
        except BaseException:
            os._exit(1)
        if finder.has_refused:
            os._exit(1)
