"""A file for each library. `library.py` says what one holds."""
