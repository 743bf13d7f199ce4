"""Seeding an engine's global random generators from the notebook's."""

from __future__ import annotations

import random
import sys
from typing import Any

from ..._execution.imports import after_import

Seeds = dict[str, int]  # by module
_waiting: Seeds = {}  # for modules that the cell has not imported yet


def draw(count: int) -> list[Seeds]:
    """Drawing advances the notebook's generators, so a seeded notebook repeats and its cells differ."""
    roots = {"random": random.getrandbits(32)}
    if "numpy.random" in sys.modules:
        roots["numpy.random"] = int(sys.modules["numpy.random"].randint(2**31))
    if "torch" in sys.modules:
        roots["torch"] = int(sys.modules["torch"].randint(2**31, (), device="cpu"))
    return [
        {name: random.Random(f"{root} {part}").getrandbits(32) for name, root in roots.items()} for part in range(count)
    ]


def _seed(module: Any) -> None:
    if (seed := _waiting.pop(module.__name__, None)) is not None:
        (getattr(module, "manual_seed", None) or module.seed)(seed)


def plant(seeds: Seeds) -> None:
    _waiting.update(seeds)
    for name in seeds:
        after_import(name, _seed)


def scatter() -> None:
    """Later tasks on this engine must not continue a cell's stream."""
    _waiting.clear()
    entropy = random.SystemRandom()
    plant({name: entropy.getrandbits(32) for name in ("random", "numpy.random", "torch") if name in sys.modules})
