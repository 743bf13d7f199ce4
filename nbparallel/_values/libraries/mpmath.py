"""mpmath."""

from ..library import Library
from ..settings import Options, Setters, attribute

_OPTIONS = {path: attribute(path) for path in ("mp.prec", "mp.pretty", "mp.trap_complex", "iv.prec", "iv.pretty")}

LIBRARY = Library(
    settings=[Options("mpmath.contexts", _OPTIONS)],
    setters=[Setters("mpmath", holders="mp iv MPContext MPIntervalContext", scopes="workdps workprec")],
)
