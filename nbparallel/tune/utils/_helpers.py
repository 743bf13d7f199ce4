"""Checking a trainable, timing a block, and pinning objects."""

from __future__ import annotations

import logging
import tempfile
import time
from typing import Any

from ..._api import objects
from ..._api.functions import RemoteFunction
from ..._api.options import number
from ..._refs import ObjectRef
from .. import _checkpoints
from .._plain import plain
from .._trainable import Trainable, saves_state, unwrap

_STEPS_BEFORE, _STEPS_AFTER = 3, 2
_logger = logging.getLogger("nbparallel.tune")
_pinned: list[ObjectRef] = []


def pin_in_object_store(obj: object) -> ObjectRef:
    """Store a value until the runtime ends. Trials read it with `get_pinned_object`."""
    ref = objects.put(obj)
    _pinned[:] = [*(other for other in _pinned if other._runtime is ref._runtime), ref]
    return ref


def get_pinned_object(pinned_id: ObjectRef) -> Any:
    return objects.get(pinned_id)


class warn_if_slow:
    """Logs a warning if the `with` block takes more than `threshold` seconds, and sets `too_slow`."""

    def __init__(
        self, name: str, threshold: float | None = None, message: str | None = None, disable: bool = False
    ) -> None:
        self.name, self.disable, self.too_slow = name, disable, False
        self.threshold = 0.5 if threshold is None else number("threshold", threshold)
        self.message = message or "`{name}` took {duration:.3f} s, and may be what holds the search back."

    def __enter__(self) -> warn_if_slow:
        self._start = time.monotonic()
        return self

    def __exit__(self, *_: object) -> None:
        duration = time.monotonic() - self._start
        self.too_slow = duration > self.threshold and not self.disable
        if self.too_slow:
            _logger.warning("%s", self.message.format(name=self.name, duration=duration))


def validate_save_restore(
    trainable_cls: type[Trainable],
    config: dict[str, Any] | None = None,
    num_gpus: float = 0,
    use_object_store: bool = False,
) -> bool:
    """Train on an engine, save, and go on in a new instance. True, or an error that says what went wrong.

    Counters, such as `training_iteration` or an epoch that it reports, must go on where they were.
    """
    cls = unwrap(trainable_cls)
    if not (isinstance(cls, type) and issubclass(cls, Trainable)):
        raise TypeError(f"validate_save_restore() takes a subclass of tune.Trainable, not {trainable_cls!r}.")
    if not saves_state(cls):
        raise AssertionError(f"{cls.__name__} saves nothing. Define save_checkpoint and load_checkpoint.")
    task = RemoteFunction(_train, {}).options(num_gpus=num_gpus, name=f"validate {cls.__name__}", max_retries=0)

    def train(saved: object, before: int) -> tuple[Any, list[dict[str, Any]]]:
        ref = task.remote(trainable_cls, config or {}, saved, before, use_object_store)
        return objects.get(ref)  # type: ignore[no-any-return]

    saved, expected = train(None, _STEPS_BEFORE)
    twins, restored = train(None, _STEPS_BEFORE)[1], train(saved, 0)[1]
    for name in expected[0]:
        wanted, twin, found = ([row.get(name, 0) for row in rows] for rows in (expected, twins, restored))
        # Other metrics may rightly differ, as a random generator is seldom part of a checkpoint.
        is_counter = all(isinstance(value, int) for value in wanted) and wanted[0] < wanted[1] and wanted == twin
        if is_counter and found != wanted:
            raise AssertionError(
                f"After a restore, {cls.__name__} reports {name} as {found}, where it would have gone on "
                f"with {wanted}. save_checkpoint or load_checkpoint leaves out some of its state."
            )
    return True


def _train(trainable: Any, config: Any, saved: Any, before: int, as_object: bool) -> tuple[Any, list[Any]]:
    instance = trainable(config)
    try:
        with tempfile.TemporaryDirectory() as folder:
            if saved is None:
                for _ in range(before):
                    instance.train()
                saved = instance.save_to_object() if as_object else _checkpoints.read_files(instance.save(folder))
            elif as_object:
                instance.restore_from_object(saved)
            else:
                _checkpoints.write_files(folder, saved)
                instance.restore(folder)
            return saved, [plain(instance.train()) for _ in range(_STEPS_AFTER)]
    finally:
        instance.stop()
