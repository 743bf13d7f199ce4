"""scikit-learn."""

from __future__ import annotations

import re
from collections.abc import Set
from typing import Any

from ..generators import NO_RANDOMNESS, Called, Randomness, draws
from ..library import Library
from ..rules import Hasher, Model, Snapshot, words
from ..settings import ABSENT, Items, Setters, Settings

_FORGETFUL = words("sklearn xgboost lightgbm imblearn")  # packages whose estimators keep scikit-learn's rules


class Config(Settings):
    per_thread = True

    def read(self) -> Items:
        return dict(self.module.get_config())

    def write(self, changes: Items) -> None:
        self.module.set_config(**{name: value for name, value in changes.items() if value is not ABSENT})


class Estimator(Model):
    may_draw = True
    caches = words("_stop_words_id")  # an address, which a vectorizer renews in each process

    def refitted(self, value: Any) -> list[Any]:
        if not (hasattr(value, "fit") and hasattr(value, "get_params")):
            return []
        given = value.get_params()
        models = [value, *(part for part in given.values() if hasattr(part, "get_params"))]
        is_warm = any(part for name, part in given.items() if name.endswith("warm_start"))
        are_known = all(type(model).__module__.partition(".")[0] in _FORGETFUL for model in models)
        return models if are_known and not is_warm else []

    def randomness(self, value: Any, called: Set[str]) -> Randomness:
        attributes = getattr(value, "__dict__", {})
        is_unseeded = attributes.get("random_state", 0) is None and attributes.get("shuffle", True)
        is_fitted_now = any(name.startswith(("fit", "partial_fit", "cross_val", "split", "sample")) for name in called)
        is_random = "shuffle" in attributes or _RANDOM.search(type(value).__name__)
        return draws("numpy") if is_unseeded and is_fitted_now and is_random else NO_RANDOMNESS


class SearchTree(Model):
    """Once built it stays as it is, but for the counts of its queries' steps."""

    reading = words("query query_radius kernel_density two_point_correlation get_arrays")

    def snapshot(self, value: Any, hasher: Hasher) -> Snapshot:
        return Snapshot()


# Those that draw from numpy's generator unless they are given a `random_state`.
_RANDOM = re.compile(
    "^make_(?!pipeline|union|scorer|column)|^train_test_split|^shuffle|^resample|^permutation_|Shuffle|Random|Repeated"
    "|Tree|Boost|Bagging|Forest|KMeans|Mixture|MLP|SGD|Perceptron|SV[CRD]|TSNE|MDS|ICA|Spectral|RANSAC|Dirichlet"
)


def _randomness(call: Called) -> Randomness:
    does = not call.path.startswith(".") and (_RANDOM.search(call.name) or "shuffle" in call.keywords)
    return (
        draws("numpy", lingers=call.name[0].isupper())
        if does and "random_state" not in call.keywords
        else NO_RANDOMNESS
    )


LIBRARY = Library(
    dict.fromkeys(("KDTree", "BallTree"), SearchTree()),
    default=Estimator(),
    settings=[Config("sklearn.config")],
    setters=[Setters("sklearn", "set_config", scopes="config_context")],
    randomness=_randomness,
    is_heavy=True,
    builds_on=("numpy",),
)
