"""`%%remote`."""

from __future__ import annotations

import ast
import re
from typing import Any

from IPython.core.error import UsageError

from .. import stop
from ..analysis.syntax import facts_of, may_show_value
from ..attachment import Notebook
from ..cells import reimports, sweeps
from ..cells.engines import EngineGroup
from ..cells.guard import key_of
from ..cells.interpreter import compile_cell, run_here
from ..cells.places import AnyEngine, InActors, Place
from ..cells.spread import Spread, Sweep
from ..cells.submit import Job, submit
from ..session import Session
from . import arguments, keeping

OPTIONS: dict[str, arguments.Converter] = {
    "--cpus": arguments.amount,
    "--gpus": arguments.gpus,
    "--timeout": arguments.duration,
    "--setup": None,
    "--wait": None,
    "--background": None,
    "--out": arguments.names,
    "--seed": arguments.seed,
    "--on": str,
    "--into": arguments.name,
    "--cache": None,
    "--refresh": None,
    "--detach": None,
}


def magic(notebook: Notebook, line: str, body: str) -> None:
    """Run the cell on an engine, and keep working. Names go there and come back as if it had run here.

    %%remote [--cpus N] [--gpus N] [--timeout 10m] [--wait | --background] [--out a,b]
             [--seed N] [--cache | --detach] [--refresh] [--on NAME] [--into NAME] [for x in xs ...]
    %%remote --setup

    --cpus, --gpus  what the cell holds while it runs
    --timeout       stop it after this long
    --wait          wait for it; this is the default under nbclient and papermill
    --background    do not wait, even there
    --out           bring back only these names
    --seed          give it its own stream of random numbers, so that it overlaps in a seeded notebook
    --cache         do not run it again on the same inputs, in this kernel or a later one
    --detach        the same, and it outlives the kernel; running it again joins it
    --refresh       run it although the cache has it
    --on            run inside this actor or `%engine`
    for ...         run once for each point; each assigned name comes back as a list
    --into          bind only this name, to a table of the points
    --setup         run it here, and on every engine now and later
    """
    session = notebook.session
    found, rest = arguments.parse("%%remote", line, OPTIONS)
    arguments.exclusive(found, ("wait", "background"), ("on", "cpus"), ("on", "gpus"))
    if "setup" in found:
        if len(found) > 1 or rest:
            raise UsageError("--setup takes no other option, and no sweep: the cell runs here and on every engine.")
        _set_up(session, line, body)
        return
    loops, variables = _parse_sweep(rest, found)
    dataflow, latest = session.dataflow, session.outputs.latest
    program, tree = compile_cell(session.shell, line, body)
    caching = keeping.caching_of(session, found, tree, variables)
    if caching is None and not found.keys() & {"on", "out"} and session.shell.ast_node_interactivity != "all":
        as_written, tree = tree, reimports.without_rebinding(tree, dataflow)
        program = program if tree is as_written else program.of_tree(session.shell, tree)
    if "on" in found:
        place = _target(session, found["on"])
    else:
        resources = keeping.resources_of(found, caching)
        place = AnyEngine(resources, loops is None and resources.get("num_cpus") != 0, bool(found.get("gpus")))
    if loops is None:
        spread = place.spread() if isinstance(place, EngineGroup) else Spread()
    elif isinstance(place, EngineGroup) and place.has_ranks:
        raise UsageError(f"A sweep cannot run --on {found['on']}, which has ranks.")
    else:
        spread = Sweep(sweeps.evaluate_points(dataflow, loops), variables)
    waited = "wait" in found or not (latest.attended or "background" in found)
    foreseen = session.configuration.before_remote_cell(tree)
    for note in session.configuration.take_notes():
        notebook.note(note)
    job = Job(program, tree.body, facts_of(tree.body), key_of(latest, body), place, spread, waited, foreseen)
    job.facts.shows_value = any(map(may_show_value, tree.body[-1:]))
    job.timeout, job.out, job.seed = found.get("timeout"), found.get("out"), found.get("seed")
    job.caching = caching
    dataflow.run_again(job.key, job.facts)
    start(notebook, job, found.get("into"))


def _set_up(session: Session, line: str, body: str) -> None:
    program, tree = compile_cell(session.shell, line, body)
    key, facts = key_of(session.outputs.latest, body), facts_of(tree.body)
    session.dataflow.run_again(key, facts)
    session.dataflow.require(facts)
    session.configuration.before_setup_cell(tree)
    with session.setups.running(key, tree, program.filename, program.source):
        run_here(program, session.dataflow.namespace)


def _target(session: Session, name: str) -> Place:
    if name in session.engines:
        return session.engines[name]
    if (handle := session.find_actor(name)) is not None:
        return InActors([handle])
    known = f" The engines are {', '.join(session.engines)}." if session.engines else ""
    raise UsageError(f"No actor or engine is named {name!r}. Make one with %actor or %engine.{known}")


def _parse_sweep(text: str, found: dict[str, Any]) -> tuple[ast.Expression | None, tuple[str, ...]]:
    if not text and "into" in found:
        raise UsageError("--into is for a sweep, as in `%%remote --into runs for lr in lrs`.")
    if not text:
        return None, ()
    if not re.match(r"for\b", text):
        raise UsageError(f"%%remote does not understand {text!r}. After its options, it takes `for NAME in VALUES`.")
    try:
        if re.search(r"\s--(wait|background)\b", text):  # Python would read a double minus
            raise SyntaxError("an option follows it")
        return sweeps.parse_loops(text)
    except SyntaxError as error:
        raise UsageError(f"The sweep {text!r} is not valid: {error.msg}.{arguments.misplaced(text)}") from None


def start(notebook: Notebook, job: Job, into: str | None) -> None:
    """Stop cancels the cell, wherever it lands."""
    session, dataflow = notebook.session, notebook.session.dataflow
    remote = None
    try:
        with stop.deferred():
            if into:
                runs = sweeps.Runs(lambda: notebook.session, job)
                remote = runs._start(list(runs), job.waited)
                dataflow.namespace[into] = runs
            else:
                remote = submit(dataflow, session.router, job)
        if job.waited:
            dataflow.wait_for([remote], announce=False)
    except KeyboardInterrupt:
        dataflow.cancel([remote] if remote else [], "it was stopped")
        raise
    if job.waited and remote.work.has_failed():
        dataflow.reported(remote)
        raise remote.error_for()
    if job.waited and remote.was_stopped:
        raise KeyboardInterrupt  # so that Run All ends here, as after a local cell
