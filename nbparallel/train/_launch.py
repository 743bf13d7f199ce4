"""Running a script on a group of fresh processes."""

from __future__ import annotations

import itertools
import keyword
import os
import shlex
import uuid
from collections.abc import Mapping, Sequence
from typing import Any

from .._api import actors, frontend, objects, options, waiting
from .._pickling import diagnose
from .._refs import ObjectRef
from ..exceptions import ResourceError, TaskCancelledError
from . import _group, _main, _rank, _roles, _script
from ._roles import Role
from ._script import ScriptSource

_DEFAULT_RETRIES = 3
_SERVER_GRACE = 2.0  # seconds for a `ps` whose script does end to get there, once the workers have


class Rank:
    """The actor that a script runs in."""


def run_tensorflow_script(
    script: ScriptSource,
    n_workers: int,
    n_ps: int = 0,
    data: Mapping[str, object] | None = None,
    gpu: bool | float | None = None,
    command_argv: Sequence[object] | str | None = None,
    retry_when_fail: bool | int = False,
    *,
    chief: bool = False,
    num_cpus: float = 0,
) -> dict[str, str]:
    """Run a script as `__main__` in one fresh process for each role, with `TF_CONFIG` set, and wait for it.

    `data` maps global names to values or refs. `gpu` is for each worker and the chief, and `num_cpus`
    for each process. If a rank fails, the rest are stopped and its error is raised.
    """
    if not isinstance(chief, bool):
        raise TypeError(f"chief must be True or False, not {chief!r}.")
    roles = _roles.tensorflow_roles(options.whole("n_workers", n_workers, 1), options.whole("n_ps", n_ps), chief)
    return _Launch(script, roles, data, gpu, num_cpus, command_argv, retry_when_fail).run()


def run_pytorch_script(
    script: ScriptSource,
    n_workers: int,
    data: Mapping[str, object] | None = None,
    gpu: bool | float | None = None,
    command_argv: Sequence[object] | str | None = None,
    retry_when_fail: bool | int = False,
    *,
    num_cpus: float = 0,
) -> dict[str, str]:
    """Run a script as `__main__` in one fresh process for each rank, with torchrun's variables set, and wait for it.

    `data` maps global names to values or refs. `gpu` and `num_cpus` are for each rank. If a rank
    fails, the rest are stopped and its error is raised.
    """
    roles = _roles.torch_roles(options.whole("n_workers", n_workers, 1))
    return _Launch(script, roles, data, gpu, num_cpus, command_argv, retry_when_fail).run()


def _arguments(argv: Sequence[object] | str | None) -> list[str]:
    if isinstance(argv, str):
        return shlex.split(argv)
    if not isinstance(argv, Sequence | None) or isinstance(argv, bytes):
        raise TypeError(f"command_argv must be a list of arguments, not {argv!r}.")
    return [os.fsdecode(item) if isinstance(item, bytes | os.PathLike) else str(item) for item in argv or ()]


def _globals(data: Mapping[str, object] | None) -> dict[str, object]:
    if not isinstance(data, Mapping | None):
        raise TypeError(f"data must be a dictionary from global name to value or ref, not {type(data).__name__}.")
    for name in data or ():
        if not isinstance(name, str) or not name.isidentifier() or keyword.iskeyword(name):
            raise ValueError(f"The keys of data become the script's globals, but {name!r} is not a Python name.")
    return dict(data or {})


class _Launch:
    def __init__(
        self, script: ScriptSource, roles: list[Role], data: Any, gpu: Any, cpus: float, argv: Any, retry: Any
    ) -> None:
        self._roles, self._argv, self._data = roles, _arguments(argv), _globals(data)
        gpus = options.ACTOR["num_gpus"]("gpu", int(bool(gpu)) if isinstance(gpu, bool | None) else gpu)
        self._worker = options.check({"num_cpus": cpus, "num_gpus": gpus}, options.ACTOR, "a rank")
        self._retries = _DEFAULT_RETRIES * retry if isinstance(retry, bool) else options.whole("retry_when_fail", retry)
        self._script, self._id = _script.read(script), uuid.uuid4().hex

    def run(self) -> dict[str, str]:
        inputs = self._inputs()
        for attempt in itertools.count():
            failure = self._attempt(inputs, attempt)
            if failure is None:
                break
            if attempt == self._retries or isinstance(failure, TaskCancelledError):
                raise failure
            cause = f"{type(failure).__name__}: {failure}".splitlines()[0]
            frontend.active.note(f"Starting {self._script.name} again ({attempt + 1} of {self._retries}) after {cause}")
        return {"status": "ok"}

    def _inputs(self) -> list[object]:
        """The arguments of `_main.run`. Values are stored once for all ranks."""
        refs = {name: value for name, value in self._data.items() if isinstance(value, ObjectRef)}
        values = {name: value for name, value in self._data.items() if name not in refs}
        distinct = list(dict.fromkeys(refs.values()))
        runtime = objects.runtime_of(distinct, "data")
        packed = diagnose.pack(values, "The script's data", "data")
        packed.summary = f"data of {self._script.name}"
        stored = runtime.put(packed, frontend.origin(runtime))
        if distinct:  # before anything is reserved, since their tasks may need the same slots
            with waiting.Wait(runtime, distinct) as meanwhile:
                ready = runtime.wait(distinct, len(distinct), None, True, meanwhile)
            if runtime.state(ready[0])[0] == "failed":
                runtime.read(ready[0])
        return [self._script, self._argv, stored, list(refs), *refs.values()]

    def _start(self) -> list[actors.ActorHandle]:
        wanted = [{**self._worker, "num_gpus": 0} if role.job == "ps" else self._worker for role in self._roles]
        try:
            return actors.start_actors([actors.ActorClass(Rank, each)._prepare((), {}) for each in wanted])
        except ValueError as error:
            asked = f"gpu={self._worker['num_gpus']:g} and num_cpus={self._worker['num_cpus']:g}"
            raise ResourceError(f"{len(wanted)} ranks with {asked} each cannot start. {error}") from None

    def _attempt(self, inputs: list[object], restarts: int) -> Exception | None:
        workers = [role for role in self._roles if role.job != "ps"]
        ranks = self._start()
        try:
            objects.get(_group.connect(ranks, _roles.Meeting(self._roles, self._id, restarts, self._retries)))
            calls = {}
            for rank, role in zip(ranks, self._roles, strict=True):
                _group.call(rank, str(role), _rank.label, role)
                if role in workers[1:] and workers != self._roles:
                    _group.call(rank, str(role), _main.return_when_serving)
                calls[role] = _group.call(rank, f"{role} of {self._script.name}", _main.run, *inputs)
            outcomes = _group.Outcomes(calls)
            outcomes.wait(lambda: outcomes.errors or outcomes.finished(workers))
            if not outcomes.errors:
                outcomes.wait(lambda: outcomes.errors, _SERVER_GRACE)
            return outcomes.first_real_error() if outcomes.errors else None
        finally:
            _group.end(ranks)
