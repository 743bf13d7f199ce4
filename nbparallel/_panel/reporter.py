"""The kernel's part in every host: it says where the monitor is, and which variables hold which objects."""

from __future__ import annotations

import contextlib
import itertools
import json
import sys
import threading
import time
from typing import Any

from .. import _runtime
from .._api import frontend
from .._monitor.limits import Paced
from .._notebook.holders import names_of_refs
from .._refs import ObjectRef
from ..exceptions import NbparallelError

NO_RUNTIME = b"{}"
UPDATE, _FINAL_UPDATE = b'{"ask": "update"}', b'{"ask": "update", "final": true}'
_PERIOD = 1.0  # seconds
_MOST_SMALL = 100  # named objects that are shown although they are not among the largest

_shell: Any = None
_reporter: _Reporter | None = None


def attach(shell: Any = None) -> None:
    """Report to the running runtime, and to all later ones."""
    global _shell
    _shell = shell or _shell or ("IPython" in sys.modules and sys.modules["IPython"].get_ipython())
    if _start not in frontend.active.on_start:
        frontend.active.on_start.append(_start)
        if _runtime.current is not None:
            _start(_runtime.current)


def ask(request: bytes) -> bytes:
    """The monitor's answer to a request of the panel's. Both are JSON."""
    runtime = _runtime.current
    with contextlib.suppress(NbparallelError):
        if runtime is not None and not runtime.ended:
            return bytes(runtime.query("panel", request=request))
    return NO_RUNTIME


def named_update() -> Any:
    """One that may be kept: all of it is fresh, and its objects have their variables' names."""
    ask(UPDATE)  # then the monitor knows which objects are shown
    if _reporter is not None:
        with contextlib.suppress(NbparallelError):
            _reporter.send_names()
    return json.loads(ask(_FINAL_UPDATE))


def _start(runtime: _runtime.Runtime) -> None:
    global _reporter
    _reporter = _Reporter(runtime)
    # A thread, so that names stay true in a busy cell, and cost a cell nothing while no panel is open.
    threading.Thread(target=_reporter.run, name="nbparallel-panel", daemon=True).start()


class _Reporter:
    def __init__(self, runtime: _runtime.Runtime) -> None:
        self._runtime = runtime
        self._names = Paced(_find_names)

    def run(self) -> None:
        with contextlib.suppress(NbparallelError):  # the runtime has ended
            application = getattr(getattr(_shell, "kernel", None), "parent", None)
            if path := getattr(application, "abs_connection_file", ""):
                self._runtime.query("advertise", connection_file=path)
            while not self._runtime.ended:
                self.send_names()
                time.sleep(_PERIOD)

    def send_names(self) -> None:
        watched = self._runtime.query("shown_objects")
        if watched is None:
            return
        shown, share = watched
        try:
            searched, plain = self._names.get(share)
        except RuntimeError:  # a container changed while it was being read; the next round will do
            return
        # The search may be old. The commonest names, of variables that are refs, are cheap to have fresh.
        variables = dict(_namespace())
        refs = {name: value for name, value in variables.items() if type(value) is ObjectRef}
        names: dict[int, list[str]] = {}
        for name in sorted(refs, key=lambda name: name.startswith("_")):
            if refs[name]._runtime is self._runtime:
                names.setdefault(refs[name]._id, []).append(name)
        chosen = dict.fromkeys([*shown, *itertools.islice(names, _MOST_SMALL), *plain])
        for key in chosen.keys() & searched.keys():
            names.setdefault(key, []).extend(name for name in searched[key] if name not in refs)
        self._runtime.query("name_objects", names={key: names[key][:4] for key in chosen if names.get(key)})


def _namespace() -> dict[str, Any]:
    return _shell.user_ns if _shell else vars(sys.modules["__main__"])


def _find_names() -> tuple[dict[int, list[str]], list[int]]:
    names = names_of_refs(_namespace())
    return names, list(itertools.islice((key for key in names if names[key][0].isidentifier()), _MOST_SMALL))
