"""tqdm."""

from ..library import Library
from ..settings import Setters

LIBRARY = Library(setters=[Setters("pandas", "pandas tqdm_pandas", owners="tqdm tqdm_notebook")])
