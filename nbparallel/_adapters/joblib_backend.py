"""Registering the joblib backend, without importing joblib before the user does."""

from __future__ import annotations

from typing import Any

from .._execution import context, imports


def _backend(**options: Any) -> Any:
    from .joblib_engines import EngineBackend

    return EngineBackend(**options)


def _register(joblib: Any) -> None:
    joblib.register_parallel_backend("nbparallel", _backend)


def register_joblib() -> None:
    """Make `joblib.parallel_config(backend="nbparallel")` run jobs on the engines."""
    imports.after_import("joblib", _register)
    context.followers.setdefault("joblib", (lambda: None, _follow))


def _follow(_: None) -> None:
    """So that the backend can be named in a task or a remote cell too."""
    register_joblib()


def load(shell: Any) -> None:
    register_joblib()
