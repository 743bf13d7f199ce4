"""Searchers, which choose each config from the results so far. Without one, a search is a random grid."""

from .._space import grid_search
from ._settings import BasicVariantGenerator, ConcurrencyLimiter
from .hyperopt import HyperOptSearch
from .optuna import OptunaSearch

__all__ = ["BasicVariantGenerator", "ConcurrencyLimiter", "HyperOptSearch", "OptunaSearch", "grid_search"]
