"""Hyperparameter search on the engines, live in the notebook. See docs/tuning.md and docs/tuner.md."""

from . import _ray_paths, schedulers, search, stopper, suggest, utils
from ._callbacks import Callback
from ._checkpoint_folder import Checkpoint
from ._configs import (
    CheckpointConfig,
    CLIReporter,
    FailureConfig,
    JupyterNotebookReporter,
    RunConfig,
    SyncConfig,
    TuneConfig,
)
from ._in_trial import (
    TuneContext,
    checkpoint_dir,
    get_checkpoint,
    get_context,
    get_trial_dir,
    get_trial_id,
    report,
    save_checkpoint,
)
from ._resources import PlacementGroupFactory
from ._result_grid import Result, ResultGrid, TuneError
from ._results import Results
from ._run import load, run, run_experiments
from ._space import choice, grid_search, loguniform, randint, sample_from, uniform
from ._stepped import lograndint, qlograndint, qloguniform, qrandint, qrandn, quniform, randn
from ._trainable import Trainable, with_parameters, with_resources
from ._trial import Trial
from ._tuner import Tuner
from .schedulers import (
    ASHAScheduler,
    AsyncHyperBandScheduler,
    HyperBandScheduler,
    MedianStoppingRule,
    PopulationBasedTraining,
)
from .search import ConcurrencyLimiter, HyperOptSearch, OptunaSearch
from .stopper import Stopper

__all__ = [
    "ASHAScheduler",
    "AsyncHyperBandScheduler",
    "CLIReporter",
    "Callback",
    "Checkpoint",
    "CheckpointConfig",
    "ConcurrencyLimiter",
    "FailureConfig",
    "HyperBandScheduler",
    "HyperOptSearch",
    "JupyterNotebookReporter",
    "MedianStoppingRule",
    "OptunaSearch",
    "PlacementGroupFactory",
    "PopulationBasedTraining",
    "Result",
    "ResultGrid",
    "Results",
    "RunConfig",
    "Stopper",
    "SyncConfig",
    "Trainable",
    "Trial",
    "TuneConfig",
    "TuneContext",
    "TuneError",
    "Tuner",
    "checkpoint_dir",
    "choice",
    "get_checkpoint",
    "get_context",
    "get_trial_dir",
    "get_trial_id",
    "grid_search",
    "load",
    "lograndint",
    "loguniform",
    "qlograndint",
    "qloguniform",
    "qrandint",
    "qrandn",
    "quniform",
    "randint",
    "randn",
    "report",
    "run",
    "run_experiments",
    "sample_from",
    "save_checkpoint",
    "schedulers",
    "search",
    "stopper",
    "suggest",
    "uniform",
    "utils",
    "with_parameters",
    "with_resources",
]

_ray_paths.register(__name__)


def __dir__() -> list[str]:
    return __all__
