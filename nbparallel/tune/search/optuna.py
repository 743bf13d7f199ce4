"""Optuna's samplers."""

from __future__ import annotations

import copy
import random
from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

from ..._api.options import whole
from ..._reports import require
from ..._values.library import package_of
from .. import _space
from .._dicts import flatten_dict, unflatten_dict
from .._objective import Objective, objective
from .._plain import plain
from .._stepped import Normal, Stepped
from ._base import Adviser, Memo, Searcher, Suggestion, is_searchable, places_of, position_of, translate

__all__ = ["OptunaSearch"]
_TAIL = 1e-9


class OptunaSearch(Searcher):
    """Searches with any Optuna sampler, by default its TPE. With no space, it takes the domains in `config`.

    A space is a dictionary of Optuna's distributions or tune's domains, or a function that calls
    `trial.suggest_*` and may return a dictionary of further values. `metric` and `mode` may be lists.
    The study is in memory, so `study_name` changes nothing.
    """

    def __init__(
        self,
        space: Any = None,
        metric: str | Sequence[str] | None = None,
        mode: str | Sequence[str] | None = None,
        points_to_evaluate: Sequence[_space.Config] | None = None,
        *,
        sampler: Any = None,
        seed: int | None = None,
        study_name: str | None = None,
        max_concurrent: int | None = None,
        reward_attr: str | None = None,
    ) -> None:
        base = require("optuna", "OptunaSearch").samplers.BaseSampler
        if isinstance(space, base) and sampler is None:
            space, sampler = None, space
        if not (space is None or isinstance(space, dict) or callable(space)):
            raise TypeError(f"OptunaSearch's space must be a dictionary or a function of a trial, not {space!r}.")
        if not (sampler is None or isinstance(sampler, base)):
            raise TypeError(f"sampler must be an Optuna sampler, such as TPESampler(), not {sampler!r}.")
        if sampler is not None and seed is not None:
            raise ValueError("seed is for the default sampler. Give it to your own sampler instead.")
        super().__init__(space, _goals(metric, mode, reward_attr), points_to_evaluate, max_concurrent)
        self._sampler, self._seed = sampler, None if seed is None else whole("seed", seed)

    def _settings(self) -> dict[str, Any]:
        return {"sampler": self._sampler and type(self._sampler).__name__, "seed": self._seed}

    def _adviser(self, space: Any, goals: list[Objective], seed: int) -> Adviser:
        return _Study(self._sampler, space, goals, self._points, seed if self._seed is None else self._seed)


def _goals(metric: Any, mode: Any, reward_attr: str | None) -> list[Objective]:
    if not isinstance(metric, list | tuple):
        return [objective(metric, mode, reward_attr)]
    if not (metric and isinstance(mode, list | tuple) and len(mode) == len(metric)):
        raise ValueError(f'For the metrics {metric!r}, mode must be a list with "max" or "min" for each.')
    return [objective(name, direction, reward_attr) for name, direction in zip(metric, mode, strict=True)]


def _are_plain(options: Sequence[Any]) -> bool:
    """Optuna takes such choices as they are. Others it knows by their positions."""
    return all(option is None or type(option) in (bool, int, float, str) for option in options)


class _Study(Adviser):
    def __init__(
        self, sampler: Any, space: Any, goals: list[Objective], points: list[_space.Config], seed: int
    ) -> None:
        optuna = self._library = require("optuna", "OptunaSearch")
        self._space, self._points = space, points
        self._signs = [1 if goal.mode == "max" else -1 for goal in goals]
        if not callable(space):
            translate(space, (), lambda node, path: node)  # refuses a grid
        sampler = copy.deepcopy(sampler) or optuna.samplers.TPESampler(seed=random.Random(seed).getrandbits(32))
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(max(verbosity, optuna.logging.WARNING))
        try:
            self._study = optuna.create_study(sampler=sampler, directions=[f"{goal.mode}imize" for goal in goals])
        finally:
            optuna.logging.set_verbosity(verbosity)
        # A sampler that has tried everything calls this, which Optuna allows only inside `optimize`.
        self._study.stop = self._on_exhausted
        self._exhausted = False
        self._numbers: dict[int, int] = {}

    def _on_exhausted(self) -> None:
        self._exhausted = True

    def suggest(self, index: int) -> Suggestion | None:
        if self._exhausted:
            return None
        given = self._points[index] if index < len(self._points) else {}
        if given:
            self._study.enqueue_trial(self._params(given))
        trial = self._study.ask()
        self._numbers[index] = trial.number
        if callable(self._space):
            constants = self._space(trial)
            if not (constants is None or isinstance(constants, dict)):
                raise TypeError(f"OptunaSearch's space must return None or a dictionary, not {constants!r}.")
            values = _space.overlay(unflatten_dict(trial.params), constants or {})
        else:
            values = translate(self._space, (), lambda node, path: self._ask(trial, node, path))
        asked, as_json = self._study.get_trials(deepcopy=False)[-1], self._library.distributions.distribution_to_json
        memo = {
            "params": plain(asked.params),
            "distributions": {name: as_json(kind) for name, kind in asked.distributions.items()},
            "system_attrs": plain(asked.system_attrs),
        }
        return Suggestion(_space.overlay(values, given), memo)

    def _params(self, point: _space.Config) -> dict[str, Any]:
        """A point that the user gave, as `_ask` will ask for it."""
        if callable(self._space):
            return flatten_dict(point)
        params = {}
        for path, node, value in places_of(point, self._space):
            node = node.base if isinstance(node, Stepped) else node
            if isinstance(node, _space.Choice):
                position = position_of(value, node.arguments[0], path)
                value = value if _are_plain(node.arguments[0]) else position
            elif isinstance(node, Normal):
                value = NormalDist(*node.arguments).cdf(value)
            params[_space.label(path)] = value
        return params

    def _ask(self, trial: Any, node: Any, path: _space.Path) -> Any:
        name, kinds = _space.label(path), self._library.distributions
        if isinstance(node, kinds.CategoricalDistribution):
            node = _space.Choice(list(node.choices))
        if isinstance(node, kinds.FloatDistribution | kinds.IntDistribution):
            ask = trial.suggest_int if isinstance(node, kinds.IntDistribution) else trial.suggest_float
            return ask(name, node.low, node.high, step=node.step, log=node.log)
        if package_of(type(node)) == "hyperopt":
            raise TypeError(f"{name} is a space of hyperopt's. Use HyperOptSearch, or one of tune's domains.")
        if not is_searchable(node):
            return node
        if isinstance(node, Stepped):
            return node.snap(self._ask(trial, node.base, path))
        if isinstance(node, Normal):  # Optuna has only bounded domains, so it searches the quantile
            return NormalDist(*node.arguments).inv_cdf(trial.suggest_float(name, _TAIL, 1 - _TAIL))
        if isinstance(node, _space.RandInt):
            return trial.suggest_int(name, node.arguments[0], node.arguments[1] - 1)
        if not isinstance(node, _space.Choice):
            return trial.suggest_float(name, *node.arguments, log=isinstance(node, _space.LogUniform))
        options = node.arguments[0]
        if _are_plain(options):
            return trial.suggest_categorical(name, options)
        position = trial.suggest_categorical(name, range(len(options)))
        return translate(options[position], (*path, position), lambda inner, at: self._ask(trial, inner, at))

    def recall(self, index: int, memo: Memo) -> None:
        optuna = self._library
        kinds = {name: optuna.distributions.json_to_distribution(text) for name, text in memo["distributions"].items()}
        self._study.add_trial(
            optuna.trial.create_trial(
                state=optuna.trial.TrialState.RUNNING,
                params=memo["params"],
                distributions=kinds,
                system_attrs=memo["system_attrs"],
            )
        )
        self._numbers[index] = len(self._numbers)
        self._study.sampler.reseed_rng()  # from its seed, it would make the same suggestions again

    def tell(self, index: int, scores: list[float] | None) -> None:
        if scores is None:
            self._study.tell(self._numbers[index], state=self._library.trial.TrialState.FAIL)
        else:
            self._study.tell(
                self._numbers[index], [sign * score for sign, score in zip(self._signs, scores, strict=True)]
            )
