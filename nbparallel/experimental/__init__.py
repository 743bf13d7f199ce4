"""Names at the place where Ray had them."""

from ..train import TensorFlowVariables

__all__ = ["TensorFlowVariables"]
