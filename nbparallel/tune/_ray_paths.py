"""The modules from which programs for Ray import what is in `tune`. Each holds only these names."""

from __future__ import annotations

import sys
import types

from . import _callbacks, _configs, _resources, _result_grid, _space, _stepped, _trainable, _trial, _tuner
from . import schedulers as _schedulers
from . import search as _search
from ._objective import BARE

_DOMAINS = [
    *(_space.choice, _space.loguniform, _space.randint, _space.sample_from, _space.uniform, _stepped.lograndint),
    *(_stepped.qlograndint, _stepped.qloguniform, _stepped.qrandint, _stepped.qrandn, _stepped.quniform),
    _stepped.randn,
]
_MEMBERS: dict[str, dict[str, object]] = {  # a package comes before its modules
    "callback": {"Callback": _callbacks.Callback},
    "error": {"TuneError": _result_grid.TuneError},
    "execution": {},
    "execution.placement_groups": {"PlacementGroupFactory": _resources.PlacementGroupFactory},
    "experiment": {"Trial": _trial.Trial},
    "experiment.trial": {"Trial": _trial.Trial},
    "logger": {"LoggerCallback": _callbacks.LoggerCallback},
    "result": {
        "DEFAULT_METRIC": BARE,
        "DONE": "done",
        "SHOULD_CHECKPOINT": "should_checkpoint",
        "TIME_THIS_ITER_S": "time_this_iter_s",
        "TIME_TOTAL_S": "time_total_s",
        "TRAINING_ITERATION": "training_iteration",
        "TRIAL_ID": "trial_id",
    },
    "result_grid": {"ResultGrid": _result_grid.ResultGrid},
    "schedulers.async_hyperband": dict.fromkeys(
        ["ASHAScheduler", "AsyncHyperBandScheduler"], _schedulers.ASHAScheduler
    ),
    "schedulers.hyperband": {"HyperBandScheduler": _schedulers.HyperBandScheduler},
    "schedulers.median_stopping_rule": {"MedianStoppingRule": _schedulers.MedianStoppingRule},
    "schedulers.pbt": {"PopulationBasedTraining": _schedulers.PopulationBasedTraining},
    "search.basic_variant": {"BasicVariantGenerator": _search.BasicVariantGenerator},
    "search.concurrency_limiter": {"ConcurrencyLimiter": _search.ConcurrencyLimiter},
    "search.sample": {"Domain": _space.Domain, **{make.__name__: make for make in _DOMAINS}},
    "trainable": {"Trainable": _trainable.Trainable},
    "tune_config": {"TuneConfig": _configs.TuneConfig},
    "tuner": {"Tuner": _tuner.Tuner},
}


def register(package: str) -> None:
    for path, members in _MEMBERS.items():
        module = sys.modules[f"{package}.{path}"] = types.ModuleType(f"{package}.{path}")
        vars(module).update(members)
        parent, _, name = module.__name__.rpartition(".")
        setattr(sys.modules[parent], name, module)
