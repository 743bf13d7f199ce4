"""NumExpr."""

from ..library import WORD, Library
from ..threads import Pool

LIBRARY = Library(
    pool=Pool(
        "numexpr",
        "NUMEXPR_NUM_THREADS",
        falls_back=True,
        resize=lambda numexpr, count: numexpr.set_num_threads(min(count, numexpr.MAX_THREADS)),
        own_limit=lambda: 16,
    ),
    names_in_strings={"evaluate": WORD, "validate": WORD},
)
