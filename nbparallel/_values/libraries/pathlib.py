"""pathlib."""

import pathlib

from ..library import Library
from .standard import Constant

LIBRARY = Library({pathlib.PurePath: Constant()})
