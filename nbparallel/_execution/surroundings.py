"""What a task inherits from its submitter besides code: folder, path, environment, modules and more."""

from __future__ import annotations

import importlib
import logging
import os
import sys
import warnings
from typing import Any, NamedTuple

from .._pickling import custom
from . import context, modules, reporting
from .threads import Threads

_RAW_ENVIRONMENT: dict[bytes, bytes] = os.environ._data  # type: ignore[attr-defined]  # quick to compare
_FIGURES = "module://nbparallel._execution.figures"


class Surroundings(NamedTuple):
    folder: str
    path: list[str]
    environment: dict[str, str]
    sources: dict[str, modules.Source]
    logs: reporting.LogSettings
    filters: list[tuple[Any, ...]]
    serializers: dict[tuple[str, str], bytes]
    followers: dict[str, tuple[Any, Any]]
    in_notebook: bool


def _folder() -> str:
    try:
        return os.getcwd()
    except FileNotFoundError:
        return ""


class _Snapshot:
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
        self._snapshot = _Snapshot()
        self._last: Surroundings | None = None
        self._handlers = 0

    def capture(self) -> Surroundings:
        """The same object for as long as nothing has changed."""
        last, sources = self._last, modules.tracker.refresh()
        followers, unchanged = {}, last is not None and len(last.followers) == len(context.followers)
        for key, (capture, apply) in context.followers.items():  # a plain loop, since this runs at every call
            state = capture()
            followers[key] = apply, state
            unchanged = unchanged and last is not None and key in last.followers and last.followers[key][1] is state
        if (
            last is not None
            and unchanged
            and last.sources is sources
            and self._snapshot.holds()
            and not reporting.logging_changed(reporting.CAPTURED)
            and self._handlers == len(logging.root.handlers)
            and last.serializers == custom.registered
        ):
            return last
        self._last = None  # Stop may land below
        self._snapshot, self._handlers = _Snapshot(), len(logging.root.handlers)
        self._last = Surroundings(
            self._snapshot.folder,
            [entry for entry in sys.path if isinstance(entry, str)],
            {name: value for name, value in os.environ.items() if _ours.get(name) != value},
            sources,
            reporting.capture_logging(),
            reporting.capture_filters(),
            dict(custom.registered),
            followers,
            context.place.in_notebook if context.place else context.output_listener is not None,
        )
        return self._last


_ours: dict[str, str] = {}  # variables that this engine chose itself, which its own tasks do not inherit


class Follower:
    """The engine's side."""

    def __init__(self, place: context.Place) -> None:
        self._place = place
        self._applied: Surroundings | None = None
        self._environment: dict[str, str] = {}
        self._threads = Threads(place)
        self._snapshot = _Snapshot()

    def follow(self, wanted: Surroundings) -> bool:
        """Take on the surroundings. True if a module was reloaded.

        A plain task gets them whole, undoing what the last task did. An actor gets only what its
        creator has changed, and so keeps its own changes.
        """
        is_actor = self._place.actor is not None
        relevelled = not is_actor and reporting.logging_changed(reporting.FOLLOWED)
        unchanged = wanted is self._applied and not relevelled and not self._threads.outdated
        if unchanged and (is_actor or self._snapshot.holds()):
            return False
        last, self._applied = self._applied, None
        kept = last if is_actor else None
        self._place.in_notebook = wanted.in_notebook
        if wanted.folder and (kept is None or kept.folder != wanted.folder) and os.path.isdir(wanted.folder):
            os.chdir(wanted.folder)
        if kept is None or kept.path != wanted.path:
            sys.path[:] = wanted.path
        self._set_environment(wanted, self._environment if kept else dict(os.environ))
        if kept is None or kept.filters != wanted.filters:
            reporting.follow_filters(wanted.filters)
        if last is None or relevelled or last.logs != wanted.logs:
            reporting.follow_logging(wanted.logs)
        custom.registered.update(wanted.serializers)
        for key in last.serializers.keys() - wanted.serializers.keys() if last else ():
            custom.registered.pop(key, None)
        reloaded = False
        if wanted is not last:
            importlib.invalidate_caches()
            reloaded = modules.follow(wanted.sources)
            for apply, state in wanted.followers.values():
                apply(state)
        self._applied, self._snapshot = wanted, _Snapshot()
        return reloaded

    def _set_environment(self, wanted: Surroundings, before: dict[str, str]) -> None:
        given = {**wanted.environment, **dict(self._place.demand.env)}
        ours = dict(self._place.env)
        if "CUDA_VISIBLE_DEVICES" in dict(self._place.demand.env):
            ours.pop("CUDA_VISIBLE_DEVICES", None)
        ours.update(self._threads.variables(given))
        ours.update(self._threads.frozen())
        if wanted.in_notebook:
            ours["MPLBACKEND"] = _FIGURES
        after = {**given, **ours}
        for name in before.keys() - after.keys():
            os.environ.pop(name, None)
        os.environ.update({name: value for name, value in after.items() if before.get(name) != value})
        self._threads.resize(given)
        self._environment = after
        _ours.clear()
        _ours.update(ours)
