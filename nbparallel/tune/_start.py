"""Opening a search's folder, and setting its driver going."""

from __future__ import annotations

import secrets
import threading
import time
from pathlib import Path

from .._api import frontend
from . import _folder, _ledger
from ._driver import Driver
from ._folder import Header
from ._launcher import Launcher
from ._policy import Policy
from ._record import Record
from ._screen import Screen
from ._spec import Spec

running: dict[Path, Record] = {}  # in this process, by resolved folder


def _check_same(old: Header, new: Header, folder: Path, ignore: set[str]) -> None:
    """Raise unless the sections of the digests, but for those to `ignore`, are alike."""
    for section in [section for section in new.digests if section not in ignore]:
        before, now = old.digests.get(section, {}), new.digests[section]
        changed = [name for name in {**now, **before} if before.get(name) != now.get(name)]
        if not changed:
            continue
        texts = [(old.space.get(n), new.space.get(n)) if section == "space" else (None, None) for n in changed]
        listed = [
            name if was == text else f"{name} was {was or 'absent'}, and is now {text or 'absent'}"
            for name, (was, text) in zip(changed[:5], texts, strict=False)
        ]
        advice = "To start afresh, choose another name or delete that folder. tune.load() reads the old results."
        if old.python != new.python:
            advice += f" It ran on Python {old.python}, so code cannot be compared."
        if section != "space" or old.python != new.python:
            advice += " If the old trials still hold, pass allow_changes=True to go on."
        have = "have" if section == "settings" else "has"
        raise ValueError(
            f"The {section} {have} changed since the search in {folder} ran: {'; '.join(listed)}. {advice}"
        )


def _continued(folder: Path, new: Header, spec: Spec, allow_changes: bool) -> Header:
    """The header to go on with. An error if the folder holds the results of another search."""
    if not (folder / _folder.HEADER_FILE).exists():
        return new
    old = _folder.read_header(folder)
    record = Record(folder, old, _ledger.read_all(folder))
    ignore = {"trainable", "settings"} if allow_changes else set()
    if allow_changes and old.python != new.python and old.space == new.space:
        ignore.add("space")
    if not set(old.needs) <= set(record.reported):  # a misspelt metric, which has decided nothing
        ignore.add("settings")
    try:
        _check_same(old, new, folder, ignore)
        if spec.seed not in (None, old.seed):
            raise ValueError(
                f"The search in {folder} ran with seed={old.seed}, not {spec.seed}. "
                "Leave out seed to continue it, or choose another name."
            )
    except ValueError:
        if record.reported or any(_ledger.outputs_of(trial) for trial in record.trials):
            raise
        _folder.remove_trials(folder)  # it came to nothing, as after a slip in the trainable
        return new
    new.seed = old.seed
    return new


def start(spec: Spec, parent: Path, name: str | None, verbose: bool, wait: bool, allow_changes: bool) -> Record:
    constants = spec.constants()
    launcher = Launcher(spec, constants)
    header = spec.header(secrets.randbits(32) if spec.seed is None else spec.seed)
    stem = "".join(letter for letter in spec.title if letter.isalnum() or letter == "_")
    folder = parent / name if name else _folder.claim(parent, f"{stem}_{time.strftime('%Y-%m-%d_%H-%M-%S')}")
    lock = _folder.Lock(folder)
    try:
        header = _continued(folder, header, spec, allow_changes)
        record = Record(folder, header, _ledger.read_all(folder, constants))
        driver = Driver(spec, record, Policy(spec, record, header.seed), launcher, constants, lock.token)
        _folder.write_header(folder, header)
        launcher.name = folder.name if folder.name.startswith(spec.title) else f"{spec.title} {folder.name}"
        screen, record.active = Screen(record, verbose, launcher.runtime, launcher.name), True
        screen.draw()
        record.is_on_screen = screen.is_in_this_cell
    except BaseException:
        lock.release()
        raise
    key = folder.resolve()
    claim = threading.Lock()  # on the one call of `drive` that counts

    def drive() -> None:
        if not claim.acquire(blocking=False):
            return
        frontend.chosen_origin.set(screen.origin)
        try:
            screen.tell_panel()
            driver.run(screen)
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
