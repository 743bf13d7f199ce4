"""Optuna."""

from ..library import Library
from ..settings import Setters

_CALLS = "set_verbosity enable_default_handler disable_default_handler enable_propagation disable_propagation"

LIBRARY = Library(setters=[Setters("logging", _CALLS)])
