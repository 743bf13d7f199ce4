"""DuckDB. Its SQL takes a frame by its variable's name."""

from ..library import WORD, Library
from ..rules import words

LIBRARY = Library(
    names_in_strings=dict.fromkeys(words("sql execute query from_query table .sql .execute .query"), WORD)
)
