"""One trial, as the kernel knows it."""

from __future__ import annotations

import pickle
from pathlib import Path
from typing import Any, Literal, get_args

from ._checkpoints import FOLDER_MARK, OBJECT_FILE
from ._objective import Row
from ._space import Config, own_copy

Status = Literal["PENDING", "RUNNING", "PAUSED", "TERMINATED", "ERROR", "CANCELLED"]
STEP = "_step"  # a row's number in its trial, from 1. `training_iteration` may be the trainable's own.
_WORKING_DIR = "working_dir"


def public(row: Row) -> Row:
    return {name: value for name, value in row.items() if name != STEP}


def as_offered(row: Row) -> Row:
    """A copy for the user's code, with the "done" that each of Ray's results has."""
    offered: Row = own_copy(public(row))
    offered.setdefault("done", False)
    return offered


def with_totals(row: Row, previous: Row) -> Row:
    """With Ray's running sums, for a trainable that reports their parts."""
    totals = {}
    for counted in ("timesteps", "episodes"):
        part, total = row.get(f"{counted}_this_iter"), previous.get(f"{counted}_total")
        if isinstance(part, int | float):
            totals[f"{counted}_total"] = part + (total if isinstance(total, int | float) else 0)
        elif total is not None:
            totals[f"{counted}_total"] = total
    return row | {name: total for name, total in totals.items() if name not in row}


class Trial:
    """One config and what came of it."""

    PENDING, RUNNING, PAUSED, TERMINATED, ERROR, CANCELLED = get_args(Status)

    def __init__(self, index: int, folder: Path, config: Config) -> None:
        self.trial_id = folder.name
        self.trainable_name = ""
        self.config = config
        self.status: Status = "PENDING"
        self.error: str | None = None  # the traceback of its latest failure
        self._stopped_early: bool | None = False  # None if its folder does not say
        self._name = ""  # the user's, if any
        self._lost_rows = False  # whether its file lacks results that it once had
        self._index, self._folder = index, folder
        self._rows: list[Row] = []  # only appended to or replaced, as other threads read it
        self._memo: dict[str, Any] | None = None  # the searcher's
        self._exception: BaseException | None = None  # of `error`, in the kernel where it failed
        self._checkpoints: list[int] = []  # their steps, in order
        self._pauses = 0  # how many it has been let go on from
        self._released = 0  # the step at which the scheduler last let it go on from a pause
        self._inherited: Config | None = None  # its config from the next step on, with a donor's checkpoint

    @property
    def _steps(self) -> int:
        return int(self._rows[-1][STEP]) if self._rows else 0

    @property
    def _saved(self) -> int | None:
        """The step of its latest checkpoint."""
        return next(iter(self._checkpoints[-1:]), None)

    @property
    def _is_tuners(self) -> bool:
        return self.trial_id != self._folder.name

    @property
    def _workplace(self) -> Path:
        """Where its own files go. Programs for Ray give them names such as ours, so a Tuner keeps the two apart."""
        return self._folder / _WORKING_DIR if self._is_tuners else self._folder

    def _checkpoint_at(self, step: int) -> Path:
        return self._folder / f"checkpoint_{step:06}"

    @property
    def stopped_early(self) -> bool:
        """Whether the scheduler, or the end of the search, cut it short. Its status is then TERMINATED."""
        return bool(self._stopped_early) and self.status == "TERMINATED"

    @property
    def path(self) -> str:
        return str(self._folder)

    local_path = logdir = path  # Ray's names

    @property
    def results(self) -> list[Row]:
        return list(map(public, self._rows))

    @property
    def last_result(self) -> Row:
        return next(map(public, self._rows[-1:]), {})

    @property
    def checkpoint(self) -> str | None:
        """The folder of its latest checkpoint."""
        return None if self._saved is None else str(self._checkpoint_at(self._saved))

    def load_checkpoint(self) -> Any:
        """The state that it last saved. For a checkpoint of files, it is their folder."""
        if (folder := self.checkpoint) is None:
            raise FileNotFoundError(f"{self.trial_id} has saved no checkpoint. See tune.save_checkpoint().")
        file = Path(folder, OBJECT_FILE)
        is_object = file.exists() and not Path(folder, FOLDER_MARK).exists()
        return pickle.loads(file.read_bytes()) if is_object else folder

    def __str__(self) -> str:
        return self._name or (f"{self.trainable_name}_{self.trial_id}" if self._is_tuners else repr(self))

    def __repr__(self) -> str:
        return f"Trial({self.trial_id}: {self.status}, {self._steps} results)"
