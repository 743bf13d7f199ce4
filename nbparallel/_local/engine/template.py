"""The template process: it has done an engine's imports and nothing else, and forks engines."""

from __future__ import annotations

import gc
import importlib
import os
import socket
import traceback
from typing import NoReturn

from ..._execution import surroundings
from .. import pipes, spawn, wire
from .main import read_settings, run_engine

_HUB_IS_GONE = 3  # an exit code


def main(settings_file: str, descriptor: str) -> None:
    settings = read_settings(settings_file)
    for name in settings.preload:
        importlib.import_module(name)
    surroundings.prepare_for_forks()
    gc.freeze()  # a collection would otherwise copy the shared pages into every engine
    line = socket.socket(fileno=int(descriptor))
    # Forking twice makes an engine the hub's child, so the hub learns how it ends. The first fork is made ahead.
    template = os.getpid()
    while between := os.fork():
        if os.waitstatus_to_exitcode(os.waitpid(between, 0)[1]) == _HUB_IS_GONE:
            return
    try:
        spawn.die_with_parent(template)
        _fork_next_engine(settings, line)
    except BaseException:
        traceback.print_exc()
        os._exit(1)


def _fork_next_engine(settings: wire.Settings, line: socket.socket) -> NoReturn:
    try:
        setup, descriptors, *_ = socket.recv_fds(line, 1 << 22, len(pipes.EngineEnds._fields))
    except OSError:  # or else the template would try again for ever
        os._exit(_HUB_IS_GONE)
    if setup and not os.fork():
        line.close()
        run_engine(settings, setup, pipes.EngineEnds(*descriptors))
    os._exit(0 if setup else _HUB_IS_GONE)
