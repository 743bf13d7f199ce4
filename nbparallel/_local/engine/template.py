"""The template process: it has done an engine's imports and nothing else, and forks engines."""

from __future__ import annotations

import gc
import importlib
import os
import socket
import traceback

from ..._execution import surroundings
from .. import pipes
from .main import read_settings, run_engine


def main(settings_file: str, descriptor: str) -> None:
    settings = read_settings(settings_file)
    for name in settings.preload:
        importlib.import_module(name)
    surroundings.prepare_for_forks()
    gc.freeze()  # a collection would otherwise copy the shared pages into every engine
    line = socket.socket(fileno=int(descriptor))
    while True:
        setup, descriptors, *_ = socket.recv_fds(line, 1 << 22, len(pipes.EngineEnds._fields))
        if not setup:
            return
        # Forking twice makes the engine the hub's child, so the hub learns how it ends.
        if between := os.fork():
            pipes.close(descriptors)
            os.waitpid(between, 0)
            continue
        try:
            if not os.fork():
                line.close()
                run_engine(settings, setup, pipes.EngineEnds(*descriptors))
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
