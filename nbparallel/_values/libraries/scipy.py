"""SciPy."""

from __future__ import annotations

from ..generators import NO_RANDOMNESS, Called, Randomness, draws
from ..library import Library
from ..rules import MostlyRead, words
from ..settings import Items, Setters, Settings

_DRAWING = words("""
    rvs resample rand random bootstrap permutation_test monte_carlo_test differential_evolution dual_annealing
    basinhopping kmeans kmeans2
""")


def _randomness(call: Called) -> Randomness:
    does = call.name == "rvs" if call.path.startswith(".") else call.name in _DRAWING
    return draws("numpy") if does and not call.keywords & {"random_state", "seed", "rng"} else NO_RANDOMNESS


class SpecialErrors(Settings):
    per_thread = True

    def read(self) -> Items:
        return dict(self.module.geterr())

    def write(self, changes: Items) -> None:
        self.module.seterr(**changes)


class Triangulation(MostlyRead):
    changing = words("add_points close")
    caches = words("_transform _vertex_to_simplex _vertex_neighbor_vertices")


LIBRARY = Library(
    {"Delaunay": Triangulation()},
    settings=[SpecialErrors("scipy.errstate", module="scipy.special")],
    setters=[Setters("scipy", "seterr", scopes="errstate")],
    default=MostlyRead(),
    randomness=_randomness,
    is_heavy=True,
    builds_on=("numpy",),
)
