"""Setting up an engine process, and ending it."""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import fcntl
import os
import signal
import sys
import threading
import traceback
from typing import NoReturn

import msgspec

from ... import _runtime
from ..._execution import context
from ..._execution.descriptors import unbuffer_c_output
from .. import pipes, spawn, wire
from .client import EngineClient
from .loop import Loop

_decode_setup = msgspec.msgpack.Decoder(wire.EngineSetup).decode


def read_settings(path: str) -> wire.Settings:
    with open(path, "rb") as file:
        return msgspec.json.decode(file.read(), type=wire.Settings)


def main(settings_file: str, setup: str, *descriptors: str) -> None:
    """For an engine that is spawned, not forked."""
    run_engine(read_settings(settings_file), bytes.fromhex(setup), pipes.EngineEnds(*map(int, descriptors)))


def run_engine(settings: wire.Settings, encoded_setup: bytes, ends: pipes.EngineEnds) -> NoReturn:
    code, pid = 0, os.getpid()
    try:
        setup = _decode_setup(encoded_setup)
        os.setpgid(0, 0)  # a task's children are in this group, and end with it
        _redirect_output(ends)
        spawn.volunteer_for_oom()
        client = _runtime.current = EngineClient(settings, setup, ends.journal)
        client.send(wire.Started(pid))
        _die_with_hub(ends.lifeline, settings.portable)
        sys.argv[:] = [""]
        Loop(client, _place(settings, setup), ends).run()
    except SystemExit as leaving:
        code = leaving.code if isinstance(leaving.code, int) else int(leaving.code is not None)
    except BaseException:
        code = 1
        os.write(2, traceback.format_exc().encode())
    with contextlib.suppress(BaseException):
        if os.getpid() == pid:
            atexit._run_exitfuncs()
        ctypes.CDLL(None).fflush(None)
    os._exit(code)


def _redirect_output(ends: pipes.EngineEnds) -> None:
    for descriptor in ends:
        os.set_inheritable(descriptor, False)
    os.dup2(ends.out, 1)
    os.dup2(ends.err, 2)
    pipes.close([ends.out, ends.err])
    unbuffer_c_output()


def _die_with_hub(lifeline: int, portable: bool) -> None:
    if portable:

        def watch() -> None:
            os.read(lifeline, 1)
            spawn.kill(-os.getpid())

        threading.Thread(target=watch, name="nbparallel-lifeline", daemon=True).start()
        return
    spawn.adopt_orphans()  # so that a process which comes to the hub is known to be a dead engine's
    # The system sends this signal itself, so it works even while a C call holds the GIL.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    if pipes.read_available(lifeline) == b"":
        os._exit(1)


def _place(settings: wire.Settings, setup: wire.EngineSetup) -> context.Place:
    gpus = [settings.gpus[index] for index in setup.gpus]
    env = {"CUDA_VISIBLE_DEVICES": ",".join(gpu.token for gpu in gpus if gpu.token)}
    if any(gpu.uuid and isinstance(gpu.id, int) for gpu in gpus):
        env["CUDA_DEVICE_ORDER"] = "PCI_BUS_ID"  # the indices are NVML's
    place = context.Place(setup.id, [gpu.id for gpu in gpus], env, setup.threads)
    place.actor_id, place.actor, place.restarts = setup.actor_id, setup.actor, setup.restarts
    return place
