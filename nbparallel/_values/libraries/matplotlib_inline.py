"""The inline backend. Its options are in `IPython.py`, since the shell holds them before it loads."""

from ..library import Library
from ..settings import Setters

LIBRARY = Library(setters=[Setters("matplotlib", "set_matplotlib_formats set_matplotlib_close", "InlineBackend")])
