"""Keras. A model travels as an archive, so one that has changed is replaced and not set in place."""

from __future__ import annotations

import sys
from typing import Any

from ..library import Library
from ..rules import Hasher, Rules, Snapshot
from ..settings import ABSENT, Items, Option, Options, Setters, Table, functions
from .numpy import array_identity


class Saveable(Rules):
    def snapshot(self, value: Any, hasher: Hasher) -> Snapshot:
        """Its archive has the time in it, and so says nothing of a change."""
        weights = hasher.deep([variable.numpy() for variable in value.variables])
        return Snapshot(frame=(weights, id(getattr(value, "optimizer", None)), getattr(value, "trainable", None)))


class CustomObjects(Table):
    """Keras keeps them both ways round: by name, and each one's name."""

    def write(self, changes: Items) -> None:
        names = self.module.GLOBAL_CUSTOM_NAMES
        for name, value in changes.items():
            if value is ABSENT:
                names.pop(self.table.get(name), None)
            elif ">" in name:  # as `register_keras_serializable` names them
                names[value] = name
        super().write(changes)

    def waits_for(self, item: Any) -> str:
        """Libraries of models register hundreds. Keras imports the module of one that it meets in a file."""
        module = getattr(self.table.get(item), "__module__", "")
        return module if "site-packages" in (getattr(sys.modules.get(module), "__file__", None) or "") else ""


def _state(name: str) -> Any:
    return sys.modules["keras.src.backend.common.global_state"].get_global_attribute(name)


def _switch(name: str) -> Option:
    def set_it(keras: Any, value: bool) -> None:
        getattr(keras.config, f"enable_{name}" if value else f"disable_{name}")()

    return Option(lambda keras: getattr(keras.config, f"is_{name}_enabled")(), set_it)


_OPTIONS = {
    name: functions(f"config.{name}", f"config.set_{name}")
    for name in ("floatx", "epsilon", "image_data_format", "max_epochs", "max_steps_per_epoch")
}
_MODES = {
    # To ask for the policy would fix it, and a later `set_floatx` would no longer bear on it.
    "dtype policy": Option(
        lambda keras: getattr(_state("dtype_policy"), "name", None) or keras.config.floatx(),
        lambda keras, name: keras.config.set_dtype_policy(name),
    ),
    "safe mode": Option(
        lambda keras: _state("safe_mode_saving"),
        lambda keras, value: keras.src.backend.common.global_state.set_global_attribute("safe_mode_saving", value),
    ),
    "interactive logging": _switch("interactive_logging"),
    "traceback filtering": _switch("traceback_filtering"),
}
SETTERS = Setters(
    "keras",
    """
    set_floatx set_epsilon set_image_data_format set_max_epochs set_max_steps_per_epoch set_dtype_policy
    set_global_policy enable_unsafe_deserialization enable_interactive_logging disable_interactive_logging
    enable_traceback_filtering disable_traceback_filtering register_keras_serializable
    """,
    holders="get_custom_objects",
)

LIBRARY = Library(
    dict.fromkeys(("Layer", "BaseOptimizer", "Metric"), Saveable()),
    uses_gpus=True,
    identity=array_identity,
    settings=[
        Options("keras.options", _OPTIONS),
        Options("keras.modes", _MODES, per_thread=True),
        CustomObjects("keras.custom_objects", "keras.src.saving.object_registration", "GLOBAL_CUSTOM_OBJECTS"),
    ],
    setters=[SETTERS],
    is_heavy=True,
)
