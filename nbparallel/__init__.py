"""Parallel tasks, actors and background cells for Jupyter, with Ray's API."""

# The hub and the engines import this package too, so nothing is loaded before it is asked for.
import importlib as _importlib
import sys as _sys
import typing as _typing

from . import _absent, _host

if _typing.TYPE_CHECKING:
    from . import actor as actor
    from . import cloudpickle as cloudpickle
    from . import exceptions, experimental, train, tune, util
    from . import remote_function as remote_function
    from . import runtime_context as runtime_context
    from . import runtime_env as runtime_env
    from . import types as types
    from ._adapters.applying import apply
    from ._adapters.executor import Executor
    from ._adapters.joblib_backend import register_joblib
    from ._api.actors import ActorClass, ActorHandle, get_actor, kill, method
    from ._api.decorator import remote
    from ._api.env import EnvironmentVariable, env
    from ._api.functions import RemoteFunction
    from ._api.inspection import (
        available_resources,
        cluster_resources,
        get_gpu_ids,
        get_resource_ids,
        get_runtime_context,
        nodes,
        profile,
        status,
        timeline,
    )
    from ._api.lifecycle import init, is_initialized, shutdown
    from ._api.many import as_completed
    from ._api.mapping import map
    from ._api.objects import ObjectID, cancel, get, put, wait
    from ._api.serialization import deregister_custom_serializer, diagnose_serialization, register_custom_serializer
    from ._api.streams import ObjectRefGenerator
    from ._extension import load_ipython_extension, unload_ipython_extension
    from ._notebook.peeking import peek
    from ._panel.hosts import get_webui_url, panel
    from ._refs import DynamicObjectRefGenerator, ObjectRef

__version__ = "0.1.0"

_HOMES = {
    "._adapters.applying": "apply",
    "._adapters.executor": "Executor",
    "._adapters.joblib_backend": "register_joblib",
    "._notebook.peeking": "peek",
    "._api.env": "EnvironmentVariable env",
    "._panel.hosts": "get_webui_url panel",
    "._api.actors": "ActorClass ActorHandle get_actor kill method",
    "._api.decorator": "remote",
    "._api.functions": "RemoteFunction",
    "._api.inspection": "available_resources cluster_resources get_gpu_ids get_resource_ids "
    "get_runtime_context nodes profile status timeline",
    "._api.lifecycle": "init is_initialized shutdown",
    "._api.many": "as_completed",
    "._api.mapping": "map",
    "._api.objects": "ObjectID cancel get put wait",
    "._api.serialization": "deregister_custom_serializer diagnose_serialization register_custom_serializer",
    "._api.streams": "ObjectRefGenerator",
    "._extension": "load_ipython_extension unload_ipython_extension",
    "._refs": "DynamicObjectRefGenerator ObjectRef",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}
_SUBMODULES = ("exceptions", "experimental", "train", "tune", "util")
# Not in `__all__`, where they would hide the modules and variables of one who imports `*`.
_RAYS_PATHS = ("actor", "cloudpickle", "remote_function", "runtime_context", "runtime_env", "types")

__all__ = [
    "ActorClass",
    "ActorHandle",
    "DynamicObjectRefGenerator",
    "EnvironmentVariable",
    "Executor",
    "ObjectID",
    "ObjectRef",
    "ObjectRefGenerator",
    "RemoteFunction",
    "apply",
    "as_completed",
    "available_resources",
    "cancel",
    "cluster_resources",
    "deregister_custom_serializer",
    "diagnose_serialization",
    "env",
    "exceptions",
    "experimental",
    "get",
    "get_actor",
    "get_gpu_ids",
    "get_resource_ids",
    "get_runtime_context",
    "get_webui_url",
    "init",
    "is_initialized",
    "kill",
    "load_ipython_extension",
    "map",
    "method",
    "nodes",
    "panel",
    "peek",
    "profile",
    "put",
    "register_custom_serializer",
    "register_joblib",
    "remote",
    "shutdown",
    "status",
    "timeline",
    "train",
    "tune",
    "unload_ipython_extension",
    "util",
    "wait",
]


def _find_notebook() -> None:
    """Output must find its cell also where the magics are not loaded."""
    if "IPython" in _sys.modules:
        from ._extension import attach

        attach()


_host.find = _find_notebook
_absent.explain_imports()


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": "nbparallel._panel.server"}]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _SUBMODULES or name in _RAYS_PATHS:
            return _importlib.import_module(f".{name}", __name__)
        if name not in _HOME_OF:
            advice = _absent.why(name) or "If it is one of Ray's, see docs/from-ray.md for what to use."
            hint = "" if name.startswith("_") else f". {advice}"
            raise AttributeError(f"module 'nbparallel' has no attribute {name!r}{hint}")
        value = globals()[name] = getattr(_importlib.import_module(_HOME_OF[name], __name__), name)
        return value
