"""A hit of `%%remote --cache`, against one of `joblib.Memory` in the same kernel."""

from __future__ import annotations

import statistics
import tempfile

from .cell_cost import Run, kernel

_SET_UP = """
import os, joblib
os.environ['NBPARALLEL_CACHE_DIR'] = {folder!r} + '/ours'
def work(a): return a + 1
remembered = joblib.Memory({folder!r} + '/joblib', verbose=0).cache(work)
"""
_OURS, _JOBLIB = "%%remote --cache --wait\nout = work(a)", "out = remembered(a)"


def _median(run: Run, source: str, rounds: int) -> float:
    """The first run is the miss."""
    seconds = []
    for _ in range(rounds + 1):
        run("out = None")
        seconds.append(run(source)[0])
    return statistics.median(seconds[1:])


def main() -> None:
    print("A hit in the cell cache, median")
    with tempfile.TemporaryDirectory() as folder, kernel() as run:
        run(_SET_UP.format(folder=folder))
        for label, size, rounds in (("10 numbers", 10, 100), ("1 GB in and 1 GB out", 125_000_000, 5)):
            run(f"a = np.random.rand({size})")
            ours, theirs = _median(run, _OURS, rounds), _median(run, _JOBLIB, rounds)
            print(f"  {label:21} {ours * 1000:,.0f} ms, joblib {theirs * 1000:,.0f} ms: {ours / theirs:.2f} of it")
        listed = run("%nbparallel cache")[1]
        assert listed.startswith("2 entries"), listed


if __name__ == "__main__":
    main()
