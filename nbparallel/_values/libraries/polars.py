"""polars."""

from ..library import Library
from ..rules import MostlyRead

LIBRARY = Library(default=MostlyRead())
