"""What a trainable calls while it runs."""

from __future__ import annotations

import contextlib
import math
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from typing import Any, Protocol

from ..exceptions import NbparallelWarning
from . import _checkpoints
from ._checkpoints import OBJECT_FILE, Files
from ._messages import Assignment
from ._objective import BARE


class Stint(Protocol):
    """One stretch of a trial on one engine, as its trainable sees it."""

    assignment: Assignment

    def report(self, metrics: dict[str, Any]) -> None: ...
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
    """Record a result, as a dictionary or as keywords, and wait for the verdict. A stopped trial ends here."""
    if isinstance(more.get("metrics"), Mapping) and metrics is None:
        metrics = more.pop("metrics")
    if "checkpoint" in more and isinstance(metrics, Mapping) and more.pop("checkpoint") is not None:
        raise TypeError("report() takes no checkpoint. Call tune.save_checkpoint(state) just before it.")
    if current is None:
        warnings.warn("tune.report() records nothing outside a trial of tune.run().", NbparallelWarning, stacklevel=2)
    else:
        current.report({**({} if metrics is None else as_metrics(metrics)), **more})


def save_checkpoint(obj: object) -> None:
    """Save the state after this step, to go on from after a failure, a pause or a restart."""
    if current is not None:
        current.save({OBJECT_FILE: _checkpoints.to_pickle(obj, "checkpoint")})


def get_checkpoint() -> Any:
    """The state to go on from, or None to start from the beginning. For files, it is their folder."""
    files = current.open_checkpoint() if current else None
    if current is None or files is None:
        return None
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
        raise RuntimeError(f"tune.{caller}() works only inside a trial of tune.run().")
    return current


def get_trial_dir() -> str:
    """The folder for this trial's own files. The working folder stays the notebook's."""
    return _stint("get_trial_dir").own_folder()


def get_trial_id() -> str:
    return _stint("get_trial_id").assignment.trial_id
