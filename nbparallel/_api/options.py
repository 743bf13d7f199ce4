"""Checking the options of tasks, actors and methods, and turning them into plans."""

from __future__ import annotations

import functools
import math
import numbers
from collections.abc import Callable, Mapping
from typing import Any, Literal

from .. import _words
from .._hardware.limits import usable_memory
from .._pickling.pickler import to_bytes
from .._runtime import STREAM, Demand, Plan, Runtime, Where, as_cluster
from ..exceptions import ResourceError
from . import frontend, strategies

_memory = functools.cache(usable_memory)
Check = Callable[[str, Any], Any]
_SMALLEST_SHARE = 0.0001
_DEFAULT_RETRIES = 3
_LARGEST = (1 << 63) - 1
_DYNAMIC = "dynamic"
HERE = "the submitter's node"  # a `scheduling_strategy` for our own helpers


def number(name: str, value: Any, least: float = 0) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    if not least <= float(value) < math.inf:
        raise ValueError(f"{name} must be a finite number, {least:g} or more, not {value!r}.")
    return float(value)


def whole(name: str, value: Any, least: int = 0) -> int:
    if not number(name, value, least).is_integer():
        raise ValueError(f"{name} must be a whole number, not {value!r}.")
    return int(value)


def _share(name: str, value: Any) -> float:
    if 0 < number(name, value) < _SMALLEST_SHARE:
        raise ValueError(f"{name} must be 0, or at least {_SMALLEST_SHARE}, not {value!r}.")
    return float(value)


def _gpus(name: str, value: Any) -> float:
    if _share(name, value) > 1 and not float(value).is_integer():
        raise ValueError(f"{name} must be a whole number, or a fraction below 1, not {value!r}.")
    return float(value)


def _limit(name: str, value: Any) -> int:
    """-1 for none. One that no message could hold would never be reached."""
    return -1 if value == math.inf or whole(name, value, least=-1) > _LARGEST else int(value)


def _count(name: str, value: Any, least: int = 0) -> int:
    if whole(name, value, least) > _LARGEST:
        raise ValueError(f"{name} must be below 2**63, not {value!r}.")
    return int(value)


def _returns(name: str, value: Any) -> int | str:
    if not isinstance(value, str):
        return _count(name, value)
    if value not in ("streaming", _DYNAMIC):
        raise ValueError(f'{name} must be a whole number, "streaming" or "dynamic", not {value!r}.')
    return STREAM if value == "streaming" else _DYNAMIC


def _groups(name: str, value: Any) -> tuple[tuple[str, int], ...]:
    limits = _mapping(name, value).items()
    return tuple((_text(f"A name in {name}", key), _count(f"{name}[{key!r}]", n, least=1)) for key, n in limits)


def bundle(name: str, value: Any) -> dict[str, float]:
    """The resources of one bundle of a placement group."""
    amounts = {
        key: (_gpus if key == "GPU" else _share)(f"{name}[{key!r}]", amount)
        for key, amount in _mapping(name, value).items()
    }
    if not any(amounts.values()):
        raise ValueError(f"{name} must hold some resource, but is {value!r}.")
    return {key: amount for key, amount in amounts.items() if amount}


def _timeout(name: str, value: Any) -> float:
    if not number(name, value):
        raise ValueError(f"{name} must be more than 0 seconds. For no limit, leave it out.")
    return float(value)


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a string, not {value!r}.")
    if not value:
        raise ValueError(f"{name} must not be empty.")
    return str(value)


def _flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"{name} must be True or False, not {value!r}.")
    return value


def _lifetime(name: str, value: Any) -> str:
    if value not in ("detached", "non_detached"):
        raise ValueError(f'{name} must be "detached" or "non_detached", not {value!r}.')
    return str(value)


def _retry_on(name: str, value: Any) -> bytes:
    if isinstance(value, bool):
        return to_bytes((Exception,)) if value else b""
    if isinstance(value, list | tuple) and all(isinstance(k, type) and issubclass(k, Exception) for k in value):
        return to_bytes(tuple(value))
    raise TypeError(f"{name} must be True, False or a list of exception classes, not {value!r}.")


def _mapping(name: str, value: Any) -> Mapping[str, Any]:
    if value is not None and not (isinstance(value, Mapping) and all(isinstance(key, str) for key in value)):
        raise TypeError(f"{name} must be a dictionary with string keys, not {value!r}.")
    return value or {}


def custom_resources(name: str, value: Any) -> tuple[tuple[str, float], ...]:
    amounts = _mapping(name, value)
    for reserved in {"CPU", "GPU"} & amounts.keys():
        raise ValueError(f"{name} must not hold {reserved!r}. Use num_{reserved.lower()}s.")
    return tuple(sorted((key, _share(f"{name}[{key!r}]", amount)) for key, amount in amounts.items()))


def runtime_env(name: str, value: Any) -> tuple[tuple[str, str], ...]:
    for key in _mapping(name, value).keys() - {"env_vars"}:
        raise ValueError(f"{name} takes only 'env_vars', not {key!r}: engines share the notebook's packages and files.")
    variables = _mapping(f"{name}['env_vars']", (value or {}).get("env_vars"))
    for key, text in variables.items():
        if not isinstance(text, str):
            raise TypeError(f"{name}['env_vars'][{key!r}] must be a string, not {text!r}.")
        if not key or "=" in key or "\0" in key + text:
            raise ValueError(f"{name}['env_vars'] cannot set {key!r} to {text!r}.")
    return tuple(sorted(variables.items()))


def _hint(name: str, value: Any) -> None:
    """Ray's hints on reporting, which change no result."""


_PLACEMENT: dict[str, Check] = {
    "num_cpus": _share,
    "num_gpus": _gpus,
    "resources": custom_resources,
    "runtime_env": runtime_env,
    "name": _text,
    "memory": number,
    "scheduling_strategy": lambda name, value: HERE if value is HERE else strategies.where(value),
    "enable_task_events": _hint,
}
_CALL: dict[str, Check] = {"num_returns": _returns, "retry_exceptions": _retry_on, "timeout": _timeout}
TASK = {**_PLACEMENT, **_CALL, "max_retries": _limit, "max_calls": _count}
METHOD = {**_CALL, "name": _text, "max_task_retries": _limit, "concurrency_group": _text, "enable_task_events": _hint}
ACTOR = {
    **_PLACEMENT,
    "max_restarts": _limit,
    "max_task_retries": _limit,
    "max_concurrency": lambda name, value: _count(name, value, least=1),
    "get_if_exists": _flag,
    "lifetime": _lifetime,
    "namespace": _text,
    "concurrency_groups": _groups,
}


def check(given: Mapping[str, Any], allowed: dict[str, Check], what: str) -> dict[str, Any]:
    """The options in their checked form. None stays None, which puts back the default."""
    checked = {}
    for name, value in given.items():
        key = "num_returns" if name == "num_return_vals" else name
        if key not in allowed:
            hint = _words.suggestion(name, list(allowed)) or f" Its options are {', '.join(sorted(allowed))}."
            raise ValueError(f"{name!r} is not an option of {what}.{hint}")
        if key in checked:
            raise ValueError("num_return_vals is another name for num_returns. Give only one.")
        checked[key] = None if value is None else allowed[key](name, value)
    return checked


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in {**base, **changes}.items() if value is not None}


def demand(options: Mapping[str, Any], cpus: float) -> Demand:
    get = options.get
    strategy, custom = get("scheduling_strategy"), get("resources", ())
    if get("memory"):
        custom = tuple(sorted({**dict(custom), "memory": get("memory")}.items()))
    amounts = get("num_cpus", cpus), get("num_gpus", 0), custom
    spare_threads = get("spare_threads", False) and not get("num_cpus")  # a count that is given stays exact
    where = strategy if isinstance(strategy, Where) else None
    return Demand(*amounts, get("runtime_env", ()), strategy == HERE, spare_threads, where)


def plan(options: Mapping[str, Any], name: str, is_generator: bool, method: str = "") -> Plan:
    returns = options.get("num_returns", STREAM if is_generator else 1)
    if is_generator and returns == 0:
        raise ValueError(f"{name} is a generator, so num_returns cannot be 0. Leave it out to stream.")
    yields: Literal["", "fixed", "dynamic"] = "fixed" if is_generator and returns != STREAM else ""
    if returns == _DYNAMIC:
        returns, yields = 1, "dynamic"
    return Plan(
        options.get("name", name),
        demand(options, 0 if method else 1),
        returns,
        options.get("max_task_retries", 0) if method else options.get("max_retries", _DEFAULT_RETRIES),
        options.get("retry_exceptions", b""),
        options.get("max_calls", 0),
        options.get("timeout", 0),
        method,
        options.get("outlives_node", False),
        options.get("is_batch", False),
        yields,
        options.get("concurrency_group", ""),
        options.get("catches_exit", False),
    )


def local_resources(runtime: Runtime) -> dict[str, float]:
    """Those of its description, with this machine's memory unless that names an amount."""
    return {"memory": _memory(), **runtime.description["resources"]}


def check_feasible(runtime: Runtime, plan: Plan) -> None:
    if plan.demand.where is not None:
        strategies.check(runtime, plan.name, plan.demand)
    if cluster := as_cluster(runtime):
        if remark := cluster.check_fit(plan.name, [plan.demand]):
            frontend.active.note(remark)
        return
    total = local_resources(runtime)
    for resource, amount in plan.demand.amounts().items():
        if amount > total.get(resource, 0):
            option = {"CPU": "num_cpus", "GPU": "num_gpus", "memory": "_memory"}.get(resource, "resources")
            raise ResourceError(
                f"{plan.name} asks for {_words.amount(resource, amount)}, but this runtime has "
                f"{total.get(resource, 0):g}. Ask for less, or start the runtime with more: init({option}=...)."
            )
