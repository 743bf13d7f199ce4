"""`%nbparallel`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from IPython.core.error import UsageError
from IPython.display import display

from ... import _reports, _words
from ..._api import code, inspection, lifecycle
from ..._api.objects import get
from ..._panel import hosts
from .. import holders
from ..attachment import Notebook
from ..cells.graph import State
from ..session import Session
from . import actor, arguments, keeping, showing

_NOT_RUNNING = "No runtime is running. The first task or remote cell starts one, and so does `%nbparallel start`."
_MOST_ROWS = 20


def magic(notebook: Notebook, line: str) -> None:
    """Look at the runtime, and control it.

    %nbparallel start [--cpus N] [--gpus N] [--memory 8GB] [--address HOST:PORT]
    %nbparallel status             what runs, what waits, and why
    %nbparallel wait               wait for every remote cell, then raise the first failure
    %nbparallel show [N ...]       the output and state of these cells again, or of the latest with tasks
    %nbparallel stop [N ...]       interrupt these remote cells, or all, and keep what they have
    %nbparallel cancel [N ...]     cancel the work of these cells, or all work, and discard it
    %nbparallel recover [N]        bring in what a failed cell had at its error
    %nbparallel restore [NAME ...] take names' values from before the cell that failed to write them
    %nbparallel cache [clear [ID ...]]
    %nbparallel jobs [stop | cancel [ID ...]]
    %nbparallel memory             what is in the store, and what holds it
    %nbparallel free [NAME ...]    release refs that only `Out` or a traceback holds, and these variables
    %nbparallel logs [ENGINE] [--lines N]
    %nbparallel panel              show the panel in this cell
    %nbparallel shutdown
    """
    session = notebook.session
    command, rest = [*line.partition("#")[0].split(None, 1), "", ""][:2]
    command = command or "status"
    if command not in _COMMANDS:
        hint = _words.suggestion(command, list(_COMMANDS)) or f" Its commands are {', '.join(_COMMANDS)}."
        raise UsageError(f"%nbparallel has no command {command!r}.{hint}")
    act, options, takes_words = _COMMANDS[command]
    found: dict[str, Any] = {}
    words: list[str] = []
    while rest:
        more, rest = arguments.parse(f"%nbparallel {command}", rest, options)
        word, rest = [*rest.split(None, 1), "", ""][:2]
        found.update(more)
        words += filter(None, word.split(","))
    if words and not takes_words:
        raise UsageError(f"%nbparallel {command} does not understand {' '.join(words)!r}.")
    if command in ("status", "memory", "logs") and not lifecycle.is_initialized():
        print(_NOT_RUNNING)
    else:
        act(session, *words, **found)


def _start(session: Session, cpus: int | None = None, gpus: int | None = None, **more: Any) -> None:
    described = lifecycle.init(
        more.get("address"), num_cpus=cpus, num_gpus=gpus, object_store_memory=more.get("memory")
    )
    print(f"The runtime has {_words.amounts(described['resources'])}.")


def _status(session: Session) -> None:
    session.dataflow.collect()
    status = inspection.status()
    total, free = status["resources"]["total"], status["resources"]["available"]
    used = [f"{name} {n - free.get(name, 0):g} of {n:g}" for name, n in total.items() if "memory" not in name]
    print(" · ".join([*used, _store_line(status["store"])]))
    pending = session.dataflow.pending
    cells = [{"cell": f"[{r.cell.count}]", "code": r.cell.title, "state": r.status.present_activity()} for r in pending]
    counts = [
        {"task": name, **{key: states.get(key, 0) for key in ("waiting", "running", "finished", "failed", "cancelled")}}
        for name, states in status["task_counts"].items()
        if not name.startswith(("%%remote", "%%parallel ["))
    ]
    counts.sort(key=lambda row: not (row["waiting"] or row["running"]))
    reasons = {(t["name"], t["waiting_for"]): None for t in status["tasks"] if t["state"] == "waiting"}
    failed = session.dataflow.graph.unreadable()
    for section in (
        cells and _reports.text_table(cells),
        counts and _reports.text_table(counts, _MOST_ROWS),
        "\n".join(f"{name} is waiting for {reason}." for name, reason in list(reasons)[:_MOST_ROWS]),
        any(row["state"] != "dead" for row in status["actors"]) and actor.table(),
        failed and f"Not readable, because their cells failed or could not return them: {', '.join(failed)}",
    ):
        if section:
            print(f"\n{section}")


def _store_line(store: dict[str, int]) -> str:
    spilled = f", and {_words.size(store['spilled'])} on disk" if store["spilled"] else ""
    return f"store {_words.size(store['used'])} of {_words.size(store['capacity'])}{spilled}"


def _wait(session: Session) -> None:
    dataflow = session.dataflow
    dataflow.wait_for(dataflow.pending)
    if failures := dataflow.take_failures():
        failed = [r.label for r in failures if r.work.ending and r.work.ending.state is State.FAILED]
        skipped = [remote.label for remote in failures if remote.label not in failed]
        parts = [
            f"{_words.listed(failed)} failed." if failed else "",
            f"Not run: {_words.listed(skipped)}." if skipped else "",
        ]
        session.outputs.latest.write("stderr", f"nbparallel: {' '.join(filter(None, parts))}\n")
        raise failures[0].error_for()


def _cancel(session: Session, *words: str) -> None:
    counts = keeping.cell_numbers("cancel", words)
    cells = [remote for remote in session.dataflow.pending if not counts or remote.cell.count in counts]
    cells = [remote for remote in cells if remote.work.ending is None]
    session.dataflow.cancel(cells, "by %nbparallel cancel")
    keeping.cancel_jobs_of(cells)
    tasks = []
    if lifecycle.is_initialized():
        active = [task for task in inspection.status()["tasks"] if task["state"] in ("waiting", "running")]
        tasks = [task for task in active if not counts or task["cell"] in counts]
        origins = [cell.origin for cell in session.router.cells.values() if not counts or cell.count in counts]
        if tasks or counts:
            for origin in origins:
                lifecycle.runtime().cancel_origin(origin)
    session.dataflow.collect()
    numbers = sorted({*(remote.cell.count for remote in cells), *(task["cell"] for task in tasks if task["cell"])})
    print(
        f"Cancelled the work of {_words.listed(f'cell [{n}]' for n in numbers)}." if numbers else "Nothing is running."
    )


def _restore(session: Session, *names: str) -> None:
    session.dataflow.collect()
    restored = [name for name in session.dataflow.graph.unreadable() if not names or name in names]
    session.dataflow.restore(restored)
    for group in session.engines.values():
        restored += get([handle.restore.remote(names or None) for handle in group.handles])[0]
    if unknown := [name for name in names if name not in restored]:
        raise UsageError(f"{_words.listed(unknown)} does not come from a cell that failed.")
    print(
        f"{_words.listed(restored)}: as before the cell that failed."
        if restored
        else "No name comes from a failed cell."
    )


def _memory(session: Session) -> None:
    code.release_stale()
    status = inspection.status()
    names = holders.names_of_refs({**session.dataflow.namespace, **session.dataflow.names.aside})
    rows = []
    for row in status["objects"]:
        variables = names.get(int(row["id"], 16), [])
        holders_of_it = ["its variable"] if variables else []
        holders_of_it += [holder for holder in row["holders"] if holder != "kernel" or not variables]
        rows.append({
            "variable": _words.listed(variables),
            "cell": row["cell"] and f"[{row['cell']}]",
            "size": _words.size(row["size"]),
            "type": row["type"],
            "where": row["where"],
            "held by": ", ".join(holders_of_it),
        })  # fmt: skip
    print(f"{status['store']['objects']:,} objects · {_store_line(status['store'])}")
    if rows:
        print(f"\n{_reports.text_table(rows, _MOST_ROWS)}")
    if any(name[0] == "_" or name == holders.TRACEBACK for found in names.values() for name in found):
        print("\nIPython keeps cells' last values (_5) and the last traceback. `%nbparallel free` releases those.")


def _free(session: Session, *names: str) -> None:
    namespace = session.dataflow.namespace
    if unknown := [name for name in names if name not in namespace]:
        raise UsageError(f"There is no variable {unknown[0]!r} to free.")

    def stored() -> int:
        store = inspection.status()["store"] if lifecycle.is_initialized() else {}
        return int(store.get("used", 0) + store.get("spilled", 0))

    before = stored()
    for name in set(names):
        del namespace[name]
    code.release_stale()
    holders.release_hidden(session.shell)
    print(f"Freed {_words.size(max(0, before - stored()))}.")


def _logs(session: Session, *words: str, lines: int = 100) -> None:
    engine = None
    if words:
        named = {row["name"]: row["engine"] for row in inspection.status()["actors"]}
        engine = int(words[0]) if words[0].isdecimal() else named.get(words[0])
        if engine is None or words[1:]:
            raise UsageError(f"%nbparallel logs takes an engine's number or an actor's name, not {' '.join(words)!r}.")
    rows = lifecycle.runtime().query("log_lines", engine=engine, limit=lines)
    print("\n".join(f"[engine {row['engine']}] {row['text']}" for row in rows) or "No engine has printed anything.")


def _panel(session: Session) -> None:
    display(hosts.panel())


def _shutdown(session: Session) -> None:
    lifecycle.shutdown()


_START: dict[str, arguments.Converter] = {
    "--cpus": arguments.count,
    "--gpus": arguments.count,
    "--memory": arguments.size,
    "--address": str,
}
_COMMANDS: dict[str, tuple[Callable[..., None], dict[str, arguments.Converter], bool]] = {
    "start": (_start, _START, False),
    "status": (_status, {}, False),
    "wait": (_wait, {}, False),
    "show": (showing.show, {}, True),
    "stop": (keeping.stop, {}, True),
    "cancel": (_cancel, {}, True),
    "recover": (keeping.recover, {}, True),
    "cache": (keeping.cache, {}, True),
    "jobs": (keeping.list_or_end_jobs, {}, True),
    "restore": (_restore, {}, True),
    "memory": (_memory, {}, False),
    "free": (_free, {}, True),
    "logs": (_logs, {"--lines": arguments.positive}, True),
    "panel": (_panel, {}, False),
    "shutdown": (_shutdown, {}, False),
}
