"""The older name of `tune.search`."""

import sys as _sys

from .search import HyperOptSearch, OptunaSearch, hyperopt, optuna

_sys.modules.update({f"{__name__}.hyperopt": hyperopt, f"{__name__}.optuna": optuna})

__all__ = ["HyperOptSearch", "OptunaSearch"]
