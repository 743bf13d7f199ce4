"""mpmath. Its three contexts are settings, and each makes its own classes of numbers and matrices."""

from __future__ import annotations

import pickle
import sys
from typing import Any

from ..library import Library
from ..rules import Fixed, Rules
from ..sentinels import attribute_of
from ..settings import Options, Setters, attribute

_OPTIONS = {path: attribute(path) for path in ("mp.prec", "mp.pretty", "mp.trap_complex", "iv.prec", "iv.pretty")}


class Contexts(Options):
    def is_ready(self) -> bool:
        """It also lets pickle find the class `matrix` by name. The context would not know a copy for a matrix."""
        if not super().is_ready():
            return False
        self.module.matrix.__module__ = "mpmath"
        return True


def _name_of(context: object) -> str:
    for name in ("mp", "iv", "fp"):
        if getattr(sys.modules["mpmath"], name) is context:
            return name
    raise pickle.PicklingError("of mpmath's contexts, only `mp`, `iv` and `fp` can travel")


def _blank(path: str) -> Any:
    return object.__new__(attribute_of("mpmath", path))


class Context(Fixed):
    """It travels as the receiver's own."""

    def reduce(self, value: Any) -> Any:
        return attribute_of, ("mpmath", _name_of(value))


class OfContext(Rules):
    """Its class is the context's attribute `kind`, where pickle would not look."""

    def __init__(self, kind: str) -> None:
        self._kind = kind

    def reduce(self, value: Any) -> Any:
        return _blank, (f"{_name_of(value.ctx)}.{self._kind}",), vars(value)


class Constant(Fixed):
    """Such as `pi`, which is computed to the precision of the moment."""

    def reduce(self, value: Any) -> Any:
        context = getattr(value, "context", None) or value.ctx
        for name, member in vars(context).items():
            if member is value:
                return attribute_of, ("mpmath", f"{_name_of(context)}.{name}")
        return _constant, (context, value.func, value.name)


def _constant(context: Any, function: Any, name: str) -> Any:
    return context.constant(function, name)


LIBRARY = Library(
    {
        **dict.fromkeys(("MPContext", "MPIntervalContext", "FPContext"), Context()),
        **dict.fromkeys(("_constant", "ivmpf_constant"), Constant()),
        "ivmpf": OfContext("mpf"),
        "ivmpc": OfContext("mpc"),
        "_matrix": OfContext("matrix"),
    },
    settings=[Contexts("mpmath.contexts", _OPTIONS)],
    setters=[Setters("mpmath", holders="mp iv MPContext MPIntervalContext", scopes="workdps workprec")],
)
