"""CuPy."""

from ..library import Library

LIBRARY = Library(uses_gpus=True)
