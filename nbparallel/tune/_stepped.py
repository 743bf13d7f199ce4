"""The normal domain, and those whose values are multiples of a step."""

from __future__ import annotations

import math
import random
from decimal import Decimal
from typing import Any

from .._api.options import number, whole
from ._space import Domain, LogUniform, Uniform, loguniform, randint, uniform


class Normal(Domain):
    kind = "randn"

    def draw(self, rng: random.Random) -> float:
        return rng.gauss(*self.arguments)


class Stepped(Domain):
    """A draw from the continuous domain `base`, moved to a multiple of a step. So a searcher can search `base`.

    Floats go to the nearest multiple. Integers go down, so that the first and the last get their full share.
    """

    def __init__(self, kind: str, arguments: tuple[Any, ...], base: Domain, step: float, multiples: range) -> None:
        super().__init__(*arguments)
        self.kind, self.base, self._step, self._multiples = kind, base, step, multiples

    def snap(self, value: float) -> float:
        multiple = math.floor(value / self._step) if isinstance(self._step, int) else round(value / self._step)
        multiple = min(max(multiple, self._multiples[0]), self._multiples[-1])
        if isinstance(self._step, int):
            return multiple * self._step
        return float(multiple * Decimal(repr(self._step)))  # 0.3, not 0.30000000000000004

    def draw(self, rng: random.Random) -> float:
        return self.snap(self.base.draw(rng))


def _step(kind: str, q: Any) -> float:
    if not number(f"{kind}'s q", q):
        raise ValueError(f"{kind}'s q must be above 0.")
    return float(q)


def _multiples(kind: str, lower: float, upper: float, step: float) -> range:
    multiples = range(math.ceil(round(lower / step, 9)), math.floor(round(upper / step, 9)) + 1)
    if not multiples:
        raise ValueError(f"{kind}() is empty: no multiple of {step} lies between {lower} and {upper}.")
    return multiples


def _floats(kind: str, base: Domain, q: Any) -> Domain:
    (lower, upper), step = base.arguments, _step(kind, q)
    return Stepped(kind, (lower, upper, step), base, step, _multiples(kind, lower, upper, step))


def _integers(kind: str, spread: type[Domain], lower: Any, upper: Any, q: Any) -> Domain:
    (lower, upper), step = randint(lower, upper).arguments, whole(f"{kind}'s q", q, least=1)
    if spread is LogUniform and lower <= 0:
        raise ValueError(f"{kind}() takes the bounds themselves, which must be above 0, not {lower!r}.")
    multiples = _multiples(kind, lower, upper - 1 if step == 1 else upper, step)
    arguments = (lower, upper) if kind == "lograndint" else (lower, upper, step)
    return Stepped(kind, arguments, spread(multiples.start * step, multiples.stop * step), step, multiples)


def quniform(lower: float, upper: float, q: float) -> Domain:
    """A multiple of `q` from `lower` to `upper`, both included."""
    return _floats("quniform", uniform(lower, upper), q)


def qloguniform(lower: float, upper: float, q: float, base: float | None = None) -> Domain:
    """As `loguniform`, rounded to a multiple of `q`."""
    return _floats("qloguniform", loguniform(lower, upper), q)


def qrandint(lower: int, upper: int, q: int = 1) -> Domain:
    """A whole multiple of `q` from `lower` to `upper`, which is included unless `q` is 1."""
    return _integers("qrandint", Uniform, lower, upper, q)


def lograndint(lower: int, upper: int, base: float | None = None) -> Domain:
    """An integer below `upper`, with each order of magnitude as likely."""
    return _integers("lograndint", LogUniform, lower, upper, 1)


def qlograndint(lower: int, upper: int, q: int, base: float | None = None) -> Domain:
    """As `qrandint`, with each order of magnitude as likely."""
    return _integers("qlograndint", LogUniform, lower, upper, q)


def randn(mean: float = 0.0, sd: float = 1.0) -> Domain:
    """A float from a normal distribution."""
    if not number("randn's sd", sd):
        raise ValueError("randn's sd must be above 0.")
    return Normal(number("randn's mean", mean, -1e308), float(sd))


def qrandn(mean: float, sd: float, q: float) -> Domain:
    """As `randn`, rounded to a multiple of `q`."""
    base, step = randn(mean, sd), _step("qrandn", q)
    return Stepped("qrandn", (*base.arguments, step), base, step, range(-(10**308), 10**308))
