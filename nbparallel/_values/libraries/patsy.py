"""Patsy. A formula may use any of its caller's names."""

from ..library import WORD, Library
from ..rules import words

LIBRARY = Library(names_in_strings=dict.fromkeys(words("dmatrix dmatrices incr_dbuilder incr_dbuilders"), WORD))
