"""Model weights as arrays, and distributed TensorFlow and PyTorch. Neither is imported until it is used."""

from ._launch import run_pytorch_script, run_tensorflow_script
from ._tensorflow_variables import TensorFlowVariables
from ._torch_variables import TorchVariables

__all__ = ["TensorFlowVariables", "TorchVariables", "run_pytorch_script", "run_tensorflow_script"]
