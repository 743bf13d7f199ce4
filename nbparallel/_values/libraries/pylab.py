"""pylab, which is pyplot and numpy under one name."""

from ..library import Library
from . import matplotlib, numpy

LIBRARY = Library(
    setters=[*matplotlib.SETTERS, *numpy.LIBRARY.setters],
    builds_on=("matplotlib", "numpy"),
)
