"""Keras. A model travels as an archive, so one that has changed is replaced and not set in place."""

from __future__ import annotations

import json
import re
import sys
import types
from collections.abc import Iterable
from typing import Any

from ..library import Library, package_of
from ..rules import Extent, Hasher, Rules, Snapshot, words
from ..settings import ABSENT, Items, Option, Options, Setters, Table, functions
from .numpy import array_identity


class Saveable(Rules):
    """A walk through its attributes would lead into the backend, where all models meet."""

    is_opaque = True

    def parts(self, value: Any) -> Iterable[Any]:
        layers = value._flatten_layers(include_self=False) if hasattr(value, "_flatten_layers") else ()
        return [*layers, getattr(value, "optimizer", None), *_notebooks_own(value).values()]

    def extent(self, value: Any, method: str) -> Extent:
        return Extent.NONE if method in _READING else Extent.DEEP

    def reduce(self, value: Any) -> Any:
        """Its archive has only the names of the notebook's layers and losses, so they go beside it."""
        own = _notebooks_own(value)
        return (_load, (own, value.__reduce__()[1][0])) if own else NotImplemented

    def essence(self, value: Any) -> Any:
        """Its archive has the time in it, and its config the addresses of shared parts."""
        config = json.dumps(sys.modules["keras"].saving.serialize_keras_object(value), default=str)
        variables = [*value.variables, *getattr(getattr(value, "optimizer", None), "variables", ())]
        weights = [variable.numpy() for variable in variables]
        return type(value), (re.sub(r'"shared_object_id": \d+', "", config), weights, _notebooks_own(value))

    def snapshot(self, value: Any, hasher: Hasher) -> Snapshot:
        """Its archive has the time in it, and so says nothing of a change."""
        weights = hasher.deep([variable.numpy() for variable in value.variables])
        return Snapshot(frame=(weights, id(getattr(value, "optimizer", None)), getattr(value, "trainable", None)))


_READING = words("predict predict_on_batch summary get_weights get_config count_params save save_weights to_json")
_DEEPEST = 6


def _notebooks_own(model: Any) -> dict[str, Any]:
    """By name, the classes and functions from the notebook that it is made of or compiled with."""
    found: dict[str, Any] = {}
    layers = model._flatten_layers() if hasattr(model, "_flatten_layers") else [model]
    layer, seen = list(layers), set[int]()
    for _ in range(_DEEPEST):
        following: list[Any] = []
        for part in (part for part in layer if id(part) not in seen):
            seen.add(id(part))
            code = part if isinstance(part, type | types.FunctionType) else type(part)
            if code.__module__ == "__main__":
                found[code.__name__] = code
            if isinstance(part, list | tuple | dict):
                following += part.values() if isinstance(part, dict) else part
            elif code is not part and package_of(type(part)) in ("keras", "__main__"):
                following += getattr(part, "__dict__", {}).values()
        layer = following
    return found


def _load(own: dict[str, Any], archive: Any) -> Any:
    import keras

    with keras.saving.custom_object_scope(own):
        return keras.src.saving.keras_saveable.KerasSaveable._unpickle_model(archive)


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
    unpicklers=words("load_model"),
    identity=array_identity,
    settings=[
        Options("keras.options", _OPTIONS),
        Options("keras.modes", _MODES, per_thread=True),
        CustomObjects("keras.custom_objects", "keras.src.saving.object_registration", "GLOBAL_CUSTOM_OBJECTS"),
    ],
    setters=[SETTERS],
    is_heavy=True,
)
