"""The user's code that follows a search. It runs in the kernel, on the search's own thread."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ._checkpoint_folder import Checkpoint
from ._objective import Row
from ._plain import plain
from ._record import Record
from ._trial import Trial, as_offered


class Callback:
    """Subclass this. Each method is called with keywords, and an error in one ends the search."""

    def setup(self, **info: Any) -> None:
        """Before the first trial. `info` has `stop`, `num_samples` and `total_num_samples`."""

    def on_step_begin(self, iteration: int, trials: list[Trial], **info: Any) -> None:
        """At each turn of the search's loop, which `iteration` counts."""

    def on_step_end(self, iteration: int, trials: list[Trial], **info: Any) -> None:
        """After each turn."""

    def on_trial_start(self, iteration: int, trials: list[Trial], trial: Trial, **info: Any) -> None:
        """Also when it goes on after a pause or a failure."""

    def on_trial_restore(self, iteration: int, trials: list[Trial], trial: Trial, **info: Any) -> None:
        """It has been started from a checkpoint."""

    def on_trial_save(self, iteration: int, trials: list[Trial], trial: Trial, **info: Any) -> None:
        """It has saved a checkpoint."""

    def on_checkpoint(
        self, iteration: int, trials: list[Trial], trial: Trial, checkpoint: Checkpoint, **info: Any
    ) -> None:
        """The same, with the checkpoint."""

    def on_trial_result(self, iteration: int, trials: list[Trial], trial: Trial, result: Row, **info: Any) -> None:
        """What it sets in `result` is recorded, such as "done" or "should_checkpoint"."""

    def on_trial_complete(self, iteration: int, trials: list[Trial], trial: Trial, **info: Any) -> None:
        """It has finished, or been stopped."""

    def on_trial_recover(self, iteration: int, trials: list[Trial], trial: Trial, **info: Any) -> None:
        """It has failed, and will be tried again."""

    def on_trial_error(self, iteration: int, trials: list[Trial], trial: Trial, **info: Any) -> None:
        """It has failed for good, or been cancelled."""

    def on_experiment_end(self, trials: list[Trial], **info: Any) -> None:
        """The search has ended, or been stopped."""


class LoggerCallback(Callback):
    """A callback with a logger's shorter methods."""

    def log_trial_start(self, trial: Trial) -> None: ...
    def log_trial_restore(self, trial: Trial) -> None: ...
    def log_trial_save(self, trial: Trial) -> None: ...
    def log_trial_result(self, iteration: int, trial: Trial, result: Row) -> None: ...
    def log_trial_end(self, trial: Trial, failed: bool = False) -> None: ...

    def on_trial_start(self, iteration: int, trials: list[Trial], trial: Trial, **info: Any) -> None:
        self.log_trial_start(trial)

    def on_trial_restore(self, iteration: int, trials: list[Trial], trial: Trial, **info: Any) -> None:
        self.log_trial_restore(trial)

    def on_trial_save(self, iteration: int, trials: list[Trial], trial: Trial, **info: Any) -> None:
        self.log_trial_save(trial)

    def on_trial_result(self, iteration: int, trials: list[Trial], trial: Trial, result: Row, **info: Any) -> None:
        self.log_trial_result(iteration, trial, result)

    def on_trial_complete(self, iteration: int, trials: list[Trial], trial: Trial, **info: Any) -> None:
        self.log_trial_end(trial, failed=False)

    def on_trial_error(self, iteration: int, trials: list[Trial], trial: Trial, **info: Any) -> None:
        self.log_trial_end(trial, failed=True)


class Callbacks:
    """Those of one search, as its driver calls them."""

    def __init__(self, callbacks: Sequence[Callback], record: Record) -> None:
        self._callbacks, self._record = callbacks, record
        self.iteration = 0

    def setup(self, **info: Any) -> None:
        for callback in self._callbacks:
            callback.setup(**info)

    def call(self, method: str, **info: Any) -> None:
        for callback in self._callbacks:
            getattr(callback, method)(iteration=self.iteration, trials=self._record.trials, **info)

    def on_result(self, trial: Trial, row: Row) -> Row:
        """The row with what they have set. Its config and id stay ours."""
        if not self._callbacks:
            return row
        result = as_offered(row)
        self.call("on_trial_result", trial=trial, result=result)
        if "done" not in row and not result.get("done"):
            result.pop("done", None)
        changes = {str(name): plain(value) for name, value in result.items() if name not in ("config", "trial_id")}
        return row | changes

    def on_save(self, trial: Trial) -> None:
        if self._callbacks and trial.checkpoint is not None:
            self.call("on_trial_save", trial=trial)
            self.call("on_checkpoint", trial=trial, checkpoint=Checkpoint(trial.checkpoint))

    def on_end(self, trial: Trial) -> None:
        self.call("on_trial_complete" if trial.status == "TERMINATED" else "on_trial_error", trial=trial)

    def finish(self) -> None:
        for callback in self._callbacks:
            callback.on_experiment_end(trials=self._record.trials)
