"""What `run` or a `Tuner` was asked for, checked."""

from __future__ import annotations

import dataclasses
import datetime
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from .._api import options
from .._api.functions import name_of
from .._values.library import package_of
from . import _resources, _space, _trainable
from ._callbacks import Callback
from ._constants import Constants
from ._dicts import flatten_dict
from ._folder import Header
from ._grid import Grid, Samples
from ._identity import Digests
from ._keeping import Keeping
from ._objective import BARE, Objective, Row
from ._record import ENDLESS
from ._resources import PlacementGroupFactory
from ._space import Config
from ._trial import Trial
from .schedulers._base import FIFOScheduler, Scheduler
from .search._base import Searcher, places_of
from .search._settings import BasicVariantGenerator, ConcurrencyLimiter
from .stopper import Stopper, TimeoutStopper

Stop = Mapping[str, Any] | Callable[[str, Row], bool] | None
_LARGEST_POPULATION = 100_000
# What subclasses written for Ray override.
_SEARCHER_HOOKS = ("suggest", "next_trial", "on_trial_result", "on_trial_complete", "set_search_properties")
_SCHEDULER_HOOKS = (
    *("on_trial_add", "on_trial_result", "on_trial_complete", "on_trial_error", "on_trial_remove"),
    *("choose_trial_to_run", "set_search_properties", "_exploit", "_get_new_config", "_quantiles"),
)


class Resume(NamedTuple):
    """What a search that is continued does with the trials that have not finished."""

    unfinished: bool = True  # otherwise they end as they are
    errored: str = "resume"  # from their checkpoints; or "restart", or "skip"


@dataclasses.dataclass(kw_only=True)
class Spec:
    """Made from the arguments as they were given. Afterwards they are checked and in one form."""

    trainable: Any
    config: Config
    num_samples: int
    goal: Objective
    scheduler: Scheduler | None
    search_alg: Any
    stop: Stop
    max_concurrent: int | None
    max_failures: int
    seed: int | None
    checkpoint_freq: int | None
    callbacks: Sequence[Callback] | None
    time_budget_s: float | datetime.timedelta | None
    fail_fast: bool
    resources: Any = None  # afterwards bundles, or a function of a config
    log_sys_usage: bool = False
    # The defaults of the rest are `run`'s ways. A Tuner has Ray's.
    raises: bool = True  # the first error, if all trials fail or `fail_fast` ends the search
    keeping: Keeping = dataclasses.field(default_factory=Keeping)
    checkpoint_at_end: bool = True
    resume: Resume = dataclasses.field(default_factory=Resume)
    experiment: str | None = None  # its name, where its folder may have another
    id_prefix: str = "trial"
    name_creator: Callable[[Trial], str] | None = None
    dirname_creator: Callable[[Trial], str] | None = None
    in_own_folder: bool = False
    log_to_file: bool | str | Sequence[str] = False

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
        self.stop, self.callbacks = _checked_stop(self.stop), _checked_callbacks(self.callbacks)
        self.budget = Stopper() if self.time_budget_s is None else TimeoutStopper(self.time_budget_s)
        self.log_files = _log_files(self.log_to_file)
        self._check_resources()
        self._unwrap_search_alg()
        self._check_scheduler()
        self._check_searcher()
        self._count_trials()
        # What ranks the results: `run`'s own choice, or failing that the searcher's or the scheduler's.
        others = self.searcher_goals if len(self.searcher_goals) == 1 else []
        for other in [*others, self.scheduler_goal] if self.scheduler else others:
            if self.goal.metric in (None, other.metric):
                self.goal = Objective(other.metric, self.goal.mode or other.mode)
        if self.goal.mode and not self.goal.metric:
            self.goal = self.goal._replace(metric=BARE)

    def _check_resources(self) -> None:
        own = _trainable.resources_of(self.trainable)
        if own is not None and self.resources is not None:
            raise ValueError(f"{self.title} says what its trials need. Leave out resources_per_trial.")
        self.resources = own or _resources.per_trial({} if self.resources is None else self.resources)

    def resources_for(self, config: Config) -> PlacementGroupFactory:
        asked = self.resources(_space.own_copy(config)) if callable(self.resources) else self.resources
        return _resources.bundles_of(asked or {})

    def _unwrap_search_alg(self) -> None:
        given, limits = self.search_alg, [self.max_concurrent]
        _refuse_hooks(given, _SEARCHER_HOOKS)
        self.batch = given.max_concurrent if isinstance(given, ConcurrencyLimiter) and given.batch else None
        if isinstance(given, ConcurrencyLimiter):
            limits.append(given.max_concurrent)
            given = given.searcher
        if not isinstance(given, Searcher | BasicVariantGenerator | None):
            raise TypeError(f"search_alg must be one such as tune.OptunaSearch(), not {given!r}.")
        _refuse_hooks(given, _SEARCHER_HOOKS)
        self.searcher = given if isinstance(given, Searcher) else None
        self._variants = given if isinstance(given, BasicVariantGenerator) else BasicVariantGenerator()
        limits.append((self.searcher or self._variants)._max_concurrent)
        self.max_concurrent = min(filter(None, limits), default=None)
        self.seed = self._variants._seed if self.seed is None else self.seed

    def _count_trials(self) -> None:
        points = self._variants._points
        for point in points:
            list(places_of(point, self.config))  # refuses a key that the space lacks
        self.samples = None if self.searcher else Samples(self.config, points, self._variants._is_constant)
        self.grid_size = self.samples.grid.size if self.samples else 1
        self.total = self.samples.count(self.num_samples) if self.samples else self.num_samples
        if self.num_samples == -1:
            self.total = ENDLESS
        if self.scheduler and self.scheduler._needs_checkpoints and self.total > _LARGEST_POPULATION:
            raise ValueError(
                f"{type(self.scheduler).__name__} trains all of its trials in step, so it takes at most "
                f"{_LARGEST_POPULATION:,}. Lower num_samples."
            )

    def _check_scheduler(self) -> None:
        if self.scheduler is None or _is_fifo(self.scheduler):
            self.scheduler = None
            return
        if not isinstance(self.scheduler, Scheduler):
            raise TypeError(f"scheduler must be one such as tune.ASHAScheduler(), not {self.scheduler!r}.")
        _refuse_hooks(self.scheduler, _SCHEDULER_HOOKS)
        name = type(self.scheduler).__name__
        self.scheduler_goal = self.scheduler._objective.completed(self.goal, name)
        self.config = _filled(self.config, self.scheduler._space())
        if self.scheduler._needs_checkpoints and self.searcher is not None:
            raise ValueError(f"{name} changes configs itself, so it cannot be used with a search_alg.")
        stateless = self.is_class and not _trainable.saves_state(_trainable.unwrap(self.trainable))
        if self.scheduler._needs_checkpoints and stateless:
            raise ValueError(f"{name} needs checkpoints. Give {self.title} save_checkpoint and load_checkpoint.")

    def _check_searcher(self) -> None:
        name = type(self.searcher).__name__
        self.searcher_goals = (
            [goal.completed(self.goal, name) for goal in self.searcher._goals] if self.searcher else []
        )
        own = self.searcher and self.searcher._space
        self.searched = self.searcher and self.searcher._searched(self.config)
        for path, node in _space.walk(self.config):
            library = package_of(type(node))
            if library in ("hyperopt", "optuna", "ray") and not (isinstance(own, dict) and path[0] in own):
                advice = "Use nbparallel.tune's" if library == "ray" else "Give that space to its searcher"
                raise TypeError(f"config[{_space.label(path)!r}] is a space of {library}'s. {advice} instead.")

    def constants(self) -> Constants:
        spaces = [self.config, self.scheduler and self.scheduler._space(), self.searched]
        points = (self.searcher or self._variants)._points
        return Constants(*spaces, points)

    @property
    def needs(self) -> list[str]:
        """The metrics that something depends on."""
        names = [*(self.stop if isinstance(self.stop, Mapping) else ()), self.goal.metric]
        names += [self.scheduler_goal.metric, self.scheduler._time_attr] if self.scheduler else []
        names += [goal.metric for goal in self.searcher_goals]
        names += self.stop._needs() if isinstance(self.stop, Stopper) else []
        names.append(self.keeping.goal.metric if self.keeping.most else None)
        return [name for name in dict.fromkeys(names) if name and name != "done"]

    def header(self, seed: int) -> Header:
        space = dict(_axes(self.config, ()))
        grids = [name for name, node in space.items() if Grid(node).size > 1] if not self.searcher else []
        own = self.searcher._space if self.searcher else None
        space.update(_axes(own, ()) if isinstance(own, dict) else {"the searcher's space": own} if own else {})
        searcher = self.searcher and self.searcher._identity()
        if self._variants._points or self._variants._is_constant:
            searcher = self._variants._points, self._variants._is_constant
        settings = {
            "stop": self.stop,
            "scheduler": self.scheduler and (self.scheduler._settings(), tuple(self.scheduler_goal)),
            "the searcher's metric": self.searcher and sum(map(tuple, self.searcher_goals), ()),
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


def _refuse_hooks(given: object, hooks: Sequence[str]) -> None:
    for hook in hooks:
        if package_of(type(given)) != "ray" and hasattr(given, hook):
            raise TypeError(
                f"{type(given).__name__}.{hook}() would never be called: schedulers and searchers cannot be extended "
                "here. To follow or end trials, use a tune.Callback or a tune.Stopper."
            )


def _is_fifo(scheduler: object) -> bool:
    return type(scheduler) is FIFOScheduler  # a subclass's methods would never be called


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


def _checked_callbacks(callbacks: Any) -> list[Callback]:
    if not isinstance(callbacks, list | tuple | None) or not all(isinstance(c, Callback) for c in callbacks or ()):
        raise TypeError(f"callbacks must be a list of instances of tune.Callback, not {callbacks!r}.")
    return list(callbacks or ())


def _log_files(names: Any) -> tuple[str, ...]:
    if isinstance(names, bool):
        return ("stdout", "stderr") if names else ()
    if isinstance(names, str):
        return names, names
    if not (isinstance(names, list | tuple) and len(names) == 2):
        raise TypeError(f"log_to_file must be True, a file's name, or two of them, not {names!r}.")
    return tuple(names)
