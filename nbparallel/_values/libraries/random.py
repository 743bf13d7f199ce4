"""Python's `random`."""

from __future__ import annotations

import random
from typing import Any

from ..generators import NO_RANDOMNESS, Called, GlobalGenerator, Randomness, draws, seeds
from ..library import Each, Library
from .standard import GlobalOrOwnGenerator

_MARK = "gauss_next"
_OWN = vars(random._inst)  # the global generator's attributes


class Generator(GlobalGenerator):
    """It keeps no record of a seed. But `seed` and `setstate` assign an attribute, whose absence can be that record.

    So does `gauss`, which then counts as a seed. That costs only a wait.
    """

    module_name = "random"

    def is_seeded(self) -> bool:
        return _MARK in _OWN and _MARK in vars(random.Random)

    def seed(self, number: int) -> None:
        self._keep_record()
        random.seed(number)

    def scatter(self) -> None:
        random.seed()
        self.forget_seed()

    def forget_seed(self) -> None:
        """Count as not seeded, with the state as it is."""
        self._keep_record()
        if _OWN.get(_MARK) is None:
            _OWN.pop(_MARK, None)

    def _keep_record(self) -> None:
        setattr(random.Random, _MARK, None)  # what the generator finds when it has none of its own

    def read(self) -> Any:
        return random.getstate()

    def write(self, state: Any) -> None:
        self._keep_record()
        random.setstate(state)


def _randomness(call: Called) -> Randomness:
    if not call.path.startswith("random.") or call.name in ("Random", "SystemRandom"):
        return NO_RANDOMNESS
    if call.name in ("seed", "setstate"):
        return seeds("random", call)
    return draws("random")


def _identity(value: Any, each: Each) -> object:
    """A generator's state moves on by itself."""
    return "Random" if type(value) is random.Random else None


GENERATOR = Generator()
LIBRARY = Library(
    {random.Random: GlobalOrOwnGenerator("random", "_inst")},
    identity=_identity,
    generator=GENERATOR,
    randomness=_randomness,
)
