"""Registering the joblib backend, without importing joblib before the user does."""

from __future__ import annotations

import importlib
from typing import Any

from .._execution import context, imports


def _register(joblib: Any, name: str = "nbparallel") -> None:
    module = importlib.import_module(f"{__package__}.joblib_engines")

    def later(**options: Any) -> Any:
        """The class does not exist yet if it is that module which is importing joblib."""
        return module.NbparallelBackend(**options)

    joblib.register_parallel_backend(name, getattr(module, "NbparallelBackend", later))


def register_joblib() -> None:
    """Make `joblib.parallel_config(backend="nbparallel")` run jobs on the engines."""
    imports.after_import("joblib", _register)
    context.followers.setdefault("joblib", (lambda: None, _follow))


def _register_as_ray(joblib: Any) -> None:
    _register(joblib, "ray")


def register_ray() -> None:
    """The same backend, under the name "ray"."""
    imports.after_import("joblib", _register_as_ray)
    context.followers.setdefault("joblib as ray", (lambda: None, _follow_as_ray))


def _follow_as_ray(_: None) -> None:
    register_ray()


def _follow(_: None) -> None:
    """So that the backend can be named in a task or a remote cell too."""
    register_joblib()


def load(shell: Any) -> None:
    register_joblib()
