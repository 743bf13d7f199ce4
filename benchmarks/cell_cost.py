"""What `%%remote` costs on real data, against the same cell run locally and against plain pickle.

Each case has a fresh kernel. Run some alone with `python -m benchmarks.cell_cost CASE...`.
"""

from __future__ import annotations

import contextlib
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from jupyter_client.manager import run_kernel

_PAUSE = 10  # seconds that a person takes between two cells
_RECORDS = "[{{'id': i, 'tags': ['a', str(i)]}} for i in range({})]"
_WIDE = "import pandas as pd\ndf = pd.DataFrame(np.random.rand(12_500_000, 10)).add_prefix('c')"
_PICKLE = """
import cloudpickle, time
start = time.perf_counter(); blob = cloudpickle.dumps({}); dumped = time.perf_counter(); cloudpickle.loads(blob)
print(dumped - start, time.perf_counter() - start); del blob
"""


class Case(NamedTuple):
    set_up: str
    cell: str  # it assigns `out`
    pickled: str = ""  # the name whose plain pickle is the yardstick


CASES = {
    "million_records": Case(f"rows = {_RECORDS.format(1_000_000)}", "out = len(rows)", "rows"),
    "returns_records": Case("", f"out = {_RECORDS.format(500_000)}", "out"),
    "frame_of_strings": Case(
        "import pandas as pd\ndf = pd.DataFrame({'s': [f'user {i}' for i in range(3_000_000)]}, dtype=object)",
        "out = len(df)",
        "df",
    ),
    "torch": Case(
        "import torch\nnet = torch.nn.Linear(8, 1); opt = torch.optim.SGD(net.parameters(), 0.1); x = torch.ones(4, 8)",
        "net(x).sum().backward(); opt.step(); out = float(net.bias.detach())",
    ),
    "sklearn": Case(
        "from sklearn.datasets import load_digits\nfrom sklearn.svm import SVC\nX, y = load_digits(return_X_y=True)",
        "out = SVC().fit(X, y).score(X, y)",
    ),
    "matmul": Case("m = np.random.rand(3500, 3500)", "out = float((m @ m)[0, 0])"),
    "array_1gb": Case("a = np.random.rand(125_000_000)", "out = float(a[:10].sum())"),
    "frame_1gb": Case(_WIDE, "out = float(df.c0.head().sum())"),
}

Run = Callable[[str], tuple[float, str]]  # a cell's seconds, and what it printed


@contextlib.contextmanager
def kernel() -> Iterator[Run]:
    with run_kernel(extra_arguments=["--log-level=ERROR"]) as client:

        def run(source: str) -> tuple[float, str]:
            shown, start = [], time.perf_counter()
            reply = client.execute_interactive(source, timeout=400, output_hook=shown.append, allow_stdin=True)
            assert reply["content"]["status"] == "ok", reply["content"]
            return time.perf_counter() - start, "".join(message["content"].get("text", "") for message in shown)

        run("%load_ext nbparallel\nimport time, numpy as np")
        yield run


def _held_and_ready(run: Run, cell: str) -> tuple[float, float]:
    held = run(cell)[0]
    return held, held + run("out is None")[0]


def _measure(case: Case) -> str:
    with kernel() as run:
        run(case.set_up)
        local = min(_held_and_ready(run, case.cell)[1] for _ in range(3))
        dumps, round_trip = map(float, run(_PICKLE.format(case.pickled or None))[1].split())
        run("%nbparallel start")
        time.sleep(_PAUSE)
        first, *later = (_held_and_ready(run, f"%%remote\n{case.cell}") for _ in range(4))
    held, ready = map(min, zip(*later, strict=True))
    text = f"local {local:.2f} s, first {first[1]:.2f} s, later {ready:.2f} s, kernel held {held:.2f} s"
    if case.pickled:
        text += f"; held {held / dumps:.2f} of dumps, ready {(ready - local) / round_trip:.2f} of a round trip"
    return text


def _statement() -> str:
    """On few and on many records, while an unrelated cell is going to change a list."""
    figures = []
    with kernel() as run:
        run(f"few, many, other = {_RECORDS.format(10)}, {_RECORDS.format(1_000_000)}, []\ndef use(rows): pass")
        run("%%remote\ntime.sleep(60); other.append(1)")
        for statement in ("n = len({})", "use({})"):
            for name in ("few", "many"):
                first, *later = (run(statement.format(name))[0] * 1000 for _ in range(21))
                figures.append(f"{statement.format(name)} first {first:.0f} ms, then {statistics.median(later):.0f} ms")
    return "; ".join(figures)


def _chain() -> str:
    """All links are submitted while the first is still running."""
    figures = []
    with kernel() as run:
        for links in (20, 100):
            run("import os\ngate = os.path.join(__import__('tempfile').mkdtemp(), 'open'); out = np.zeros(1000)")
            run("%%remote\nwhile not os.access(gate, os.F_OK): time.sleep(0.01)\nout = out + 1")
            seconds = sum(run("%%remote\nout = out + 1")[0] for _ in range(links))
            seconds += run("os.mkfifo(gate); out.sum(); os.remove(gate); os.rmdir(os.path.dirname(gate))")[0]
            figures.append(f"{links} links {seconds / links * 1000:.0f} ms each")
    return "; ".join(figures)


def main(*names: str) -> None:
    others = {"statement": _statement, "chain": _chain}
    print("A remote cell on real data. Later figures are the best of three.")
    for name in names or (*CASES, *others):
        print(f"  {name:17} {others[name]() if name in others else _measure(CASES[name])}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
