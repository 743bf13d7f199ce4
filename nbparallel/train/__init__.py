"""Model weights as arrays, and distributed TensorFlow and PyTorch. Neither is imported until it is used."""

import typing as _typing

from .._absent import why as _why
from ._launch import run_pytorch_script, run_tensorflow_script
from ._tensorflow_variables import TensorFlowVariables
from ._torch_variables import TorchVariables

__all__ = ["TensorFlowVariables", "TorchVariables", "run_pytorch_script", "run_tensorflow_script"]

if not _typing.TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        raise AttributeError(f"module 'nbparallel.train' has no attribute {name!r}. {_why(f'train.{name}')}".strip())
