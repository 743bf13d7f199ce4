"""The runtime's side of a search: the trials' tasks, and the relay through which they report."""

from __future__ import annotations

import contextlib
import math
import os
import queue
import time
from collections.abc import Iterable
from typing import Any

import msgspec

from .._api import calls, code, frontend, lifecycle, objects, options
from .._api.actors import ActorClass, ActorHandle, kill
from .._pickling import Pickler, diagnose, dumps
from .._refs import ObjectRef
from ..exceptions import ActorDiedError, NbparallelError
from ._constants import Constants
from ._messages import EXCHANGE, Assignment, TrialRelay
from ._spec import Spec
from ._stint import run_trial

_RECOUNT_PERIOD = 5.0  # seconds; a cluster may grow
_WIND_DOWN = 15.0  # seconds to wait for cancelled trials to leave their engines


class Launcher:
    """Made when `run` is called. Trials keep the code, globals, folder and environment of that moment."""

    def __init__(self, spec: Spec, constants: Constants) -> None:
        runtime = self.runtime = lifecycle.runtime()
        self._plan = options.plan(spec.resources, f"Each trial of {spec.title}", is_generator=False)
        options.check_feasible(runtime, self._plan)
        try:
            packed = Pickler(code.home()).pack((spec.trainable, constants.by_name))
        except Exception as error:
            roots = [(spec.title, spec.trainable), ("config", spec.config)]
            raise diagnose.explain(error, f"The search of {spec.title}", roots) from None
        for _ in range(min(spec.total, 2)):
            code.warn_of_copies(code.generator_states(packed), spec.title)
        stored = dumps(packed)
        stored.summary = f"code and globals of {spec.title}"
        self._code = runtime.put(stored, frontend.origin(runtime), internal=True)
        self._entry = code.Shipper(run_trial, spec.title).current(runtime)
        self._surroundings = code.surroundings(runtime)
        limits = (spec.max_concurrent, spec.searcher and spec.searcher._max_concurrent)
        self._limit = min((limit for limit in limits if isinstance(limit, int)), default=None)
        self._slots, self._counted_at = 0, -math.inf
        self.name = ""  # of the search, in the panel
        self._relay: ActorHandle | None = None
        self._arity = calls.Arity(None)
        self.ready: queue.SimpleQueue[ObjectRef | None] = queue.SimpleQueue()

    def slots(self) -> int:
        """How many trials to have under way. More would only wait, with configs chosen too early."""
        if time.monotonic() > self._counted_at + _RECOUNT_PERIOD:
            total = self.runtime.query("resources")["total"]
            amounts = self._plan.demand.amounts() or ({} if self._limit else {"CPU": 1})
            fits = [math.floor(total.get(name, 0) / amount + 1e-9) for name, amount in amounts.items()]
            self._slots = max(1, min([*fits, *filter(None, [self._limit])]))
            self._counted_at = time.monotonic()
        return self._slots

    @property
    def relay(self) -> ActorHandle:
        if self._relay is None:
            self._relay = (
                ActorClass(TrialRelay, {})
                .options(num_cpus=0, max_concurrency=100_000, scheduling_strategy=options.HERE)
                .remote()
            )
        return self._relay

    def start(self, assignment: Assignment) -> ObjectRef:
        plan = msgspec.structs.replace(self._plan, name=f"{self.name}/{os.path.basename(assignment.folder)}")
        call = calls.build_call(self.runtime, plan, self._arity, (self._code, assignment, self.relay), {}, self._entry)
        call.surroundings = self._surroundings
        return self._watched(calls.submit(self.runtime, call))

    def exchange(self, answers: list[tuple[int, Any]]) -> ObjectRef:
        return self._watched(self.relay.exchange.options(name=f"{EXCHANGE} {self.name}").remote(answers))

    def has_lost_relay(self) -> bool:
        try:
            objects.get(self.relay.exchange.options(name=EXCHANGE).remote([], wait=False))
        except ActorDiedError:
            return True
        return False

    def _watched(self, ref: ObjectRef) -> ObjectRef:
        self.runtime.on_ready(ref, self.ready.put)
        return ref

    def close(self, tasks: Iterable[ObjectRef]) -> None:
        tasks = list(tasks)
        with contextlib.suppress(NbparallelError):
            for task in tasks:
                self.runtime.cancel(task, "escalate", recursive=True)
            if tasks:
                self.runtime.wait(tasks, len(tasks), _WIND_DOWN, False, lambda: None)
            if self._relay is not None:
                kill(self._relay)
