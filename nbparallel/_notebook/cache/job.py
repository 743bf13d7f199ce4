"""A detached job's process. It is an engine for one cell, with a folder in place of a hub."""

from __future__ import annotations

import atexit
import contextlib
import errno
import fcntl
import json
import os
import pickle
import signal
import sys
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

import msgspec

from ..._execution import context, errors, jobs, runner
from ..._execution.jobs import Job
from ..._execution.settings import changes
from ..._pickling import dumps
from ..._pickling.pickler import to_bytes
from ..cells.body import Execution
from ..cells.course import Request
from ..transfer.outcomes import Outcome, Stop
from ..transfer.parcels import Token
from . import replay
from .cached import Cached, why_not
from .conditions import Conditions
from .folder import Details, Draft, Summary
from .inventory import Uncacheable
from .starting import Order, Work

_RETRY = 2  # seconds


def main(order_file: str) -> NoReturn:
    os.setpgid(0, 0)  # its children are in this group, and end with it
    signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.argv[:] = [""]
    with open(order_file, "rb") as file:
        order: Order = pickle.load(file)
        if (job := _announce(order)) is None:
            os._exit(0)
        place: context.Place = pickle.load(file)
        work: Work = pickle.load(file)
    try:
        _run(job, place, work)
    finally:
        with contextlib.suppress(BaseException):
            atexit._run_exitfuncs()
        os.killpg(0, signal.SIGKILL)
        os._exit(0)


def _announce(order: Order) -> Job | None:
    """None if a job that has started meanwhile does the same."""
    parent = os.path.join(order.cache, "jobs")
    os.makedirs(parent, exist_ok=True)
    with open(os.path.join(parent, "lock"), "ab") as turn:
        fcntl.flock(turn, fcntl.LOCK_EX)
        if order.twins():
            return None
        info = msgspec.structs.replace(order.info, host=os.uname().nodename, pid=os.getpid(), started=time.time())
        job = Job(os.path.join(parent, os.urandom(3).hex()), info)
        os.mkdir(job.folder)
        # Unlike `flock`, this lock is not inherited by children that might outlive a crash.
        fcntl.lockf(os.open(job.path("lock"), os.O_RDWR | os.O_CREAT, 0o666), fcntl.LOCK_EX)
        job.mark("output")
        job.mark("room")
        Path(job.path("job.part")).write_bytes(msgspec.json.encode(info))
        os.rename(job.path("job.part"), job.path("job.json"))
    return job


def _run(job: Job, place: context.Place, work: Work) -> None:
    def course(request: Request, namespace: dict[str, Any], earlier: changes.Changes) -> _InJob:
        return _InJob(job, request, namespace)

    request, namespace = work.request, runner.new_namespace()
    request.line, request.can_recover = job.line, True
    try:
        engine = runner.Runner(place, lambda _: dumps(work.surroundings))
        engine.follow(1)
        engine.main.namespace, context.latest = namespace, context.Running(0, "%%remote", 0)
        Execution(request, namespace, course=course).run(work.inputs, ())
    except BaseException as error:
        if not any(map(job.has, jobs.ENDINGS)):  # its inputs could not be loaded, or its results packed
            assert request.caching is not None
            summary, details = Summary(job.info.key, job.info.title, 0, time.time()), Details("", {}, Conditions())
            _write(job, Draft(summary, details, {"error": _packed(error)}, request.caching.folder.secret))
            job.mark("failed")


def _packed(error: BaseException) -> bytes:
    return to_bytes(errors.pack_error(error, "%%remote"))


def _write(job: Job, draft: Draft) -> None:
    """This process has the only copy, so it outwaits a full disk."""
    while True:
        try:
            draft.write(Path(job.path("result")))
            return
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            Path(job.path("room")).unlink(missing_ok=True)
            time.sleep(_RETRY)


class _InJob(Cached):
    def __init__(self, job: Job, request: Request, namespace: dict[str, Any]) -> None:
        super().__init__(request, namespace, {})
        self._job, self._output = job, os.open(job.path("output"), os.O_WRONLY | os.O_APPEND)

    def run(self) -> None:
        self.take_stock()
        self.key = self._job.info.key
        self.run_watched(self._log)

    def _log(self, kind: str, text: str) -> None:
        with contextlib.suppress(OSError):
            os.write(self._output, json.dumps([kind, text]).encode() + b"\n")

    def ended(self, outcome: Outcome, table: Mapping[Token, Any], error: BaseException | None) -> None:
        content = replay.content_of(outcome, table, self.inventory, self.namespace)
        extra = {"stop": self.stop and self.stop.name, **({"error": _packed(error)} if error else {})}
        try:
            details = self.details()
            doubt = next(self.doubts(outcome, details), "")
        except Exception as reason:
            details, doubt = Details(self.caching.code, {}, Conditions()), why_not(reason)
        draft = self.draft(details, {**content, **extra})
        if doubt := doubt or ("it is over the size limit" if draft.size > self.folder.limit else ""):
            details.remarks.append(f"not kept in the cache: {doubt}")
            draft = self.draft(details, {**content, **extra})
        _write(self._job, draft)
        if not doubt and error is None:
            with contextlib.suppress(OSError, Uncacheable):
                self.add(draft, written=Path(self._job.path("result")))
        self._job.mark("failed" if error else "stopped" if self.stop is Stop.RAISED else "finished")
