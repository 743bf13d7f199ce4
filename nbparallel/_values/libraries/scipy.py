"""SciPy."""

from __future__ import annotations

from ..generators import NO_RANDOMNESS, Called, Randomness, draws
from ..library import Library
from ..rules import MostlyRead, words

_DRAWING = words("""
    rvs resample rand random bootstrap permutation_test monte_carlo_test differential_evolution dual_annealing
    basinhopping kmeans kmeans2
""")


def _randomness(call: Called) -> Randomness:
    does = call.name == "rvs" if call.path.startswith(".") else call.name in _DRAWING
    return draws("numpy") if does and not call.keywords & {"random_state", "seed", "rng"} else NO_RANDOMNESS


LIBRARY = Library(
    default=MostlyRead(),
    randomness=_randomness,
    is_heavy=True,
    builds_on=("numpy",),
)
