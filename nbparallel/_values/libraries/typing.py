"""Annotations, such as `Optional[int]`."""

from ..library import Library
from ..rules import Fixed

LIBRARY = Library(default=Fixed())
