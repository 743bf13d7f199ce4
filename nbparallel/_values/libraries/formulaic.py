"""Formulaic. A formula may use any of its caller's names."""

from ..library import WORD, Library
from ..rules import words

LIBRARY = Library(names_in_strings=dict.fromkeys(words("model_matrix .get_model_matrix"), WORD))
