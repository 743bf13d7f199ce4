"""IPython: how its shell shows values and figures. An engine has a shell only once something needs one."""

from __future__ import annotations

import functools
import sys
from typing import Any

from ..library import Library
from ..settings import ABSENT, Items, Setters, Settings, comes_from, same
from .standard import Shared

FORMATTERS = "IPython.formatters"
_PLAIN = {"pprint": True, "max_width": 79, "max_seq_length": 1000, "float_precision": "", "float_format": "%r"}
_INLINE = "matplotlib_inline.backend_inline"


class _OfShell(Settings):
    def __init__(self, name: str) -> None:
        super().__init__(name, "IPython.core.interactiveshell")

    @property
    def shell(self) -> Any:
        return self.module.InteractiveShell._instance

    def is_ready(self) -> bool:
        return super().is_ready() and hasattr(self.shell, "display_formatter")


def _is_ipythons(printer: Any) -> bool:
    return comes_from(getattr(printer, "func", printer), "IPython")


class Formatters(_OfShell):
    """Only what differs from a new shell's. An item is a MIME type, and a type's module and name or an option."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._last: tuple[list[Items], Items] = [], {}  # all the printers, and those that are not IPython's

    def _formatters(self) -> dict[str, Any]:
        display = self.shell.display_formatter
        return {**display.formatters, "bundle": display.mimebundle_formatter, "self": display.ipython_display_formatter}

    def read(self) -> Items:
        formatters = self._formatters()
        tables = [table for each in formatters.values() for table in (each.deferred_printers, each.type_printers)]
        if not same(tables, self._last[0]):
            added = {
                (mime, cls if isinstance(cls, tuple) else (cls.__module__, cls.__name__)): printer
                for mime, formatter in formatters.items()
                for cls, printer in (*formatter.deferred_printers.items(), *formatter.type_printers.items())
                if not _is_ipythons(printer)
            }
            self._last = [dict(table) for table in tables], added
        items = {**self._last[1], **{(mime, "enabled"): False for mime, each in formatters.items() if not each.enabled}}
        for name, default in _PLAIN.items():
            if (value := getattr(formatters["text/plain"], name)) != default:
                items["text/plain", name] = value
        return items

    def write(self, changes: Items) -> None:
        formatters = self._formatters()
        for (mime, what), value in changes.items():
            if (formatter := formatters.get(mime)) is None:
                continue
            if what == "enabled":
                formatter.enabled = value is ABSENT
            elif what in _PLAIN:  # past the observers, which would also set numpy's precision
                formatter._trait_values[what] = _PLAIN[what] if value is ABSENT else value
            else:
                _set_printer(formatter, what, value)

    def waits_for(self, item: Any) -> str:
        module = item[1][0] if isinstance(item[1], tuple) else ""
        return module if module in sys.modules and module != "__main__" else ""

    def label(self, item: Any) -> str:
        mime, what = item
        return f"IPython's {mime} formatter for {what[1]}" if isinstance(what, tuple) else f"IPython's {what}"


def _set_printer(formatter: Any, name: tuple[str, str], printer: Any) -> None:
    """By name, as the type may not exist here yet. IPython binds it when it first meets the type."""

    def named(printers: dict[type, Any]) -> dict[type, Any]:
        return {cls: value for cls, value in printers.items() if (cls.__module__, cls.__name__) == name}

    for cls in named(formatter.type_printers):
        del formatter.type_printers[cls]
    formatter.deferred_printers.pop(name, None)
    if printer is not ABSENT:
        formatter.deferred_printers[name] = printer
    elif formatter.format_type == "text/plain":
        formatter.type_printers.update(named(formatter._type_printers_default()))
        if (default := formatter._deferred_printers_default().get(name)) is not None:
            formatter.deferred_printers[name] = default


class InlineFigures(_OfShell):
    """The inline backend's options. Until it loads they are in the shell's config, and then in its formatters."""

    def _printers(self) -> list[functools.partial[Any]]:
        figure = sys.modules["matplotlib.figure"].Figure
        found = (formatter.type_printers.get(figure) for formatter in self.shell.display_formatter.formatters.values())
        return [printer for printer in found if isinstance(printer, functools.partial) and _is_ipythons(printer)]

    def _backend(self) -> Any:
        """The backend's options, once it draws for this shell."""
        module = sys.modules.get(_INLINE)
        if getattr(getattr(module, "configure_inline_support", None), "current_backend", None) is None:
            return None
        return sys.modules[_INLINE].InlineBackend.instance()

    def read(self) -> Items:
        if (backend := self._backend()) is not None and (printers := self._printers()):
            formats = [printer.keywords.get("fmt", "retina") for printer in printers]
            keywords = {name: value for name, value in printers[0].keywords.items() if name not in ("fmt", "base64")}
            return {"formats": sorted(formats), "keywords": keywords, "close": backend.close_figures}
        config = self.shell.config.get("InlineBackend", {})
        one = config.get("figure_format")
        keywords = config.get("print_figure_kwargs", {"bbox_inches": "tight"})
        return {
            "formats": sorted([one] if one else config.get("figure_formats", ["png"])),
            "keywords": dict(keywords) if isinstance(keywords, dict) else keywords.get_value({"bbox_inches": "tight"}),
            "close": config.get("close_figures", True),
        }

    def write(self, changes: Items) -> None:
        wanted = {**self.read(), **changes}
        options = {
            "figure_formats": set(wanted["formats"]),
            "print_figure_kwargs": dict(wanted["keywords"]),
            "close_figures": wanted["close"],
        }
        self.shell.config.InlineBackend.pop("figure_format", None)
        self.shell.config.InlineBackend.update(options)
        if (backend := self._backend()) is not None:
            backend._trait_values.update(options, figure_format="")
            sys.modules[_INLINE].select_figure_formats(self.shell, options["figure_formats"], **wanted["keywords"])


LIBRARY = Library(
    {"InteractiveShell": Shared()},
    settings=[Formatters(FORMATTERS), InlineFigures("matplotlib.inline")],
    setters=[
        Setters("IPython", "for_type for_type_by_name", "display_formatter formatters"),
        Setters("matplotlib", "set_matplotlib_formats set_matplotlib_close"),
        Setters("IPython numpy", magics=r"precision\b"),
        Setters("IPython", magics=r"pprint\b|config +\w*Formatter\."),
        Setters("matplotlib", magics=r"matplotlib\b|pylab\b|config +InlineBackend\."),
        Setters("os", magics=r"(cd|pushd|popd|dotenv)\b|(set_)?env +\w+[ =]"),
    ],
)
