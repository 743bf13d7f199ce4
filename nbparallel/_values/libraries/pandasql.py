"""pandasql. Its SQL takes a frame by its variable's name."""

from ..library import WORD, Library

LIBRARY = Library(names_in_strings={"sqldf": WORD})
