"""The IPython shell of an engine, for `display`, magics and `!` lines. Made on first use."""

from __future__ import annotations

import builtins
import functools
import subprocess
import sys
import types
from typing import Any

from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

from .output import publish


class _Publisher(DisplayPublisher):
    def publish(self, data: Any, metadata: Any = None, *_: Any, **options: Any) -> None:
        content = {"data": data, "metadata": metadata or {}, "transient": options.get("transient") or {}}
        publish("update_display_data" if options.get("update") else "display_data", content)

    def clear_output(self, wait: bool = False) -> None:
        publish("clear_output", {"wait": wait})


class EngineShell(InteractiveShell):
    def init_sys_modules(self) -> None:
        """`__main__` belongs to whichever task is running."""

    def init_virtualenv(self) -> None:
        """The path follows the kernel's."""

    def init_prompts(self) -> None:
        """Setting sys.ps1 would make libraries think that someone is typing."""

    def enable_gui(self, gui: str | None = None) -> None:
        """An engine has no event loop to join."""

    def enable_matplotlib(self, gui: str | None = None) -> tuple[None, str]:
        """Figures always go to the cell."""
        return None, "inline"

    def system(self, cmd: str) -> None:
        command = self.var_expand(cmd, depth=1)  # type: ignore[no-untyped-call]
        self.user_ns["_exit_code"] = subprocess.call(command, shell=True, stdin=subprocess.DEVNULL)


def _figure_png(figure: object) -> bytes:
    from .figures import to_png

    return to_png(figure)


@functools.cache
def engine_shell() -> Any:
    config = Config({"HistoryManager": {"enabled": False}})
    offered: dict[str, Any] = {
        name: vars(builtins)[name] for name in ("display", "get_ipython") if name in vars(builtins)
    }
    hook = sys.excepthook
    make: Any = EngineShell
    shell = make(config=config, display_pub_class=_Publisher, user_module=types.ModuleType("__main__"))
    sys.excepthook = hook
    vars(builtins).update(offered)
    formatters = shell.display_formatter
    formatters.active_types = formatters.format_types
    formatters.formatters["image/png"].for_type_by_name("matplotlib.figure", "Figure", _figure_png)
    return shell
