"""What a task inherits from its submitter besides code: folder, path, environment, modules and more."""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from .. import _runtime
from .._pickling import custom
from .._pickling.watch import clock
from . import cards, context, leftovers, modules, output, reporting
from .garbage import collector
from .leftovers import cleaner
from .settings import bursts
from .settings.keeper import EMPTY, Snapshot, keeper
from .threads import Threads, pools

_RAW_ENVIRONMENT: dict[bytes, bytes] = os.environ._data  # type: ignore[attr-defined]  # quick to compare
_OUR_FRAMES = 3  # at least so many, from `Observer.capture` on, lie below the code that submits


class Surroundings(NamedTuple):
    folder: str
    path: list[str]
    environment: dict[str, str]
    sources: dict[str, modules.Source]
    settings: Snapshot
    filters: list[tuple[Any, ...]]
    serializers: dict[tuple[str, str], bytes]
    followers: dict[str, tuple[Any, Any]]
    in_notebook: bool


def _folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return ""


def _enter(folder: str) -> None:
    """If it has been removed, relative paths must fail here as they do in the kernel, and not lead elsewhere."""
    if os.path.isdir(folder):
        os.chdir(folder)
    elif _runtime.current is not None and not _runtime.as_cluster(_runtime.current) and _folder():
        with contextlib.suppress(OSError), tempfile.TemporaryDirectory() as removed:
            os.chdir(removed)


class _Basics:
    """Notices, in a few microseconds, that the basics of this process have changed."""

    def __init__(self) -> None:
        self.folder, self.path = _folder(), list(sys.path)
        self.environment, self.filters = dict(_RAW_ENVIRONMENT), list(warnings.filters)

    def holds(self) -> bool:
        return (
            self.environment == _RAW_ENVIRONMENT
            and self.path == sys.path
            and self.folder == _folder()
            and self.filters == warnings.filters
        )


class Observer:
    """The submitting side."""

    def __init__(self) -> None:
        self._basics = _Basics()
        self._last: Surroundings | None = None
        self._burst = bursts.Burst()
        self._settings = EMPTY
        self._stack: bursts.CallStack = []
        self._cell = 0

    def capture(self) -> Surroundings:
        """The same object for as long as nothing has changed. It runs at every call."""
        last, cell = self._last, clock.cells
        # `%autoreload` swaps code just before a cell runs, and leaves no sign that is quick to see.
        sources, self._cell = modules.tracker.refresh(self._cell != cell), cell
        stack = self._stack = bursts.call_stack(_OUR_FRAMES, self._stack)
        place = stack, cell, len(sys.modules), keeper.revision
        if self._burst.need(place, _stack_names_setters) != "no check":
            self._check_settings()
        if (
            last is not None
            and last.sources is sources
            and last.settings is self._settings
            and self._basics.holds()
            and last.serializers == custom.registered
            and not ((last.followers or context.followers) and _followers_differ(last.followers))
        ):
            return last
        self._last = None  # Stop may land below
        self._basics = _Basics()
        self._last = Surroundings(
            self._basics.folder,
            [entry for entry in sys.path if isinstance(entry, str)],
            {name: value for name, value in os.environ.items() if _ours.get(name) != value},
            sources,
            self._settings,
            reporting.capture_filters(),
            dict(custom.registered),
            {key: (apply, capture()) for key, (capture, apply) in context.followers.items()},
            context.place.in_notebook if context.place else context.output_listener is not None,
        )
        return self._last

    def _check_settings(self) -> None:
        settings = keeper.capture()
        self._burst.checked()
        if settings is not self._settings:
            self._burst.end()
            self._settings = settings


def _followers_differ(last: dict[str, tuple[Any, Any]]) -> bool:
    for key, (capture, _) in context.followers.items():
        if key not in last or last[key][1] is not capture():
            return True
    return len(last) != len(context.followers)


def _stack_names_setters() -> bool:
    return bursts.names_any(bursts.running_code(), keeper.words())


_ours: dict[str, str] = {}  # variables that this engine chose itself, which its own tasks do not inherit


def prepare_for_forks() -> None:
    """Load now what each engine would at its first task, so that they share the memory."""
    pools()
    keeper.mark()


class Follower:
    """The engine's side."""

    def __init__(self, place: context.Place, reached: Callable[[int], Iterable[object]]) -> None:
        """`reached(code)` gives the function with that id, and what came with it."""
        self._place, self._reached, self._code = place, reached, 0
        self._applied: Surroundings | None = None
        self._environment: dict[str, str] = {}
        self._threads, self._cards = Threads(place), cards.Variables(place)
        self._burst = bursts.Burst()
        self._is_unsettled = self._has_reloaded = False
        self._basics = _Basics()
        if cleaner.end not in context.after_call:
            context.after_call.append(cleaner.end)

    def follow(self, wanted: Surroundings, code: int) -> bool:
        """Take on the surroundings. True if a module was reloaded.

        A plain task gets them whole, undoing what the last task did. An actor gets only what its
        creator has changed, and so keeps its own changes. `code` is the id of the task's function.
        """
        is_actor, self._code = self._place.actor is not None, code
        holds = wanted is self._applied and self._threads.are_current() and (is_actor or self._basics.holds())
        is_settled = holds and not (self._is_unsettled or cleaner.has_found)
        if is_settled:
            need = "no check" if is_actor else self._burst.need((code, keeper.revision), self._code_names_setters)
            if need == "no check" or (need == "periodic check" and self._finds_no_change(wanted)):
                return False
        cleaner.catch_up()
        is_first = self._applied is None
        if not holds and self._follow_basics(wanted):
            self._has_reloaded = True
        self._is_unsettled = True  # until the next lines are through, which a set-up or a cancel may prevent
        if keeper.follow(wanted.settings, keeps_own=is_actor and not is_first) or not holds or cleaner.has_found:
            self._burst.end()
        cleaner.has_found = False
        if code and not is_actor:
            collector.collect_if_grown()
            cleaner.begin()
        self._burst.checked()
        reloaded, self._has_reloaded, self._is_unsettled = self._has_reloaded, False, False
        return reloaded

    def _finds_no_change(self, wanted: Surroundings) -> bool:
        """A check in the middle of a burst. It reads the process once, where looking after a call takes three times."""
        self._is_unsettled = True
        if cleaner.catch_up_in_burst() or keeper.follow(wanted.settings, keeps_own=False):
            self._burst.end()
            return False
        collector.collect_if_grown()
        self._burst.checked()
        self._is_unsettled = False
        return True

    def _code_names_setters(self) -> bool:
        return bursts.names_any(self._reached(self._code), keeper.words() | leftovers.WORDS)

    def _follow_basics(self, wanted: Surroundings) -> bool:
        is_actor = self._place.actor is not None
        last, self._applied = self._applied, None
        kept = last if is_actor else None
        self._place.in_notebook = wanted.in_notebook
        if kept is None or kept.folder != wanted.folder:
            _enter(wanted.folder)
        if kept is None or kept.path != wanted.path:
            sys.path[:] = wanted.path
        self._set_environment(wanted, self._environment if kept else dict(os.environ))
        if kept is None or kept.filters != wanted.filters:
            reporting.follow_filters(wanted.filters)
        custom.registered.update(wanted.serializers)
        for key in last.serializers.keys() - wanted.serializers.keys() if last else ():
            custom.registered.pop(key, None)
        reloaded = False
        if wanted is not last:
            importlib.invalidate_caches()
            reloaded = modules.follow(wanted.sources)
            for apply, state in wanted.followers.values():
                apply(state)
        self._applied, self._basics = wanted, _Basics()
        return reloaded

    def _set_environment(self, wanted: Surroundings, before: dict[str, str]) -> None:
        given = {**keeper.setup_variables, **wanted.environment, **dict(self._place.demand.env)}
        ours = self._cards.over(given)
        ours.update(self._threads.variables(given))
        ours.update(self._threads.frozen())
        if wanted.in_notebook:
            ours["MPLBACKEND"] = f"module://{output.INLINE}"
        after = {**given, **ours}
        for name in before.keys() - after.keys():
            os.environ.pop(name, None)
        for name, value in after.items() - before.items():
            os.environ[name] = value
        if before.get("TZ") != after.get("TZ") and hasattr(time, "tzset"):
            time.tzset()
        keeper.reread_environment()
        self._threads.resize(given)
        self._environment = after
        _ours.clear()
        _ours.update(ours)
