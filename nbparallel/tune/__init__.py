"""Hyperparameter search on the engines, live in the notebook. See docs/tuning.md."""

from . import schedulers, search, suggest, utils
from ._in_trial import checkpoint_dir, get_checkpoint, get_trial_dir, get_trial_id, report, save_checkpoint
from ._results import Results
from ._run import load, run, run_experiments
from ._space import choice, grid_search, loguniform, randint, sample_from, uniform
from ._trainable import Trainable, with_parameters
from ._trial import Trial
from .schedulers import ASHAScheduler, AsyncHyperBandScheduler, PopulationBasedTraining
from .search import HyperOptSearch, OptunaSearch

__all__ = [
    "ASHAScheduler",
    "AsyncHyperBandScheduler",
    "HyperOptSearch",
    "OptunaSearch",
    "PopulationBasedTraining",
    "Results",
    "Trainable",
    "Trial",
    "checkpoint_dir",
    "choice",
    "get_checkpoint",
    "get_trial_dir",
    "get_trial_id",
    "grid_search",
    "load",
    "loguniform",
    "randint",
    "report",
    "run",
    "run_experiments",
    "sample_from",
    "save_checkpoint",
    "schedulers",
    "search",
    "suggest",
    "uniform",
    "utils",
    "with_parameters",
]


def __dir__() -> list[str]:
    return __all__
