"""statsmodels. A formula may use any of its caller's names."""

from __future__ import annotations

from typing import Any

from ..library import WORD, Library
from ..objects import set_attributes, with_attributes
from ..rules import MostlyRead, Rules, words

_FORMULAS = words("""
    .from_formula from_formula ols wls gls glsar glm glmgam gee ordinal_gee nominal_gee mixedlm rlm quantreg phreg
    logit probit mnlogit poisson negativebinomial conditional_logit conditional_mnlogit conditional_poisson
""")


class Fitted(MostlyRead):
    """Results, which compute each figure when it is first asked for, and keep it."""

    caches = words("_cache")
    changing = words("remove_data")

    def is_cache(self, value: Any, name: str, is_new: bool) -> bool:
        return is_new or name in self.caches


class ModelData(Rules):
    """Its own pickle leaves the formula's design out, and builds it again from names that may not be there."""

    caches = words("_cache")

    def reduce(self, value: Any) -> Any:
        return with_attributes, (type(value), {}), dict(vars(value)), None, None, set_attributes


LIBRARY = Library(
    {**dict.fromkeys(("Results", "ResultsWrapper"), Fitted()), "ModelData": ModelData()},
    names_in_strings=dict.fromkeys(_FORMULAS, WORD),
    is_heavy=True,
    builds_on=("numpy", "pandas"),
)
