"""What Ray runs: one function for all tasks, and one class each for plain and for async actors."""

from __future__ import annotations

import asyncio
import functools
from collections.abc import AsyncIterator, Callable, Iterator
from typing import TYPE_CHECKING, Any

import ray

from .._runtime import STREAM, Demand, Plan
from . import nodes, wire

if TYPE_CHECKING:
    from .engine import Engine
    from .engine_client import Work

_NODE_LOSSES = 3


def _begin(encoded: bytes, *further: Any) -> tuple[Engine, Work]:
    from .engine import begin  # which imports this module, to submit tasks of its own

    return begin(wire.decode_job(encoded), further)


def run(*job: Any) -> tuple[Any, ...]:
    engine, work = _begin(*job)
    return engine.call(work)


def run_stream(*job: Any) -> Iterator[Any]:
    engine, work = _begin(*job)
    yield from engine.stream(work)


class Host:
    def __init__(self, *job: Any) -> None:
        # An error waits for `ready`, since Ray would keep only its text.
        engine, work = _begin(*job)
        self._born = engine.call(work)

    def ready(self) -> tuple[Any, ...]:
        return self._born

    def call(self, *job: Any) -> tuple[Any, ...]:
        return run(*job)

    def stream(self, *job: Any) -> Iterator[Any]:
        yield from run_stream(*job)


class AsyncHost:
    def __init__(self, *job: Any) -> None:
        self._creation: tuple[Engine, Work] | None = _begin(*job)
        self._born: asyncio.Future[tuple[Any, ...]]

    async def ready(self) -> tuple[Any, ...]:
        """The constructor runs on the event loop, so that it can start tasks there."""
        if self._creation is not None:
            (engine, work), self._creation = self._creation, None
            self._born = asyncio.ensure_future(engine.call_async(work))
        return await asyncio.shield(self._born)

    async def call(self, *job: Any) -> tuple[Any, ...]:
        await AsyncHost.ready(self)
        engine, work = _begin(*job)
        return await engine.call_async(work)

    async def stream(self, *job: Any) -> AsyncIterator[Any]:
        await AsyncHost.ready(self)
        engine, work = _begin(*job)
        async for part in engine.stream_async(work):
            yield part


def _returns(plan: Plan) -> int | str:
    return "streaming" if plan.returns == STREAM else 1 + max(1, plan.returns)


class Launcher:
    """Our plans as Ray's options. Checking those takes Ray longer than a call does, so they are kept."""

    def __init__(self, description: dict[str, Any]) -> None:
        # An engine takes over its process. If the user runs Ray tasks too, we need workers of our own.
        self._variables = {"NBPARALLEL_RUNTIME": description["id"]} if description["shares_connection"] else {}
        self.isolation = {"runtime_env": {"env_vars": self._variables}} if self._variables else {}
        self.task = functools.lru_cache(maxsize=1024)(self._task)
        self._function = functools.cache(_remote_function)
        self.host = functools.cache(lambda is_async: ray.remote(AsyncHost if is_async else Host))

    def placement(self, demand: Demand) -> dict[str, Any]:
        options: dict[str, Any] = {"num_cpus": demand.cpus, "num_gpus": demand.gpus, "resources": dict(demand.custom)}
        # Ray gives each set of variables workers of its own, which matters for those read at import.
        variables = {**self._variables, **dict(demand.env)}
        if demand.spare_threads or demand.cpus >= 2:  # some libraries cannot resize their pools
            variables["NBPARALLEL_THREADS"] = "spare" if demand.spare_threads else str(int(demand.cpus))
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
        return method.options(name=plan.name, num_returns=_returns(plan), max_task_retries=plan.max_retries)


def _remote_function(streams: bool, max_calls: int, counted_as: str) -> Any:
    function: Callable[..., Any] = run_stream if streams else run
    if max_calls:  # Ray keeps this limit, and its count, by the function's name

        def limited(*job: Any) -> Any:
            return run(*job)

        def limited_stream(*job: Any) -> Iterator[Any]:
            yield from run_stream(*job)

        function = limited_stream if streams else limited
        function.__qualname__ = function.__name__ = f"{function.__name__}_{max_calls}_{counted_as}"
    return ray.remote(max_calls=max_calls)(function)
