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
from .._runtime import Plan, as_cluster
from ..exceptions import ActorDiedError, NbparallelError
from ._constants import Constants
from ._messages import EXCHANGE, Assignment, TrialRelay
from ._resources import PlacementGroupFactory, task_options
from ._spec import Spec
from ._stint import run_trial

_RECOUNT_PERIOD = 5.0  # seconds; a cluster may grow
_WIND_DOWN = 15.0  # seconds to wait for cancelled trials to leave their engines


class Launcher:
    """Made when `run` is called. Trials keep the code, globals, folder and environment of that moment."""

    def __init__(self, spec: Spec, constants: Constants) -> None:
        runtime = self.runtime = lifecycle.runtime()
        self._title = spec.title
        self._plans: dict[str, Plan] = {}
        self._demand: dict[str, float] = {"CPU": 1}  # of the latest trial, its own tasks included
        self._slots, self._counted_at = 0, -math.inf
        if isinstance(spec.resources, PlacementGroupFactory):
            self._plan(spec.resources)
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
        self._limit = spec.max_concurrent
        self.name = ""  # of the search, in the panel
        self._relay: ActorHandle | None = None
        self._arity = calls.Arity(None)
        self.ready: queue.SimpleQueue[ObjectRef | None] = queue.SimpleQueue()

    def _plan(self, resources: PlacementGroupFactory) -> Plan:
        """That of a trial's task. An error if the runtime can never hold the trial."""

        def plan(amounts: dict[str, float]) -> Plan:
            return options.plan(task_options(amounts), f"Each trial of {self._title}", is_generator=False)

        demand = {name: amount for name, amount in resources.required_resources.items() if name != "memory"}
        if demand != self._demand:
            self._demand, self._counted_at = demand, -math.inf
        key = repr(resources)
        if key not in self._plans:
            for bundle in resources.bundles:
                options.check_feasible(self.runtime, plan(bundle))
            if not as_cluster(self.runtime):  # or else the trial's actors would wait for ever
                whole = resources.required_resources
                if whole.get("GPU", 0) > 1:
                    whole["GPU"] = math.ceil(round(whole["GPU"], 9))
                options.check_feasible(self.runtime, plan({name: round(n, 9) for name, n in whole.items()}))
            self._plans[key] = plan(resources.bundles[0])
        return self._plans[key]

    def slots(self) -> int:
        """How many trials to have under way. More would only wait, with configs chosen too early."""
        if time.monotonic() > self._counted_at + _RECOUNT_PERIOD:
            total = self.runtime.query("resources")["total"]
            amounts = self._demand or ({} if self._limit else {"CPU": 1})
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
        plan = self._plan(PlacementGroupFactory(assignment.bundles))
        plan = msgspec.structs.replace(plan, name=f"{self.name}/{os.path.basename(assignment.folder)}")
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
