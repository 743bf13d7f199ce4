"""Seeds that only the notebook's text tells of."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable

from ..._values.generators import Randomness
from ..._values.library import generators
from ..._values.settings import is_imported
from ..analysis.effects import World
from ..analysis.foresight import Analysis
from ..analysis.knowledge import CELL_MAGICS
from ..analysis.syntax import facts_of

_MAGIC = re.compile(r"^[%!].*", re.MULTILINE)
_SEEDING = re.compile(r"seed|set_?state")


def _randomness(source: str, world: World) -> Randomness:
    is_worth_a_look = _SEEDING.search(source) and not source.lstrip().startswith(CELL_MAGICS)
    try:
        statements = ast.parse(_MAGIC.sub("", source)).body if is_worth_a_look else []
    except (SyntaxError, ValueError):
        statements = []
    return Analysis(world).run(facts_of(statements)).randomness() if statements else Randomness()


def catch_up(sources: Iterable[str], world: World) -> None:
    """For the cells that ran before we were loaded, when `random` kept no record of a seed."""
    if any("random" in _randomness(source, world).seeds for source in sources):
        generators()["random"].write(generators()["random"].read())


def visibly_seeds(source: str, world: World) -> bool:
    return bool(_randomness(source, world).seeds)


def after_cell(source: str, world: World) -> None:
    """`seed()` with no argument leaves the same record as any other seed, but means the opposite."""
    found = _randomness(source, world)
    for package in found.unseeds - found.seeds:
        if is_imported(generators()[package].module_name):
            generators()[package].scatter()
