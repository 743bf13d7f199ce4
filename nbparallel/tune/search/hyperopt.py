"""Hyperopt's tree of Parzen estimators."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from typing import Any

from ..._api.options import number, whole
from ..._reports import require
from ..._values.library import package_of
from .. import _space
from .._objective import Objective, objective
from .._plain import plain
from .._stepped import Normal, Stepped
from ._base import Adviser, Memo, Searcher, Suggestion, is_searchable, places_of, position_of, translate

__all__ = ["HyperOptSearch"]


class HyperOptSearch(Searcher):
    """Searches a space of `hp.*` expressions or tune's domains. With no space, it takes the domains in `config`.

    The first `n_initial_points` trials are random. `gamma` sets how many trials count as good.
    """

    def __init__(
        self,
        space: Any = None,
        metric: str | None = None,
        mode: str | None = None,
        points_to_evaluate: Sequence[_space.Config] | None = None,
        *,
        max_concurrent: int | None = None,
        reward_attr: str | None = None,
        n_initial_points: int = 20,
        random_state_seed: int | None = None,
        gamma: float = 0.25,
    ) -> None:
        require("hyperopt", "HyperOptSearch")
        super().__init__(space, [objective(metric, mode, reward_attr)], points_to_evaluate, max_concurrent)
        self._initial, self._gamma = whole("n_initial_points", n_initial_points), number("gamma", gamma)
        self._seed = None if random_state_seed is None else whole("random_state_seed", random_state_seed)

    def _settings(self) -> dict[str, Any]:
        return {"n_initial_points": self._initial, "gamma": self._gamma, "random_state_seed": self._seed}

    def _adviser(self, space: Any, goals: list[Objective], seed: int) -> Adviser:
        return _Parzen(self, translate(space, (), _expression), seed if self._seed is None else self._seed)


def _expression(node: Any, path: _space.Path) -> Any:
    from hyperopt import hp, pyll

    if package_of(type(node)) == "optuna":
        raise TypeError(f"{_space.label(path)} is a space of Optuna's. Use OptunaSearch, or one of tune's domains.")
    if not is_searchable(node):
        return node
    name = _space.label(path)
    if isinstance(node, _space.Choice):
        return hp.choice(name, translate(node.arguments[0], path, _expression))
    if isinstance(node, Stepped):
        return pyll.scope.call(node.snap, (_expression(node.base, path),))
    if isinstance(node, Normal):
        return hp.normal(name, *node.arguments)
    if isinstance(node, _space.LogUniform):
        return hp.loguniform(name, *map(math.log, node.arguments))
    if isinstance(node, _space.RandInt):
        # `hp.randint` is a choice among numbers, which does not know that neighbours are alike.
        lower, upper = node.arguments
        return hp.uniformint(name, lower - 0.499, upper - 0.501)
    return hp.uniform(name, *node.arguments)


class _Parzen(Adviser):
    def __init__(self, settings: HyperOptSearch, space: Any, seed: int) -> None:
        self._library = require("hyperopt", "HyperOptSearch")
        self._settings, self._space, self._seed = settings, space, seed
        self._domain = self._library.Domain(lambda config: None, space)
        if not self._domain.params:
            raise ValueError("HyperOptSearch's space has only constants. Use hp.uniform(), hp.choice() and the like.")
        self._trials = self._library.Trials()
        self._documents: dict[int, dict[str, Any]] = {}

    def suggest(self, index: int) -> Suggestion:
        self._trials.refresh()
        seed = random.Random(f"{self._seed}/{index}").getrandbits(31)
        options = {"n_startup_jobs": self._settings._initial, "gamma": self._settings._gamma, "verbose": False}
        (document,) = self._library.tpe.suggest([index], self._domain, self._trials, seed, **options)
        point = {name: plain(values[0]) for name, values in document["misc"]["vals"].items() if len(values)}
        given = self._settings._points[index] if index < len(self._settings._points) else {}
        point |= dict(self._coordinate(*place) for place in places_of(given, self._space) if self._varies(place[1]))
        self.recall(index, {"point": point})
        values = self._library.space_eval(self._space, point)
        if not isinstance(values, dict):
            raise TypeError(f"HyperOptSearch's space must give a dictionary, but it gave {values!r}.")
        return Suggestion(_space.overlay(_with_lists(values, self._space), given), {"point": point})

    def _varies(self, node: Any) -> bool:
        return isinstance(node, self._library.pyll.Apply)

    def _coordinate(self, path: _space.Path, node: Any, value: Any) -> tuple[str, Any]:
        """Hyperopt's label for a value that the user gave, and the number that stands for the value."""
        pyll = self._library.pyll
        labels = [part.pos_args[0].obj for part in pyll.dfs(node) if part.name == "hyperopt_param"]
        if len(labels) != 1:
            raise ValueError(f"points_to_evaluate cannot set {_space.label(path)}, since it holds several domains.")
        if node.name != "switch":
            return labels[0], plain(value)
        options = [plain(pyll.rec_eval(option)) for option in node.pos_args[1:]]
        return labels[0], position_of(plain(value), options, path)

    def recall(self, index: int, memo: Memo) -> None:
        point, names = memo["point"], self._domain.params
        misc = {
            "tid": index,
            "cmd": self._domain.cmd,
            "workdir": None,
            "idxs": {name: [index] if name in point else [] for name in names},
            "vals": {name: [point[name]] if name in point else [] for name in names},
        }
        self._trials.insert_trial_docs(self._trials.new_trial_docs([index], [None], [{"status": "new"}], [misc]))
        self._trials.refresh()
        self._documents[index] = self._trials.trials[-1]

    def tell(self, index: int, scores: list[float] | None) -> None:
        # Hyperopt takes a missing loss for the worst, and so steers away from configs that fail.
        result = {"status": "fail"} if scores is None else {"status": "ok", "loss": -scores[0]}
        self._documents[index].update(state=self._library.JOB_STATE_DONE, result=result)


def _with_lists(value: Any, space: Any) -> Any:
    """Hyperopt turns every list into a tuple. Those that stand in the space itself are turned back."""
    if type(space) in (list, tuple) and isinstance(value, tuple):
        return type(space)(map(_with_lists, value, space))
    if isinstance(space, dict):
        return {key: _with_lists(value[key], inner) for key, inner in space.items()}
    return value
