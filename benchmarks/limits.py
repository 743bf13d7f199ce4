"""How nbparallel's own costs grow. Each function has a fresh process, and returns figures by name.

python -m benchmarks.limits RESULT_FILE SCALE LIMIT
"""

from __future__ import annotations

import ctypes
import json
import sys
import tempfile
import time
from pathlib import Path

import psutil

import nbparallel as nbp

from . import meters
from .meters import median, timed
from .peers import ENGINES


@nbp.remote
def increment(number):
    return number + 1


@nbp.remote(num_cpus=ENGINES)
def occupy(path):
    Path(f"{path}.started").touch()
    while not Path(path).exists():
        time.sleep(0.005)


def _burst(count: int) -> float:
    return timed(lambda: nbp.get([increment.remote(n) for n in range(count)]), list(range(1, count + 1))) / count


def _start(engines: int = ENGINES) -> psutil.Process:
    """Returns the hub."""
    description = nbp.init(num_cpus=engines)
    nbp.get([nbp.remote(time.sleep).remote(0.2) for _ in range(engines)])
    _burst(500)
    return psutil.Process(description["hub_pid"])


def _behind_a_gate(submit, look):
    """The refs that `submit` makes while no task can start, and what `look` sees once all are queued."""
    with tempfile.TemporaryDirectory() as folder:
        blocker = occupy.remote(f"{folder}/open")
        while not Path(f"{folder}/open.started").exists():
            time.sleep(0.001)
        refs = submit()
        nbp.available_resources()  # answered only after the hub has read all that came before
        seen = look()
        Path(f"{folder}/open").touch()
        nbp.get(blocker)
    return refs, seen


def queue(scale: float):
    def trial(count: int, look=lambda: 0) -> tuple[float, float]:
        start = time.perf_counter()
        refs, seen = _behind_a_gate(lambda: [increment.remote(n) for n in range(count)], look)
        timed(lambda: nbp.get(refs), list(range(1, count + 1)))
        return (time.perf_counter() - start) / count, seen

    _start()
    few, before = int(20_000 * scale), meters.resident()
    short = median(lambda: trial(few)[0], most=3)
    long, peak = trial(10 * few, meters.resident)
    return {"queue_growth": long / short, "queued_task": (peak - before) / (10 * few)}


def as_completed(scale: float):
    def trial(count: int) -> float:
        def drain() -> int:
            return sum(map(nbp.get, nbp.as_completed([increment.remote(n) for n in range(count)])))

        return timed(drain, count * (count + 1) // 2) / count

    _start()
    few = int(1000 * scale)
    return {"as_completed_growth": median(lambda: trial(10 * few)) / median(lambda: trial(few), most=15)}


def million(scale: float):
    _start()
    before = meters.resident()
    for number in range(int(1_000_000 * scale)):
        increment.remote(number)
    while nbp.status()["task_counts"]["increment"].keys() != {"finished"}:
        time.sleep(0.5)
    time.sleep(3)
    return {"memory_kept": meters.resident() - before}


def engines(scale: float):
    def hub_seconds(engines: int) -> float:
        hub, count = _start(engines), int(20_000 * scale)

        def trial() -> float:
            before = meters.cpu_seconds(hub)
            _burst(count)
            return meters.cpu_seconds(hub) - before

        seconds = median(trial, most=3, seconds=6)
        nbp.shutdown()
        return seconds

    return {"hub_growth": hub_seconds(64) / hub_seconds(ENGINES)}


def busy_kernel(scale: float):
    @nbp.remote
    def stamp():
        time.sleep(0.001)
        return time.time()

    def trial(hold_gil: bool) -> float:
        refs, start = _behind_a_gate(lambda: [stamp.remote() for _ in range(int(1000 * scale))], time.time)
        (ctypes.PyDLL if hold_gil else ctypes.CDLL)(None).usleep(int(1_200_000 * scale))
        return max(nbp.get(refs)) - start

    _start()
    return {"busy_kernel": median(lambda: trial(True)) / median(lambda: trial(False))}


def stored_once(scale: float):
    import numpy

    _start()
    array, length = numpy.ones(max(1, int(64 * scale)) << 20, numpy.uint8), nbp.remote(len)
    refs, store = _behind_a_gate(lambda: [length.remote(array) for _ in range(10)], lambda: nbp.status()["store"])
    timed(lambda: nbp.get(refs), [len(array)] * 10)
    return {"copies_stored": (store["used"] + store["spilled"]) / array.nbytes}


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(json.dumps(globals()[sys.argv[3]](float(sys.argv[2]))))
