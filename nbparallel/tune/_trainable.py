"""Trainables that are classes, and constants bound to any trainable."""

from __future__ import annotations

import functools
import inspect
import json
import os
import pickle
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from .._api import objects
from .._api.functions import name_of
from .._pickling import hints
from .._refs import ObjectRef
from . import _checkpoints, _in_trial
from ._checkpoints import OBJECT_FILE
from ._plain import plain
from ._resources import PlacementGroupFactory, bundles_of

_PROGRESS_FILE = ".trainable.json"


class Trainable:
    """Subclass this with `setup` and `step`, and for checkpoints `save_checkpoint` and `load_checkpoint`."""

    _iteration = 0
    _time_total = 0.0

    def __init__(self, config: dict[str, Any] | None = None, **parameters: Any) -> None:
        self.config = {} if config is None else config
        self.setup(self.config, **parameters)

    def setup(self, config: dict[str, Any]) -> None:
        """Build the model. It also gets what `with_parameters` binds."""

    def step(self) -> dict[str, Any]:
        """Train for a while, and return metrics. `"done": True` ends the trial."""
        raise NotImplementedError(f"{type(self).__name__} needs a step() method that returns metrics.")

    def save_checkpoint(self, checkpoint_dir: str) -> Any:
        """Write files in the folder and return nothing or a path, or else return the state itself."""
        raise NotImplementedError(f"{type(self).__name__} needs a save_checkpoint() method to be saved.")

    def load_checkpoint(self, checkpoint: Any) -> None:
        """Gets what `save_checkpoint` returned, or the folder if that was nothing."""
        raise NotImplementedError(f"{type(self).__name__} needs a load_checkpoint() method to be restored.")

    def cleanup(self) -> None:
        """Release what `setup` took."""

    def log_result(self, result: dict[str, Any]) -> None:
        """Called with each step's result, where the trial runs."""

    @property
    def iteration(self) -> int:
        """The number of steps that have finished."""
        return self._iteration

    training_iteration = iteration

    @property
    def trial_id(self) -> str:
        return _in_trial.get_trial_id()

    @property
    def logdir(self) -> str:
        return _in_trial.get_trial_dir()

    @property
    def trial_name(self) -> str | None:
        return _in_trial.get_context().get_trial_name()

    @property
    def trial_resources(self) -> PlacementGroupFactory | None:
        return _in_trial.get_context().get_trial_resources()

    def get_config(self) -> dict[str, Any]:
        return self.config

    def train(self) -> dict[str, Any]:
        """One step, with `training_iteration` and the times added to its metrics."""
        start = time.monotonic()
        result = self.step()
        if not isinstance(result, Mapping):
            raise TypeError(f"{type(self).__name__}.step() must return a dictionary of metrics, not {result!r}.")
        seconds = _in_trial.step_seconds(plain(result.get("time_this_iter_s")), time.monotonic() - start)
        self._iteration, self._time_total = self._iteration + 1, self._time_total + seconds
        progress = {"training_iteration": self._iteration, "time_total_s": self._time_total}
        result = {**result, "time_this_iter_s": seconds} | {k: v for k, v in progress.items() if k not in result}
        self.log_result(result)
        return result

    def save(self, checkpoint_dir: str | os.PathLike[str] | None = None) -> str:
        """Save into the folder, by default a new temporary one, and return its path."""
        folder = Path(checkpoint_dir or tempfile.mkdtemp(prefix="checkpoint_")).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        state = self.save_checkpoint(str(folder))
        path: str | None = "."
        if isinstance(state, str | os.PathLike):
            target = folder / state
            if not target.resolve().is_relative_to(folder.resolve()):
                raise ValueError(f"save_checkpoint() returned {state}, which is outside the folder that it was given.")
            path = os.path.relpath(target.resolve(), folder.resolve())
        elif state is not None:
            path = None
            (folder / OBJECT_FILE).write_bytes(_checkpoints.to_pickle(state, "checkpoint"))
        progress = {"iteration": self._iteration, "time_total_s": self._time_total, "path": path}
        (folder / _PROGRESS_FILE).write_text(json.dumps(progress))
        return str(folder)

    def restore(self, checkpoint_path: str | os.PathLike[str]) -> None:
        """Take on the state in a folder that `save` wrote."""
        folder = Path(checkpoint_path)
        if not (folder / _PROGRESS_FILE).is_file():
            raise FileNotFoundError(f"{folder} is no checkpoint of a Trainable. Pass the path that save() returned.")
        progress = json.loads((folder / _PROGRESS_FILE).read_bytes())
        self._iteration, self._time_total, path = progress["iteration"], progress["time_total_s"], progress["path"]
        self.load_checkpoint(pickle.loads((folder / OBJECT_FILE).read_bytes()) if path is None else str(folder / path))

    def save_to_object(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            return pickle.dumps(_checkpoints.read_files(self.save(folder)))

    def restore_from_object(self, obj: bytes) -> None:
        with tempfile.TemporaryDirectory() as folder:
            _checkpoints.write_files(folder, pickle.loads(obj))
            self.restore(folder)

    def stop(self) -> None:
        self.cleanup()


def is_class(trainable: object) -> bool:
    return isinstance(trainable, type) and issubclass(trainable, Trainable)


def saves_state(cls: type[Trainable]) -> bool:
    return cls.save_checkpoint is not Trainable.save_checkpoint


class Bound:
    """A trainable with constants that wait in the store, or with the resources of its trials."""

    def __init__(self, trainable: Any, refs: dict[str, ObjectRef], resources: Any = None) -> None:
        """What `trainable` has bound already is kept."""
        inner = trainable if isinstance(trainable, Bound) else None
        self.trainable: Any = unwrap(trainable)
        self.refs: dict[str, ObjectRef] = {**inner.refs, **refs} if inner else refs
        self.resources: Any = inner.resources if inner and resources is None else resources
        self.__name__ = name_of(trainable)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        values = dict(zip(self.refs, objects.get(list(self.refs.values())), strict=True)) if self.refs else {}
        if not is_class(self.trainable):
            return self.trainable(*args, **kwargs, **values)
        # Its own `__init__` may know nothing of the constants, which are for `setup`.
        instance = self.trainable.__new__(self.trainable)
        instance.setup = functools.partial(instance.setup, **values)
        instance.__init__(*args, **kwargs)
        del instance.setup
        return instance

    def _search_identity(self) -> object:
        return self.trainable, self.refs


def with_parameters(trainable: Any, /, **parameters: Any) -> Callable[..., Any]:
    """The trainable with these keyword arguments, which are stored once. A class gets them in `setup`."""
    inner = unwrap(trainable)
    if not callable(inner):
        raise TypeError(f"with_parameters() takes a function or a Trainable class first, not {trainable!r}.")
    target = inner.setup if is_class(inner) else inner
    try:
        hints.signature(target).bind_partial(**parameters)
    except TypeError as error:
        raise TypeError(f"with_parameters() cannot pass these to {name_of(target)}(): {error}.") from None
    refs = {name: value if isinstance(value, ObjectRef) else objects.put(value) for name, value in parameters.items()}
    return Bound(trainable, refs)


def with_resources(trainable: Any, resources: Any) -> Callable[..., Any]:
    """The trainable, with what each trial holds: `{"cpu": 2, "gpu": 0.5}`, or a function of the config."""
    if not callable(trainable):
        raise TypeError(f"with_resources() takes a function or a Trainable class first, not {trainable!r}.")
    return Bound(trainable, {}, resources if callable(resources) else bundles_of(resources))


def resources_of(trainable: Any) -> Any:
    """Its bundles, a function of a config that gives them, or None."""
    bound = trainable.resources if isinstance(trainable, Bound) else None
    return bound or getattr(unwrap(trainable), "default_resource_request", None)


def unwrap(trainable: Any) -> Any:
    return trainable.trainable if isinstance(trainable, Bound) else trainable


def extras(trainable: Any) -> list[str]:
    """Which of `reporter` and `checkpoint_dir` a trainable takes. An error if it cannot be a trainable."""
    inner, name = unwrap(trainable), name_of(trainable)
    if is_class(inner):
        if inner.step is Trainable.step and inner.train is Trainable.train:
            raise TypeError(f"{name} needs a step() method that returns metrics.")
        if saves_state(inner) and inner.load_checkpoint is Trainable.load_checkpoint:
            raise TypeError(f"{name} has save_checkpoint(), so it needs load_checkpoint() too.")
        return []
    if isinstance(inner, type) or not callable(inner) or hasattr(inner, "remote"):
        hint = " Leave out @remote." if hasattr(inner, "remote") else ""
        raise TypeError(f"A trainable is a function of a config, or a subclass of tune.Trainable, not {inner!r}.{hint}")
    if inspect.isasyncgenfunction(inner):
        raise TypeError(f"{name} is an async generator. Make it a plain one, or call tune.report() for yield.")
    signature = hints.signature(inner)
    taken = [extra for extra in ("reporter", "checkpoint_dir") if extra in signature.parameters]
    try:
        signature.bind({}, **dict.fromkeys([*taken, *(trainable.refs if isinstance(trainable, Bound) else ())]))
    except TypeError as error:
        raise TypeError(
            f"{name}({', '.join(signature.parameters)}) cannot be called as {name}(config): {error}. "
            "Hyperparameters arrive in the config, and with_parameters() passes anything else."
        ) from None
    return taken
