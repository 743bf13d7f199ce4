"""Patsy. A formula may use any of its caller's names.

Its objects refuse to be pickled, since a saved one might not load in a later version. Both ends of a journey
have the same version, so they travel as their attributes.
"""

from __future__ import annotations

from typing import Any

from ..library import WORD, Library
from ..objects import set_attributes, with_attributes
from ..rules import Hasher, MostlyRead, Snapshot, words
from .numpy import Array


class Part(MostlyRead):
    """Terms and factors are keys of dicts, so each must be whole before anything holds it."""

    def reduce(self, value: Any) -> Any:
        refuses = str(getattr(getattr(type(value), "__getstate__", None), "__module__", "")).startswith("patsy")
        return (with_attributes, (type(value), dict(vars(value)))) if refuses else NotImplemented

    def snapshot(self, value: Any, hasher: Hasher) -> Snapshot:
        return Snapshot()


class Matrix(Array):
    def reduce(self, value: Any) -> Any:
        return _matrix, (type(value), value.view(type(value).__mro__[1]), dict(vars(value)))


def _matrix(cls: Any, array: Any, attributes: dict[str, Any]) -> Any:
    matrix = array.view(cls)
    set_attributes(matrix, attributes)
    return matrix


LIBRARY = Library(
    {"DesignMatrix": Matrix()},
    default=Part(),
    names_in_strings=dict.fromkeys(words("dmatrix dmatrices incr_dbuilder incr_dbuilders"), WORD),
)
