"""TensorFlow."""

from __future__ import annotations

import sys
from typing import Any

from ..library import GpuMemory, Library
from ..settings import Option, Options, Setters, functions
from ..threads import Pool
from . import keras
from .numpy import array_identity


def _config() -> Any:
    return sys.modules["tensorflow.python.framework.config"]


_OPTIONS = {
    "eager functions": functions("config.functions_run_eagerly", "config.run_functions_eagerly"),
    "float32 as TF32": functions(
        "config.experimental.tensor_float_32_execution_enabled", "config.experimental.enable_tensor_float_32_execution"
    ),
    "determinism": Option(
        lambda tf: _config().is_op_determinism_enabled(),
        lambda tf, is_on: _config().enable_op_determinism() if is_on else _config().disable_op_determinism(),
    ),
}


class Allocator(GpuMemory):
    """Its pool only ever grows. It does not tell the size, which is at least the peak of its use."""

    def _has_started(self) -> bool:
        context = sys.modules["tensorflow.python.eager.context"].context_safe()
        return context is not None and bool(context._initialized)

    def taken(self) -> int:
        cards = _config().list_logical_devices("GPU") if self._has_started() else []
        return sum(_config().get_memory_info(card.name.removeprefix("/device:"))["peak"] for card in cards)

    def has_taken_all(self) -> bool:
        config = _config()
        cards = config.get_visible_devices("GPU") if self._has_started() else []
        return any(not (config.get_memory_growth(c) or config.get_logical_device_configuration(c)) for c in cards)


LIBRARY = Library(
    uses_gpus=True,
    gpu_memory=Allocator(),
    identity=array_identity,
    settings=[Options("tensorflow.options", _OPTIONS)],
    setters=[
        Setters("tensorflow", "run_functions_eagerly enable_tensor_float_32_execution enable_op_determinism"),
        Setters("logging", "setLevel", holders="get_logger"),
        keras.SETTERS,
    ],
    pool=Pool("tensorflow", "TF_NUM_INTRAOP_THREADS", fixed=True),
    is_heavy=True,
    builds_on=("keras",),
)
