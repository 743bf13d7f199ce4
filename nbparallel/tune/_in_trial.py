"""What a trainable calls while it runs."""

from __future__ import annotations

import contextlib
import math
import os
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Protocol

from ..exceptions import NbparallelWarning
from . import _checkpoints, _ledger
from ._checkpoint_folder import Checkpoint
from ._checkpoints import FOLDER_MARK, OBJECT_FILE, Files
from ._messages import Assignment
from ._objective import BARE
from ._resources import PlacementGroupFactory


class Stint(Protocol):
    """One stretch of a trial on one engine, as its trainable sees it."""

    assignment: Assignment

    def report(self, metrics: dict[str, Any], files: Files | None = None) -> None: ...
    def save(self, files: Files) -> None: ...
    def open_checkpoint(self) -> Files | None: ...
    def checkpoint_folder(self) -> str | None: ...
    def own_folder(self) -> str: ...


current: Stint | None = None  # a global, so that a framework's callback threads find it too


def as_metrics(value: Any) -> dict[str, Any]:
    if isinstance(value, Mapping):
        return dict(value)
    return dict(value._asdict()) if hasattr(value, "_asdict") else {BARE: value}


def step_seconds(reported: object, measured: float) -> float:
    return reported if isinstance(reported, int | float) and math.isfinite(reported) else measured


def report(metrics: Any = None, /, **more: Any) -> None:
    """Record a result, as a dictionary or as keywords, and wait for the verdict. A stopped trial ends here.

    `checkpoint=Checkpoint.from_directory(folder)` saves the state after this step.
    """
    if isinstance(more.get("metrics"), Mapping) and metrics is None:
        metrics = more.pop("metrics")
    is_saved = isinstance(metrics, Mapping) or isinstance(more.get("checkpoint"), Checkpoint)  # or else a metric
    checkpoint = more.pop("checkpoint", None) if is_saved else None
    if not isinstance(checkpoint, Checkpoint | None):
        raise TypeError(f"report()'s checkpoint must be tune.Checkpoint.from_directory(folder), not {checkpoint!r}.")
    if current is None:
        warnings.warn("tune.report() records nothing outside a trial.", NbparallelWarning, stacklevel=2)
    else:
        row = {**({} if metrics is None else as_metrics(metrics)), **more}
        current.report(row, None if checkpoint is None else _files_of(checkpoint, current.assignment))


def _files_of(checkpoint: Checkpoint, assignment: Assignment) -> Files:
    with checkpoint.as_directory() as folder:
        is_trials = os.path.realpath(folder) == os.path.realpath(assignment.folder)  # so it holds earlier checkpoints
        return {**(_ledger.read_outputs if is_trials else _checkpoints.read_files)(Path(folder)), FOLDER_MARK: b""}


def save_checkpoint(obj: object) -> None:
    """Save the state after this step, to go on from after a failure, a pause or a restart."""
    if current is not None:
        current.save({OBJECT_FILE: _checkpoints.to_pickle(obj, "checkpoint")})


def get_checkpoint() -> Any:
    """The state to go on from, or None to start from the beginning.

    It is what was saved: an object, a `Checkpoint`, or for other files their folder.
    """
    files = current.open_checkpoint() if current else None
    if current is None or files is None:
        return None
    if FOLDER_MARK in files:
        return Checkpoint(current.checkpoint_folder() or "")
    return _checkpoints.object_in(files) if files.keys() == {OBJECT_FILE} else current.checkpoint_folder()


@contextlib.contextmanager
def checkpoint_dir(step: object = None) -> Iterator[str]:
    """An empty folder, whose files become the checkpoint when the `with` block ends. `step` is not needed."""
    with tempfile.TemporaryDirectory() as folder:
        yield folder
        if current is not None:
            current.save(_checkpoints.read_files(folder))


def _stint(caller: str) -> Stint:
    if current is None:
        raise RuntimeError(f"tune.{caller}() works only inside a trial.")
    return current


def get_trial_dir() -> str:
    """The folder for this trial's own files. Under `run`, the working folder stays the notebook's."""
    return _stint("get_trial_dir").own_folder()


def get_trial_id() -> str:
    return _stint("get_trial_id").assignment.trial_id


class TuneContext:
    """What a trial can ask about itself. Outside one, each answer is None, so a trainable can be tried by hand."""

    def get_trial_id(self) -> str | None:
        return current.assignment.trial_id if current else None

    def get_trial_name(self) -> str | None:
        return current.assignment.name if current else None

    def get_trial_dir(self) -> str | None:
        return current.own_folder() if current else None

    def get_experiment_name(self) -> str | None:
        return current.assignment.search if current else None

    def get_trial_resources(self) -> PlacementGroupFactory | None:
        return PlacementGroupFactory(current.assignment.bundles) if current else None


def get_context() -> TuneContext:
    return TuneContext()
