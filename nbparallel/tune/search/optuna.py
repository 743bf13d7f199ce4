"""Optuna's samplers."""

from __future__ import annotations

import copy
import random
from typing import Any

from ..._api.options import whole
from ..._reports import require
from ..._values.library import package_of
from .. import _space
from .._dicts import unflatten_dict
from .._objective import Objective
from .._plain import plain
from ._base import Adviser, Memo, Searcher, Suggestion, is_searchable, translate

__all__ = ["OptunaSearch"]


class OptunaSearch(Searcher):
    """Searches with any Optuna sampler, by default its TPE. With no space, it takes the domains in `config`.

    A space is a dictionary of Optuna's distributions or tune's domains, or a function that calls
    `trial.suggest_*` and may return a dictionary of further values.
    """

    def __init__(
        self,
        space: Any = None,
        metric: str | None = None,
        mode: str | None = None,
        *,
        sampler: Any = None,
        seed: int | None = None,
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
        super().__init__(space, metric, mode, reward_attr, max_concurrent)
        self._sampler, self._seed = sampler, None if seed is None else whole("seed", seed)

    def _settings(self) -> dict[str, Any]:
        return {"sampler": self._sampler and type(self._sampler).__name__, "seed": self._seed}

    def _adviser(self, space: Any, goal: Objective, seed: int) -> Adviser:
        return _Study(self._sampler, space, goal, seed if self._seed is None else self._seed)


class _Study(Adviser):
    def __init__(self, sampler: Any, space: Any, goal: Objective, seed: int) -> None:
        optuna = self._library = require("optuna", "OptunaSearch")
        self._space, self._sign = space, 1 if goal.mode == "max" else -1
        if not callable(space):
            translate(space, (), lambda node, path: node)  # refuses a grid
        sampler = copy.deepcopy(sampler) or optuna.samplers.TPESampler(seed=random.Random(seed).getrandbits(32))
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(max(verbosity, optuna.logging.WARNING))
        try:
            self._study = optuna.create_study(sampler=sampler, direction=f"{goal.mode}imize")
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
        return Suggestion(values, memo)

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
        if isinstance(node, _space.RandInt):
            return trial.suggest_int(name, node.arguments[0], node.arguments[1] - 1)
        if not isinstance(node, _space.Choice):
            return trial.suggest_float(name, *node.arguments, log=isinstance(node, _space.LogUniform))
        options = node.arguments[0]
        if all(option is None or type(option) in (bool, int, float, str) for option in options):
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

    def tell(self, index: int, score: float | None) -> None:
        if score is None:
            self._study.tell(self._numbers[index], state=self._library.trial.TrialState.FAIL)
        else:
            self._study.tell(self._numbers[index], self._sign * score)
