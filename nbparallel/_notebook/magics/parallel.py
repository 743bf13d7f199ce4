"""`%%parallel`."""

from __future__ import annotations

import ast
import contextlib
import json
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

from IPython.core.error import UsageError

from ... import _words
from ..._api import lifecycle, options
from ..._pickling import dumps
from ..._values.library import rules_of
from ..analysis.facts import Facts
from ..analysis.syntax import facts_of, may_show_value
from ..attachment import Notebook
from ..cells.dataflow import Dataflow
from ..cells.guard import key_of
from ..cells.interpreter import Program, compile_cell, run_here
from ..cells.places import AnyEngine
from ..cells.spread import Spread
from ..cells.submit import Job
from . import arguments, keeping, remote

_OPTIONS = {
    name: remote.OPTIONS[name]
    for name in ("--cpus", "--gpus", "--timeout", "--wait", "--background", "--out", "--seed", "--cache", "--refresh")
}
_OF_A_REMOTE_CELL = ("timeout", "out", "seed", "cache", "refresh")


def magic(notebook: Notebook, line: str, body: str) -> None:
    """Run the cell's loop on all engines, with the results that it has without this line.

    %%parallel [--cpus N] [--gpus N] [--timeout 10m] [--wait | --background] [--out a,b]
               [--seed N] [--cache] [--refresh]

    --cpus, --gpus  what an item holds while it runs
    The other options are for the whole cell, as in `%%remote`.
    """
    from ..loops import finding
    from ..loops.messages import Refusal

    session = notebook.session
    found, rest = arguments.parse("%%parallel", line, _OPTIONS)
    arguments.exclusive(found, ("wait", "background"))
    if rest:
        raise UsageError(f"%%parallel does not understand {rest!r}. It takes only options: the loop goes in the cell.")
    dataflow, latest, resources = session.dataflow, session.outputs.latest, arguments.resources(found)
    program, tree = compile_cell(session.shell, line, body, "parallel")
    facts = facts_of(tree.body)
    try:
        loops = finding.choose(tree, _modules(dataflow, facts))
        _check_own_modules(
            session.configuration.state_changed_by([part for loop in loops.values() for part in loop.body])
        )
    except Refusal as refusal:
        raise refusal.for_user() from None
    options.check_feasible(
        lifecycle.runtime(), options.plan(options.check(resources, options.TASK, "a task"), "An item", False)
    )
    foreseen = session.configuration.before_remote_cell(tree)
    for note in session.configuration.take_notes():
        notebook.note(note)
    common = {
        "filename": program.filename,
        "resources": resources,
        "watched": foreseen.watched,
        "homes": foreseen.homes,
    }
    program = program.of_tree(session.shell, finding.rewritten(tree, loops, **common))
    facts.shows_value = any(map(may_show_value, tree.body[-1:]))
    dataflow.run_again(key_of(latest, body), facts)
    unsendable = [] if found.keys() & _OF_A_REMOTE_CELL else _unsendable(dataflow, list(loops.values()))
    if unsendable:
        notebook.note(f"{_words.listed(unsendable)} cannot leave the kernel, so the cell waits for its loop.")
        _lead_here(notebook, program, facts)
        return
    waited = "wait" in found or not (latest.attended or "background" in found)
    place = AnyEngine(_leaders_resources(found), spare_threads=True, has_gpus=bool(found.get("gpus")))
    job = Job(program, tree.body, facts, key_of(latest, body), place, Spread(), waited, foreseen, magic="parallel")
    job.timeout, job.out, job.seed = found.get("timeout"), found.get("out"), found.get("seed")
    # Its random numbers are not those of the same code under `%%remote`.
    job.caching = keeping.caching_of(session, found, ast.Module([*tree.body, *ast.parse("'%%parallel'").body], []), ())
    remote.start(notebook, job, None)


def _modules(dataflow: Dataflow, facts: Facts) -> set[str]:
    def is_module(name: str) -> bool:
        values, makers = dataflow.lookup(name)
        return any(isinstance(v, types.ModuleType) for v in values) or any(name in m.facts.imports for m in makers)

    return {*filter(is_module, facts.reads), *facts.imports}


def _check_own_modules(changed: dict[tuple[str, str], str]) -> None:
    from ..loops.messages import Refusal

    for variable, call in sorted(changed.items()):
        raise Refusal(f"`{call}(...)` changes {'.'.join(variable)}, and each engine has its own copy of a module.")


def _leaders_resources(found: dict[str, Any]) -> dict[str, Any]:
    """It holds nothing, but must see the cards to load what its items have left there."""
    devices = lifecycle.runtime().description.get("devices") if found.get("gpus") else None
    return {"num_cpus": 0, **({"runtime_env": {"env_vars": {"CUDA_VISIBLE_DEVICES": devices}}} if devices else {})}


def _unsendable(dataflow: Dataflow, loops: list[ast.For]) -> list[str]:
    """Of the loops' sources and of what they write to: generators, open files, connections."""
    from ..loops import names

    wanted = {name for loop in loops for name in names.free(loop.iter)}
    for call in (node for loop in loops for node in names.in_scope(loop) if isinstance(node, ast.Call)):
        wanted |= {names.root_of(keyword.value) for keyword in call.keywords if keyword.arg == "file"}
    wanted |= {names.root_of(call) for loop in loops for call in names.method_statements(loop)}
    values = {name: value for name in sorted(wanted) for value in dataflow.lookup(name).values}
    return [name for name, value in values.items() if not _can_leave(value)]


def _can_leave(value: object) -> bool:
    rules = rules_of(value)
    if rules.is_container or rules.is_data or isinstance(value, types.FunctionType | types.ModuleType | type):
        return True
    try:
        dumps(value)
    except Exception:
        return False
    return True


class _InKernel:
    files: Any = None

    def __init__(self, notebook: Notebook) -> None:
        self._notebook, self.unsent = notebook, set[str]()

    def show(self, kind: str, text: str) -> None:
        if kind in ("stdout", "stderr"):
            getattr(sys, kind).write(text)
            return
        sys.stdout.flush()
        sys.stderr.flush()
        self._notebook.outputs.latest.send(kind, json.loads(text))

    def remark(self, text: str) -> None:
        self._notebook.note(f"{text}.")

    @contextlib.contextmanager
    def progress(self, total: int | None) -> Iterator[Callable[[int], None]]:
        with self._notebook.progress("items", total) as show:
            yield show


def _lead_here(notebook: Notebook, program: Program, facts: Facts) -> None:
    from ..loops import seats

    notebook.session.dataflow.require(facts)
    token = seats.chosen.set(_InKernel(notebook))
    try:
        run_here(program, notebook.session.dataflow.namespace)
    finally:
        seats.chosen.reset(token)
