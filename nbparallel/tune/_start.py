"""Opening a search's folder, and setting its driver going."""

from __future__ import annotations

import secrets
import sys
import threading
import time
import traceback
from pathlib import Path

from .._api import frontend
from .._notebook import attachment
from .._notebook.live import Live
from .._runtime import Runtime
from . import _folder, _ledger, _view
from ._constants import Constants
from ._driver import Driver
from ._folder import Header
from ._launcher import Launcher
from ._objective import Objective
from ._policy import Policy
from ._record import Record
from ._spec import Spec, check_same

_REDRAW_PERIOD = 0.5  # seconds
running: dict[Path, Record] = {}  # in this process, by resolved folder


def _continued(folder: Path, new: Header, spec: Spec, allow_changes: bool) -> Header:
    """The header to go on with. An error if the folder holds the results of another search."""
    if not (folder / _folder.HEADER_FILE).exists():
        return new
    old = _folder.read_header(folder)
    record = Record(folder, Objective(), 0, _ledger.read_all(folder))
    ignore = {"trainable", "settings"} if allow_changes else set()
    if allow_changes and old.python != new.python and old.space == new.space:
        ignore.add("space")
    if not set(old.needs) <= set(record.reported):  # a misspelt metric, which has decided nothing
        ignore.add("settings")
    try:
        check_same(old, new, folder, ignore)
        if spec.seed not in (None, old.seed):
            raise ValueError(
                f"The search in {folder} ran with seed={old.seed}, not {spec.seed}. "
                "Leave out seed to continue it, or choose another name."
            )
    except ValueError:
        if record.reported or any(map(_ledger.read_outputs, record.trials)):
            raise
        _folder.remove_trials(folder)  # it came to nothing, as after a slip in the trainable
        return new
    new.seed = old.seed
    return new


class _Screen:
    """Where a search shows itself: the cell that started it, or the terminal."""

    def __init__(self, record: Record, verbose: bool) -> None:
        self._record, self._verbose = record, verbose
        self.notebook = attachment.attach()
        self.cell = self.notebook.outputs.fork() if self.notebook else None
        self._live = Live(self.cell, _REDRAW_PERIOD) if self.cell and verbose else None

    def origin(self, runtime: Runtime) -> int:
        if self.notebook is None or self.cell is None:
            return frontend.chosen_origin.get()
        return self.notebook.session.router.announce(self.cell, runtime)

    def draw(self, final: bool = False) -> None:
        if self._live is not None:
            self._live.show(lambda: _view.bundle([self._record], self._record.goal), final)
        elif final and self._verbose:
            print(_view.bundle([self._record], self._record.goal)["text/plain"])

    def finish(self, in_background: bool) -> None:
        record = self._record
        self.draw(final=True)
        lines = [] if self._verbose or record.failure else _view.failures(record.trials)
        if record.failure is not None and in_background:
            cause = getattr(record.failure, "traceback_str", "") or traceback.format_exception_only(record.failure)[-1]
            lines.append(f"The search {record.folder.name} has ended: {cause.rstrip()}")
        if text := "".join(f"nbparallel: {line}\n" for line in lines):
            self.cell.write("stderr", text) if self.cell else sys.stderr.write(text)


def start(spec: Spec, parent: Path, name: str | None, verbose: bool, wait: bool, allow_changes: bool) -> Record:
    constants = Constants(spec.config, spec.scheduler and spec.scheduler._space(), spec.searched)
    launcher = Launcher(spec, constants)
    header = spec.header(secrets.randbits(32) if spec.seed is None else spec.seed)
    stem = "".join(letter for letter in spec.title if letter.isalnum() or letter == "_")
    folder = parent / name if name else _folder.claim(parent, f"{stem}_{time.strftime('%Y-%m-%d_%H-%M-%S')}")
    lock = _folder.Lock(folder)
    try:
        header = _continued(folder, header, spec, allow_changes)
        record = Record(folder, spec.goal, spec.total, _ledger.read_all(folder, constants))
        driver = Driver(spec, record, Policy(spec, record, header.seed), launcher, constants, lock.token)
        _folder.write_header(folder, header)
        screen, record.active = _Screen(record, verbose), True
        screen.draw()
        origin = screen.origin(launcher.runtime)
    except BaseException:
        lock.release()
        raise
    key = folder.resolve()
    claim = threading.Lock()  # on the one call of `drive` that counts

    def drive() -> None:
        if not claim.acquire(blocking=False):
            return
        frontend.chosen_origin.set(origin)
        try:
            driver.run(screen.draw)
        except BaseException as error:
            record.failure = error
        try:
            record.request_stop = lambda: None  # lets go of the driver, and so of what it has stored
            record.active = False
            running.pop(key, None)
            lock.release()
            screen.finish(in_background=not wait)
        finally:
            record.ended.set()

    def set_going() -> None:
        threading.Thread(target=drive, name="nbparallel-search", daemon=True).start()

    try:
        record.request_stop, running[key] = driver.request_stop, record
        record.ended.clear()
        set_going()
    except KeyboardInterrupt:  # `Thread.start` waits, so Stop can land before or after the thread exists
        driver.request_stop()
        set_going()
        record.ended.wait()
        raise
    return record
