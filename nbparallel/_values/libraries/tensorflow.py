"""TensorFlow."""

from ..library import Library
from .numpy import array_identity

LIBRARY = Library(uses_gpus=True, identity=array_identity)
