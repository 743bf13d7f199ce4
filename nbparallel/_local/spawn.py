"""Starting our own processes, and ending what is left of them."""

from __future__ import annotations

import contextlib
import json
import os
import signal
import sys
from collections.abc import Callable, Iterator
from typing import Any

# The path's last folder has the kernel's copy of this package, which must win over any other.
_BOOT = (
    "import importlib, json, sys, typing; path = json.loads(sys.argv[2]); "
    "sys.path[:] = path[-1:]; import nbparallel; sys.path[:] = path; "
    "__import__(sys.argv[1], fromlist=['main']).main(*sys.argv[3:])"
)


def import_path() -> list[str]:
    """The kernel's path, less the user's folders: a `random.py` there must not break the hub."""
    ours = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    script = os.path.dirname(os.path.abspath(sys.argv[0])) if sys.argv and sys.argv[0] else ""
    users = {"", ".", script}
    with contextlib.suppress(OSError):
        users.add(os.getcwd())
    entries = [entry for entry in sys.path if isinstance(entry, str)]
    return [*(entry for entry in entries if entry not in users or "-packages" in entry), ours]


def command(module: str, path: list[str], *arguments: object) -> list[str]:
    """Runs `module.main(*arguments)`. Start it in a folder of ours, since `-c` looks there first."""
    return [sys.executable, "-c", _BOOT, module, json.dumps(path), *map(str, arguments)]


def past_the_debugger() -> contextlib.AbstractContextManager[object]:
    """pydevd rewrites the arguments of a child Python, which would then wait for a debugger of its own."""
    pydevd = sys.modules.get("pydevd")
    return pydevd.skip_subprocess_arg_patch() if pydevd else contextlib.nullcontext()


def volunteer_for_oom() -> None:
    """When memory runs out, Linux is to end this process or its children, and not the notebook or the hub."""
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as file:
        file.write("1000")


def kill(pid: int, number: int = signal.SIGKILL) -> None:
    """A negative pid is a process group."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.kill(pid, number)


def kill_trees(is_root: Callable[[Any], bool]) -> int:
    """Kill the chosen `psutil.Process`es and their descendants, and return how many there were."""
    import psutil

    found = []
    for pid in psutil.pids():
        with contextlib.suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if pid != os.getpid() and is_root(process) and process.status() != psutil.STATUS_ZOMBIE:
                found += [process, *process.children(recursive=True)]
    for process in found:
        with contextlib.suppress(psutil.Error):
            process.kill()
    return len(found)


@contextlib.contextmanager
def letting_orphans_go(portable: bool) -> Iterator[None]:
    if not portable:
        adopt_orphans(False)
    try:
        yield
    finally:
        if not portable:
            adopt_orphans()


def adopt_orphans(adopts: bool = True) -> None:
    """On Linux, make this process the parent of any descendant whose own parent dies."""
    import ctypes

    set_child_subreaper = 36
    ctypes.CDLL(None).prctl(set_child_subreaper, int(adopts), 0, 0, 0)


def die_with_parent(parent: int) -> None:
    """On Linux. Its own children do not inherit this."""
    import ctypes

    set_parent_death_signal = 1
    ctypes.CDLL(None).prctl(set_parent_death_signal, signal.SIGKILL, 0, 0, 0)
    if os.getppid() != parent:
        os._exit(1)
