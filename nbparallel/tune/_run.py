"""`run`, `run_experiments` and `load`."""

from __future__ import annotations

import datetime
import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .. import _words
from .._api import frontend
from . import _files, _folder, _ledger, _start
from ._callbacks import Callback
from ._checkpoint_folder import local_path
from ._configs import check_reporter
from ._objective import objective
from ._record import Record
from ._result_grid import TuneError
from ._results import Results
from ._spec import Spec, Stop
from ._trial import Trial
from .schedulers._base import Scheduler
from .search import BasicVariantGenerator, ConcurrencyLimiter
from .search._base import Searcher

DEFAULT_DIR = "nbparallel_results"
_EXPERIMENT_KEYS = [
    *("run", "config", "stop", "num_samples", "trial_resources", "resources_per_trial", "local_dir"),
    *("max_failures", "checkpoint_freq", "metric", "mode", "seed"),
]
_RAYS = ("progress_reporter", "raise_on_failed_trial", "reuse_actors", "sync_config")
_INSTEAD = {
    **dict.fromkeys(["resume", "resume_config"], "Running the same name again continues a search."),
    **dict.fromkeys(
        ["checkpoint_at_end", "checkpoint_config", "checkpoint_score_attr", "keep_checkpoints_num"],
        "It keeps each trial's latest checkpoint. For more, use a Tuner with RunConfig(checkpoint_config=...).",
    ),
    "restore": "Pass the checkpoint in the config, and read it in the trainable.",
}


def run(
    trainable: Any,
    config: dict[str, Any] | None = None,
    *,
    name: str | None = None,
    num_samples: int = 1,
    metric: str | None = None,
    mode: str | None = None,
    scheduler: Scheduler | None = None,
    search_alg: Searcher | ConcurrencyLimiter | BasicVariantGenerator | None = None,
    stop: Stop = None,
    resources_per_trial: Mapping[str, Any] | None = None,
    max_concurrent: int | None = None,
    max_failures: int = 0,
    checkpoint_freq: int | None = None,
    seed: int | None = None,
    local_dir: str | os.PathLike[str] | None = None,
    allow_changes: bool = False,
    log_sys_usage: bool = False,
    verbose: int = 1,
    wait: bool = True,
    callbacks: Sequence[Callback] | None = None,
    time_budget_s: float | datetime.timedelta | None = None,
    fail_fast: bool = False,
    storage_path: str | os.PathLike[str] | None = None,
    max_concurrent_trials: int | None = None,
    log_to_file: bool | str | Sequence[str] = False,
    trial_name_creator: Callable[[Trial], str] | None = None,
    trial_dirname_creator: Callable[[Trial], str] | None = None,
    **rays: Any,
) -> Results:
    """Run `trainable(config)` for each config drawn from the space, and return the results.

    The search is kept in `local_dir/name`. Running the same `name` again continues it, and a larger
    `num_samples` extends it. With `wait=False` it runs in the background. See docs/tuning.md.
    """
    _check_rays_arguments(rays)
    spec = Spec(
        trainable=trainable,
        config={} if config is None else config,
        num_samples=num_samples,
        goal=objective(metric, mode),
        scheduler=scheduler,
        search_alg=search_alg,
        stop=stop,
        resources=resources_per_trial,
        max_concurrent=_either(
            "max_concurrent", max_concurrent, "max_concurrent_trials", max_concurrent_trials or None
        ),
        max_failures=max_failures,
        seed=seed,
        log_sys_usage=bool(log_sys_usage),
        checkpoint_freq=checkpoint_freq,
        callbacks=callbacks,
        time_budget_s=time_budget_s,
        fail_fast=bool(fail_fast),
        raises=bool(fail_fast or rays.get("raise_on_failed_trial", True)),
        log_to_file=log_to_file,
        name_creator=trial_name_creator,
        dirname_creator=trial_dirname_creator,
    )
    if name is not None:
        check_name(name)
    local_dir = _either("local_dir", local_dir, "storage_path", storage_path)
    parent = local_path(DEFAULT_DIR if local_dir is None else local_dir)
    results = Results([_start.start(spec, parent, name, bool(verbose), wait, allow_changes)])
    if wait:
        finish(
            results,
            f"To continue the search, run it again with name={Path(results.path).name!r}. "
            f"tune.load({results.path!r}) gives the results so far.",
        )
        if rays.get("raise_on_failed_trial") and (errors := results.errors):
            raise TuneError(f"Trials did not complete: {', '.join(errors)}. tune.load({results.path!r}) has the rest.")
    return results


def _check_rays_arguments(given: Mapping[str, Any]) -> None:
    check_reporter(given.get("progress_reporter"))
    for name in given:
        if name in _INSTEAD:
            raise TypeError(f"run() has no argument {name!r}. {_INSTEAD[name]}")
        if name not in _RAYS:
            known = [*inspect.signature(run).parameters, *_RAYS]
            raise TypeError(f"run() got an unexpected keyword argument {name!r}.{_words.suggestion(name, known)}")


def finish(results: Results, advice: str) -> None:
    """Wait for the search. Stop ends it, and shows the advice."""
    try:
        results.wait()
    except KeyboardInterrupt:
        results.stop()
        frontend.active.note(f"Stopped. {advice}")
        raise


def _either(name: str, value: Any, rays_name: str, rays_value: Any) -> Any:
    if value is not None and rays_value is not None:
        raise TypeError(f"{rays_name} is another name for {name}. Give only one.")
    return rays_value if value is None else value


def check_name(name: object) -> None:
    if not isinstance(name, str):
        raise TypeError(f"A search's name must be a string, not {name!r}.")
    if name in ("", ".", "..") or "/" in name or "\0" in name:
        raise ValueError(f"A search's name is that of its folder, so it cannot be {name!r}. local_dir says where.")


def run_experiments(
    experiments: Mapping[str, Mapping[str, Any]],
    scheduler: Scheduler | None = None,
    search_alg: Searcher | None = None,
    **options: Any,
) -> Results:
    """Run each `{name: spec}` in turn as a search of its own. `options` are those of `run`, for all of them."""
    if not (isinstance(experiments, Mapping) and experiments):
        raise TypeError(f"run_experiments() takes {{name: {{'run': trainable, ...}}}}, not {experiments!r}.")
    for name, experiment in experiments.items():
        check_name(name)
        if not (isinstance(experiment, Mapping) and "run" in experiment):
            raise ValueError(f"The experiment {name!r} must be a dictionary with its trainable under 'run'.")
        for key in experiment.keys() - set(_EXPERIMENT_KEYS):
            hint = _words.suggestion(str(key), _EXPERIMENT_KEYS) or f" The keys are {', '.join(_EXPERIMENT_KEYS)}."
            raise ValueError(f"The experiment {name!r} has the unknown key {key!r}.{hint}")
    records: list[Record] = []
    for name, experiment in experiments.items():
        renamed = {"run": "trainable", "trial_resources": "resources_per_trial"}
        arguments = {**options, **{renamed.get(key, key): value for key, value in experiment.items()}}
        records += run(name=name, search_alg=search_alg, scheduler=scheduler, **arguments)._records
    return Results(records)


def load(path: str | os.PathLike[str]) -> Results:
    """The search in a folder. It starts nothing, and runs no code from there."""
    folder = local_path(path)
    if record := _start.running.get(folder.resolve()):
        return Results([record])
    if not (folder / _folder.HEADER_FILE).is_file():
        places = (*folder.glob("*"), folder.parent, local_path(DEFAULT_DIR) / folder.name)
        near = sorted(str(place) for place in places if (place / _folder.HEADER_FILE).is_file())
        hint = f"These hold one: {', '.join(near[:5])}." if near else "Pass local_dir/name."
        raise FileNotFoundError(f"There is no search in {folder}. {hint}")
    if (latest := _folder.latest_in(folder)) != folder:
        _files.warn(f"This is the first search in {folder}. A Tuner has run later ones, the latest in {latest}.")
    header = _folder.read_header(folder)
    return Results([Record(folder, header, _ledger.read_all(folder))])
