"""Starting and ending the runtime."""

from __future__ import annotations

import atexit
import copy
import os
from typing import Any

from .. import _host, _runtime, _words
from .._execution import context, jobs
from .._hardware.gpus import find_gpus, warn_of_unseen_cards
from .._hardware.limits import usable_cpus
from .._threads import new_lock
from ..exceptions import NbparallelError, RuntimeDiedError
from . import frontend, options

# Arguments of Ray's `init`, old and new, that mean nothing here, and change no result.
IGNORED = (
    *("_node_ip_address", "_plasma_directory", "_redis_password", "_system_config", "_temp_dir"),
    *("configure_logging", "dashboard_host", "dashboard_port", "enable_resource_isolation", "huge_pages"),
    *("include_dashboard", "include_webui", "labels", "log_to_driver", "logging_config"),
    *("logging_format", "logging_level", "node_ip_address", "num_redis_shards"),
    *("object_spilling_directory", "plasma_directory", "redirect_output", "redirect_worker_output"),
    *("redis_max_clients", "redis_max_memory", "redis_password", "storage", "temp_dir", "webui_host"),
)

_NAMESPACE = "NBPARALLEL_NAMESPACE"  # it reaches the engines as the variables of `runtime_env` do

_lock = new_lock()
_settings: dict[str, Any] = {}
environment: dict[str, str] = {}  # from `init(runtime_env=...)`


class Description(dict[str, Any]):
    """What `init` returns. As on Ray, `with init(): ...` shuts down afterwards."""

    def __enter__(self) -> Description:
        return self

    def __exit__(self, *_: object) -> None:
        shutdown()

    def disconnect(self) -> None:
        shutdown()


def init(
    address: str | None = None,
    *,
    num_cpus: int | None = None,
    num_gpus: int | None = None,
    resources: dict[str, float] | None = None,
    object_store_memory: int | None = None,
    ignore_reinit_error: bool = False,
    runtime_env: dict[str, Any] | None = None,
    num_workers: int | None = None,
    namespace: str | None = None,
    _memory: float | None = None,
    **ignored: object,
) -> dict[str, Any]:
    """Start the runtime, and describe it. With the same settings again, it only describes it.

    By default there is an engine for each usable CPU, and the GPUs are those that NVML finds.
    With an `address` ("auto" or "host:port"), the engines are those of an existing Ray cluster.
    """
    if ignored.pop("job_config", None) is not None:
        raise TypeError("init() cannot follow a job_config. Pass its namespace= and runtime_env= to init() itself.")
    for name in ignored:
        if name not in IGNORED:
            known = ["num_cpus", "num_gpus", "resources", "object_store_memory", "ignore_reinit_error", *IGNORED]
            raise TypeError(f"init() has no argument {name!r}.{_words.suggestion(name, known)}")
    if not isinstance(address, str | None):
        raise TypeError(f"address must be 'auto' or 'host:port', not {address!r}. For engines, use num_cpus=.")
    address = None if address == "local" else address
    sizes = {"num_cpus": num_cpus, "num_workers": num_workers, "num_gpus": num_gpus, "resources": resources}
    given = [name for name, value in {**sizes, "object_store_memory": object_store_memory}.items() if value is not None]
    if address is not None and given:
        raise ValueError(f"A cluster has its own size, so {given[0]} cannot go with address={address!r}.")
    if num_workers is not None and num_cpus not in (None, num_workers):
        raise ValueError(f"num_workers is another name for num_cpus, but they are {num_workers} and {num_cpus}.")
    if num_workers is not None:
        num_cpus = options.whole("num_workers", num_workers)
    if object_store_memory is not None:
        object_store_memory = int(options.number("object_store_memory", object_store_memory, least=1))
    wanted: dict[str, Any] = {
        "address": address,
        "num_cpus": usable_cpus() if num_cpus is None else options.whole("num_cpus", num_cpus),
        "num_gpus": None if num_gpus is None else options.whole("num_gpus", num_gpus),
        "resources": dict(options.custom_resources("resources", resources)),
        "object_store_memory": object_store_memory,
        "runtime_env": dict(options.runtime_env("runtime_env", runtime_env)),
    }
    if namespace is not None:
        wanted["runtime_env"][_NAMESPACE] = options.ACTOR["namespace"]("namespace", namespace)
    if _memory is not None and address is None:
        wanted["resources"]["memory"] = options.number("_memory", _memory)
    with _lock:
        if context.place is not None and _runtime.current is None:
            raise NbparallelError("A detached cell has no runtime, so it cannot use tasks, actors or the store.")
        if context.place is not None and not ignore_reinit_error:
            raise NbparallelError("A task already runs on a runtime, so it cannot call init().")
        if _runtime.current is not None and _runtime.current.ended and context.place is None:
            shutdown()
        if _runtime.current is None:
            _start(wanted)
        elif not ignore_reinit_error:
            _check_same(wanted)
        return Description(copy.deepcopy(runtime().description))


def _check_same(wanted: dict[str, Any]) -> None:
    if _NAMESPACE in environment:
        wanted["runtime_env"].setdefault(_NAMESPACE, environment[_NAMESPACE])
    if wanted["address"] or _settings["address"]:
        wanted = {name: wanted[name] for name in ("address", "runtime_env")}
        if _settings["address"] and wanted["address"] in ("auto", runtime().description["address"]):
            del wanted["address"]
    elif wanted["num_gpus"] is None:
        wanted["num_gpus"] = len(find_gpus(None))
    changes = [f"{name}={_settings[name]}, not {value}" for name, value in wanted.items() if value != _settings[name]]
    if changes:
        raise RuntimeError(
            f"The runtime is already running with {'; '.join(changes)}. To restart it, which ends its tasks, "
            "actors and refs, call shutdown() first. To keep it as it is, pass ignore_reinit_error=True."
        )


def _start(wanted: dict[str, Any]) -> None:
    _host.find()
    started = _start_here(wanted) if wanted["address"] is None else _connect(wanted["address"])
    _settings.update(wanted, num_gpus=started.description["num_gpus"])
    environment.clear()
    environment.update(wanted["runtime_env"])
    if _NAMESPACE in os.environ:  # this program was started by a task
        environment.setdefault(_NAMESPACE, started.description["id"])
    _runtime.current = started
    atexit.unregister(shutdown)
    atexit.register(shutdown)
    frontend.active.started(started)


def _start_here(wanted: dict[str, Any]) -> _runtime.Runtime:
    from .._local.start import KernelClient

    gpus = find_gpus(wanted["num_gpus"])
    if wanted["num_gpus"] is None and not gpus:
        warn_of_unseen_cards()
    preload = [f"{__package__}.{name}" for name in ("decorator", "inspection", "many")]
    cache = jobs.cache_folder(frontend.active.starting_folder())
    return KernelClient(wanted["num_cpus"], gpus, wanted["resources"], wanted["object_store_memory"], preload, cache)


def _connect(address: str) -> _runtime.Runtime:
    try:
        from .._ray.start import KernelClient
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] != "ray":
            raise
        text = 'Connecting to a cluster needs Ray. Install the extra: pip install "nbparallel[ray]"'
        raise ModuleNotFoundError(text, name="ray") from None
    return KernelClient(address)


def shutdown() -> None:
    """End all tasks, actors and engines, and empty the store. A cluster itself goes on."""
    with _lock:
        if _runtime.current is not None:
            try:
                with frontend.active.ending():
                    _runtime.current.shutdown()
            finally:
                if context.place is None:
                    _runtime.current = None


def is_initialized() -> bool:
    return _runtime.current is not None and not _runtime.current.ended


def runtime() -> _runtime.Runtime:
    """The runtime, started with the defaults on first use."""
    if _runtime.current is None:
        init(ignore_reinit_error=True)
    current = _runtime.current
    if current is None or current.ended:
        raise RuntimeDiedError(current.ended if current else "The runtime was shut down.")
    return current


def namespace() -> str:
    """Where names are looked up unless a call says otherwise."""
    current = runtime()  # first, since its start sets the environment
    return (os.environ if context.place else environment).get(_NAMESPACE) or str(current.description["id"])


def running() -> _runtime.Runtime | None:
    """For calls on a ref or a handle, where starting a new runtime could not help."""
    return None if _runtime.current is None else runtime()
