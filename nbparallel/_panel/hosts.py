"""The panel's public functions. Each host is imported when it is first used."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .. import _host
from . import reporter

if TYPE_CHECKING:
    from .widget import Panel


def panel() -> Panel:
    """The panel as an ipywidgets widget. It starts no runtime, and shows whichever is running."""
    from .widget import shared_panel

    _host.find()
    reporter.attach()
    return shared_panel()


def get_webui_url() -> str:
    """The address of the panel as a page of its own. The first call starts serving it, on loopback."""
    from .page import serve

    _host.find()
    reporter.attach()
    return serve()
