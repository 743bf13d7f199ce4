"""The settings that a `Tuner` takes, under Ray's names."""

from __future__ import annotations

import dataclasses
import datetime
import os
from collections.abc import Callable, Sequence
from typing import Any

from .._api.options import whole
from ._callbacks import Callback
from ._objective import objective
from ._spec import Stop
from ._trial import Trial


@dataclasses.dataclass
class TuneConfig:
    """What to search for, and how. Engines are always reused, and a class is set up afresh for each trial."""

    mode: str | None = None
    metric: str | None = None
    search_alg: Any = None
    scheduler: Any = None
    num_samples: int = 1
    max_concurrent_trials: int | None = None
    time_budget_s: float | datetime.timedelta | None = None
    reuse_actors: bool = False
    trial_name_creator: Callable[[Trial], str] | None = None
    trial_dirname_creator: Callable[[Trial], str] | None = None


@dataclasses.dataclass
class FailureConfig:
    """`fail_fast` ends the search at the first failure, and "raise" raises that too."""

    max_failures: int = 0
    fail_fast: bool | str = False

    def __post_init__(self) -> None:
        if not isinstance(self.fail_fast, bool) and str(self.fail_fast).lower() != "raise":
            raise ValueError(f'fail_fast must be True, False or "raise", not {self.fail_fast!r}.')
        if self.fail_fast and self.max_failures:
            raise ValueError("fail_fast ends the search at the first failure, so max_failures must be 0.")


@dataclasses.dataclass
class CheckpointConfig:
    """Which checkpoints of each trial to keep, by default all. The last two say when a class saves."""

    num_to_keep: int | None = None
    checkpoint_score_attribute: str | None = None
    checkpoint_score_order: str = "max"
    checkpoint_frequency: int = 0
    checkpoint_at_end: bool | None = None

    def __post_init__(self) -> None:
        if self.num_to_keep is not None:
            self.num_to_keep = whole("num_to_keep", self.num_to_keep, least=1)
        self.checkpoint_frequency = whole("checkpoint_frequency", self.checkpoint_frequency or 0)
        if self.checkpoint_score_order not in ("max", "min"):
            raise ValueError(f'checkpoint_score_order must be "max" or "min", not {self.checkpoint_score_order!r}.')
        objective(self.checkpoint_score_attribute, self.checkpoint_score_order)


@dataclasses.dataclass
class SyncConfig:
    """It changes nothing: a trial's files always end in its folder."""

    sync_period: int = 300
    sync_timeout: int = 1800
    sync_artifacts: bool = False
    sync_artifacts_on_checkpoint: bool = True


class CLIReporter:
    """Ray's choice of columns and pace. It changes nothing: a search shows its own table."""

    def __init__(self, **layout: Any) -> None:
        self.layout = layout

    def add_metric_column(self, metric: str, representation: str | None = None) -> None: ...
    def add_parameter_column(self, parameter: str, representation: str | None = None) -> None: ...


JupyterNotebookReporter = CLIReporter


@dataclasses.dataclass
class RunConfig:
    """Where a search is kept, when its trials end, and what follows it."""

    name: str | None = None
    storage_path: str | os.PathLike[str] | None = None
    storage_filesystem: None = None
    failure_config: FailureConfig = dataclasses.field(default_factory=FailureConfig)
    checkpoint_config: CheckpointConfig = dataclasses.field(default_factory=CheckpointConfig)
    sync_config: SyncConfig | None = None
    verbose: int | None = None
    stop: Stop = None
    callbacks: Sequence[Callback] | None = None
    progress_reporter: CLIReporter | None = None
    log_to_file: bool | str | Sequence[str] = False

    def __post_init__(self) -> None:
        self.failure_config = checked("failure_config", self.failure_config, FailureConfig)
        self.checkpoint_config = checked("checkpoint_config", self.checkpoint_config, CheckpointConfig)
        if self.storage_filesystem is not None:
            raise ValueError("Searches are kept in local folders. Leave out storage_filesystem, and give storage_path.")
        check_reporter(self.progress_reporter)


def check_reporter(reporter: object) -> None:
    if reporter is not None and type(reporter) is not CLIReporter:
        raise TypeError("A progress_reporter of your own would never be called. Make it a tune.Callback.")


def checked(name: str, config: Any, kind: type) -> Any:
    """The config, or for None the default one."""
    if config is not None and not isinstance(config, kind):
        raise TypeError(f"{name} must be nbparallel's tune.{kind.__name__}, not {config!r}.")
    return kind() if config is None else config
