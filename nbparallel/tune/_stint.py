"""Running a trial in an engine: calling the trainable, and reporting to the kernel."""

from __future__ import annotations

import contextlib
import inspect
import sys
import tempfile
import time
import types
from collections.abc import Generator
from pathlib import Path
from typing import Any

from .._api import objects
from .._api.actors import ActorHandle
from .._execution import context, runner
from .._execution.errors import is_ours
from .._pickling import Packed, loads
from .._threads import new_lock
from . import _checkpoints, _constants, _edits, _in_trial, _trainable, _workplace
from ._checkpoints import Files
from ._folder import LOCK_FILE
from ._messages import ASK, Assignment, Message, Outputs, Result, Saved, StartedOver, Unstoppable
from ._objective import Row
from ._plain import plain
from ._space import Config
from ._usage import UtilMonitor
from .schedulers._base import Verdict

_CHEAP_SAVE = 0.1  # seconds; a class that saves faster does so after every step
_WORK_PER_SAVE = 10  # a slower one trains this many times as long between saves

Site = tuple[tuple[types.CodeType, int], ...]  # the user's calls that are under way, outermost first


class TrialEnded(BaseException):
    """Unwinds a function that has been stopped or paused."""


def _site(frame: types.FrameType | None) -> Site:
    calls = []
    while frame is not None and frame.f_code is not run_trial.__code__:
        if not is_ours(frame.f_code.co_filename):
            calls.append((frame.f_code, frame.f_lasti))
        frame = frame.f_back
    return tuple(reversed(calls))


def _site_of_yield(generator: Any) -> Site:
    calls = []
    while frame := getattr(generator, "gi_frame", None):
        calls.append((frame.f_code, frame.f_lasti))
        generator = generator.gi_yieldfrom
    return tuple(calls)


def _stands_below(save: Site, report: Site) -> bool:
    """Whether the save comes later in the code than the report that followed it in time.

    Then a loop has turned between the two, and the saved state belongs to the report before.
    """
    for (code, position), (other_code, other_position) in zip(save, report, strict=False):
        if code is not other_code or position != other_position:
            return code is other_code and position > other_position
    return False


class Stint:
    def __init__(
        self, assignment: Assignment, config: Config, relay: ActorHandle, cleanup: contextlib.ExitStack
    ) -> None:
        self.assignment, self._config, self._cleanup = assignment, config, cleanup
        self._watch = _edits.Watch(config) if assignment.reports_config else None
        self._ask_relay = relay.ask.options(name=ASK)
        self._steps, self._seconds, self._since = assignment.steps, assignment.seconds, time.monotonic()
        self._unsent: tuple[Files, Site] | None = None  # until it is known which step it belongs to
        self._sites_below: set[Site] = set()
        self._read_checkpoint = False
        self._ended = False
        self._folder = self._unpacked = ""
        self._lock = new_lock()
        self._usage = UtilMonitor() if assignment.log_sys_usage else None
        if self._usage:
            cleanup.callback(self._usage.stop)

    def _ask(self, message: Message) -> Any:
        start, token = time.monotonic(), context.keeps_cpu.set(True)
        try:
            return objects.get(self._ask_relay.remote(self.assignment.stint, message))
        finally:
            context.keeps_cpu.reset(token)
            self._since += time.monotonic() - start

    def _obey(self, message: Message) -> None:
        if self._ended:
            self._ask(Unstoppable())
        self._ended = self._ended or self._ask(message).verdict != Verdict.CONTINUE
        if self._ended:
            raise TrialEnded

    def _row(self, metrics: dict[str, Any]) -> Row:
        row: Row = {str(plain(name)): plain(value) for name, value in metrics.items()}
        now = time.monotonic()
        seconds = _in_trial.step_seconds(row.get("time_this_iter_s"), now - self._since)
        self._steps, self._seconds, self._since = self._steps + 1, self._seconds + seconds, now
        row.setdefault("training_iteration", self._steps)
        row.setdefault("time_total_s", self._seconds)
        return row | {"time_this_iter_s": seconds} | (self._usage.get_data() if self._usage else {})

    def _result(self, row: Row, files: Files | None, config: Config) -> Result:
        return Result(self._steps, row, files, self._watch.edited(config) if self._watch else None)

    def report(self, metrics: dict[str, Any], files: Files | None = None, site: Site = ()) -> None:
        with self._lock:
            if self.assignment.checkpoint is not None and not self._read_checkpoint:
                self._obey(StartedOver())
                self._steps, self._seconds = 0, 0.0
                self.assignment = self.assignment._replace(steps=0, checkpoint=None)
            (unsent, saved_at), self._unsent = self._unsent or (None, ()), None
            follows_report = self._steps > self.assignment.steps
            if unsent is not None and follows_report and _stands_below(saved_at, site or _site(sys._getframe())):
                self._sites_below.add(saved_at)
                self._obey(Saved(unsent))
            elif files is None:
                files = unsent
            self._obey(self._result(self._row(metrics), files, self._config))

    def save(self, files: Files) -> None:
        with self._lock:
            site = _site(sys._getframe())
            if self._ended:  # from a `finally` block, say
                return
            if site in self._sites_below:
                self._unsent = None
                self._obey(Saved(files))
            else:
                self._unsent = files, site

    def open_checkpoint(self) -> Files | None:
        self._read_checkpoint = True
        return self.assignment.checkpoint

    def checkpoint_folder(self) -> str | None:
        files = self.open_checkpoint()
        if files is not None and not self._unpacked:
            self._unpacked = self._cleanup.enter_context(tempfile.TemporaryDirectory())
            _checkpoints.write_files(self._unpacked, files)
        return self._unpacked or None

    def own_folder(self) -> str:
        """The trial's workplace itself, or where that is on another machine, a stand-in that is sent back."""
        with self._lock:
            if not self._folder:
                with contextlib.suppress(OSError):
                    if Path(self.assignment.folder).with_name(LOCK_FILE).read_text() == self.assignment.token:
                        Path(self.assignment.workplace).mkdir(exist_ok=True)
                        self._folder = self.assignment.workplace
            if not self._folder:
                folder = self._cleanup.enter_context(tempfile.TemporaryDirectory())
                _checkpoints.write_files(folder, self._ask(Outputs(None)) or {})
                self._cleanup.callback(
                    lambda: self._ask(Outputs(_checkpoints.read_files(folder, linked_folders=False)))
                )
                self._folder = folder
            return self._folder

    def move_in(self) -> None:
        if self.assignment.in_own_folder:
            self._cleanup.enter_context(_workplace.working_in(self.own_folder()))
        if self.assignment.log_files:
            self._cleanup.enter_context(_workplace.copying_output(self.own_folder(), self.assignment.log_files))

    def run_function(self, trainable: Any) -> None:
        makers = {"reporter": lambda: _in_trial.report, "checkpoint_dir": self.checkpoint_folder}
        extras = {name: makers[name]() for name in _trainable.extras(trainable)}
        self._since = time.monotonic()
        value = runner.run_to_end(trainable(self._config, **extras))
        if inspect.isgenerator(value):
            value = self._exhaust(value)
        if value is not None and not self._ended:
            self.report(_in_trial.as_metrics(value))
        elif self._unsent and self._steps and not self._ended:
            self._ask(Saved(self._unsent[0]))

    def _exhaust(self, generator: Generator[Any, Any, Any]) -> Any:
        with contextlib.closing(generator):
            while True:
                try:
                    value = next(generator)
                except StopIteration as end:
                    return end.value
                self.report({} if value is None else _in_trial.as_metrics(value), site=_site_of_yield(generator))

    def run_class(self, trainable: Any) -> None:
        instance: _trainable.Trainable = trainable(self._config)
        self._cleanup.callback(instance.stop)
        if folder := self.checkpoint_folder():
            instance.restore(folder)
        instance._iteration, instance._time_total = self._steps, self._seconds  # not a donor's
        saves, every = _trainable.saves_state(type(instance)), self.assignment.checkpoint_freq
        verdict, cost, saved_at = Verdict.CONTINUE, 0.0, time.monotonic()
        while verdict == Verdict.CONTINUE:
            row, files, start = self._row(instance.train()), None, time.monotonic()
            affordable = cost < _CHEAP_SAVE or start - saved_at > _WORK_PER_SAVE * cost
            if saves and (affordable if every is None else every and self._steps % every == 0):
                files = _saved(instance)
                saved_at = time.monotonic()
                cost = saved_at - start
            verdict, is_wanted = self._ask(self._result(row, files, getattr(instance, "config", self._config)))
            if saves and files is None and is_wanted:
                self._ask(Saved(_saved(instance)))


def _saved(instance: _trainable.Trainable) -> Files:
    with tempfile.TemporaryDirectory() as folder:
        return _checkpoints.read_files(instance.save(folder))


def run_trial(code: Packed, assignment: Assignment, relay: ActorHandle) -> None:
    """The task. Each stint gets the notebook's globals afresh, so no trial sees what another did to them."""
    namespace = runner.new_namespace()
    if runner.current is not None:
        runner.current.main.namespace = namespace
    trainable, constants = loads(code, namespace)
    for value in (_trainable.unwrap(trainable), *constants.values()):
        if isinstance(value, type | types.FunctionType) and value.__module__ == "__main__":
            namespace.setdefault(value.__qualname__, value)  # for pickle to find
    config = _constants.attach(assignment.config, constants)
    try:
        with contextlib.ExitStack() as cleanup, contextlib.suppress(TrialEnded):
            stint = _in_trial.current = Stint(assignment, config, relay, cleanup)
            stint.move_in()
            run = stint.run_class if _trainable.is_class(_trainable.unwrap(trainable)) else stint.run_function
            run(trainable)
    except SystemExit as error:
        raise RuntimeError(f"The trainable called sys.exit({error.code!r}).") from error
    finally:
        _in_trial.current = None
        if runner.current is not None:
            runner.current.main.namespace = {}
