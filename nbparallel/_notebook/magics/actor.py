"""`%actor`."""

from __future__ import annotations

import ast
import time
from typing import Any

from IPython.core.error import UsageError

from ... import _reports
from ..._api import actors, inspection, lifecycle, redefinition, waiting
from ..._api.actors import ActorClass, ActorHandle
from ..._api.objects import get
from ...exceptions import ActorDiedError
from ..analysis.facts import Facts
from ..analysis.syntax import facts_of
from ..attachment import Notebook
from ..cells.work import read_outcome
from ..session import Session
from . import arguments

_OPTIONS: dict[str, arguments.Converter] = {
    "--cpus": arguments.amount,
    "--gpus": arguments.gpus,
    "--keep": None,
    "--kill": arguments.name,
    "--reload": arguments.name,
}
_QUEUE_PATIENCE = 1.5  # seconds that the magic waits for resources before it returns
_START_PATIENCE = 30  # the same on a cluster that seems to have room, where an engine may take long to start


def magic(notebook: Notebook, line: str) -> None:
    """Make a named actor, or list, reload or end actors.

    %actor [--cpus N] [--gpus N] [--keep] name = Class(arguments)
    %actor                 list them
    %actor --reload name   swap in the redefined class, and keep the state
    %actor --kill name     end it

    Running the line again replaces the actor, unless --keep is given.
    """
    session = notebook.session
    found, rest = arguments.parse("%actor", line, _OPTIONS)
    for command, act in (("kill", _kill), ("reload", _reload)):
        if command in found and (rest or len(found) > 1):
            raise UsageError(f"--{command} takes an actor's name and nothing else.")
        if command in found:
            handle = session.find_actor(found[command])
            if handle is None:
                raise UsageError(f"No actor is named {found[command]!r}. `%actor` lists them.")
            act(session, found[command], handle)
            return
    if found or rest:
        _create(session, found, rest)
    else:
        print(table())


def table(keep: Any = lambda row: True) -> str:
    listed = inspection.status()["actors"] if lifecycle.is_initialized() else []
    rows = [
        {
            "name": row["name"] or f"({row['id']})",
            "class": "engine" if row["class"] == "Resident" else row["class"],
            "state": row["state"],
            "CPUs": row["resources"].get("CPU", 0),
            "GPUs": row["resources"].get("GPU", 0),
            "calls": row["calls"],
            "cell": row["cell"] and f"[{row['cell']}]",
        }
        for row in listed
        if row["state"] != "dead" and keep(row)
    ]
    return _reports.text_table(rows, most=100) if rows else "There are none."


def _parse_creation(text: str) -> tuple[str, ast.Call]:
    try:
        statements, problem = ast.parse(text).body, ""
    except SyntaxError as error:
        statements, problem = [], f" It is not valid Python: {error.msg}.{arguments.misplaced(text)}"
    match statements:
        case [ast.Assign(targets=[ast.Name(id=name)], value=ast.Call() as call)]:
            return name, call
    raise UsageError(f"%actor takes `name = Class(arguments)`, not {text!r}.{problem}")


def _evaluate(session: Session, node: ast.expr, **extra: object) -> Any:
    session.dataflow.require(facts_of([ast.Expr(node)]))
    code = compile(ast.fix_missing_locations(ast.Expression(node)), "<actor>", "eval")
    return eval(code, session.dataflow.namespace, extra)


def _create(session: Session, found: dict[str, Any], text: str) -> None:
    name, call = _parse_creation(text)
    namespace = session.dataflow.namespace
    if "keep" in found and name not in session.engines and (kept := actors.find_actor(name)):
        namespace[name] = kept
        print(f"Kept the running actor {name}.")
        return
    cls = _evaluate(session, call.func)
    if not isinstance(cls, type | ActorClass):
        raise UsageError(f"%actor needs a class, but {ast.unparse(call.func)} is a {type(cls).__name__}.")
    collect = ast.copy_location(ast.Name("__collect__", ast.Load()), call)
    collected = ast.copy_location(ast.Call(collect, call.args, call.keywords), call)
    args, kwargs = _evaluate(session, collected, __collect__=lambda *args, **kwargs: (args, kwargs))
    remote = cls if isinstance(cls, ActorClass) else ActorClass(cls, {})
    # Whatever can be refused is refused while the old actor still lives.
    prepared = remote.options(name=name, **arguments.resources(found))._prepare(args, kwargs)
    if session.vacate(name):
        print(f"Replaced the actor {name}; its state is gone. With --keep, it would have stayed.")
    handle = namespace[name] = actors.start_actors([prepared])[0]
    await_start(session, name, [handle])


def await_start(session: Session, name: str, handles: list[ActorHandle]) -> None:
    """Wait for constructors, so that their output and errors come in this cell, but not long for resources."""
    refs, runtime = [handle._nbp.ref for handle in handles], lifecycle.runtime()
    start = time.monotonic()
    with waiting.Wait(runtime, ()) as meanwhile:
        while not (ready := runtime.wait(refs, len(refs), waiting.SLICE, True, meanwhile)) or (
            len(ready) < len(refs) and runtime.state(ready[0])[0] != "failed"
        ):
            meanwhile()
            rows = runtime.query("explain", ids=[ref._id for ref in refs])
            queued = [row for row in rows if row["state"] == "waiting" and not row["engine"]]
            patience = _START_PATIENCE if all(row.get("has_room") for row in queued) else _QUEUE_PATIENCE
            if queued and time.monotonic() - start > patience:
                print(f"{name} will start when it can. It is waiting for {queued[0]['waiting_for']}.")
                return
    if isinstance(error := read_outcome(ready[0]), Exception):
        raise error


def _kill(session: Session, name: str, handle: ActorHandle) -> None:
    if not session.vacate(name):
        actors.kill(handle)
    print(f"Ended {name}.")


def _nothing(actor: object) -> None:
    pass


def _reload(session: Session, name: str, handle: ActorHandle) -> None:
    known = handle._nbp
    if known.follower is None or name in session.engines:
        raise UsageError(f"{name} cannot be reloaded: it is not an actor that this notebook made from a class.")
    old = known.follower.cls
    session.dataflow.require(Facts(hinted={base.__name__ for base in old.__mro__}))
    new = redefinition.rebased(old)
    interface = actors.describe(new, known.methods["__ray_call__"].options.get("max_task_retries", 0), known.groups)
    if actors.is_async(interface) and not actors.is_async(known.interface):
        raise UsageError(f"{name} was started with no async methods, so it cannot take any on. Make it anew.")
    known.follower.follow(lifecycle.runtime(), new)
    try:
        get(handle.__ray_call__.remote(_nothing))
    except ActorDiedError:
        raise
    except Exception:
        known.follower.follow(lifecycle.runtime(), old)
        raise
    known.set_interface(interface)
    print(f"Reloaded {name}, and kept its state.")
