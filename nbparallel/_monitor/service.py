"""Serves the panel from whichever process hosts the monitor.

The kernel asks through `Runtime.query`. The Jupyter server cannot, so there is also a socket, which it
finds by a link beside the kernel's connection file.
"""

from __future__ import annotations

import contextlib
import glob
import os
import time
from collections.abc import Callable
from typing import Protocol

import msgspec
import zmq

from .groups import LONGEST_NAME, key_of
from .history import History
from .limits import clip
from .monitor import Monitor, Row, is_plumbing
from .updates import SECTIONS, Updates

LINK_SUFFIX = ".nbparallel"
LONGEST_REQUEST = 1 << 16  # bytes
_GRACE = 1.0  # seconds for a cancelled search to end its own trials


class _Request(msgspec.Struct, tag_field="ask", tag=str.lower):
    pass


class Update(_Request):
    sections: tuple[str, ...] = SECTIONS
    logs_after: int = 0
    final: bool = False


class Cancel(_Request):
    runtime: str
    task: str


class CancelGroup(_Request):
    """All unfinished tasks of one function from one run of a cell, or a whole search."""

    runtime: str
    name: str
    origin: int


class Kill(_Request):
    runtime: str
    actor: str


class Stop(_Request):
    """A remote cell, which keeps what it has."""

    runtime: str
    origin: int


class StopJob(_Request):
    runtime: str
    job: str


class CancelJob(StopJob):
    pass


class Jobs(Protocol):
    """The detached ones, which a cluster lacks."""

    def rows(self) -> list[Row]: ...
    def end_job(self, job_id: str, keeps_work: bool) -> None: ...


Request = Update | Cancel | CancelGroup | Kill | Stop | StopJob | CancelJob
_decode = msgspec.json.Decoder(Request).decode


class PanelService:
    """Its host calls `serve` when `fileno` is readable, `tick` a few times a second, and `close` at the end.

    All of those, and `Monitor.answer`, must come from one thread at a time. The callbacks take the id of a
    task, of an actor or of a cell's run, which may have ended meanwhile. `folder` is private, and short enough for a
    socket.
    """

    def __init__(
        self,
        monitor: Monitor,
        folder: str,
        cancel: Callable[[int], None],
        kill: Callable[[int], None],
        stop: Callable[[int], None],
        jobs: Jobs | None = None,
    ) -> None:
        self._monitor, self._cancel, self._kill, self._stop, self._jobs = monitor, cancel, kill, stop, jobs
        self._history = History(monitor.present.gpus, lambda: any(row["task"] for row in monitor.present.engines()))
        self._updates = updates = Updates(monitor, self._history, jobs.rows if jobs else list)
        self._path, self._link = os.path.join(folder, "panel"), ""
        self._socket: zmq.Socket[bytes] = zmq.Context().socket(zmq.ROUTER)
        self._socket.maxmsgsize = LONGEST_REQUEST
        self._socket.bind(f"ipc://{self._path}")
        self.serve()  # the descriptor signals only changes since the last look
        monitor.topics.update(panel=self.answer, advertise=self._advertise)
        monitor.topics.update(shown_objects=updates.shown_objects, name_objects=updates.name_objects)

    def fileno(self) -> int:
        return self._socket.fileno()

    def serve(self) -> None:
        while self._socket.poll(0):
            *route, request = self._socket.recv_multipart()
            self._socket.send_multipart([*route, self.answer(request)])

    def tick(self) -> None:
        self._history.tick()
        self._end_searches()

    def close(self) -> None:
        with contextlib.suppress(OSError):
            if os.readlink(self._link) == self._path:  # a restarted kernel's runtime may have taken it over
                os.unlink(self._link)
        self._socket.context.destroy(linger=0)

    def answer(self, request: bytes) -> bytes:
        """JSON in, JSON out."""
        try:
            return msgspec.json.encode(self._carry_out(_decode(request)))
        except msgspec.DecodeError as error:
            return msgspec.json.encode({"error": f"This is no request of the panel's: {error}"})
        except Exception as error:  # a failed report is no reason to lose the runtime
            return msgspec.json.encode({"error": f"The monitor could not answer: {error!r}"})

    def _carry_out(self, request: Request) -> Row:
        if isinstance(request, Update):
            return self._updates.make(request.sections, request.logs_after, request.final)
        if request.runtime != self._updates.id:
            return {"error": "That belonged to a runtime that has ended."}
        if isinstance(request, StopJob):
            if self._jobs is not None:
                self._jobs.end_job(request.job, keeps_work=not isinstance(request, CancelJob))
        elif isinstance(request, Stop):
            self._stop(request.origin)
        elif isinstance(request, Kill):
            self._kill(int(request.actor, 16))
        elif isinstance(request, Cancel):
            self._cancel(int(request.task, 16))
        else:
            self._cancel_group(request.name, request.origin)
        return {}

    def _cancel_group(self, shown_name: str, origin: int) -> None:
        active = [key for key, search in self._monitor.searches.items() if search.is_active]
        if searches := [key for key in active if (clip(key[0], LONGEST_NAME), key[1]) == (shown_name, origin)]:
            for key in searches:
                self._monitor.ending_searches.setdefault(key, time.monotonic())
            self._end_searches()
        else:
            self._cancel_tasks(shown_name, origin)

    def _cancel_tasks(self, shown_name: str, origin: int) -> None:
        rows = [row for row in self._monitor.present.tasks() if row["origin"] == origin]
        for row in reversed(rows):  # the running ones last, so that no waiting one takes their place
            if clip(key_of(self._monitor, row["name"], origin).name, LONGEST_NAME) == shown_name:
                self._cancel(int(row["id"], 16))

    def _end_searches(self) -> None:
        """A search ends when the call on which it listens is cancelled. For moments it has none, so this repeats.

        If its trials ended before it heard, it would start the next ones. So they are ended from here only if it is
        slow to hear, as in a kernel that holds the GIL.
        """
        for (name, origin), when in list(self._monitor.ending_searches.items()):
            ours = [
                row for row in self._monitor.present.tasks() if row["origin"] == origin and is_plumbing(row["name"])
            ]
            for row in ours:
                if row["name"].endswith(f" {name}"):
                    self._cancel(int(row["id"], 16))
            if time.monotonic() > when + _GRACE:
                self._cancel_tasks(clip(name, LONGEST_NAME), origin)

    def _advertise(self, connection_file: str) -> None:
        self._link = connection_file + LINK_SUFFIX
        for link in glob.glob(os.path.join(glob.escape(os.path.dirname(self._link)), f"*{LINK_SUFFIX}")):
            if link == self._link or not os.path.exists(link):  # a killed runtime leaves its link dangling
                with contextlib.suppress(OSError):
                    os.unlink(link)
        with contextlib.suppress(OSError):  # then only the sidebar is lost
            os.symlink(self._path, self._link)
