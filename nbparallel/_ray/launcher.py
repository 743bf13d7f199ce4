"""Asking Ray to run our plans."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy, PlacementGroupSchedulingStrategy

from .._runtime import STREAM, Demand, Plan, Where
from . import nodes, reservations, wire

_NODE_LOSSES = 3


class Entries(NamedTuple):
    """What Ray is to run. It is handed down, since it makes an engine, and an engine has a launcher of its own."""

    run: Callable[..., tuple[Any, ...]]
    run_stream: Callable[..., Iterator[Any]]
    host: type
    async_host: type


def _returns(plan: Plan) -> int | str:
    return "streaming" if plan.returns == STREAM else 1 + max(1, plan.returns)


class Launcher:
    """Our plans as Ray's options. Checking those takes Ray longer than a call does, so they are kept."""

    def __init__(self, description: dict[str, Any], entries: Entries) -> None:
        # An engine takes over its process. If the user runs Ray tasks too, we need workers of our own.
        self._variables = {"NBPARALLEL_RUNTIME": description["id"]} if description["shares_connection"] else {}
        self.isolation = {"runtime_env": {"env_vars": self._variables}} if self._variables else {}
        self.task = functools.lru_cache(maxsize=1024)(self._task)
        self._function = functools.cache(functools.partial(_remote_function, entries))
        self.host = functools.cache(functools.partial(_host, entries))

    def placement(self, demand: Demand) -> dict[str, Any]:
        options: dict[str, Any] = {"num_cpus": demand.cpus, "num_gpus": demand.gpus, "resources": dict(demand.custom)}
        if "memory" in options["resources"]:
            options["memory"] = options["resources"].pop("memory")
        if demand.where is not None:
            options["scheduling_strategy"] = _strategy(demand.where)
        # Ray gives each set of variables workers of its own, which matters for those read at import.
        variables = {**self._variables, **dict(demand.env)}
        if demand.spare_threads or demand.cpus >= 2:  # some libraries cannot resize their pools
            variables["NBPARALLEL_THREADS"] = "spare" if demand.spare_threads else str(int(demand.cpus))
        if demand.spare_threads:  # or else Ray cuts torch down to the task's own CPUs before each call
            variables.setdefault("OMP_NUM_THREADS", "1")
        if variables:
            options["runtime_env"] = {"env_vars": variables}
        if demand.here:
            options["scheduling_strategy"] = nodes.on_node(ray.get_runtime_context().get_node_id())[
                "scheduling_strategy"
            ]
        return options

    def _task(self, plan: Plan) -> Any:
        # Only the end of its process frees a GPU's memory for whoever Ray gives the card to next.
        max_calls = 1 if plan.demand.gpus else plan.max_calls
        function = self._function(plan.returns == STREAM, max_calls, plan.name if max_calls > 1 else "")
        options = self.placement(plan.demand)
        retries = _NODE_LOSSES if plan.outlives_node else plan.max_retries  # the engine refuses other retries
        return function.options(name=plan.name, num_returns=_returns(plan), max_retries=retries, **options)

    def method(self, actor: wire.RayActor, plan: Plan) -> Any:
        method = actor.stream if plan.returns == STREAM else actor.call
        options = {"num_returns": _returns(plan), "max_task_retries": plan.max_retries}
        return method.options(name=plan.name, concurrency_group=plan.group or None, **options)


def _host(entries: Entries, is_async: bool, groups: tuple[tuple[str, int], ...]) -> Any:
    cls = entries.async_host if is_async else entries.host
    if not groups:
        return ray.remote(cls)
    remote: Any = ray.remote
    return remote(concurrency_groups=dict(groups))(cls)


def _strategy(where: Where) -> Any:
    if where.reservation:
        return PlacementGroupSchedulingStrategy(reservations.on_ray(where.reservation), where.bundle)
    if where.node:
        return NodeAffinitySchedulingStrategy(where.node, soft=where.soft)
    return "SPREAD" if where.spread else "DEFAULT"


def _remote_function(entries: Entries, streams: bool, max_calls: int, counted_as: str) -> Any:
    run, run_stream = entries.run, entries.run_stream
    function: Callable[..., Any] = run_stream if streams else run
    if max_calls:  # Ray keeps this limit, and its count, by the function's name

        def limited(*job: Any) -> Any:
            return run(*job)

        def limited_stream(*job: Any) -> Iterator[Any]:
            yield from run_stream(*job)

        function = limited_stream if streams else limited
        function.__qualname__ = function.__name__ = f"{function.__name__}_{max_calls}_{counted_as}"
    return ray.remote(max_calls=max_calls)(function)
