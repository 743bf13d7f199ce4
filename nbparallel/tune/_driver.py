"""The loop that runs a search. It has a thread of its own, so Stop never lands in the middle of a write."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import queue
import time
from collections import Counter, deque
from typing import Any

from .._refs import ObjectRef
from ..exceptions import ActorDiedError, RuntimeDiedError, TaskCancelledError
from . import _ledger
from ._constants import Constants
from ._launcher import Launcher
from ._messages import Assignment, Message, Outputs, Result, Saved, StartedOver
from ._policy import Policy
from ._record import Record
from ._screen import Screen
from ._spec import Spec
from ._trial import STEP, Status, Trial
from .schedulers._base import Verdict

_TICK = 0.25  # seconds


@dataclasses.dataclass
class _Stint:
    """A trial's task, from the kernel's side."""

    trial: Trial
    task: ObjectRef
    pause_due: bool = False
    verdict: Verdict = Verdict.CONTINUE  # anything else is final


class Driver:
    def __init__(
        self, spec: Spec, record: Record, policy: Policy, launcher: Launcher, constants: Constants, token: str
    ) -> None:
        self._spec, self._record, self._policy = spec, record, policy
        self._launcher, self._constants, self._token = launcher, constants, token
        self._needs_checkpoints = bool(spec.scheduler and spec.scheduler._needs_checkpoints)
        self._waiting: deque[Trial] = deque()
        self._stints: dict[int, _Stint] = {}
        self._numbers = itertools.count()
        self._failures: Counter[str] = Counter()
        self._first_error: BaseException | None = None
        self._stopping = False

    def request_stop(self) -> None:
        self._stopping = True
        self._launcher.ready.put(None)

    def run(self, screen: Screen) -> None:
        """Returns when the search is over or stopped, and raises what ended it otherwise."""
        try:
            for trial in self._policy.catch_up():
                self._end(trial)
            self._waiting.extend(trial for trial in self._record.trials if trial.status != "TERMINATED")
            for trial in self._waiting:
                trial.status = "PENDING"
            self._loop(screen)
        finally:
            self._launcher.close(stint.task for stint in self._stints.values())
            self._record.tasks = []
            for trial in self._record.trials:
                if trial.status in ("RUNNING", "PAUSED"):
                    trial.status = "PENDING"
        if not self._stopping:
            if self._first_error is not None and all(trial.status == "ERROR" for trial in self._record.trials):
                raise self._first_error
            if any(trial.status == "TERMINATED" or trial._rows for trial in self._record.trials):
                self._policy.check_metrics()

    def _loop(self, screen: Screen) -> None:
        launcher, exchange = self._launcher, None
        while not self._stopping and self._fill_slots():
            exchange = exchange or launcher.exchange([])
            screen.draw()
            ready = self._next_event(screen)
            if ready is None:
                return
            if why := launcher.runtime.ended:
                raise RuntimeDiedError(f"{why} The search {self._record.folder.name} can be continued.")
            if ready is not exchange:
                self._on_task_end(ready)
                continue
            try:
                questions = launcher.runtime.read(ready)
            except (TaskCancelledError, ActorDiedError):  # the whole search was cancelled, as from a panel
                self._cancel_all()
                return
            exchange = launcher.exchange([(number, self._answer(stint, text)) for number, stint, text in questions])

    def _next_event(self, screen: Screen) -> ObjectRef | None:
        """A call that has ended, or None if the search is to stop."""
        while True:
            screen.tell_panel()
            with contextlib.suppress(queue.Empty):
                return self._launcher.ready.get(timeout=_TICK)

    def _cancel_all(self) -> None:
        self._stopping = True
        for stint in self._stints.values():
            if stint.verdict != Verdict.STOP:
                _ledger.set_status(stint.trial, "CANCELLED")

    def _fill_slots(self) -> bool:
        """False when nothing is left to do."""
        while len(self._stints) < self._launcher.slots() and not self._stopping:
            if self._waiting:
                self._resume(self._waiting.popleft())
            elif born := self._policy.next_trial():
                trial = _ledger.create(self._record.folder, *born, self._constants)
                self._record.by_index[trial._index] = trial
                self._start(trial)
            elif self._stints or not self._release_paused():
                break
        self._record.tasks = [stint.task for stint in self._stints.values()]
        return bool(self._stints)

    def _resume(self, trial: Trial) -> None:
        _ledger.rewind(trial)
        if self._policy.on_rewind(trial):
            trial.status = "PAUSED"
        else:
            self._start(trial)

    def _start(self, trial: Trial) -> None:
        spec, number = self._spec, next(self._numbers)
        seconds = sum(row.get("time_this_iter_s", 0) for row in trial._rows)
        config = trial.config if trial._inherited is None else trial._inherited
        assignment = Assignment(
            stint=number,
            trial_id=trial.trial_id,
            config=self._constants.detach(config),
            steps=trial._saved or 0,
            seconds=seconds,
            checkpoint=_ledger.checkpoint_to_resume(trial),
            folder=trial.path,
            token=self._token,
            log_sys_usage=spec.log_sys_usage,
            checkpoint_freq=spec.checkpoint_freq,
        )
        self._stints[number] = _Stint(trial, self._launcher.start(assignment))
        trial.status = "RUNNING"

    def _release_paused(self) -> bool:
        paused = {trial.trial_id: trial for trial in self._record.trials if trial.status == "PAUSED"}
        for trial_id, donor, config in self._policy.on_all_paused(list(paused.values())):
            _ledger.inherit(paused[trial_id], paused[donor], config, self._constants)
        for trial in paused.values():
            trial._released = trial._steps
            _ledger.set_status(trial, "PENDING")
        self._waiting.extend(paused.values())
        return bool(paused)

    def _answer(self, number: int, message: Message) -> Any:
        stint = self._stints.get(number)
        if stint is None:  # its task ended while the message was on its way
            return Verdict.STOP
        trial = stint.trial
        if isinstance(message, Outputs):
            return _ledger.read_outputs(trial) if message.files is None else _ledger.write_outputs(trial, message.files)
        if isinstance(message, Result):
            self._on_result(stint, message)
        elif isinstance(message, Saved):
            _ledger.add_checkpoint(trial, message.checkpoint)
        elif isinstance(message, StartedOver):
            self._refuse(f"{self._spec.title} does not read its own. Call tune.get_checkpoint() at its start.")
            _ledger.rewind(trial, to_start=True)
            self._policy.on_rewind(trial)
        else:
            self._launcher.runtime.cancel(stint.task, "force", recursive=True)
        can_resume = self._spec.is_class or trial._saved == trial._steps  # a class saves when it is told to
        if stint.pause_due and can_resume and stint.verdict == Verdict.CONTINUE:
            stint.verdict = Verdict.PAUSE
        return stint.verdict

    def _on_result(self, stint: _Stint, result: Result) -> None:
        trial = stint.trial
        config = trial.config if trial._inherited is None else trial._inherited
        row = {**result.row, "timestamp": time.time(), "trial_id": trial.trial_id, STEP: result.step, "config": config}
        _ledger.add_row(trial, row, result.checkpoint, self._constants)
        verdict = self._policy.on_result(trial, row)
        if verdict == Verdict.STOP:
            stint.verdict = verdict
            self._end(trial)
        elif verdict == Verdict.PAUSE:
            if stint.pause_due and trial._saved is None:
                self._refuse_unsaved()
            stint.pause_due = True

    def _refuse(self, reason: str) -> None:
        if self._needs_checkpoints:
            raise ValueError(f"{type(self._spec.scheduler).__name__} needs checkpoints, but {reason}")

    def _refuse_unsaved(self) -> None:
        self._refuse(
            f"{self._spec.title} has saved none. Call tune.save_checkpoint(state) at least once in each "
            "perturbation_interval, and tune.get_checkpoint() at the start."
        )

    def _end(self, trial: Trial, status: Status = "TERMINATED") -> None:
        trial.error = trial.error if status == "ERROR" else None
        _ledger.set_status(trial, status)
        self._policy.on_end(trial)

    def _on_task_end(self, task: ObjectRef) -> None:
        number = next(number for number, stint in self._stints.items() if stint.task is task)
        stint = self._stints.pop(number)
        trial = stint.trial
        try:
            self._launcher.runtime.read(task)
        except TaskCancelledError:
            if stint.verdict == Verdict.CONTINUE:  # otherwise it was told to end, and would not
                self._end(trial, "CANCELLED")
                return
        except Exception as error:
            if isinstance(error, ActorDiedError) and self._launcher.has_lost_relay():
                self._stints[number] = stint
                self._cancel_all()
            else:
                self._on_failure(stint, error)
            return
        if stint.verdict == Verdict.PAUSE:
            trial.status = "PAUSED"
            return
        if self._needs_checkpoints and trial._steps > 1 and all(t._saved is None for t in self._record.trials):
            self._refuse_unsaved()
        if stint.verdict == Verdict.CONTINUE:
            self._end(trial)

    def _on_failure(self, stint: _Stint, error: Exception) -> None:
        trial = stint.trial
        _ledger.add_error(trial, getattr(error, "traceback_str", None) or f"{type(error).__name__}: {error}")
        self._first_error = self._first_error or error
        self._failures[trial.trial_id] += 1
        if stint.verdict == Verdict.STOP:  # its results stand, though its clean-up failed
            _ledger.set_status(trial, "TERMINATED")
        elif 0 <= self._spec.max_failures < self._failures[trial.trial_id]:
            self._end(trial, "ERROR")
        else:
            _ledger.set_status(trial, "PENDING")
            self._waiting.append(trial)
