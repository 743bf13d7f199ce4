"""matplotlib."""

from __future__ import annotations

import copyreg
import functools
import os
from typing import Any

from ..holders import Holder
from ..library import Library
from ..rules import Rules
from ..settings import ABSENT, Items, Option, Options, Setters, Settings, Table, comes_from

_FILE_BACKENDS = ("agg", "cairo", "pdf", "pgf", "ps", "svg", "template")


class RcParams(Settings):
    """Read and written as a plain dict, since its own methods validate, warn, and choose a backend.

    An engine has no screen. So of backends, only those that draw into files are followed, and None stands
    for the process's usual one. Whether it is interactive belongs to the backend.
    """

    def read(self) -> Items:
        items = {name: [*value] if type(value) is list else value for name, value in dict.items(self.module.rcParams)}
        backend = items.get("backend")
        items["backend"] = backend.lower() if isinstance(backend, str) and backend.lower() in _FILE_BACKENDS else None
        del items["interactive"], items["backend_fallback"]
        return items

    def write(self, changes: Items) -> None:
        for name, value in changes.items():
            if name == "backend":
                if backend := value or os.environ.get("MPLBACKEND"):
                    self.module.use(backend)
            elif value is not ABSENT:
                dict.__setitem__(self.module.rcParams, name, [*value] if type(value) is list else value)


class Styles(Table):
    def write(self, changes: Items) -> None:
        super().write(changes)
        self.module.available[:] = sorted(name for name in self.table if not name.startswith("_"))


def _is_added_style(style: Any, name: str, value: object) -> bool:
    return name not in _own_styles(style)


@functools.cache
def _own_styles(style: Any) -> frozenset[str]:
    folder = os.path.join(os.path.dirname(os.path.dirname(style.__file__)), "mpl-data", "stylelib")
    return frozenset(os.path.splitext(name)[0] for name in os.listdir(folder))


def _is_added_colour(colors: Any, name: str, value: object) -> bool:
    """seaborn's theme redefines the one-letter codes."""
    born_with = (colors.XKCD_COLORS, colors.CSS4_COLORS, colors.TABLEAU_COLORS)
    spellings = (name, name.replace("gray", "grey"), name.replace("grey", "gray"))
    return len(name) == 1 or not any(table.get(spelling) == value for table in born_with for spelling in spellings)


class Fonts(Settings):
    """The files that `addfont` was given, from outside the folders that every process searches."""

    def __init__(self) -> None:
        super().__init__("matplotlib.fonts", "matplotlib.font_manager")
        self._last: tuple[int, Items] = 0, {}

    def read(self) -> Items:
        fonts, entries = self.module, self.module.fontManager.ttflist
        if self._last[0] != len(entries):
            searched = (os.path.dirname(fonts.__file__), *fonts.X11FontDirectories, *fonts.OSXFontDirectories)
            self._last = len(entries), {font.fname: True for font in entries if not font.fname.startswith(searched)}
        return dict(self._last[1])

    def write(self, changes: Items) -> None:
        manager = self.module.fontManager
        for path, value in changes.items():
            if value is ABSENT:
                manager.ttflist[:] = [font for font in manager.ttflist if font.fname != path]
            else:
                manager.addfont(path)
        manager._findfont_cached.cache_clear()
        self._last = 0, {}


def _is_added_class(module: Any, name: str, cls: type) -> bool:
    return not comes_from(cls, "matplotlib") and not comes_from(cls, "mpl_toolkits")


_CALLS = """
    use rc rcdefaults rc_file rc_file_defaults switch_backend ion ioff interactive xkcd set_cmap register_cmap
    register unregister register_projection register_scale addfont reload_library autumn bone cool copper flag gray
    hot hsv inferno jet magma nipy_spectral pink plasma prism spring summer viridis winter
"""
_HOLDERS = "rcParams RcParams colormaps ColormapRegistry fontManager FontManager library get_named_colors_mapping"
SETTERS = [
    Setters("matplotlib", _CALLS, _HOLDERS, scopes="rc_context context xkcd"),
    Setters("logging", "set_loglevel"),
    Setters("", "setp"),
]


class Artist(Rules):
    """To show a figure is to lay it out and to fill its caches."""

    changes_when_used = True


def _travels(callback: Any) -> bool:
    """Those that tie a figure's parts together, as a colour bar to its image, and the notebook's own."""
    if (owner := getattr(callback, "__self__", None)) is None:
        return getattr(callback, "__module__", None) == "__main__"
    return "backend" not in type(owner).__module__ and type(owner).__module__.startswith(("matplotlib.", "__main__"))


class Callbacks(Rules):
    """Its own pickle drops nearly all of them, so that a colour bar would no longer follow its image."""

    def _connected(self, value: Any, travelling: bool) -> dict[Any, dict[int, Any]]:
        def is_wanted(cid: int, callback: Any) -> bool:
            return callback is not None and travelling == (cid in value._pickled_cids or _travels(callback))

        return {
            signal: {cid: proxy() for cid, proxy in found.items() if is_wanted(cid, proxy())}
            for signal, found in value.callbacks.items()
        }

    def reduce(self, value: Any) -> Any:
        last = max((cid for found in value.callbacks.values() for cid in found), default=-1)
        state = {**vars(value), "callbacks": self._connected(value, True), "_func_cid_map": None, "_cid_gen": last + 1}
        return copyreg.__newobj__, (type(value),), state  # type: ignore[attr-defined]

    def restore(self, value: Any, state: Any) -> None:
        callbacks = self._connected(value, travelling=False)
        for signal, found in state.state["callbacks"].items():
            callbacks.setdefault(signal, {}).update(found)
        following = max(state.state["_cid_gen"], next(value._cid_gen))
        value.__setstate__({**state.state, "callbacks": callbacks, "_cid_gen": following})


class Figure(Artist):
    def restore(self, value: Any, state: Any) -> None:
        """Its own `__setstate__` is for a new figure: it would give it another canvas, and open it again."""
        kept = ("__mpl_version__", "_restore_to_pylab", "_canvas_callbacks")
        vars(value).update((name, part) for name, part in state.state.items() if name not in kept)


LIBRARY = Library(
    {
        "Artist": Artist(),
        "Figure": Figure(),
        "CallbackRegistry": Callbacks(),
        "RcParams": Holder("matplotlib", "rcParams"),
    },
    settings=[
        RcParams("matplotlib.rcParams"),
        Table("matplotlib.colours", "matplotlib.colors", "_colors_full_map", _is_added_colour),
        Table(
            "matplotlib.colormaps",
            "matplotlib",
            "colormaps._cmaps",
            lambda matplotlib, name, value: name not in matplotlib.colormaps._builtin_cmaps,
            refuses_duplicates=True,
        ),
        Styles("matplotlib.styles", "matplotlib.style", "library", _is_added_style),
        Fonts(),
        Table(
            "matplotlib.projections",
            "matplotlib.projections",
            "projection_registry._all_projection_types",
            _is_added_class,
        ),
        Table("matplotlib.scales", "matplotlib.scale", "_scale_mapping", _is_added_class),
        Options(
            "matplotlib.mode",
            {
                "interactive": Option(
                    lambda inline: inline.matplotlib.is_interactive(),
                    lambda inline, value: inline.matplotlib.interactive(value),
                )
            },
            module="matplotlib_inline.backend_inline",  # which turns it on as it loads
        ),
    ],
    setters=SETTERS,
    is_heavy=True,
    builds_on=("numpy",),
)
