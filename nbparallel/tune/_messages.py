"""What a trial and the kernel say to each other, and the actor that carries it.

A trial is a plain task, so engines are shared with other work and keep their imports. A task cannot
be sent anything once it runs, so it asks the relay, from which the kernel collects the questions.
"""

from __future__ import annotations

import asyncio
import itertools
from typing import Any, NamedTuple

from ._checkpoints import Files
from ._constants import Detached
from ._objective import Row
from ._space import Config
from .schedulers._base import Verdict

# Calls and actors whose names begin so are left out of the panel.
ASK, EXCHANGE = "nbparallel:report", "nbparallel:verdicts"


class Assignment(NamedTuple):
    """One stint of a trial: from its start or a checkpoint, until it ends, fails or pauses."""

    stint: int
    trial_id: str
    config: Detached
    steps: int  # results so far
    seconds: float
    checkpoint: Files | None
    folder: str
    workplace: str  # for the trainable's own files: `folder`, or one inside it
    token: str  # what the folder's lock file holds, if this engine sees the kernel's disk
    log_sys_usage: bool
    checkpoint_freq: int | None
    name: str
    search: str
    bundles: list[dict[str, float]]
    in_own_folder: bool  # as its working folder
    reports_config: bool  # whether its results show what the trainable sets there
    log_files: tuple[str, ...]  # none, or for standard output and standard error


class Result(NamedTuple):
    step: int
    row: Row
    checkpoint: Files | None  # the state after this step
    config: Config | None  # as JSON has it, if a Tuner's trainable has changed its own


class Saved(NamedTuple):
    checkpoint: Files  # the state after the step that was reported last


class Outputs(NamedTuple):
    """The trial's own files, on an engine that does not see its folder. None asks for them."""

    files: Files | None


class StartedOver(NamedTuple):
    """The trainable has not read its checkpoint, so its earlier rows must go."""


class Unstoppable(NamedTuple):
    """The trainable caught the exception that should have ended it, and went on."""


class Reply(NamedTuple):
    """The answer to all but Outputs."""

    verdict: Verdict
    save: bool = False  # for a class, whose step came with no checkpoint


Message = Result | Saved | Outputs | StartedOver | Unstoppable


class TrialRelay:
    def __init__(self) -> None:
        self._numbers = itertools.count()
        self._unread: list[tuple[int, int, Message]] = []
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        self._news = asyncio.Event()

    async def ask(self, stint: int, message: Message) -> Any:
        number = next(self._numbers)
        answer = self._waiting[number] = asyncio.get_running_loop().create_future()
        self._unread.append((number, stint, message))
        self._news.set()
        return await answer

    async def exchange(self, answers: list[tuple[int, Any]], wait: bool = True) -> list[tuple[int, int, Message]]:
        """Hand over the answers, and wait for more questions."""
        for number, answer in answers:
            waiting = self._waiting.pop(number)
            if not waiting.cancelled():
                waiting.set_result(answer)
        if not wait:
            return []
        await self._news.wait()
        self._news.clear()
        unread, self._unread = self._unread, []
        return unread


TrialRelay.__name__ = "nbparallel:TrialRelay"
