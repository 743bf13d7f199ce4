"""Population based training, in generations: trials are compared only when all have come as far."""

from __future__ import annotations

import math
import numbers
import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ..._api.options import number
from .. import _space
from .._objective import Objective, Row
from .._space import Config
from ._base import Exploit, Judge, Member, Scheduler, Verdict


class PopulationBasedTraining(Scheduler):
    """Every `perturbation_interval`, the worst trials take over the checkpoints of the best, and vary their configs.

    `hyperparam_mutations` gives, for each key to vary, a list, a domain such as `uniform`, or a function
    of no arguments. Trials are always compared in step, whatever `synch` says. Each result holds its
    config, whatever `log_config` says, and a metric that no trial reports is always an error.
    """

    _needs_checkpoints = True

    def __init__(
        self,
        time_attr: str = "time_total_s",
        metric: str | None = None,
        mode: str | None = None,
        perturbation_interval: float = 60.0,
        burn_in_period: float = 0.0,
        hyperparam_mutations: Mapping[str, Any] | None = None,
        quantile_fraction: float = 0.25,
        resample_probability: float = 0.25,
        perturbation_factors: Sequence[float] = (1.2, 0.8),
        custom_explore_fn: Callable[[Config], Config] | None = None,
        *,
        synch: bool = True,
        log_config: bool = True,
        require_attrs: bool = True,
        reward_attr: str | None = None,
    ) -> None:
        super().__init__(time_attr, metric, mode, reward_attr)
        self._interval = number("perturbation_interval", perturbation_interval)
        self._burn_in = number("burn_in_period", burn_in_period)
        self._quantile = number("quantile_fraction", quantile_fraction)
        self._resample = number("resample_probability", resample_probability)
        self._factors = [number("A perturbation factor", factor) for factor in perturbation_factors]
        self._mutations: Config = _as_domains(hyperparam_mutations or {}, "hyperparam_mutations")
        self._explore = custom_explore_fn
        for holds, rule in (
            (self._interval > 0, "perturbation_interval must be above 0."),
            (self._quantile <= 0.5, f"quantile_fraction must be at most 0.5, not {quantile_fraction}."),
            (self._resample <= 1, f"resample_probability must be at most 1, not {resample_probability}."),
            (self._factors, "perturbation_factors must not be empty."),
            (self._mutations or callable(self._explore), "Give hyperparam_mutations or custom_explore_fn."),
        ):
            if not holds:
                raise ValueError(rule)

    def _settings(self) -> dict[str, Any]:
        return {
            "time_attr": self._time_attr,
            "perturbation_interval": self._interval,
            "burn_in_period": self._burn_in,
            "hyperparam_mutations": self._mutations,
            "quantile_fraction": self._quantile,
            "resample_probability": self._resample,
            "perturbation_factors": self._factors,
            "custom_explore_fn": self._explore,
        }

    def _space(self) -> Config:
        return self._mutations

    def _judge(self, goal: Objective, seed: int, seed_globals: bool = False) -> Judge:
        return _Breeder(self, goal, seed, seed_globals)


def _as_domains(node: Any, name: str) -> Any:
    if isinstance(node, Mapping) and not _space.is_grid(node):
        return {key: _as_domains(child, f"{name}[{key!r}]") for key, child in node.items()}
    if name.endswith("]"):
        if isinstance(node, _space.Domain) and not isinstance(node, _space.SampleFrom):
            return node
        if callable(node):
            return _space.sample_from(node)
        if isinstance(node, list | tuple | range) or getattr(node, "ndim", 0) == 1:
            return _space.choice(node)
    wanted = "a list, a domain such as uniform(), or a function of no arguments" if "[" in name else "a dictionary"
    raise TypeError(f"{name} must be {wanted}, not {_space.spell(node)}.")


class _Breeder(Judge):
    def __init__(self, settings: PopulationBasedTraining, goal: Objective, seed: int, seed_globals: bool) -> None:
        self._settings, self._goal, self._seed, self._seed_globals = settings, goal, seed, seed_globals
        self._generations: dict[str, int] = {}

    def on_result(self, trial_id: str, row: Row) -> Verdict:
        time = self._settings._time(row)
        if time is None or time < self._settings._burn_in or self._goal.score(row) is None:
            return Verdict.CONTINUE
        generation = math.floor(round(time / self._settings._interval, 9))
        # A time that the trainable reports itself falls back when it takes over a slower donor's state.
        before, self._generations[trial_id] = self._generations.get(trial_id, 0), generation
        return Verdict.PAUSE if generation > before else Verdict.CONTINUE

    def forget(self, trial_id: str) -> None:
        self._generations.pop(trial_id, None)

    def on_all_paused(self, members: Sequence[Member]) -> list[Exploit]:
        ranked = sorted(members, key=lambda member: (member.score(self._goal), member.trial_id))
        count = min(math.ceil(len(ranked) * self._settings._quantile), len(ranked) // 2)
        donors = [member for member in ranked[len(ranked) - count :] if member.score(self._goal) > -math.inf]
        exploits = []
        for member in ranked[: count if donors else 0]:
            seed = f"{self._seed}/{member.trial_id}/{len(member.rows)}"
            rng = random.Random(seed)
            donor = rng.choice(donors)
            with _space.global_seed(seed if self._seed_globals else None):
                exploits.append(Exploit(member.trial_id, donor.trial_id, self._explored(donor.config, rng)))
        return exploits

    def _explored(self, config: Config, rng: random.Random) -> Config:
        config = self._mutated(_space.own_copy(config), self._settings._mutations, rng)
        if self._settings._explore is not None:
            config = self._settings._explore(config)
            if not isinstance(config, dict):
                raise TypeError(f"custom_explore_fn must return the new config, not {config!r}.")
        return config

    def _mutated(self, value: Any, domain: Any, rng: random.Random) -> Any:
        if isinstance(domain, dict):
            changes = {key: self._mutated(value[key], inner, rng) for key, inner in domain.items() if key in value}
            return {**value, **changes}
        if rng.random() >= self._settings._resample:
            if isinstance(domain, _space.Choice):
                options = domain.arguments[0]
                if value in options:
                    return options[min(max(options.index(value) + rng.choice((-1, 1)), 0), len(options) - 1)]
            elif isinstance(value, numbers.Real) and not isinstance(value, bool):
                scaled: Any = value * rng.choice(self._settings._factors)
                return round(scaled) if isinstance(value, numbers.Integral) else scaled
        return _space.resolve({"": domain}, str(rng.random()))[""]
