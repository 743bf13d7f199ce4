"""Starting a job from a task, which holds the job's resources until the hub has seen the job."""

from __future__ import annotations

import os
import pickle
import time
from pathlib import Path
from typing import NamedTuple

import msgspec
import psutil

from ..._api import lifecycle
from ..._execution import context, jobs
from ..._execution.asking import Line
from ..._execution.surroundings import Surroundings
from ...exceptions import EngineCrashedError
from ..cells.course import Request
from ..transfer.parcels import Parcel

_PAUSE = 0.02  # seconds


class Order(NamedTuple):
    """The first of the pickles that a job starts from. It needs no library to load."""

    cache: str
    info: jobs.Info
    others: list[str]  # jobs with the same key that will not do

    def twins(self) -> list[jobs.Job]:
        return [job for job in jobs.find(self.cache) if job.info.key == self.info.key and job.id not in self.others]


class Work(NamedTuple):
    surroundings: Surroundings
    request: Request
    inputs: Parcel


def start(order: Order, work: Work) -> jobs.Job:
    """The job has the CPUs, GPUs and threads of the calling task."""
    runtime, place, call, line = lifecycle.runtime(), context.place, context.current_call(), work.request.line
    assert place is not None and call is not None and isinstance(line, Line)
    devices, task = os.environ.get("CUDA_VISIBLE_DEVICES", ""), (runtime.description["id"], call.task)
    holding = jobs.Holding(place.demand.cpus, place.demand.gpus, place.gpu_ids, devices, task)
    order = order._replace(info=msgspec.structs.replace(order.info, holding=holding))
    path, log = Path(line.path("order")), line.path("log")
    try:
        with path.open("wb") as file:
            for part in (order, place, work):
                pickle.dump(part, file, 5)
        module = f"{__package__}.job"
        pid = runtime.query("start_job", module=module, arguments=[str(path)], environment=dict(os.environ), log=log)
        while _is_alive(pid) and not order.twins():
            time.sleep(_PAUSE)
    finally:
        path.unlink(missing_ok=True)
    if not (found := order.twins()):
        raise EngineCrashedError(f"The job could not start.\n{Path(log).read_text(errors='replace')}")
    runtime.query("watch_jobs", folder=order.cache)
    return found[0]


def _is_alive(pid: int) -> bool:
    try:
        return bool(psutil.Process(pid).status() != psutil.STATUS_ZOMBIE)
    except psutil.Error:
        return False
