"""The options and commands by which long work is kept: `--cache`, `--detach`, `stop`, `recover`, `cache` and `jobs`.

The cache's modules are imported only here, and late, so that a notebook which does not use them pays nothing.
"""

from __future__ import annotations

import ast
import contextlib
import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

from IPython.core.error import UsageError

from ... import _reports, _runtime, _words
from ..._api import frontend, lifecycle
from ..._execution import jobs
from ..._execution.asking import Line
from ...exceptions import NbparallelError
from ..cells import reaching
from ..cells.graph import State
from ..cells.remote_cell import RemoteCell
from ..session import Session
from . import arguments

if TYPE_CHECKING:
    from ..cache.folder import Folder
    from ..cache.policy import Caching

_LIMIT = "10GB"
_MOST_ROWS = 40
_PATIENCE = 5.0  # seconds for a job to end


def _folder() -> Folder:
    from ..cache import policy

    text = os.environ.get("NBPARALLEL_CACHE_SIZE") or _LIMIT
    try:
        return policy.folder_of(frontend.active.starting_folder(), arguments.size(text.replace(" ", "")))
    except ValueError as expected:
        raise UsageError(f"NBPARALLEL_CACHE_SIZE must be {expected}, not {text!r}.") from None


def _jobs() -> list[jobs.Job]:
    return jobs.find(jobs.cache_folder(frontend.active.starting_folder()))


# Options of `%%remote`


def caching_of(session: Session, found: dict[str, Any], tree: ast.Module, variables: tuple[str, ...]) -> Caching | None:
    flag = next((f"--{name}" for name in ("detach", "cache", "refresh") if name in found), None)
    if flag is None:
        return None
    from ..cache import policy

    _check(flag, found, is_sweep=bool(variables))
    folder, code = _folder(), policy.code_digest(tree)
    try:
        policy.make_secret(folder.secret_file)
        folder.create()
    except OSError as error:
        if "detach" in found:
            raise UsageError(f"--detach needs to write to {error.filename}: {error.strerror}.") from None
        if not folder.secret_file.exists():
            frontend.active.note(f"This cell runs without the cache, as {error.filename} cannot be written.")
            return None
    named = policy.named_variables(session.shell.history_manager.input_hist_raw)
    options = bool(found.get("gpus")), "refresh" in found, "detach" in found
    caching = policy.Caching(folder, code, session.outputs.latest.title, named, variables, *options)
    if caching.detaches:
        caching.incidental = policy.incidental_names(tree)
    return caching


def _check(flag: str, found: dict[str, Any], is_sweep: bool) -> None:
    if "on" in found:
        raise UsageError(f"{flag} cannot go with --on: the state of an actor or an engine is no part of a cache key.")
    if flag == "--detach" and (is_sweep or "timeout" in found):
        other = "a sweep. With --cache, a sweep keeps each finished point" if is_sweep else "--timeout"
        raise UsageError(f"--detach cannot go with {other}.")
    if _runtime.as_cluster(_runtime.current):
        raise UsageError(f"{flag} does not work on a cluster, whose nodes share no cache folder.")


def resources_of(found: dict[str, Any], caching: Caching | None) -> dict[str, Any]:
    """A cell must not wait for the very resources that its own job holds. It sees that job's GPUs."""
    asked = arguments.resources(found)
    if caching is None or not caching.detaches:
        return asked
    for job in _jobs():
        held = job.info.holding
        if job.info.code == caching.code and job.state() == "running" and held.gpus == found.get("gpus", 0):
            caching.unheld = asked
            variables = {"CUDA_VISIBLE_DEVICES": held.devices} if held.devices else {}
            return {"num_cpus": 0, "runtime_env": {"env_vars": variables}}
    return asked


# Commands


def cell_numbers(command: str, words: tuple[str, ...]) -> set[int]:
    """Empty for all."""
    numbers = {word.strip("[]") for word in words} - {"all"}
    if wrong := [word for word in numbers if not word.isdecimal()]:
        raise UsageError(f"%nbparallel {command} takes the numbers of cells, not {wrong[0]!r}.")
    return set(map(int, numbers))


def stop(session: Session, *words: str) -> None:
    numbers = cell_numbers("stop", words)
    session.dataflow.collect()
    cells = [remote for remote in session.dataflow.pending if not numbers or remote.cell.count in numbers]
    cells = [remote for remote in cells if remote.work.ending is None]
    try:
        late = reaching.stop(session.dataflow, cells)
    except NbparallelError as error:
        raise UsageError(str(error)) from None
    if stopped := [remote.label for remote in cells if remote not in late]:
        print(f"Stopped {_words.listed(stopped)}.")
    for remote in late:
        print(
            f"nbparallel: {remote.label} does not answer yet. It may be inside a long C call, have caught the "
            "interrupt, or have many points to skip. Its work arrives when it does end. "
            f"`%nbparallel cancel {remote.cell.count}` ends it now, and discards its work.",
            file=sys.stderr,
        )
    if not cells:
        print(f"{'None of those cells' if numbers else 'No remote cell'} is running.")


def recover(session: Session, *words: str) -> None:
    numbers, dataflow = cell_numbers("recover", words), session.dataflow
    if len(numbers) > 1:
        raise UsageError("%nbparallel recover takes the number of one cell.")
    dataflow.collect()
    failed = [dataflow.cells[cell.id] for cell in dataflow.graph.cells.values() if cell.state is State.FAILED]
    failed = [remote for remote in failed if not numbers or remote.cell.count in numbers]
    failed = [remote for remote in failed if remote.has_run and not remote.is_recovered]
    if not failed:
        subject = f"Cell [{min(numbers)}] has nothing" if numbers else "No failed cell has anything"
        raise UsageError(f"{subject} to recover. A failed cell's work is kept until it is run again, or restored.")
    remote = failed[-1]
    if not remote.remains:
        raise UsageError(f"Nothing of {remote.label} can be recovered: {remote.why_no_remains}.")
    names, missing = dataflow.recover(remote)
    print(f"Recovered {_words.listed(names) or 'no names'} from {remote.label}, as they were at its error.")
    if missing:
        print(f"nbparallel: {_words.listed(missing)} could not be brought back.", file=sys.stderr)


def cancel_jobs_of(cells: list[RemoteCell]) -> None:
    """Call it once their tasks are cancelled."""
    for remote in cells:
        with contextlib.suppress(OSError):
            line = remote.work.line
            followed = Path(line.path("job")).read_text() if isinstance(line, Line) else ""
            for job in (job for job in _jobs() if job.id == followed):
                job.cancel()
                remote.status.job_ended()


def cache(session: Session, *words: str) -> None:
    from ..cache.folder import Entry, Unusable

    folder = _folder()
    if words and words[0] != "clear":
        raise UsageError(f"%nbparallel cache takes nothing, `clear` or `clear ID ...`, not {' '.join(words)!r}.")
    rows = folder.rows()
    if words:
        _clear(folder, words[1:])
        return
    table = []
    for row in rows[:_MOST_ROWS]:
        try:
            summary = Entry(row.path, folder.secret).summary
            title, saves, age = summary.title, _words.duration(summary.seconds), _words.age(time.time() - summary.made)
        except (Unusable, OSError):
            title, saves, age = "(damaged, or not yours)", "", ""
        sizes = {"size": _words.size(row.size), "age": age, "used": f"{_words.age(time.time() - row.used)} ago"}
        table.append({"id": row.path.parent.name[:6], "code": title, "saves": saves, **sizes})
    total = _words.size(sum(row.size for row in rows))
    count = "1 entry" if len(rows) == 1 else f"{len(rows):,} entries"
    print(f"{count} · {total} of {_words.size(folder.limit)} · {folder.path}")
    if table:
        print(f"\n{_reports.text_table(table)}")
    if len(rows) > len(table):
        print(f"… and {len(rows) - len(table):,} more")


def _clear(folder: Folder, ids: tuple[str, ...]) -> None:
    rows = [row for row in folder.rows() if row.path.parent.name.startswith(ids or "")]
    if unknown := [id_ for id_ in ids if not any(row.path.parent.name.startswith(id_) for row in rows)]:
        raise UsageError(f"The cache has no entry {unknown[0]!r}.")
    if ids:
        folder.drop([row.path for row in rows])
    else:
        folder.clear()
    for job in _jobs():
        if job.state() == "finished" and job.info.key.startswith(ids or ""):
            job.mark("collected")
    print(f"Cleared {len(rows):,} from the cache, which frees {_words.size(sum(row.size for row in rows))}.")


def list_or_end_jobs(session: Session, *words: str) -> None:
    action, ids, found = words[0] if words else "", words[1:], _jobs()
    if action not in ("", "stop", "cancel"):
        raise UsageError(f"%nbparallel jobs takes nothing, `stop [ID ...]` or `cancel [ID ...]`, not {action!r}.")
    if unknown := set(ids) - {job.id for job in found} - {"all"}:
        raise UsageError(f"There is no job {min(unknown)!r}. `%nbparallel jobs` lists them.")
    found = [job for job in found if job.id in ids or set(ids) <= {"all"}]
    if not found:
        print("There are no detached jobs.")
    elif action:
        _end_jobs(found, keeps_work=action == "stop")
    else:
        print(_reports.text_table([_row(job) for job in found]))
        print("\nRun a job's cell again to join it, or to take its result.")
    if lifecycle.is_initialized() and not _runtime.as_cluster(_runtime.current):
        lifecycle.runtime().query("watch_jobs", folder=jobs.cache_folder(frontend.active.starting_folder()))


def _row(job: jobs.Job) -> dict[str, Any]:
    row = job.row()
    holds = _words.amounts({name: row[key] for name, key in (("CPU", "cpus"), ("GPU", "gpus")) if row[key]})
    is_running = row["state"] == "running"
    return {
        "job": job.id,
        "code": row["title"],
        "state": row["state"],
        "time": "" if row["seconds"] is None else _words.duration(row["seconds"]),
        "holds": holds if is_running else "",
        "pid": (str(job.info.pid) if job.is_here else f"{job.info.pid} on {job.info.host}") if is_running else "",
    }


def _end_jobs(found: list[jobs.Job], keeps_work: bool) -> None:
    found = [job for job in found if not keeps_work or job.state() == "running"]
    try:
        for job in found:
            job.stop() if keeps_work else job.cancel()
    except ProcessLookupError as error:
        raise UsageError(str(error)) from None
    deadline = time.monotonic() + _PATIENCE
    while any(job.is_alive() for job in found) and time.monotonic() < deadline:
        time.sleep(0.02)
    for job in found:
        if job.state() == "running":
            print(
                f"Job {job.id} does not answer yet. `%nbparallel jobs cancel {job.id}` ends it, and discards its work."
            )
        else:
            print(f"Stopped job {job.id}. Its cell gets what it had." if keeps_work else f"Cancelled job {job.id}.")
    if not found:
        print("No job is running.")
