"""The figures of items that draw on their own.

A figure that an item leaves open goes to the leader, and is open there, as it would be in a plain run. An item
starts with none open, so the worker notes what it would have done to those that were.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

from ..analysis.file_calls import called_name
from . import names, slicing
from .messages import Act, Refusal
from .sight import OPENS_A_FIGURE, FullSight

_PYPLOT = "matplotlib.pyplot"


def open_ones() -> list[Any]:
    if _PYPLOT not in sys.modules:
        return []
    managers = sys.modules["matplotlib._pylab_helpers"].Gcf.get_all_fig_managers()
    return [manager.canvas.figure for manager in managers]


def close_all() -> None:
    if (pyplot := sys.modules.get(_PYPLOT)) is not None:
        pyplot.close("all")


@contextlib.contextmanager
def watching(acts: list[Act], on_use: Callable[[], None]) -> Iterator[None]:
    """The worker's side."""
    pyplot = sys.modules.get(_PYPLOT)
    if pyplot is None:
        yield
        acts += [Act.REACH] if open_ones() else []  # nobody saw how they came about
        return

    def watched(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            caller = sys._getframe(1)
            first = args[0] if args else kwargs.get("num", kwargs.get("fig"))
            if (act := _act_of(name, first, caller.f_code.co_name, caller.f_globals is vars(pyplot))) is not None:
                acts.append(act)
            on_use()
            return function(*args, **kwargs)

        return call

    originals = {name: getattr(pyplot, name) for name in ("figure", "get_fignums", "show", "close")}
    try:
        vars(pyplot).update((name, watched(name, function)) for name, function in originals.items())
        yield
    finally:
        vars(pyplot).update(originals)


def _act_of(name: str, first: object, caller: str, is_from_pyplot: bool) -> Act | None:
    if name == "figure":
        return Act.REACH if caller == "gcf" or isinstance(first, int | str) else None
    if name == "get_fignums":  # as pandas asks whether there is a figure to draw on
        return Act.REACH if not (is_from_pyplot or open_ones()) else None
    if name == "close":
        return Act.CLOSE_ALL if isinstance(first, str) and first == "all" else None
    return Act.SHOW


def act_on_open_ones(acts: list[Act], item: int) -> None:
    """The leader's side, before the item's own figures are loaded."""
    if not (acts and open_ones()):
        return
    if acts[0] is Act.REACH and all(map(_is_as_new, open_ones())) and item:
        close_all()  # as after `plt.clf()`: the item's own takes its place
    elif acts[0] is Act.REACH:
        raise Refusal(f"item {item} draws on a figure that was open before it. Let each item open its own.")
    elif acts[0] is Act.SHOW:
        sys.modules[_PYPLOT].show()
    else:
        close_all()


def _is_as_new(figure: Any) -> bool:
    def looks(each: Any) -> list[Any]:
        layout = vars(each.subplotpars), type(each.get_layout_engine())
        return [len(each.get_children()), *each.get_size_inches(), each.dpi, each.get_facecolor(), *layout]

    return type(figure).__name__ == "Figure" and looks(figure) == looks(type(figure)())


def check(sliced: slicing.Slice, sight: FullSight) -> None:
    """The tail comes too late to draw on a figure that the work has shown or saved."""
    if sight.shares_figure:
        return
    assignments = (node for node in names.in_scope(sight.body) if isinstance(node, ast.Assign))
    parts = names.binds(*(node for node in assignments if called_name(node.value) in OPENS_A_FIGURE))
    in_order = {found.call for found in sliced.in_order}
    for unit in sliced.units.values():
        calls = [node for statement in unit.statements for node in ast.walk(statement) if isinstance(node, ast.Call)]
        if OPENS_A_FIGURE.intersection(map(called_name, calls)) or "show" in map(called_name, calls[1:]):
            continue
        for call in filter(in_order.__contains__, calls):
            root = names.root_of(call)
            if sight.plots(root) or (root in parts and called_name(call) != "savefig"):
                raise Refusal(f"{slicing.quoted(call)} runs in the loop's order, but its figure is an item's own.")
