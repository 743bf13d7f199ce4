"""IPython."""

from ..library import Library
from .standard import Shared

LIBRARY = Library({"InteractiveShell": Shared()})
