"""SymPy. `init_printing` sets its printers' options, the methods that IPython calls, and IPython's formatters."""

from ..library import Library
from ..settings import Options, Setters, Table, attribute

_METHODS = ("_repr_latex_", "_repr_png_", "_repr_svg_")
_PRINTING = {name: attribute(f"Printable.{name}") for name in _METHODS}

LIBRARY = Library(
    settings=[
        Table("sympy.printer", "sympy", "printing.printer.Printer._global_settings"),
        Options("sympy.printing", _PRINTING, module="sympy.core._print_helpers"),
        Options(
            "sympy.unicode", {"is used": attribute("_use_unicode")}, module="sympy.printing.pretty.pretty_symbology"
        ),
    ],
    setters=[
        Setters("sympy IPython", "init_printing init_session init_vprinting mechanics_printing"),
        Setters("sympy", "pprint_use_unicode"),
    ],
    is_heavy=True,
    builds_on=("mpmath",),
)
