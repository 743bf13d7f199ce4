"""Running a script in an engine, from its first line to its exit, as `python script.py` would."""

from __future__ import annotations

import atexit
import contextlib
import gc
import importlib.abc
import importlib.machinery
import io
import logging
import os
import sys
import threading
import types
from collections.abc import Sequence
from typing import Any

from .._api import lifecycle
from .._execution import runner
from .._execution.imports import after_import
from ..exceptions import NbparallelError
from ._rank import is_local
from ._script import Script

_BUFFERED_FILES = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom)


class _OnlyServing(BaseException):
    """The script has nothing left to do but serve, which goes on in TensorFlow's own threads."""


_servers: list[object] = []


def return_when_serving(_: object) -> None:
    """Under ParameterServerStrategy a worker joins its server for ever. That must count as finished."""

    def adapt(server_lib: Any) -> None:
        join = server_lib.Server.join

        def leave(server: object) -> None:
            if threading.current_thread() is not threading.main_thread():
                join(server)
            _servers.append(server)
            raise _OnlyServing

        server_lib.Server.join = leave

    after_import("tensorflow.python.training.server_lib", adapt)


class _Neighbours(importlib.abc.MetaPathFinder):
    """Modules beside the script come before those of the same name that the notebook has imported."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._packages: set[str] = set()

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: types.ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if path is not None:
            ours = name.partition(".")[0] in self._packages
            return importlib.machinery.PathFinder.find_spec(name, path) if ours else None
        spec = importlib.machinery.PathFinder.find_spec(name, [self._folder])
        if spec is None or spec.loader is None or name in sys.stdlib_module_names:
            return None
        self._packages.add(name)
        return spec


def _become_main(script: Script, argv: list[str]) -> dict[str, Any]:
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    main.__file__ = script.filename
    if script.is_file:
        folder = os.path.dirname(os.path.realpath(script.filename))
        sys.path.insert(0, folder)
        sys.meta_path.insert(0, _Neighbours(folder))
    if not os.path.isfile(script.filename):  # a process that it spawns will import it by path
        with contextlib.suppress(OSError):
            copy = os.path.join(lifecycle.runtime().description["temp_dir"], f"script-{os.getpid()}.py")
            with open(copy, "w", encoding="utf-8") as file:
                file.write(f"exec(compile({script.text!r}, {script.filename!r}, 'exec'))\n")
            main.__file__ = copy
    sys.argv[:] = [script.filename, *argv]
    if runner.current is not None:
        runner.current.main.namespace = vars(main)
    return vars(main)


def run(_: object, script: Script, argv: list[str], values: dict[str, Any], names: list[str], *fetched: Any) -> None:
    """`values` become globals, and so does what was `fetched` from refs, under `names`."""
    namespace = _become_main(script, argv)
    namespace.update(values, **dict(zip(names, fetched, strict=True)))
    threads = set(threading.enumerate())
    if not is_local():
        atexit._clear()  # a cluster's own would disconnect the engine before it has reported
    try:
        try:
            exec(script.compile(), namespace)
        except SystemExit as leaving:
            if leaving.code not in (None, 0):
                how = f"status {leaving.code}" if isinstance(leaving.code, int) else f"this message: {leaving.code}"
                raise NbparallelError(f"The script exited with {how}").with_traceback(leaving.__traceback__) from None
        _exit(namespace, threads)
    except _OnlyServing:
        pass
    finally:
        for item in gc.get_objects():
            if type(item) in _BUFFERED_FILES:
                with contextlib.suppress(OSError, ValueError):
                    item.flush()


def _exit(namespace: dict[str, Any], older: set[threading.Thread]) -> None:
    """What Python does on its way out. The process itself stays, since other ranks may still need its servers."""
    for hook in reversed(getattr(threading, "_threading_atexits", ())):  # these end idle pools
        hook()
    while running := [thread for thread in threading.enumerate() if thread not in older and not thread.daemon]:
        running[0].join()
    atexit._run_exitfuncs()
    logging.shutdown()
    for value in list(namespace.values()):
        if issubclass(type(value), io.IOBase) and value not in (sys.__stdout__, sys.__stderr__):
            with contextlib.suppress(OSError, ValueError):
                value.close()  # a compressed file is whole only then
