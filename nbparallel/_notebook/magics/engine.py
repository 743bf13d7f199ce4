"""`%engine`."""

from __future__ import annotations

from typing import Any

from IPython.core.error import UsageError

from ..attachment import Notebook
from ..cells.engines import EngineGroup
from ..cells.ranks import RankGroup
from . import actor, arguments

_OPTIONS: dict[str, arguments.Converter] = {
    "--cpus": arguments.amount,
    "--gpus": arguments.gpus,
    "--ranks": arguments.positive,
    "--torch": None,
    "--tensorflow": None,
    "--ps": arguments.count,
    "--keep": None,
    "--kill": arguments.name,
}


def magic(notebook: Notebook, line: str) -> None:
    """Reserve an engine with a lasting namespace, for `%%remote --on name`.

    %engine name [--cpus N] [--gpus N] [--ranks N [--torch | --tensorflow [--ps N]]] [--keep]
    %engine               list them
    %engine --kill name   end it

    With --ranks there are that many engines, and each cell runs on all of them.
    --torch joins them in a process group, --tensorflow gives each its TF_CONFIG,
    and --ps adds parameter servers. --cpus and --gpus are for each rank.
    Running the line again replaces the engine, unless --keep is given.
    """
    session = notebook.session
    before, rest = arguments.parse("%engine", line, _OPTIONS)
    name, tail = [*rest.split(None, 1), "", ""][:2]
    after, extra = arguments.parse("%engine", tail, _OPTIONS)
    found = {**before, **after}
    if extra:
        raise UsageError(f"%engine does not understand {extra!r}.")
    if "kill" in found:
        if found["kill"] not in session.engines:
            raise UsageError(f"No engine is named {found['kill']!r}. `%engine` lists them.")
        session.vacate(found["kill"])
        print(f"Ended {found['kill']}.")
    elif not name and not found:
        print(actor.table(lambda row: (row["name"] or "").partition(".")[0] in session.engines))
    elif not name.isidentifier():
        raise UsageError(f"%engine needs a name, as in `%engine gpu0 --gpus 1`, not {name!r}.")
    elif "keep" in found and name in session.engines:
        print(f"Kept the running engine {name}.")
    else:
        group = _group(name, found)
        if session.vacate(name):
            print(f"Replaced the engine {name}; its names are gone. With --keep, it would have stayed.")
        group.start()
        session.engines[name] = group
        try:
            actor.await_start(session, name, group.handles)
            if isinstance(group, RankGroup):
                group.await_framework()
        except BaseException:
            session.vacate(name)
            raise


def _group(name: str, found: dict[str, Any]) -> EngineGroup:
    arguments.exclusive(found, ("torch", "tensorflow"))
    framework = next((flag for flag in ("torch", "tensorflow") if flag in found), "")
    if "ps" in found and framework != "tensorflow":
        raise UsageError("--ps adds TensorFlow's parameter servers, so it needs --tensorflow.")
    if "ranks" in found:
        return RankGroup(name, arguments.resources(found), found["ranks"], framework, found.get("ps", 0))
    if framework:
        raise UsageError(f"--{framework} needs --ranks, as in `%engine {name} --ranks 2 --{framework}`.")
    return EngineGroup(name, arguments.resources(found))
