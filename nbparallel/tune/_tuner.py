"""Ray's `Tuner`: it turns its settings into a `Spec`, and runs that as `tune.run` would.

Where the two differ, a Tuner follows Ray. `fit` always starts a new search, and only `restore` continues
one. So a name that is taken gets a numbered folder inside its own, and `restore` finds the latest there.
Nothing is moved or overwritten, and the paths in earlier results stay true.

`restore` is not given the settings again, so they are kept in the folder, each pickled by itself.
"""

from __future__ import annotations

import os
import pickle
import secrets
from pathlib import Path
from typing import Any

from .._api import frontend
from .._api.actors import ActorHandle
from .._api.functions import name_of
from .._refs import ObjectRef
from ..exceptions import SerializationError
from . import _checkpoints, _files, _folder, _ledger, _run, _space, _start
from ._checkpoint_folder import local_path
from ._configs import RunConfig, TuneConfig, checked
from ._keeping import Keeping
from ._objective import objective
from ._record import Record
from ._result_grid import ResultGrid
from ._results import Results
from ._spec import Resume, Spec

_SETTINGS_FILE = "tuner.pkl"


class Tuner:
    """A search in Ray Tune's terms. See docs/tuner.md."""

    def __init__(
        self,
        trainable: Any,
        *,
        param_space: dict[str, Any] | None = None,
        tune_config: TuneConfig | None = None,
        run_config: RunConfig | None = None,
    ) -> None:
        self._trainable, self._space = trainable, {} if param_space is None else param_space
        self._tune: TuneConfig = checked("tune_config", tune_config, TuneConfig)
        self._run: RunConfig = checked("run_config", run_config, RunConfig)
        self._restored: Path | None = None
        self._lost: str | None = None  # why a restored search cannot be continued
        self._resume = Resume()
        self._results: Results | None = None

    @classmethod
    def can_restore(cls, path: str | os.PathLike[str]) -> bool:
        """Whether the folder holds a Tuner's search."""
        return (_folder.latest_in(local_path(path)) / _SETTINGS_FILE).is_file()

    @classmethod
    def restore(
        cls,
        path: str | os.PathLike[str],
        trainable: Any,
        resume_unfinished: bool = True,
        resume_errored: bool = False,
        restart_errored: bool = False,
        param_space: dict[str, Any] | None = None,
    ) -> Tuner:
        """A Tuner whose `fit` continues the latest search in the folder. It unpickles, so trust the folder."""
        folder = _folder.latest_in(local_path(path))
        if not cls.can_restore(folder):
            raise RuntimeError(f"There is no search of a Tuner in {folder}. Pass storage_path/name.")
        if (was := _folder.read_header(folder).trainable) != name_of(trainable):
            raise ValueError(f"The search in {folder} ran {was}, so it cannot go on with {name_of(trainable)}.")
        settings, faults = _read_settings(folder / _SETTINGS_FILE)
        if param_space is not None:
            settings["param_space"] = param_space
            faults.pop("param_space", None)
        tuner = cls(trainable, **settings)
        tuner._restored, tuner._lost = folder, " ".join(faults.values()) or None
        errored = "resume" if resume_errored else "restart" if restart_errored else "skip"
        tuner._resume = Resume(bool(resume_unfinished), errored)
        return tuner

    def _spec(self) -> Spec:
        tune, run = self._tune, self._run
        saving, failing = run.checkpoint_config, run.failure_config
        spec = Spec(
            trainable=self._trainable,
            config=self._space,
            num_samples=tune.num_samples,
            goal=objective(tune.metric, tune.mode),
            scheduler=tune.scheduler,
            search_alg=tune.search_alg,
            stop=run.stop,
            max_concurrent=tune.max_concurrent_trials or None,
            max_failures=failing.max_failures,
            seed=None,
            checkpoint_freq=saving.checkpoint_frequency,
            checkpoint_at_end=saving.checkpoint_at_end is not False,
            keeping=Keeping(
                saving.num_to_keep, objective(saving.checkpoint_score_attribute, saving.checkpoint_score_order)
            ),
            callbacks=run.callbacks,
            time_budget_s=tune.time_budget_s,
            fail_fast=bool(failing.fail_fast),
            raises=isinstance(failing.fail_fast, str),
            resume=self._resume,
            experiment=run.name,
            id_prefix=secrets.token_hex(3),
            name_creator=tune.trial_name_creator,
            dirname_creator=tune.trial_dirname_creator,
            in_own_folder=os.environ.get("RAY_CHDIR_TO_TRIAL_DIR") != "0",
            log_to_file=run.log_to_file,
        )
        if not spec.is_class and (saving.checkpoint_frequency or saving.checkpoint_at_end):
            raise ValueError(
                f"checkpoint_frequency and checkpoint_at_end are for a Trainable class. {spec.title} is a "
                "function, which saves with tune.report(metrics, checkpoint=...)."
            )
        return spec

    def _pickled_settings(self) -> dict[str, bytes | str]:
        """Each as its pickle, or else as the reason why it has none."""
        parts = {"param_space": self._space, "tune_config": self._tune, "run_config": self._run}
        settings: dict[str, bytes | str] = {}
        for name, value in parts.items():
            if any(isinstance(node, ObjectRef | ActorHandle) for _, node in _space.walk(value)):
                settings[name] = "It holds refs or actors, which end with their runtime."
                continue
            try:
                settings[name] = _checkpoints.to_pickle(value, name)
            except SerializationError as error:
                settings[name] = str(error)
        return settings

    def _new_place(self) -> tuple[Path, str | None]:
        parent, name = local_path(self._run.storage_path or _run.DEFAULT_DIR), self._run.name
        if name is None:
            return parent, None
        _run.check_name(name)
        if not any((parent / name).glob("[!.]*")):
            return parent, name
        folder = _folder.claim_next(parent / name)
        frontend.active.note(f"{parent / name} holds earlier results, which are kept. This search is in {folder}.")
        return folder.parent, folder.name

    def fit(self) -> ResultGrid:
        """Run the search, and return its results. A trial's failure is in its `Result`, and is not raised."""
        if self._lost:
            raise ValueError(f"The search in {self._restored} cannot be continued. {self._lost}")
        spec = self._spec()
        name: str | None
        if self._restored is not None:
            parent, name = self._restored.parent, self._restored.name
        else:
            import numpy as np

            if spec.seed is None:  # programs for Ray make a search repeat by seeding numpy
                spec.seed = int(np.random.randint(2**31))
            parent, name = self._new_place()
        settings, verbose = self._pickled_settings(), self._run.verbose != 0
        record = _start.start(spec, parent, name, verbose, wait=True, allow_changes=True)
        self._results = Results([record])
        advice = f"To continue the search, call tune.Tuner.restore({str(record.folder)!r}, {spec.title}).fit()."
        try:
            _files.replace(record.folder / _SETTINGS_FILE, pickle.dumps(settings))
            _run.finish(self._results, f"{advice} The tuner's get_results() gives the results so far.")
        finally:
            self._results.stop()
            if spec.callbacks or callable(spec.stop):  # their state has moved on
                settings |= {name: part for name, part in self._pickled_settings().items() if isinstance(part, bytes)}
                _files.replace(record.folder / _SETTINGS_FILE, pickle.dumps(settings))
        return self.get_results()

    def get_results(self) -> ResultGrid:
        """Those of `fit`, or of a restored search as it stands."""
        if self._results is not None:
            return ResultGrid(self._results)
        if self._restored is None:
            raise RuntimeError("This Tuner has no results yet. Call fit(), or make it with Tuner.restore().")
        trials = _ledger.read_all(self._restored, None if self._lost else self._spec().constants())
        return ResultGrid(Results([Record(self._restored, _folder.read_header(self._restored), trials)]))


def _read_settings(path: Path) -> tuple[dict[str, Any], dict[str, str]]:
    """Those that can be loaded, and what is wrong with each of the others. Results can be read without any."""
    settings, faults = {}, {}
    try:
        parts = dict(pickle.loads(path.read_bytes()))
    except Exception as error:
        return {}, {"": f"{path} is damaged ({error!r})."}
    for name, part in parts.items():
        advice = " Pass param_space to restore() again." if name == "param_space" else ""
        if isinstance(part, str):
            faults[name] = f"Its {name} could not be kept. {part}{advice}"
            continue
        try:
            settings[name] = pickle.loads(part)
        except Exception as error:
            faults[name] = f"Its {name} cannot be loaded ({error!r}). Define what it uses before restore().{advice}"
    return settings, faults
