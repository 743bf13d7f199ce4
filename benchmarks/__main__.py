"""Runs nbparallel and its peers on the same work, each in a fresh process with 2 engines, and prints ratios."""

from __future__ import annotations

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from . import report
from .loopback import loopback_only
from .peers import PEERS
from .workloads import WORKLOADS

LIMITS = ["stored_once", "queue", "as_completed", "million", "engines", "busy_kernel"]
OTHERS = ["cells", "cell_cost", "cache", "loops", "panel", "tuning", "cluster"]
_STARTS = 3
_PATIENCE = 900  # seconds


def _parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    work = ["start", *WORKLOADS, *LIMITS]
    parser.add_argument("--peers", nargs="*", choices=list(PEERS), default=list(PEERS), help="default: all")
    parser.add_argument("--work", nargs="*", choices=work, default=work, help="default: all")
    parser.add_argument("--also", nargs="+", choices=OTHERS, default=[], help="other parts' benchmarks, run last")
    parser.add_argument("--scale", type=float, default=1, help="shrinks every size; 0.01 only shows that all runs")
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    options = parser.parse_args()
    if not 0.01 <= options.scale <= 10:
        parser.error("--scale must be between 0.01 and 10")
    return options


class Runner:
    def __init__(self, scale: float) -> None:
        self._scale = scale
        self.failures = 0

    def python(self, label: str, *arguments: str, quiet: bool = True) -> bool:
        print(f"{label} ...", file=sys.stderr)
        # A file, since a pipe would stay open for as long as any process that a peer leaves behind.
        with tempfile.TemporaryFile("w+") as log:
            streams = {"stdout": log, "stderr": log} if quiet else {}
            try:
                command, root = [sys.executable, *arguments], Path(__file__).parents[1]
                subprocess.run(command, cwd=root, timeout=_PATIENCE, check=True, **streams)
            except subprocess.SubprocessError as error:
                log.seek(0)
                print(f"{log.read()[-3000:]}\n{label} FAILED: {error}", file=sys.stderr)
                self.failures += 1
                return False
        return True

    def figures(self, module: str, subject: str, *names: str) -> report.Figures:
        with tempfile.NamedTemporaryFile("r") as file:
            ran = self.python(subject, "-m", f"benchmarks.{module}", file.name, str(self._scale), subject, *names)
            return json.load(file) if ran else {}


def main() -> int:
    options = _parse()
    runner, by_peer = Runner(options.scale), {}
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # installed packages have their bytecode
    with loopback_only():
        for peer in options.peers:
            figures = by_peer[peer] = {}
            if {"start", *WORKLOADS} & set(options.work):
                figures.update(runner.figures("workloads", peer, *options.work))
            if figures and "start" in options.work and options.scale >= 1:
                runs = [figures, *(runner.figures("workloads", peer) for _ in range(_STARTS - 1))]
                figures["start"] = statistics.median(run["start"] for run in runs if run)
            for limit in [name for name in LIMITS if name in options.work and peer == "nbparallel"]:
                figures.update(runner.figures("limits", limit))
        print(f"\nPython {platform.python_version()}, {platform.platform()}, {os.cpu_count()} CPUs")
        print("Dask and ipyparallel get a tenth and a twentieth of each burst.")
        if options.scale != 1:
            print(f"All sizes are scaled by {options.scale:g}, so the labels and targets do not apply.")
        print(f"\n{report.render(by_peer)}\n", flush=True)
        if options.json:
            options.json.write_text(json.dumps(by_peer, indent=1))
        for name in options.also:
            runner.python(name, "-c", f"from benchmarks.{name} import main; main()", quiet=False)
    return 1 if runner.failures else 0


if __name__ == "__main__":
    sys.exit(main())
