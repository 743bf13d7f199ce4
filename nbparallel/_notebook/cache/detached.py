"""A detached cell's course. Its task runs none of its code: it starts a job or joins one, and follows that.

So the task may end at any time, with its kernel, and nothing is lost. When the job has ended, the task replays its
result as it would an entry, be that a success, a stop or a failure.
"""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import msgspec

from ..._api import objects
from ..._api.functions import RemoteFunction
from ..._execution import errors, jobs, output
from ..._execution.asking import Line
from ..._execution.jobs import Holding, Job
from ..._execution.surroundings import Observer
from ..._pickling.packed import from_bytes
from ...exceptions import EngineCrashedError, NbparallelError, TaskCancelledError
from ..cells import questions
from ..transfer import parcels
from ..transfer.lineage import Lineage, flat
from ..transfer.outcomes import Stop
from ..transfer.parcels import KERNEL, Origin
from . import recording, replay, starting
from .cached import Cached
from .conditions import Conditions
from .folder import Entry, Unusable
from .inventory import Uncacheable

_PAUSE, _QUIET_WAIT = 0.03, 3  # seconds
_LAST_OUTPUT = 1000  # characters


class Detached(Cached):
    def run(self) -> None:
        try:
            self.take_stock()
            if self.inventory.uses_runtime:
                raise Uncacheable("it uses refs or remote functions, which end with the runtime")
        except Uncacheable as reason:
            raise NbparallelError(f"This cell cannot be detached: {reason}.") from None
        self._passed: list[str] = []  # jobs with its key that will not do
        while job := self._find():
            self.remark(f"joined job {job.id}")
            if self._follow(job, is_own=False):
                return
        if not self.hit():
            job = self._start()
            self.remark(f"detached as job {job.id}")
            self._follow(job, is_own=True)

    def _jobs(self) -> list[Job]:
        return jobs.find(str(self.folder.path))

    def _find(self) -> Job | None:
        for job in (job for job in self._jobs() if job.info.key == self.key and job.id not in self._passed):
            self._passed.append(job.id)
            state = job.state()
            if state == "died":
                _note(f"{_death(job)}\nIt is run again.")
                job.mark("collected")
            elif state != "running" and self.caching.refreshes:
                job.mark("collected")
            elif not self.broken(msgspec.json.decode(job.info.conditions, type=Conditions)):
                return job
        return None

    # Starting one

    def _start(self) -> Job:
        """A task that was expected to join a job holds nothing, so another must wait for what the cell asks for."""
        self._tell_of_others()
        order = starting.Order(str(self.folder.path), self._info(), self._passed)
        if self.caching.unheld is None:
            return starting.start(order, self._work())
        options = {"max_retries": 0, "spare_threads": True, "name": "start a job", **self.caching.unheld}
        ref = RemoteFunction(starting.start, options).remote(order, self._work())
        if not objects.wait([ref], timeout=_QUIET_WAIT)[0]:
            _note("its job starts when the CPUs and GPUs that it asks for are free. Until then it needs this kernel.")
        job: Job = objects.get(ref)
        return job

    def _tell_of_others(self) -> None:
        for job in self._jobs():
            is_this_cell = job.info.code == self.caching.code or job.info.cell == self.request.key
            is_alike = job.info.title == self.caching.title or self.request.assigns.intersection(job.info.assigns)
            if (is_this_cell or is_alike) and job.state() == "running":
                what = "this cell as it was earlier" if is_this_cell else f"`{job.info.title}`"
                _note(
                    f"job {job.id} still runs {what}, and this is a second job. "
                    f"`%nbparallel jobs cancel {job.id}` ends the first."
                )

    def _info(self) -> jobs.Info:
        request, caching = self.request, self.caching
        conditions = self.conditions(caching.draws)
        conditions.modules = {name: found for name, found in conditions.modules.items() if found[1]}  # a job's are new
        assigns, encoded = sorted(request.assigns - caching.incidental), msgspec.json.encode(conditions).decode()
        return jobs.Info(self.key, caching.code, request.key, caching.title, assigns, Holding(0, 0), encoded)

    def _work(self) -> starting.Work:
        request = self.request
        starts = {package: dataclasses.replace(start, follows=[]) for package, start in request.starts.items()}
        request = dataclasses.replace(request, lineage=Lineage(), starts=starts, setters=[], count=0)
        inputs = parcels.pack(flat(self.inputs), Origin(request.cell, KERNEL, 0).base, self.namespace).parcel
        return starting.Work(Observer().capture()._replace(followers={}), request, inputs)

    # Following it

    def _follow(self, job: Job, is_own: bool) -> bool:
        """False if its result turns out not to hold here."""
        assert isinstance(self.request.line, Line)
        Path(self.request.line.path("job")).write_text(job.id)
        had_finished = job.state() == "finished"
        self.listener.on_stop, self.listener.answer = job.stop, lambda question: _pass_on(job, question)
        with self.listener.listening(), open(job.path("output"), "rb") as file:
            has_room = True
            while job.state() == "running":
                self._show(file)
                if has_room and not (has_room := job.has("room")):
                    _note(f"job {job.id} has ended, and waits for room on the disk for its result.")
                time.sleep(_PAUSE)
            self._show(file)
        return self._collect(job, is_own, had_finished)

    def _show(self, file: BinaryIO) -> None:
        for kind, text in _events(file):
            recording.show(kind, text, self.request.count)

    def _collect(self, job: Job, is_own: bool, had_finished: bool) -> bool:
        state = job.state()
        if state in ("cancelled", "died"):
            job.mark("collected")
            raise (
                EngineCrashedError(_death(job))
                if state == "died"
                else TaskCancelledError(f"Job {job.id} was cancelled.")
            )
        try:
            entry = Entry(Path(job.path("result")), self.folder.secret)
            if broken := "" if is_own else self.broken(entry.details.conditions):
                raise Unusable(broken)
            content = entry.content()
        except Unusable as reason:
            job.mark("collected")
            text = f"the result of job {job.id} will not do: {str(reason) or 'it is damaged, or is not yours'}."
            if is_own:
                raise EngineCrashedError(text) from None
            _note(text)
            return False
        if "places" in content:
            self.play(entry, replay.load(content, self.inventory, self.namespace), had_finished)
        self.stop = Stop[content["stop"]] if content.get("stop") else None
        job.mark("collected")
        if "error" in content:
            raise errors.unpack_error(from_bytes(content["error"]), remark=False)
        return True


def _events(file: BinaryIO) -> Iterator[tuple[str, str]]:
    """Those that are whole by now."""
    while (line := file.readline()).endswith(b"\n"):
        with contextlib.suppress(ValueError):  # the disk was full for a while
            kind, text = json.loads(line)
            yield kind, text
    file.seek(-len(line), os.SEEK_CUR)


def _death(job: Job) -> str:
    last = ""
    with contextlib.suppress(OSError), open(job.path("output"), "rb") as file:
        for kind, text in _events(file):
            last = (last + text)[-_LAST_OUTPUT:] if kind in ("stdout", "stderr") else last
    words = f" Its last output:\n{last.strip()}" if last.strip() else ""
    return f"Job {job.id} died: its process crashed or was killed, as for lack of memory.{words}"


def _pass_on(job: Job, encoded: bytes) -> bytes:
    question: questions.Question = from_bytes(encoded)
    with contextlib.suppress(TimeoutError):
        if job.is_here:
            answer = job.line.ask(job.info.pid, encoded, question.timeout, lambda: job.state() == "running")
            return questions.ENDED if answer is None else answer
    return questions.NOT_HEARD


def _note(text: str) -> None:
    output.emit("stderr", f"nbparallel: {text}\n")
