"""scikit-learn."""

from ..library import Library
from ..rules import Model

LIBRARY = Library(default=Model())
