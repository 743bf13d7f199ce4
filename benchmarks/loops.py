"""`%%parallel`, `map` and `apply` in a real kernel, beside the tools that people use for them.

The contenders take turns, and each time is the median of its rounds. The ratio to the best peer is taken within each
round, since a machine's speed drifts. Every result is checked against the serial one. "By hand" is slices of the
frame on a forked pool. Run some alone with `python -m benchmarks.loops RACE...`.
"""

from __future__ import annotations

import statistics
import sys
from typing import NamedTuple

from .cell_cost import Run, kernel

_ROUNDS = 15
_SET_UP = """
import multiprocessing, joblib, mpire, pandas as pd, nbparallel as nbp
def tiny(x): return x * x
def uneven(x): return sum(range(40_000 if x < 3600 else 600_000))
def metered(x):
    end = time.thread_time() + (0.0006 if x < 3600 else 0.009)
    while time.thread_time() < end: sum(range(300))
    return x
def row(r): return sum(range(1500)) + r.a * r.b
def group(g): return g.a.rolling(5).mean().max() + g.b.median()
rng = np.random.default_rng(0)
df = pd.DataFrame({'a': rng.random(60_000), 'b': rng.random(60_000)})
big = pd.DataFrame({'k': rng.integers(4000, size=4_000_000), 'a': rng.random(4_000_000), 'b': rng.random(4_000_000)})
def pool_map(f, items):
    with multiprocessing.get_context('fork').Pool(2) as pool: return pool.map(f, items)
def mpire_map(f, items):
    with mpire.WorkerPool(2) as pool: return pool.map(f, items)
def joblib_map(f, items): return joblib.Parallel(2)(map(joblib.delayed(f), items))
def rows_from(i): return df.iloc[i : i + 7500].apply(row, axis=1)
def groups_from(i): return big[big.k // 2000 == i].groupby('k').apply(group)
nbp.init(num_cpus=2)
"""


class Race(NamedTuple):
    serial: str
    peers: dict[str, str]
    ours: str


def _maps(arguments: str) -> dict[str, str]:
    return {name: f"out = {name}_map({arguments})" for name in ("pool", "mpire", "joblib")}


def _loop(function: str) -> Race:
    loop = f"out = []\nfor x in range(4000):\n    out.append({function}(x))"
    return Race(loop, _maps(f"{function}, range(4000)"), f"%%parallel --wait\n{loop}")


RACES = {
    "map": Race(
        "out = [tiny(x) for x in range(200_000)]",
        _maps("tiny, range(200_000)"),
        "out = nbp.map(tiny, range(200_000), progress=False)",
    ),
    "uneven": _loop("uneven"),
    "metered": _loop("metered"),  # its items take a set CPU time, whatever the machine's speed is just then
    "rows": Race(
        "out = df.apply(row, axis=1)",
        {"by hand": "out = pd.concat(pool_map(rows_from, range(0, 60_000, 7500)))"},
        "out = nbp.apply(df, row, axis=1)",
    ),
    "groups": Race(
        "out = big.groupby('k').apply(group)",
        {"by hand": "out = pd.concat(pool_map(groups_from, range(2)))"},
        "out = nbp.apply(big.groupby('k'), group)",
    ),
}


def _race(run: Run, race: Race) -> str:
    run(f"{race.serial}\nexpected = list(out)")
    cells = {"serial": race.serial, **race.peers, "ours": race.ours}
    times: dict[str, list[float]] = {name: [] for name in cells}
    for _ in range(_ROUNDS):
        for name, cell in cells.items():
            run("out = None")
            times[name].append(run(cell)[0])
            run("assert list(out) == expected")
    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    best = min(race.peers, key=medians.__getitem__)
    low, ratio, high = statistics.quantiles(ours / peer for ours, peer in zip(times["ours"], times[best], strict=True))
    listed = ", ".join(f"{name} {seconds:.3f} s" for name, seconds in medians.items())
    return f"{listed}; {ratio:.3f} of the best peer (quartiles {low:.3f} and {high:.3f})"


def main(*names: str) -> None:
    print(f"Loops on 2 engines. Figures are medians of {_ROUNDS} rounds.")
    with kernel() as run:
        run(_SET_UP)
        for name in names or RACES:
            print(f"  {name:7} {_race(run, RACES[name])}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
