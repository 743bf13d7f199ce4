"""The compiled half of JAX, where its arrays are defined."""

from ..library import Library
from .numpy import array_identity

LIBRARY = Library(
    identity=array_identity,
    builds_on=("jax",),
)
