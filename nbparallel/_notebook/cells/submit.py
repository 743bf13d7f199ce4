"""Submitting a remote cell: what to send, what to wait for, and where to run."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from ... import _words
from ..._api import frontend, lifecycle
from ..._api.actors import ActorHandle
from ..._api.functions import RemoteFunction
from ..._pickling import diagnose, dumps
from ..._refs import ObjectRef
from ..._runtime import Runtime
from ...exceptions import ResourceError
from ..analysis import knowledge
from ..analysis.effects import Analysis, Effects
from ..analysis.facts import Facts
from ..session import Cell
from ..transfer import bundles
from ..transfer.kinds import Kind, kind_of
from ..transfer.reach import Region
from . import body, seeds
from .dataflow import Dataflow
from .engines import EngineGroup
from .interpreter import Program
from .run import Run, listed

_IPYTHONS = ("get_ipython", "exit", "quit", "open", "__builtins__", "__name__", "__builtin__")
_task = RemoteFunction(body.run_cell, {"max_retries": 0, "outlives_node": True})  # a crashed cell is not run again


@dataclass
class Job:
    """A remote cell as its user wrote it."""

    program: Program
    facts: Facts
    key: str
    waited: bool
    options: dict[str, Any]  # of a task
    out: list[str] | None = None
    target: ActorHandle | EngineGroup | None = None
    points: list[dict[str, Any]] | None = None
    variables: tuple[str, ...] = ()  # of the sweep
    into: bool = False
    labels: list[str] = field(default_factory=list)

    @property
    def yields_lists(self) -> bool:
        return self.points is not None or (isinstance(self.target, EngineGroup) and self.target.has_ranks)


@contextlib.contextmanager
def _on_behalf_of(cell: Cell, runtime: Runtime) -> Iterator[None]:
    token = frontend.chosen_origin.set(cell.announce(runtime))
    try:
        yield
    finally:
        frontend.chosen_origin.reset(token)


def submit(dataflow: Dataflow, job: Job) -> Run:
    """The run is pending on return. An error here fails the run too, so that its names do not look done."""
    dataflow.collect()
    serial, group = next(dataflow.serials), job.target if isinstance(job.target, EngineGroup) else None
    hidden = {*_IPYTHONS, *job.variables, *(group.names if group else ["self"] if job.target else ())}
    latent = group.code if group and group.names & (job.facts.reads | job.facts.hinted) else []
    effects = Analysis(dataflow, serial, hidden).run(job.facts, latent, job.out or ())
    effects.assigns |= (changed_variables := _changed_variables(dataflow, job))
    assigns, changes = set(effects.assigns), set(effects.changes)
    run = Run(serial, dataflow.session.fork(), job.key, job.facts, effects, job.waited)
    needed, preceding = dataflow.needed_by(effects)
    replayed = {*needed, *(earlier for other in needed for earlier in other.earlier if not earlier.applied)}
    run.earlier = sorted({*replayed, *preceding}, key=lambda other: other.serial)
    _limit_writes(run, job, changes)
    try:
        dataflow.check_failures(effects, job.facts.hinted)
        request, inputs = _prepare(dataflow, job, run, replayed, assigns, changes | changed_variables)
        dataflow.record_use(run.label, effects, [other for other in dataflow.pending if other not in replayed])
        refs = _launch(dataflow, job, run, request, inputs)
        dataflow.add(run)
        run.watch(refs)
    except BaseException as error:
        run.waited = True  # it is raised here, and needs no showing
        dataflow.add(run)
        if isinstance(error, KeyboardInterrupt):
            run.cancel("it was stopped")
        else:
            run.fail(error)
        for cell in filter(None, (run.cell, run.cell.quiet_twin)) if lifecycle.is_initialized() else ():
            lifecycle.runtime().cancel_origin(cell.origin)
        dataflow.collect()
        raise
    return run


class _WithPoints:
    """The notebook, in which each loop variable has all its values at once."""

    def __init__(self, dataflow: Dataflow, points: list[dict[str, Any]]) -> None:
        self._dataflow, self._points, self.namespace = dataflow, points, dataflow.namespace

    def lookup(self, name: str) -> tuple[list[Any], list[Any]]:
        return ([point[name] for point in self._points], []) if name in self._points[0] else self._dataflow.lookup(name)

    def promises(self) -> list[Run]:
        return []


def _changed_variables(dataflow: Dataflow, job: Job) -> set[str]:
    """As in `for model in models` with `model.fit(X)`. They come back as lists, like assigned names."""
    if not job.points or all(kind_of(value) is Kind.FIXED for point in job.points for value in point.values()):
        return set()
    return Analysis(_WithPoints(dataflow, job.points), hidden=_IPYTHONS).run(job.facts).changes & set(job.variables)


def _limit_writes(run: Run, job: Job, changes: set[str]) -> None:
    """Cut the foreseen writes down to those that come back to the notebook."""
    effects, facts = run.effects, job.facts
    stays = isinstance(job.target, EngineGroup)
    run.sure = set(facts.definite)
    if job.into or (stays and job.out is None):
        effects.assigns, run.sure, effects.writes_anything = set(), set(), False
    elif job.out is not None:
        # A name that it only changes in place keeps its place in the namespace.
        fetched = {n for n in job.out if stays or job.yields_lists or n in effects.assigns or n not in changes}
        effects.assigns, run.sure, effects.writes_anything = fetched, set(fetched), False
        effects.changes &= set(job.out)
        effects.written, effects.direct = effects.outputs, Region()
    if job.yields_lists:
        run.shared = frozenset([*facts.imports, *facts.functions])
        effects.written, effects.direct, effects.changes, effects.holds = Region(), Region(), set(), {}
        if kept := sorted(changes - set(job.out or ()) - facts.assigns):
            where = "point" if job.points is not None else "rank"
            run.remark = f"changes to {listed(kept)} stay in each {where}"
    for name in effects.assigns:
        effects.holds.setdefault(name, Region([(run.serial, name)]))


def _prepare(
    dataflow: Dataflow, job: Job, run: Run, replayed: set[Run], assigns: set[str], changes: set[str]
) -> tuple[body.Request, ObjectRef]:
    effects, runtime = run.effects, lifecycle.runtime()
    traced = {name: dataflow.names.trace(name) for name in sorted(effects.reads | effects.optional)}
    values = {name: found[0] for name, (found, *_) in traced.items() if found}
    for name in job.facts.deletes - traced.keys():  # it only has to exist
        found, makers, failed = dataflow.names.trace(name)
        values.update({name: None} if found or makers or failed else {})
    table = {token: obj for other in run.earlier if other in replayed for token, obj in other.table.items()}
    packing = _pack(dataflow, run.serial, values, table, effects)
    run.table = {**table, **packing.table}
    _mention_gpus(job, run, runtime, packing.devices, values)
    packed = dumps(packing.bundle)
    packed.summary = f"inputs of {run.label}"
    if data := [name for name, value in values.items() if body.is_data(name, value)]:
        run.sent = f"sent {listed(data)} ({_words.size(packed.size)})"

    def supplied_by(other: Run) -> list[str]:
        return [n for n, (_, makers, _) in traced.items() if other in makers or other.effects.writes_anything]

    request = body.Request(
        program=job.program,
        prefix=(run.serial, 1),
        key=job.key,
        earlier=[
            body.Earlier(len(o.refs), o in replayed and not o.keeps_going, supplied_by(o), o.shared)
            for o in run.earlier
        ],
        needs=effects.reads | job.facts.reads | job.facts.hinted | values.keys() | set(job.out or ()) - assigns,
        assigns=assigns,
        definite=job.facts.definite,
        changes=changes,
        absent=traced.keys() - values.keys(),
        modules=sorted(name for name in effects.modules - job.facts.modules if "." in name),
        uses_shell=any(code.uses_shell for code in effects.code),
        out=job.out,
        in_place=not job.yields_lists,
        count=run.cell.count if job.waited and not job.yields_lists else None,
    )
    return request, runtime.put(packed, run.cell.announce(runtime), internal=True)


def _pack(
    dataflow: Dataflow, serial: int, values: dict[str, Any], table: bundles.Table, effects: Effects
) -> bundles.Packing:
    """Names that the cell may well not need are left out if they cannot be pickled."""

    def attempt(value: object) -> bundles.Packing:
        return bundles.pack(value, (serial, 0), dataflow.namespace, dataflow.names.writers)

    with contextlib.suppress(Exception):
        return attempt((values, table))
    for name in effects.optional & values.keys():
        try:
            attempt(values[name])
        except Exception:
            del values[name]
    try:
        return attempt((values, table))
    except Exception as error:
        raise diagnose.explain(error, "An input of this cell", values.items()) from None


def _mention_gpus(job: Job, run: Run, runtime: Runtime, devices: set[str], values: dict[str, Any]) -> None:
    target = job.target.handles[0] if isinstance(job.target, EngineGroup) else job.target
    if job.options.get("num_gpus") or (target is not None and target._nbp.gpus != 0):
        return
    fix = "Add --gpus 1" + (" where the engine or actor is made" if target else "")
    if "cuda" in devices:
        names = [name for name, value in values.items() if "cuda" in bundles.pack(value, (0, 0), {}, ()).devices]
        raise ResourceError(f"{listed(names)} is on a GPU, but this cell has none. {fix}, or move it to the CPU.")
    frameworks = {module.partition(".")[0] for module in run.effects.modules} & knowledge.GPU_FRAMEWORKS
    if frameworks and runtime.description["resources"].get("GPU"):
        run.remark = " · ".join(filter(None, [run.remark, f"{min(frameworks)} sees no GPU ({fix.lower()})"]))


def _launch(dataflow: Dataflow, job: Job, run: Run, request: body.Request, inputs: ObjectRef) -> list[ObjectRef]:
    runtime, target = lifecycle.runtime(), job.target
    options = {**job.options, "name": f"%%remote [{run.cell.count}]"}
    handles = target.handles if isinstance(target, EngineGroup) else [target] if target else []
    count = len(handles) or 1 if job.points is None else len(job.points)
    arguments = [inputs, *(ref for other in run.earlier for ref in other.refs)]
    run.parts, run.is_sweep, run.keeps_going = job.labels, job.points is not None, job.into
    task = _task.options(**options) if not handles else None
    refs = []
    for part, seed in enumerate(seeds.draw(count)):
        own = dataclasses.replace(request, prefix=(run.serial, part + 1), seeds=seed)
        if job.points is not None:
            own.point = _pack(dataflow, run.serial, job.points[part], {}, Effects()).bundle
        cell = dataflow.session.muted(run.cell) if part and job.points is None else run.cell
        with _on_behalf_of(cell, runtime):
            if task is not None:
                refs.append(task.remote(own, *arguments))
            else:
                method = handles[part % len(handles)].__ray_call__.options(**options, max_task_retries=0)
                refs.append(method.remote(body.run_cell_on, own, *arguments))
    if isinstance(target, EngineGroup):
        target.submitted(run)
    return refs
