"""The IPython shell of an engine, for `display`, figures, magics and `!` lines. Made on first use.

Libraries decide how to show things by looking at the shell: its class's name, whether it has a kernel, and
its config. For a notebook's work, this one answers as the kernel's would.
"""

from __future__ import annotations

import builtins
import functools
import importlib
import subprocess
import sys
import types
from typing import Any

from IPython.core.displaypub import DisplayPublisher
from IPython.core.formatters import DisplayFormatter
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from . import context, terminal
from .output import INLINE, publish
from .settings.keeper import keeper

_WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"


class _Publisher(DisplayPublisher):
    def publish(self, data: Any, metadata: Any = None, *_: Any, **options: Any) -> None:
        content = {"data": data, "metadata": metadata or {}, "transient": options.get("transient") or {}}
        publish("update_display_data" if options.get("update") else "display_data", content)

    def clear_output(self, wait: bool = False) -> None:
        publish("clear_output", {"wait": wait})


class _Formatter(DisplayFormatter):
    def format(self, obj: Any, include: Any = None, exclude: Any = None) -> Any:
        # A figure may have been made elsewhere. It is the backend that registers the formatters for figures.
        figures = sys.modules.get("matplotlib.figure")
        if figures is not None and isinstance(obj, figures.Figure) and INLINE not in sys.modules:
            importlib.import_module(INLINE)
        data, metadata = super().format(obj, include, exclude)  # type: ignore[no-untyped-call]
        if data.pop(_WIDGET_VIEW, None) is not None:
            print(f"nbparallel: {type(obj).__name__} is a widget on an engine, so it shows as text.", file=sys.stderr)
        return data, metadata


class _NoComms:
    """Stands for the kernel and its comm manager. No front end is connected to an engine."""

    def __init__(self) -> None:
        self.comm_manager, self.comms = self, dict[str, object]()

    def register_target(self, name: str, function: object) -> None:
        pass


class EngineShell(InteractiveShell):
    def init_sys_modules(self) -> None:
        """`__main__` belongs to whichever task is running."""

    def init_virtualenv(self) -> None:
        """The path follows the kernel's."""

    def init_prompts(self) -> None:
        """Setting sys.ps1 would make libraries think that someone is typing."""

    def init_deprecation_warnings(self) -> None:
        """The filters follow the kernel's."""

    def init_display_formatter(self) -> None:
        self.display_formatter = _Formatter(parent=self)
        self.configurables.append(self.display_formatter)  # type: ignore[arg-type]

    def enable_gui(self, gui: str | None = None) -> None:
        """An engine has no event loop to join."""

    def enable_matplotlib(self, gui: str | None = None) -> Any:
        """Figures always go to the cell."""
        return super().enable_matplotlib("agg" if gui == "agg" else "inline")  # type: ignore[no-untyped-call]

    def system(self, cmd: str) -> None:
        if cmd.rstrip().endswith("&"):
            raise OSError("Background processes not supported.")
        command = self.var_expand(cmd, depth=1)  # type: ignore[no-untyped-call]
        code = self.user_ns["_exit_code"] = terminal.run(command)
        if code and getattr(self, "system_raise_on_error", False):
            raise subprocess.CalledProcessError(code, cmd)


class ZMQInteractiveShell(EngineShell):
    """Named as ipykernel's is. To derive from that one would double the time that the import takes."""

    __module__ = "ipykernel.zmqshell"
    kernel = _NoComms()


@functools.cache
def _make() -> Any:
    in_notebook = context.place is not None and context.place.in_notebook
    config = Config({"HistoryManager": {"enabled": False}, **({"IPKernelApp": {}} if in_notebook else {})})
    offered: dict[str, Any] = {
        name: vars(builtins)[name] for name in ("display", "get_ipython") if name in vars(builtins)
    }
    hook = sys.excepthook
    make: Any = ZMQInteractiveShell if in_notebook else EngineShell
    shell = make(config=config, display_pub_class=_Publisher, user_module=types.ModuleType("__main__"))
    sys.excepthook = hook
    vars(builtins).update(offered)
    shell.display_formatter.active_types = shell.display_formatter.format_types
    return shell


def engine_shell() -> Any:
    shell = _make()
    if InteractiveShell._instance is not shell:
        InteractiveShell._instance = shell
        keeper.welcome_shell()
    return shell
