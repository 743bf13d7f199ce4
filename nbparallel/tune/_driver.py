"""The loop that runs a search. It has a thread of its own, so Stop never lands in the middle of a write."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import queue
import time
from collections import Counter, deque

from .._refs import ObjectRef
from .._threads import take
from ..exceptions import ActorDiedError, RuntimeDiedError, TaskCancelledError
from . import _edits, _folder, _ledger, _naming
from ._callbacks import Callbacks
from ._checkpoints import Files
from ._constants import Constants
from ._launcher import Launcher
from ._messages import Assignment, Message, Outputs, Reply, Result, Saved, StartedOver
from ._policy import Policy
from ._record import Record
from ._screen import Screen
from ._spec import Spec
from ._trial import STEP, Status, Trial, with_totals
from .schedulers._base import Verdict

_TICK = 0.25  # seconds


@dataclasses.dataclass
class _Stint:
    """A trial's task, from the kernel's side."""

    trial: Trial
    task: ObjectRef
    pause_due: bool = False
    verdict: Verdict = Verdict.CONTINUE  # anything else is final
    is_cut: bool = False  # its trial was ended in the middle of a step, so what it reports comes too late


class Driver:
    def __init__(
        self, spec: Spec, record: Record, policy: Policy, launcher: Launcher, constants: Constants, token: str
    ) -> None:
        self._spec, self._record, self._policy = spec, record, policy
        self._launcher, self._constants, self._token = launcher, constants, token
        self._needs_checkpoints = bool(spec.scheduler and spec.scheduler._needs_checkpoints)
        self._waiting: deque[Trial] = deque()
        self._paused: set[Trial] = set()
        self._callbacks = Callbacks(spec.callbacks or (), record)
        self._stints: dict[int, _Stint] = {}
        self._numbers = itertools.count()
        self._failures: Counter[str] = Counter()
        self._first_error: BaseException | None = None
        self._stopping = False  # at once, to be continued
        self._is_over = False  # by a stopper or the time budget; the last trials are winding down

    def request_stop(self) -> None:
        self._stopping = True
        self._launcher.ready.put(None)

    def run(self, screen: Screen) -> None:
        """Returns when the search is over or stopped, and raises what ended it otherwise."""
        spec = self._spec
        try:
            self._callbacks.setup(stop=spec.stop, num_samples=spec.num_samples, total_num_samples=spec.total)
            self._take_up_trials()
            self._loop(screen)
        finally:
            self._launcher.close(stint.task for stint in self._stints.values())
            self._record.tasks = []
            for trial in self._record.trials:
                if trial.status in ("RUNNING", "PAUSED"):
                    trial.status = "PENDING"
        self._callbacks.finish()
        trials = self._record.trials
        have_all_failed = not self._stopping and all(trial.status == "ERROR" for trial in trials)
        if self._first_error is not None and spec.raises and (have_all_failed or spec.fail_fast):
            raise self._first_error
        has_finished = any(trial.status == "TERMINATED" and not trial.stopped_early for trial in trials)
        if not self._stopping and (has_finished or (not self._is_over and any(trial._rows for trial in trials))):
            self._policy.check_metrics()

    def _take_up_trials(self) -> None:
        """Those that are on disk."""
        resume = self._spec.resume
        for trial in self._record.trials:
            trial.trainable_name = self._spec.title
            if trial.status == "ERROR" and resume.errored == "restart":
                _ledger.rewind(trial, to_start=True)
        for trial in self._policy.catch_up():
            self._end(trial)
        for trial in filter(self._policy.is_to_run, self._record.trials):
            if resume.unfinished or trial.status == "ERROR":
                trial.status = "PENDING"
                self._waiting.append(trial)
            else:
                self._cut_short(trial)

    def _loop(self, screen: Screen) -> None:
        launcher, callbacks, exchange = self._launcher, self._callbacks, None
        while not self._stopping and self._fill_slots():
            exchange = exchange or launcher.exchange([])
            screen.draw()
            ready = self._next_event(screen)
            if ready is None:
                return
            if why := launcher.runtime.ended:
                raise RuntimeDiedError(f"{why} The search {self._record.folder.name} can be continued.")
            callbacks.call("on_step_begin")
            if ready is exchange:
                exchange = self._on_questions(ready)
            else:
                self._on_task_end(ready)
            callbacks.call("on_step_end")
            callbacks.iteration += 1

    def _next_event(self, screen: Screen) -> ObjectRef | None:
        """A call that has ended, or None if the search is to stop."""
        while True:
            screen.tell_panel()
            with contextlib.suppress(queue.Empty):
                return take(self._launcher.ready, _TICK)
            self._end_if_over()

    def _on_questions(self, exchange: ObjectRef) -> ObjectRef | None:
        """Answer them, and return the next exchange."""
        try:
            questions = self._launcher.runtime.read(exchange)
        except (TaskCancelledError, ActorDiedError):  # the whole search was cancelled, as from a panel
            self._cancel_all()
            return None
        return self._launcher.exchange([(number, self._answer(stint, text)) for number, stint, text in questions])

    def _end_if_over(self) -> None:
        if self._is_over or not self._policy.is_over():
            return
        self._is_over = True
        for stint in self._stints.values():
            if stint.verdict != Verdict.STOP:
                stint.verdict, stint.is_cut = Verdict.STOP, True
                self._launcher.runtime.cancel(stint.task, "escalate", recursive=True)
                self._cut_short(stint.trial)
        for trial in [*self._waiting, *self._paused]:
            self._cut_short(trial)

    def _cancel_all(self) -> None:
        self._stopping = True
        for stint in self._stints.values():
            if stint.verdict != Verdict.STOP:
                _ledger.set_status(stint.trial, "CANCELLED")
                self._callbacks.on_end(stint.trial)

    def _fill_slots(self) -> bool:
        """False when nothing is left to do."""
        self._end_if_over()
        while len(self._stints) < self._launcher.slots() and not (self._stopping or self._is_over):
            if self._waiting:
                self._resume(self._waiting.popleft())
            elif not (self._release_paused() or self._begin_trial()):
                break
        self._record.tasks = [stint.task for stint in self._stints.values()]
        return bool(self._stints)

    def _begin_trial(self) -> bool:
        spec, record = self._spec, self._record
        waits_for_batch = spec.batch and self._stints and len(record.by_index) % spec.batch == 0
        if waits_for_batch or (born := self._policy.next_trial()) is None:
            return self._release_paused()  # their cohort may now be known to be complete
        index, config, memo = born
        trial = Trial(index, _folder.trial_folder(record.folder, index), config)
        trial.trial_id, trial._memo = f"{spec.id_prefix}_{index:05}", memo
        _naming.name(trial, spec)
        _ledger.create(trial, self._constants)
        record.by_index[index] = trial
        _naming.link(trial, spec)
        self._start(trial)
        return True

    def _pause(self, trial: Trial) -> None:
        trial.status = "PAUSED"
        self._paused.add(trial)

    def _resume(self, trial: Trial) -> None:
        _ledger.rewind(trial)
        if self._policy.on_rewind(trial):
            self._pause(trial)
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
            workplace=str(trial._workplace),
            token=self._token,
            log_sys_usage=spec.log_sys_usage,
            checkpoint_freq=spec.checkpoint_freq,
            name=trial._name or f"{spec.title}_{trial.trial_id}",
            search=spec.experiment or self._record.folder.name,
            bundles=spec.resources_for(config).bundles,
            in_own_folder=spec.in_own_folder,
            reports_config=trial._is_tuners,
            log_files=spec.log_files,
        )
        self._stints[number] = _Stint(trial, self._launcher.start(assignment))
        trial.status = "RUNNING"
        self._callbacks.call("on_trial_start", trial=trial)
        if assignment.checkpoint is not None:
            self._callbacks.call("on_trial_restore", trial=trial)

    def _release_paused(self) -> bool:
        """Decide on one cohort, if any has all come to rest."""
        cohort = self._policy.ready_cohort(self._paused, [stint.trial for stint in self._stints.values()])
        if not cohort:
            return False
        self._paused.difference_update(cohort)
        by_id = {trial.trial_id: trial for trial in cohort}
        losers, exploits = self._policy.on_all_paused(cohort)
        for trial_id, donor, config in exploits:
            _ledger.inherit(by_id[trial_id], by_id[donor], config, self._constants)
        for trial_id in losers:
            self._cut_short(by_id.pop(trial_id))
        for trial in by_id.values():
            self._policy.on_release(trial)
            _ledger.set_status(trial, "PENDING")
        self._waiting.extend(by_id.values())
        return True

    def _answer(self, number: int, message: Message) -> Reply | Files | None:
        stint = self._stints.get(number)  # None if its task ended while the message was on its way
        if isinstance(message, Outputs):
            if stint is not None and message.files is not None:
                _ledger.write_outputs(stint.trial, message.files)
            return _ledger.outputs_of(stint.trial) if stint and message.files is None else None
        if stint is None or stint.is_cut:
            return Reply(Verdict.STOP)
        trial = stint.trial
        if isinstance(message, Result):
            self._on_result(stint, message)
        elif isinstance(message, Saved):
            self._save(trial, message.checkpoint)
        elif isinstance(message, StartedOver):
            self._refuse(f"{self._spec.title} does not read its own. Call tune.get_checkpoint() at its start.")
            _ledger.rewind(trial, to_start=True)
            self._policy.on_rewind(trial)
        else:
            self._launcher.runtime.cancel(stint.task, "force", recursive=True)
        can_resume = self._spec.is_class or trial._saved == trial._steps  # a class saves when it is told to
        if stint.pause_due and (can_resume or not self._needs_checkpoints) and stint.verdict == Verdict.CONTINUE:
            stint.verdict = Verdict.PAUSE
        is_last = stint.verdict == Verdict.STOP and self._spec.checkpoint_at_end
        is_asked = bool(trial._rows) and trial._rows[-1].get("should_checkpoint") in (True, 1)
        return Reply(stint.verdict, save=is_last or is_asked or stint.verdict == Verdict.PAUSE)

    def _save(self, trial: Trial, files: Files) -> None:
        _ledger.add_checkpoint(trial, files, self._spec.keeping)
        self._callbacks.on_save(trial)

    def _on_result(self, stint: _Stint, result: Result) -> None:
        trial = stint.trial
        config = trial.config if trial._inherited is None else trial._inherited
        shown = config if result.config is None else _edits.with_objects(result.config, config)
        row = {**result.row, "timestamp": time.time(), "trial_id": trial.trial_id, STEP: result.step, "config": shown}
        row = self._callbacks.on_result(trial, with_totals(row, trial.last_result) if trial._is_tuners else row)
        _ledger.set_config(trial, config, self._constants)
        _ledger.add_row(trial, row)
        if result.checkpoint is not None:
            self._save(trial, result.checkpoint)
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
        # One that is still on its engine may yet save and clean up, so callbacks hear of it when that is done.
        if not any(stint.trial is trial for stint in self._stints.values()):
            self._callbacks.on_end(trial)

    def _cut_short(self, trial: Trial) -> None:
        trial._stopped_early = True
        self._end(trial)

    def _on_task_end(self, task: ObjectRef) -> None:
        number = next(number for number, stint in self._stints.items() if stint.task is task)
        stint = self._stints.pop(number)
        trial = stint.trial
        _ledger.link_outputs(trial)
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
            self._pause(trial)
            return
        has_worked = trial._steps > 1 and not stint.is_cut
        if self._needs_checkpoints and has_worked and all(t._saved is None for t in self._record.trials):
            self._refuse_unsaved()
        if stint.verdict == Verdict.CONTINUE:
            self._end(trial)
        else:
            self._callbacks.on_end(trial)

    def _on_failure(self, stint: _Stint, error: Exception) -> None:
        trial = stint.trial
        _ledger.add_error(trial, getattr(error, "traceback_str", None) or f"{type(error).__name__}: {error}")
        trial._exception, self._first_error = error, self._first_error or error
        self._failures[trial.trial_id] += 1
        if stint.verdict == Verdict.STOP:  # its results stand, though its clean-up failed
            _ledger.set_status(trial, "TERMINATED")
            self._callbacks.on_end(trial)
        elif self._spec.fail_fast or 0 <= self._spec.max_failures < self._failures[trial.trial_id]:
            self._end(trial, "ERROR")
            self._stopping = self._stopping or self._spec.fail_fast
        else:
            _ledger.set_status(trial, "PENDING")
            self._waiting.append(trial)
            self._callbacks.call("on_trial_recover", trial=trial)
