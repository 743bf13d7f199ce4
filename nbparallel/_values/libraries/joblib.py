"""joblib. LightGBM and scikit-learn ask it how many CPUs there are."""

from ..library import Library
from ..threads import Pool

LIBRARY = Library(pool=Pool("joblib", "LOKY_MAX_CPU_COUNT"), unpicklers=frozenset({"load"}))
