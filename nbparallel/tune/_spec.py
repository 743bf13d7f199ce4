"""What `run` was asked for, checked, and how that differs from the search that is on disk."""

from __future__ import annotations

import dataclasses
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from .. import _words
from .._api import options
from .._api.functions import name_of
from .._values.library import package_of
from . import _space, _trainable
from ._dicts import flatten_dict
from ._folder import Header
from ._grid import Grid
from ._identity import Digests
from ._objective import BARE, Objective, Row
from ._record import ENDLESS
from ._space import Config
from .schedulers._base import Scheduler
from .search._base import Searcher

Stop = Mapping[str, Any] | Callable[[str, Row], bool] | None
_LARGEST_POPULATION = 100_000
_RESOURCES = {"cpu": "num_cpus", "gpu": "num_gpus", "custom_resources": "resources", "memory": "memory"}


@dataclasses.dataclass
class Spec:
    """Made from the arguments as they were given. Afterwards they are checked and in one form."""

    trainable: Any
    config: Config
    num_samples: int
    goal: Objective
    scheduler: Scheduler | None
    searcher: Searcher | None
    stop: Stop
    resources: Mapping[str, Any]
    max_concurrent: int | None
    max_failures: int
    seed: int | None
    log_sys_usage: bool
    checkpoint_freq: int | None

    def __post_init__(self) -> None:
        _trainable.extras(self.trainable)
        self.title = name_of(self.trainable)
        self.is_class = _trainable.is_class(_trainable.unwrap(self.trainable))
        if not isinstance(self.config, dict) or _space.is_grid(self.config):
            raise TypeError(f"config must be a dictionary of hyperparameters, not {_space.spell(self.config)}.")
        self.config = _space.own_copy(self.config)
        if self.num_samples != -1:
            self.num_samples = options.whole("num_samples", self.num_samples, least=1)
        self.max_failures = options.whole("max_failures", self.max_failures, least=-1)
        for name, least in (("max_concurrent", 1), ("seed", 0), ("checkpoint_freq", 0)):
            if getattr(self, name) is not None:
                setattr(self, name, options.whole(name, getattr(self, name), least))
        self.stop, self.resources = _checked_stop(self.stop), _task_options(self.resources)
        self._check_scheduler()
        self._check_searcher()
        self.grid = Grid(self.config) if self.searcher is None else None
        self.grid_size = self.grid.size if self.grid else 1
        self.total = ENDLESS if self.num_samples == -1 else self.num_samples * self.grid_size
        if self.scheduler and self.scheduler._needs_checkpoints and self.total > _LARGEST_POPULATION:
            raise ValueError(
                f"{type(self.scheduler).__name__} trains all of its trials in step, so it takes at most "
                f"{_LARGEST_POPULATION:,}. Lower num_samples."
            )
        # What ranks the results: `run`'s own choice, or failing that the searcher's or the scheduler's.
        for other in filter(None, (self.searcher and self.searcher_goal, self.scheduler and self.scheduler_goal)):
            if isinstance(other, Objective) and self.goal.metric in (None, other.metric):
                self.goal = Objective(other.metric, self.goal.mode or other.mode)
        if self.goal.mode and not self.goal.metric:
            self.goal = self.goal._replace(metric=BARE)

    def _check_scheduler(self) -> None:
        if self.scheduler is None:
            return
        if not isinstance(self.scheduler, Scheduler):
            raise TypeError(f"scheduler must be one such as tune.ASHAScheduler(), not {self.scheduler!r}.")
        name = type(self.scheduler).__name__
        self.scheduler_goal = self.scheduler._objective.completed(self.goal, name)
        self.config = _filled(self.config, self.scheduler._space())
        if self.scheduler._needs_checkpoints and self.searcher is not None:
            raise ValueError(f"{name} changes configs itself, so it cannot be used with a search_alg.")
        stateless = self.is_class and not _trainable.saves_state(_trainable.unwrap(self.trainable))
        if self.scheduler._needs_checkpoints and stateless:
            raise ValueError(f"{name} needs checkpoints. Give {self.title} save_checkpoint and load_checkpoint.")

    def _check_searcher(self) -> None:
        if self.searcher is not None:
            if not isinstance(self.searcher, Searcher):
                raise TypeError(f"search_alg must be one such as tune.OptunaSearch(), not {self.searcher!r}.")
            self.searcher_goal = self.searcher._objective.completed(self.goal, type(self.searcher).__name__)
        own = self.searcher and self.searcher._space
        self.searched = self.searcher and self.searcher._searched(self.config)
        for path, node in _space.walk(self.config):
            library = package_of(type(node))
            if library in ("hyperopt", "optuna", "ray") and not (isinstance(own, dict) and path[0] in own):
                advice = "Use nbparallel.tune's" if library == "ray" else "Give that space to its searcher"
                raise TypeError(f"config[{_space.label(path)!r}] is a space of {library}'s. {advice} instead.")

    @property
    def needs(self) -> list[str]:
        """The metrics that something depends on."""
        names = [*(self.stop if isinstance(self.stop, Mapping) else ()), self.goal.metric]
        names += [self.scheduler_goal.metric, self.scheduler._time_attr] if self.scheduler else []
        names += [self.searcher_goal.metric] if self.searcher else []
        return list(dict.fromkeys(filter(None, names)))

    def header(self, seed: int) -> Header:
        space = dict(_axes(self.config, ()))
        grids = [name for name, node in space.items() if Grid(node).size > 1] if not self.searcher else []
        own = self.searcher._space if self.searcher else None
        space.update(_axes(own, ()) if isinstance(own, dict) else {"the searcher's space": own} if own else {})
        searcher = self.searcher and (type(self.searcher).__name__, self.searcher._settings())
        settings = {
            "stop": self.stop,
            "scheduler": self.scheduler and (self.scheduler._settings(), tuple(self.scheduler_goal)),
            "the searcher's metric": self.searcher and tuple(self.searcher_goal),
        }
        return Header(
            seed=seed,
            metric=self.goal.metric,
            mode=self.goal.mode,
            num_trials=self.total,
            trainable=self.title,
            python="{}.{}".format(*sys.version_info),
            space={name: _space.spell(node) for name, node in space.items()},
            needs=self.needs,
            digests={
                "space": _digests({**space, "search_alg": searcher, "the order of the grids": grids[1:]}),
                "trainable": _digests({self.title: self.trainable}),
                "settings": _digests(settings),
            },
        )


def _axes(node: Any, path: _space.Path) -> Iterator[tuple[str, Any]]:
    for key, child in node.items():
        if isinstance(child, dict) and child and not _space.is_grid(child):
            yield from _axes(child, (*path, key))
        else:
            yield _space.label((*path, key)), child


def _digests(parts: dict[str, Any]) -> dict[str, str]:
    digests = Digests()
    own = {name: digests.of(value) for name, value in parts.items()}
    return own | {f"{name} (a global)": digest for name, digest in digests.named.items()}


def _filled(config: Config, defaults: Config) -> Config:
    filled = dict(config)
    for key, default in defaults.items():
        if key not in config:
            filled[key] = default
        elif isinstance(default, dict) and isinstance(config[key], dict) and not _space.is_grid(config[key]):
            filled[key] = _filled(config[key], default)
    return filled


def _checked_stop(stop: Any) -> Stop:
    if callable(stop):
        return stop  # type: ignore[no-any-return]
    if not isinstance(stop, Mapping | None):
        raise TypeError(f"stop must be like {{'training_iteration': 10}}, or f(trial_id, result), not {stop!r}.")
    limits = flatten_dict(stop or {})
    return {str(k): 1.0 if v is True else options.number(f"stop[{k!r}]", v, -1e308) for k, v in limits.items()} or None


def _task_options(resources: Any) -> dict[str, Any]:
    if not isinstance(resources, Mapping):
        raise TypeError(f"resources_per_trial must be like {{'cpu': 1, 'gpu': 0.5}}, not {resources!r}.")
    for key in resources:
        if str(key).lower() not in _RESOURCES:
            hint = _words.suggestion(str(key), list(_RESOURCES))
            raise ValueError(f"resources_per_trial takes cpu, gpu and custom_resources, not {key!r}.{hint}")
    given = {_RESOURCES[key.lower()]: amount for key, amount in resources.items()}
    return options.merged({"max_retries": 0}, options.check(given, options.TASK, "a trial"))


def check_same(old: Header, new: Header, folder: Path, ignore: set[str]) -> None:
    """Raise unless the sections of the digests, but for those to `ignore`, are alike."""
    for section in [section for section in new.digests if section not in ignore]:
        before, now = old.digests.get(section, {}), new.digests[section]
        changed = [name for name in {**now, **before} if before.get(name) != now.get(name)]
        if not changed:
            continue
        texts = [(old.space.get(n), new.space.get(n)) if section == "space" else (None, None) for n in changed]
        listed = [
            name if was == text else f"{name} was {was or 'absent'}, and is now {text or 'absent'}"
            for name, (was, text) in zip(changed[:5], texts, strict=False)
        ]
        advice = "To start afresh, choose another name or delete that folder. tune.load() reads the old results."
        if old.python != new.python:
            advice += f" It ran on Python {old.python}, so code cannot be compared."
        if section != "space" or old.python != new.python:
            advice += " If the old trials still hold, pass allow_changes=True to go on."
        have = "have" if section == "settings" else "has"
        raise ValueError(
            f"The {section} {have} changed since the search in {folder} ran: {'; '.join(listed)}. {advice}"
        )
