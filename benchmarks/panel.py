"""What an open panel costs a burst of empty tasks, and how large its updates get.

Another process polls every section once a second through the socket that the Jupyter server uses. The
browser's own work is not counted: it is often on another machine.
"""

from __future__ import annotations

import math
import multiprocessing
import os
import statistics
import tempfile
import time
from multiprocessing.connection import Connection

import zmq

import nbparallel as nbp
from nbparallel import _runtime
from nbparallel._monitor.service import LINK_SUFFIX
from nbparallel._panel import reporter

TASKS, OBJECTS, ROUNDS = 100_000, 10_000, 30  # rounds differ by more than the limit, so it takes many
_WATCH_LAPSES = 5.5  # seconds after its last poll, by which the runtime has stopped working for a panel

held: dict[str, list[nbp.ObjectRef]] = {}  # a global, so that the search for variables' names has to go through it


@nbp.remote
def nothing() -> None:
    pass


def _poll(link: str, orders: Connection) -> None:
    """Polls from one order to the next, and answers the second with each update's size and time."""
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.connect(f"ipc://{os.path.realpath(link)}")
        while orders.recv():
            updates = []
            while not orders.poll(1 if updates else 0):
                start = time.perf_counter()
                socket.send(b'{"ask": "update"}')
                updates.append((len(socket.recv()), time.perf_counter() - start))
            orders.recv()
            orders.send(updates)


def _burst() -> float:
    start = time.perf_counter()
    held["results"] = [nothing.remote() for _ in range(TASKS)]
    nbp.get(held["results"])
    return TASKS / (time.perf_counter() - start)


def main() -> None:
    with nbp.init(num_cpus=2), tempfile.TemporaryDirectory() as folder:
        reporter.attach()
        assert _runtime.current is not None
        _runtime.current.query("advertise", connection_file=f"{folder}/kernel")
        orders, theirs = multiprocessing.Pipe()
        arguments = f"{folder}/kernel{LINK_SUFFIX}", theirs
        poller = multiprocessing.get_context("spawn").Process(target=_poll, args=arguments, daemon=True)
        poller.start()
        held["objects"] = [nbp.put(bytes(index % 1000)) for index in range(OBJECTS)]
        _burst()

        closed, opened, updates = [], [], []
        for number in range(ROUNDS):
            for is_open in (False, True) if number % 2 else (True, False):
                del held["results"]
                time.sleep(_WATCH_LAPSES - 2)
                if is_open:
                    orders.send(True)
                time.sleep(2)
                (opened if is_open else closed).append(_burst())
                if is_open:
                    orders.send(True)
                    updates += orders.recv()
        orders.send(False)
        poller.join()

    costs = [math.log(without / with_) for without, with_ in zip(closed, opened, strict=True)]
    mean, margin = statistics.mean(costs), 2 * statistics.stdev(costs) / math.sqrt(ROUNDS)
    low, cost, high = (1 - math.exp(-value) for value in (mean - margin, mean, mean + margin))
    print(f"A burst of {TASKS:,} tasks beside {OBJECTS:,} objects, median of {ROUNDS} rounds")
    print(f"  panel closed    {statistics.median(closed):,.0f} tasks/s")
    print(f"  panel open      {statistics.median(opened):,.0f} tasks/s")
    print(f"  cost            {cost:.1%} on average ({low:.1%} to {high:.1%} at two standard errors; limit 3%)")
    print(f"  largest update  {max(size for size, _ in updates) / 1000:.1f} kB (limit 100 kB)")
    print(f"  an update takes {statistics.median(seconds for _, seconds in updates) * 1000:.1f} ms")


if __name__ == "__main__":
    main()
