"""Detached jobs, as any process sees them. `_notebook/cache/job.py` is the job itself.

A job belongs to no runtime, so all that is known of it is in its folder, `jobs/ID` in the cell cache:

    job.json    its `Info`. Without this file the job does not exist yet.
    lock        held by its process, so the system tells whether that lives
    output      its events, one on a line
    result      an entry of the cache's format, however it ended
    room        removed while it waits for room on the disk
    finished, stopped, failed or cancelled   how it ended. With none of these and no process, it has died.
    collected   a cell has taken its result. It is then hidden, and removed a little later.

It is stopped and asked as a cell is, through a `Line` in that folder.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import signal
import time
from typing import Any, NamedTuple

import msgspec

from .asking import Line

ENDINGS = ("cancelled", "finished", "stopped", "failed")
_LINGER = 60  # seconds for other cells that follow it to take the result too


def cache_folder(start: str) -> str:
    """`start` is the folder in which the kernel started."""
    given = os.path.expanduser(os.environ.get("NBPARALLEL_CACHE_DIR", ""))
    return os.path.normpath(os.path.join(start, given or os.path.join(".nbparallel", "cache")))


class Holding(msgspec.Struct):
    cpus: float
    gpus: float
    gpu_ids: list[int | str] = []
    devices: str = ""  # its CUDA_VISIBLE_DEVICES
    task: tuple[str, int] | None = None  # a runtime's id, and a task that holds all this for as long as it lasts


class Info(msgspec.Struct):
    key: str
    code: str  # a digest
    cell: str  # equal when the same cell runs again
    title: str
    assigns: list[str]
    holding: Holding
    conditions: str  # in JSON: those that were known at its start
    host: str = ""
    pid: int = 0
    started: float = 0


class Job(NamedTuple):
    folder: str
    info: Info

    @property
    def id(self) -> str:
        return os.path.basename(self.folder)

    @property
    def line(self) -> Line:
        return Line(self.folder, 0)

    @property
    def is_here(self) -> bool:
        """The folder may be shared with other machines."""
        return self.info.host == os.uname().nodename

    def path(self, name: str) -> str:
        return os.path.join(self.folder, name)

    def has(self, mark: str) -> bool:
        return os.path.exists(self.path(mark))

    def mark(self, mark: str) -> None:
        with contextlib.suppress(FileNotFoundError), open(self.path(mark), "a"):
            pass

    def is_alive(self) -> bool:
        try:
            with open(self.path("lock"), "rb") as file:
                fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except OSError as error:
            return isinstance(error, BlockingIOError | PermissionError)
        return False

    def state(self) -> str:
        """One of `ENDINGS`, "running" or "died"."""
        is_alive = self.is_alive()  # first, since it may end in between
        return next(filter(self.has, ENDINGS), "running" if is_alive else "died")

    def stop(self) -> None:
        self.line.stop([self._pid()])

    def cancel(self) -> None:
        import psutil

        if self.is_alive():
            pid = self._pid()
            self.mark("cancelled")
            with contextlib.suppress(psutil.Error, ProcessLookupError):
                children = psutil.Process(pid).children(recursive=True)
                os.killpg(pid, signal.SIGKILL)
                for child in children:
                    with contextlib.suppress(psutil.Error):
                        child.kill()
        self.mark("collected")

    def _pid(self) -> int:
        if not self.is_here:
            raise ProcessLookupError(f"Job {self.id} runs on {self.info.host}. End it from there.")
        return self.info.pid

    def row(self) -> dict[str, Any]:
        state = self.state()
        try:
            end = time.time() if state == "running" else os.path.getmtime(self.path(state))
        except OSError:
            end = 0
        holding = self.info.holding
        row = {"id": self.id, "title": self.info.title, "state": state, "cpus": holding.cpus, "gpus": holding.gpus}
        return {**row, "seconds": max(0, end - self.info.started) if end else None}


def find(cache: str) -> list[Job]:
    """Those that no cell has collected, oldest first."""
    found = []
    with contextlib.suppress(OSError), os.scandir(os.path.join(cache, "jobs")) as entries:
        for entry in entries:
            with contextlib.suppress(OSError, msgspec.DecodeError):
                with open(os.path.join(entry.path, "job.json"), "rb") as file:
                    job = Job(entry.path, msgspec.json.decode(file.read(), type=Info))
                if not job.has("collected"):
                    found.append(job)
                elif time.time() - os.path.getmtime(job.path("collected")) > _LINGER:
                    shutil.rmtree(job.folder)
    return sorted(found, key=lambda job: job.info.started)
