"""The kernel's client, which starts the hub and cleans up after it."""

from __future__ import annotations

import contextlib
import importlib
import os
import select
import subprocess
import sys
import threading
import uuid

import msgspec

from .._hardware.gpus import Gpu
from .._hardware.limits import usable_memory
from .._threads import new_lock
from ..exceptions import RuntimeDiedError
from . import folders, journal, pipes, spawn, wire
from .client import HUB_DIED, Client
from .inlets import PipeInlet
from .store.files import headroom

_START_SECONDS = 120
_STOP_SECONDS = 5
_STORE_SHARE = 0.3  # of the memory, unless `object_store_memory` says otherwise


def _default_store_size(folder: str) -> int:
    size, space = int(usable_memory() * _STORE_SHARE), os.statvfs(folder)
    return min(size, space.f_blocks * space.f_frsize - headroom(space)) or size


class KernelClient(Client):
    def __init__(
        self,
        cpus: float,
        gpus: list[Gpu],
        custom: dict[str, float],
        store_size: int | None,
        preload: list[str],
        cache: str,
    ) -> None:
        portable = sys.platform != "linux" or os.environ.get("NBPARALLEL_PORTABLE") == "1"
        self._folders = places = folders.create(portable)
        self._cleaning = new_lock()
        self._hub: subprocess.Popen[bytes] | None = None
        self._leaving = False
        resources = {"CPU": cpus, "GPU": len(gpus), **custom}
        description = {
            "id": uuid.uuid4().hex,
            "runtime": "local",
            "resources": {name: float(amount) for name, amount in resources.items() if amount},
            "num_cpus": cpus,
            "num_gpus": len(gpus),
            "devices": ",".join(dict.fromkeys(gpu.token for gpu in gpus if gpu.token)),
            "object_store_memory": store_size or _default_store_size(places.memory),
            "store_dir": places.memory,
            "temp_dir": places.disk,
        }
        settings = wire.Settings(
            description, gpus, *places[:3], portable, spawn.import_path(), os.getpid(), preload, cache
        )
        (hub_reads, we_write), (we_read, hub_writes) = journal.create(), journal.create()
        super().__init__(settings, wire.KERNEL, we_write)
        self._inlet = PipeInlet(we_read)
        try:
            try:
                self._start_hub(hub_reads, hub_writes)
            finally:
                pipes.close([hub_reads, hub_writes])
            self.mailbox.check()
        except BaseException:
            if self._mailbox is None:
                self._inlet.close()
            self._clean_up()
            raise

    def _open_inlet(self) -> PipeInlet:
        return self._inlet

    def _start_hub(self, *ends: int) -> None:
        folder = self.settings.sockets
        with open(f"{folder}/settings.json", "wb") as file:
            file.write(msgspec.json.encode(self.settings))
        with open(f"{folder}/hub.log", "wb") as log, spawn.past_the_debugger():
            self._hub = subprocess.Popen(
                spawn.command("nbparallel._local.hub.main", self.settings.import_path, file.name, *ends),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=folder,
                pass_fds=[*ends, *self._folders.locks],
                start_new_session=True,  # out of Stop's reach, and every engine is in this session
            )
        self.description["hub_pid"] = self._hub.pid
        for name in self.settings.preload:  # for the first call; the hub's start leaves a core free
            importlib.import_module(name)
        assert self._hub.stdout is not None
        with self._hub.stdout as pipe:
            poll = select.poll()
            poll.register(pipe, select.POLLIN)
            while poll.poll(_START_SECONDS * 1000) and (said := os.read(pipe.fileno(), 4096)):
                if said.endswith(b"ready\n"):
                    return
        raise RuntimeDiedError(f"The hub could not start.{self._hub_log()}")

    def _hub_log(self) -> str:
        with contextlib.suppress(OSError), open(f"{self.settings.sockets}/hub.log", errors="replace") as log:
            return "\n" + text[-3000:] if (text := log.read().strip()) else ""
        return ""

    def _tick(self) -> None:
        if self._hub is not None and self._hub.poll() is not None and not self._leaving:
            self.mailbox.end(HUB_DIED.format(f" (exit status {self._hub.returncode})") + self._hub_log())
            self._clean_up()
        super()._tick()

    def shutdown(self) -> None:
        if self.forked:
            return
        self._leaving = True
        try:
            if self._hub is not None and not self.ended:
                self._hub.terminate()  # not a message, which would block if the hub were stuck
                with contextlib.suppress(subprocess.TimeoutExpired):
                    self._hub.wait(_STOP_SECONDS)
                if self._hub.returncode == 0:
                    self.mailbox.thread.join(1)  # for the last output
        finally:
            self.mailbox.end("The runtime was shut down.")
            self._clean_up()
        if threading.current_thread() is not self.mailbox.thread:
            self.mailbox.thread.join(_STOP_SECONDS)

    def _clean_up(self) -> None:
        with self._cleaning:
            hub, self._hub = self._hub, None
            if hub is not None and hub.poll() != 0:
                hub.kill()
                hub.wait()
                spawn.kill_trees(lambda process: os.getsid(process.pid) == hub.pid)
            self._folders.remove()
        with self._sending:
            self._journal.close()
