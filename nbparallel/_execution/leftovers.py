"""What a task does to its process ends with it, so that the next one starts clean.

Settings follow the kernel (`settings/`). This is about the rest, which no engine takes from the kernel: the
standard streams and their descriptors, the builtins, and the `aspects`: signals, timers, hooks, limits and the like.
They are read before a call, and put back after it. An actor keeps its own.

- What a module does as it is imported stays, since it is imported only once. So does what a set-up cell does.
- Some changes cannot be undone, such as a lowered hard limit. The process is then *spoiled*, and the local runtime
  replaces it.
- Reading takes as long as a small task, so the calls of a burst are left out, as for settings (`settings/bursts.py`).
  What they leave is undone at the next check, and ends the burst.
"""

from __future__ import annotations

import builtins
import contextlib
import faulthandler
import gc
import io
import operator
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from .._values.rules import words
from . import imports
from .aspects import ASPECTS, read_all

# Code that names one of these is looked after even in a burst.
WORDS = words("""
    signal alarm setitimer set_wakeup_fd pthread_sigmask dup2 fdopen fileno set_blocking stdin __stdout__ __stderr__
    TextIOWrapper argv umask setrlimit nice setpriority sched_setaffinity builtins excepthook displayhook settrace
    setprofile cProfile gc setdefaulttimeout set_start_method setswitchinterval faulthandler tracemalloc asyncio
""")
_FILES = io.TextIOWrapper, io.BufferedWriter, io.BufferedReader, io.FileIO
_MOST_WRAPPERS = 300
_BUILTINS = vars(builtins)


def _identity(descriptor: int) -> tuple[int, int] | None:
    try:
        status = os.fstat(descriptor)
    except OSError:
        return None
    return status.st_dev, status.st_ino


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


class _Descriptors:
    """The three standard ones. If one stays closed, the next file that is opened takes its place."""

    def __init__(self) -> None:
        self._kept = {number: (os.dup(number), found) for number in range(3) if (found := _identity(number))}
        self._blocking = {number: os.get_blocking(number) for number in self._kept}
        gc.callbacks.append(self._after_collection)

    def _put_back(self, number: int) -> None:
        copy, identity = self._kept[number]
        if _identity(copy) != identity:
            raise OSError("the copy of a standard descriptor has been closed too")
        os.dup2(copy, number)

    def _after_collection(self, phase: str, info: dict[str, int]) -> None:
        """An earlier call's file object on one of them closes it when it is collected."""
        if info["collected"]:
            for number in self._kept:
                if _identity(number) is None:
                    with contextlib.suppress(OSError):
                        self._put_back(number)

    def restore(self) -> bool:
        """True if any needed it."""
        changed = {n: now for n, (_, identity) in self._kept.items() if (now := _identity(n)) != identity}
        for number in changed:
            self._put_back(number)
        for number, blocks in self._blocking.items():
            os.set_blocking(number, blocks)
        if any(changed.values()):
            raise OSError("a file that is still in use may have had the descriptor")
        return bool(changed)


class _State:
    def __init__(self) -> None:
        self._aspects, self._builtins = read_all(), _BUILTINS.copy()

    def adopt_changes(self, since: _State) -> None:
        for index, (before, now) in enumerate(zip(since._aspects, read_all(), strict=True)):
            if before != now and not ASPECTS[index].is_ours:
                self._aspects[index] = now
        for name, value in _BUILTINS.copy().items():
            if name not in since._builtins or value is not since._builtins[name]:
                self._builtins[name] = value

    def restore_builtins(self) -> bool:
        before = self._builtins
        present = [*_BUILTINS.values()]
        _BUILTINS.update(before)  # first, since the lines below use them
        if len(_BUILTINS) != len(before):
            for name in _BUILTINS.keys() - before.keys():
                del _BUILTINS[name]
        return len(present) != len(before) or not all(map(operator.is_, present, _BUILTINS.values()))

    def restore_aspects(self) -> bool:
        present = read_all()
        if present == self._aspects:
            return False
        changed = [(a, before) for a, before, now in zip(ASPECTS, self._aspects, present, strict=True) if now != before]
        for aspect, before in changed:
            if aspect.write is not None:
                with contextlib.suppress(OSError, ValueError):
                    aspect.write(before)
        if any(before is not None and aspect.read() != before for aspect, before in changed):
            raise OSError("a change to the process cannot be undone")
        return True


class Cleaner:
    def __init__(self) -> None:
        self.is_watching = False  # a call, from `begin` to `end`
        self.is_spoiled = False
        self.has_found = False  # a leftover, since its reader last cleared this
        self.calls = 0  # that it has looked after
        self.reset_streams: Callable[[], object] = bool
        self._clean: _State | None = None
        self._has_skipped = False
        self._descriptors: _Descriptors | None = None
        self._wrappers: dict[int, Any] = {}

    def catch_up(self) -> None:
        """Before the engine changes the process on purpose. It undoes what calls that were left out have done."""
        if self._has_skipped or self.is_watching:  # a cancel may have cut `end` short
            self._restore()
        self._clean = None

    def catch_up_in_burst(self) -> bool:
        """As `catch_up`, but the state to go back to stays. True if it found a leftover, or could not look."""
        self._restore()
        return self._clean is None or self._has_skipped or self.has_found

    def begin(self) -> None:
        """Before a call that is to be looked after."""
        if not _on_main_thread():
            return
        self.catch_up()
        if self._descriptors is None:
            self._descriptors = _Descriptors()
            imports.watch_imports(self._around_import)
        self._attempt(self._descriptors.restore)
        self._clean, self.is_watching = _State(), True

    def end(self) -> None:
        """After any call. It is still the running one, so what its streams have held back shows under its cell."""
        if self.is_watching:
            self._restore()
        else:
            self._has_skipped = True

    def _restore(self) -> None:
        if self._clean is not None and self._descriptors is not None and _on_main_thread():
            self._attempt(self._clean.restore_builtins)
            self._attempt(self._clean.restore_aspects)
            self.reset_streams()
            self._attempt(self._descriptors.restore)
            faulthandler.cancel_dump_traceback_later()
            self.is_watching = self._has_skipped = False
            self.calls += 1

    @contextlib.contextmanager
    def _around_import(self) -> Iterator[None]:
        before = _State() if self._clean is not None and _on_main_thread() else None
        yield
        if before is not None and self._clean is not None:
            self._clean.adopt_changes(before)

    def disarm_wrappers(self, objects: Iterable[Any]) -> None:
        """Flush the files among these that are on a standard descriptor, and keep them for good.

        One that is freed closes its descriptor, perhaps in the middle of a later call.
        """
        for file in [each for each in objects if issubclass(type(each), _FILES)]:
            with contextlib.suppress(OSError, ValueError):  # it is closed, or on no descriptor
                if file.fileno() <= 2:
                    self._wrappers[id(file)], self.has_found = file, True
                    file.flush()
        self.is_spoiled |= len(self._wrappers) > _MOST_WRAPPERS

    def _attempt(self, step: Callable[[], bool]) -> None:
        try:
            self.has_found |= step()
        except Exception:
            self.is_spoiled = self.has_found = True


cleaner = Cleaner()
