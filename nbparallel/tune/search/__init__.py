"""Searchers, which choose each config from the results so far. Without one, a search is a random grid."""

from .hyperopt import HyperOptSearch
from .optuna import OptunaSearch

__all__ = ["HyperOptSearch", "OptunaSearch"]
