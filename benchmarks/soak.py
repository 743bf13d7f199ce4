"""A day's work in one kernel: 2,000 cells, sweeps, loops and searches. Nothing should grow by 10% after the warm-up.

Run a shorter one with `python -m benchmarks.soak CELLS`.
"""

from __future__ import annotations

import itertools
import statistics
import sys
import tempfile
import time

import psutil

from .cell_cost import Run, kernel

_SET_UP = """
import os, pandas as pd, nbparallel as nbp
from nbparallel import tune
os.chdir({folder!r})
get_ipython().history_manager.enabled = False
def score(values): return float(values.sum())
def train(config):
    for step in range(3): yield {{'loss': score(data) * config['rate'] / (step + 1)}}
class Counter:
    def __init__(self): self.count = 0
    def add(self): self.count += 1; return self.count
data, frame, n = np.ones(500_000), pd.DataFrame({{'a': range(200)}}), 0
print(os.getpid(), nbp.init(num_cpus=2)['hub_pid'])
"""
_PLAIN = "%%remote --wait\nn += 1"
_ROUND = [
    _PLAIN,
    "data = np.random.rand(500_000)",
    "%%remote\nscaled = data * 2\nprint(score(scaled))",
    "%%remote\nframe['b'] = frame.a + score(scaled)",
    "assert len(frame.b) == 200",
    "%%remote --wait --out s for k in range(4)\nwide = data + k\ns = score(wide)",
    "%%parallel --wait\ntotals = []\nfor k in range(20):\n    totals.append(score(data[k:]))",
    "assert len(nbp.map(lambda k: data[k], range(1000))) == 1000",
    _PLAIN,
    "assert len(nbp.get([nbp.remote(score).remote(data) for _ in range(10)])) == 10",
    "%%remote --wait\nfor i in range(200): print(f'\\r{i}', end='')",
    "%%remote\nbroken = 1 / 0",
    "try: broken\nexcept ZeroDivisionError: broken = 0",
    "%%remote --wait --into runs for k in range(3)\ntop = float(data.max()) + k",
    "%actor counter = Counter()",
    "assert nbp.get(counter.add.remote()) == 1",
    _PLAIN,
    "assert len(nbp.apply(frame, lambda row: row.a + 1, axis=1)) == 200",
    "found = tune.run(train, config={'rate': tune.uniform(0, 1)}, num_samples=3, metric='loss', mode='min')",
    "%nbparallel status",
]
_REST = 12  # seconds, in which engines tidy up, spare ones retire, and ipykernel closes the pipes of ended threads
_WARM_UP = 0.25  # of the cells


def _reading(run: Run, kernel_pid: int, hub_pid: int, seconds: list[float]) -> dict[str, float]:
    time.sleep(_REST)
    hub = psutil.Process(hub_pid)
    groups = {"kernel": [psutil.Process(kernel_pid)], "hub": [hub], "engines": hub.children(recursive=True)}
    reading = {}
    for name, processes in groups.items():
        reading[f"{name}: MB"] = sum(process.memory_info().rss for process in processes) / 1e6
        reading[f"{name}: open files"] = sum(process.num_fds() for process in processes)
        reading[f"{name}: threads"] = sum(process.num_threads() for process in processes)
    reading["store: MB"] = float(run("store = nbp.status()['store']; print(store['used'] + store['spilled'])")[1]) / 1e6
    reading["a small cell: ms"] = statistics.median(seconds[-60:]) * 1000
    return reading


def main(cells: int = 2000) -> None:
    rounds, readings, seconds = cells // len(_ROUND), [], []
    with tempfile.TemporaryDirectory() as folder, kernel() as run:
        kernel_pid, hub_pid = map(int, run(_SET_UP.format(folder=folder))[1].split())
        for count in (int(rounds * _WARM_UP), rounds - int(rounds * _WARM_UP)):
            for source in itertools.chain.from_iterable([_ROUND] * count):
                took = run(source)[0]
                seconds += [took] * (source == _PLAIN)
            readings.append(_reading(run, kernel_pid, hub_pid, seconds))
    for name, warm in readings[0].items():
        last = readings[1][name]
        growth = f": {last / warm - 1:+.1%}" if warm else ""
        print(f"{name:22} {warm:8.1f} after the warm-up, {last:8.1f} at the end{growth}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
