"""`%%remote`."""

from __future__ import annotations

import ast
import re
from typing import Any

from IPython.core.error import UsageError

from ..analysis.syntax import facts_of
from ..cells import sweeps
from ..cells.dataflow import Dataflow
from ..cells.engines import EngineGroup
from ..cells.guard import key_of
from ..cells.interpreter import compile_cell
from ..cells.submit import Job, submit
from . import arguments
from .state import State

_OPTIONS: dict[str, arguments.Converter] = {
    "--cpus": arguments.amount,
    "--gpus": arguments.gpus,
    "--timeout": arguments.duration,
    "--wait": None,
    "--background": None,
    "--out": arguments.names,
    "--on": str,
    "--into": arguments.name,
}


def magic(state: State, line: str, body: str) -> None:
    """Run the cell on an engine, and keep working. Names go there and come back as if it had run here.

    %%remote [--cpus N] [--gpus N] [--timeout 10m] [--wait | --background] [--out a,b]
             [--on NAME] [--into NAME] [for x in xs ...]

    --cpus, --gpus  what the cell holds while it runs
    --timeout       stop it after this long
    --wait          wait for it; this is the default under nbclient and papermill
    --background    do not wait, even there
    --out           bring back only these names
    --on            run inside this actor or `%engine`
    for ...         run once for each point; each assigned name comes back as a list
    --into          bind only this name, to a table of the points
    """
    found, rest = arguments.parse("%%remote", line, _OPTIONS)
    arguments.exclusive(found, ("wait", "background"), ("on", "cpus"), ("on", "gpus"))
    loops, variables = _parse_sweep(rest, found)
    session, dataflow = state.session, state.dataflow
    program, tree = compile_cell(session.shell, line, body)
    options = {**arguments.resources(found), "timeout": found.get("timeout")}
    waited = "wait" in found or not (session.latest.attended or "background" in found)
    job = Job(program, facts_of(tree.body), key_of(session.latest, body), waited, options, found.get("out"))
    job.variables, job.into = variables, "into" in found
    if "on" in found:
        job.target = state.target(found["on"])
    if isinstance(job.target, EngineGroup) and job.target.has_ranks:
        if loops is not None:
            raise UsageError(f"A sweep cannot run --on {found['on']}, which has ranks.")
        job.target.make_ready()
        job.labels = [f"rank {rank}" for rank in range(len(job.target.handles))]
    if loops is not None:
        job.points = sweeps.evaluate_points(dataflow, loops)
        job.labels = list(map(sweeps.label_of, job.points))
    dataflow.rerun(job.key, job.facts)
    _start(dataflow, job, found.get("into"))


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


def _start(dataflow: Dataflow, job: Job, into: str | None) -> None:
    """Stop cancels the run, also where it lands before the wait has begun."""
    others = set(dataflow.pending)
    try:
        if into:
            runs = sweeps.Runs(dataflow, job)
            run = runs._start(list(runs), job.waited)
            dataflow.namespace[into] = runs
        else:
            run = submit(dataflow, job)
        if job.waited:
            dataflow.wait_for([run], announce=False)
    except KeyboardInterrupt:
        for own in set(dataflow.pending) - others:
            own.cancel("it was stopped")
        raise
    if job.waited and run.error is not None:
        raise run.raisable()
