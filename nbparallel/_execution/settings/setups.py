"""Code that every engine runs once, before its next work, for the settings that we do not follow."""

from __future__ import annotations

import builtins
import contextlib
import linecache
import marshal
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...exceptions import NbparallelError
from .. import context
from . import parcels
from .parcels import Parcel


class Setup(NamedTuple):
    serial: str  # differs each time that the cell is run
    title: str
    code: bytes  # marshalled
    filename: str
    source: str
    folder: str  # where it ran in the kernel
    values: bytes  # of the notebook's names that it reads, pickled with the notebook as their home
    variables: frozenset[str] = frozenset()  # of the kernel's environment, once it had run there


def run(setup: Setup) -> None:
    linecache.cache[setup.filename] = len(setup.source), None, setup.source.splitlines(True), setup.filename
    namespace: dict[str, Any] = {"__name__": "__main__", "__builtins__": builtins}
    try:
        with context.muted(), _in_folder(setup.folder):  # the notebook has shown what it prints
            namespace.update(parcels.load(Parcel(b"", bare=setup.values), namespace))
            with _shell_on(namespace, setup.source):
                _finish(eval(marshal.loads(setup.code), namespace))
    except (Exception, SystemExit) as error:
        raise NbparallelError(
            f"The set-up cell `{setup.title}` failed on an engine, so this work did not start: "
            f"{type(error).__name__}: {error}. Correct that cell and run it again."
        ) from error


@contextlib.contextmanager
def _in_folder(folder: str) -> Iterator[None]:
    before = os.getcwd()
    if os.path.isdir(folder):
        os.chdir(folder)
    try:
        yield
    finally:
        os.chdir(before)


@contextlib.contextmanager
def _shell_on(namespace: dict[str, Any], source: str) -> Iterator[None]:
    """Magics and `!` lines find the cell's names in the shell."""
    if "get_ipython" not in source:
        yield
        return
    shell = vars(builtins)["get_ipython"]()
    before, shell.user_ns = shell.user_ns, namespace
    try:
        yield
    finally:
        shell.user_ns = before


def _finish(outcome: Any) -> None:
    """A cell that awaits gives a coroutine."""
    if outcome is not None:
        import asyncio

        asyncio.run(outcome)
