"""The hub's part in long jobs: it starts detached ones, holds their resources, and stops cells for the panel."""

from __future__ import annotations

import subprocess

from ..._execution import jobs
from ..._execution.asking import Line
from ..._monitor.monitor import Present, Row
from ..._runtime import Demand
from .. import spawn, wire
from .resources import Lease
from .scheduler import Scheduler

_PERIOD = 0.5  # seconds between looks at the folders


class LongJobs:
    def __init__(self, settings: wire.Settings, scheduler: Scheduler, present: Present) -> None:
        self._settings, self._scheduler, self._present = settings, scheduler, present
        self._folders: set[str] = set()
        self._jobs: list[jobs.Job] = []
        self._next_look = 0.0
        self.watch(settings.cache)

    def watch(self, folder: str) -> None:
        self._folders.add(folder)
        self._look()

    def tick(self) -> None:
        if self._scheduler.board.now >= self._next_look:
            self._look()

    def _look(self) -> None:
        self._next_look = self._scheduler.board.now + _PERIOD
        self._jobs = [job for folder in sorted(self._folders) for job in jobs.find(folder)]
        running = (job for job in self._jobs if job.is_here and job.state() == "running")
        self._scheduler.jobs_seen({job.id: self._lease(job.info.holding) for job in running})

    def _lease(self, holding: jobs.Holding) -> tuple[Lease, int]:
        cards = tuple(index for index, gpu in enumerate(self._settings.gpus) if gpu.id in holding.gpu_ids)
        runtime, task = holding.task or ("", 0)
        lease = Lease(Demand(holding.cpus, holding.gpus), cards)
        return lease, task if runtime == self._settings.description["id"] else 0

    def start(self, module: str, arguments: list[str], environment: dict[str, str], log: str) -> int:
        """Start a process that is nobody's descendant, so that nothing which ends a kernel's tree finds it."""
        command = spawn.command(module, self._settings.import_path, *arguments)
        with spawn.letting_orphans_go(self._settings.portable):
            started = subprocess.run(
                ["/bin/sh", "-c", '"$@" >"$0" 2>&1 & echo $!', log, *command],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                env=environment,
                start_new_session=True,
                check=True,
            )
        return int(started.stdout)

    # For the panel

    def rows(self) -> list[Row]:
        return [job.row() for job in self._jobs]

    def stop_cell(self, origin: int) -> None:
        pids = [row["pid"] for row in self._present.engines() if row["origin"] == origin and row["pid"]]
        Line(self._settings.disk, origin).stop(pids)

    def end_job(self, job_id: str, keeps_work: bool) -> None:
        for job in (job for job in self._jobs if job.id == job_id):
            if not keeps_work:
                job.cancel()
            elif job.state() == "running":
                job.stop()
        self._look()
