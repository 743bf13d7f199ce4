"""fractions."""

import fractions

from ..library import Library
from .standard import Constant

LIBRARY = Library({fractions.Fraction: Constant()})
