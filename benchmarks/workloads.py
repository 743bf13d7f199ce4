"""The work that every peer is given. This runs as `__main__`, so its functions travel as a notebook's do.

python -m benchmarks.workloads RESULT_FILE SCALE PEER WORKLOAD...
"""

from __future__ import annotations

import json
import sys
import time
from pathlib import Path

from . import meters
from .meters import median, timed
from .peers import ENGINES, PEERS, Peer

MIB = 1 << 20


def increment(number):
    return number + 1


def spin(number):
    """A millisecond of CPU time."""
    import time  # ipyparallel sends no globals

    end = time.thread_time() + 0.001
    while time.thread_time() < end:
        pass
    return number + 1


def last_item(array):
    return int(array[-1])


class Counter:
    def increment(self, number):
        return number + 1


class Workloads:
    """Each public method returns figures by name: seconds for each operation, unless the name says otherwise."""

    def __init__(self, peer: Peer, scale: float) -> None:
        self._peer, self._scale = peer, scale

    def _count(self, full: int) -> int:
        return max(10, int(full * self._scale * self._peer.share))

    def _array(self, mebibytes: int):
        import numpy

        return numpy.ones(max(1, int(mebibytes * self._scale)) * MIB, numpy.uint8)

    def _round_trip(self, submit) -> float:
        def trial() -> float:
            return timed(lambda: self._peer.get(submit(1)), 2)

        median(trial, self._count(200), seconds=0.5)
        return median(trial, self._count(2000), seconds=2)

    def _burst(self, submit, full: int) -> float:
        def trial(count: int) -> float:
            expected = list(range(1, count + 1))
            return timed(lambda: self._peer.gather([submit(number) for number in range(count)]), expected) / count

        trial(self._count(200))
        return median(lambda: trial(self._count(full)), seconds=4)

    def idle(self):
        self._peer.gather([self._peer.task(increment)(number) for number in range(10)])
        time.sleep(2 * self._scale)
        return {"idle_memory": meters.memory(), "idle_cpu": meters.cpu_share(max(0.5, 4 * self._scale))}

    def round_trip(self):
        return {"round_trip": self._round_trip(self._peer.task(increment))}

    def burst(self):
        return {"burst": self._burst(self._peer.task(increment), 20_000)}

    def efficiency(self):
        return {"efficiency": 0.001 / ENGINES / self._burst(self._peer.task(spin), 3000)}

    def chain(self):
        submit, count = self._peer.task(increment), self._count(2000)

        def follow() -> int:
            ref = 0
            for _ in range(count):
                ref = submit(ref)
            return self._peer.get(ref)

        return {"chain": median(lambda: timed(follow, count)) / count}

    def actors(self):
        peer, start = self._peer, self._peer.actor(Counter)
        call, kept = peer.method(start(), "increment"), []

        def start_and_call() -> int:
            kept.append(start())
            return peer.get(peer.method(kept[-1], "increment")(1))

        return {
            "actor_round_trip": self._round_trip(call),
            "actor_burst": self._burst(call, 10_000),
            "actor_start": median(lambda: timed(start_and_call, 2), most=7, seconds=5),
        }

    def put(self):
        import numpy

        peer, array = self._peer, self._array(256)
        target = array.copy()
        figures = {
            "copy": median(lambda: timed(lambda: numpy.copyto(target, array), None)),
            "put": median(lambda: timed(lambda: peer.put(array) is None, False), most=11, seconds=4),
        }
        ref = peer.put(array)
        figures["get"] = median(lambda: timed(lambda: last_item(peer.get(ref)), 1))
        return figures

    def same_array(self):
        submit, array = self._peer.task(last_item), self._array(64)
        each = median(lambda: timed(lambda: self._peer.gather([submit(array) for _ in range(10)]), [1] * 10)) / 10
        return {"same_array": each}

    def wait(self):
        peer, count = self._peer, self._count(1000)
        submit = peer.task(increment)

        def drain() -> int:
            total, refs = 0, [submit(number) for number in range(count)]
            while refs:
                (ready,), refs = peer.system.wait(refs)
                total += peer.get(ready)
            return total

        return {"wait": median(lambda: timed(drain, count * (count + 1) // 2)) / count}


# In the order in which they run, each with the feature that it needs. Every run also measures the start.
WORKLOADS = {
    **dict.fromkeys(["idle", "round_trip", "burst", "efficiency"]),
    **{name: name for name in ("chain", "wait", "actors", "put")},
    "same_array": None,
}


def main(result_file: str, scale: str, peer_name: str, *names: str) -> None:
    start = time.perf_counter()
    peer = PEERS[peer_name]()
    try:
        timed(lambda: peer.get(peer.task(increment)(1)), 2)
        figures, workloads = {"start": time.perf_counter() - start}, Workloads(peer, float(scale))
        for name, feature in WORKLOADS.items():
            if name in names and (feature is None or feature in peer.features):
                figures.update(getattr(workloads, name)())
        Path(result_file).write_text(json.dumps(figures))
    finally:
        peer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
