"""A file for each library. `library.py` says what one holds."""

# A file is loaded only once its library is, except these. They declare a pool of threads or a global generator,
# which must be prepared before the library's import.
BEFORE_IMPORT = ("joblib", "numba", "numexpr", "numpy", "polars", "pyarrow", "random", "tensorflow", "torch")
