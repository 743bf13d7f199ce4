"""statsmodels. A formula may use any of its caller's names."""

from ..library import WORD, Library
from ..rules import words

_FORMULAS = words("""
    .from_formula from_formula ols wls gls glsar glm glmgam gee ordinal_gee nominal_gee mixedlm rlm quantreg phreg
    logit probit mnlogit poisson negativebinomial conditional_logit conditional_mnlogit conditional_poisson
""")

LIBRARY = Library(names_in_strings=dict.fromkeys(_FORMULAS, WORD), is_heavy=True)
