"""Registering the joblib backend, without importing joblib before the user does."""

from __future__ import annotations

import sys
from typing import Any

from .._execution import context, output


def _backend(**options: Any) -> Any:
    from .joblib_engines import EngineBackend

    return EngineBackend(**options)


def _register(joblib: Any) -> None:
    joblib.register_parallel_backend("nbparallel", _backend)


_on_import = output._AfterImport({"joblib": _register})


def register_joblib() -> None:
    """Make `joblib.parallel_config(backend="nbparallel")` run jobs on the engines."""
    if "joblib" in sys.modules:
        _register(sys.modules["joblib"])
    elif _on_import not in sys.meta_path:
        sys.meta_path.insert(0, _on_import)
    context.followers.setdefault("joblib", (lambda: None, _follow))


def _follow(_: None) -> None:
    """So that the backend can be named in a task or a remote cell too."""
    register_joblib()


def load(shell: Any) -> None:
    register_joblib()
