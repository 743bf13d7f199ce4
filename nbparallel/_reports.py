"""Tables and plots of rows, for every surface that shows results. Users' text stays text."""

from __future__ import annotations

import html
import importlib
import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

from . import _words

Rows = Sequence[Mapping[str, Any]]
_WIDEST_CELL = 60
_DIGITS = 4
_MOST_TICKS = 10
_MOST_KEYED = 10  # lines, as matplotlib's colours then repeat


def require(module: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = module.partition(".")[0]
        raise ImportError(f"{purpose} needs {package}. Install it with: pip install {package}") from error


def scalar(value: object) -> bool | int | float | str | None:
    """The plain form of a number or a string, also a numpy or tensor one. None for anything else."""
    if getattr(value, "shape", None) == () and not isinstance(value, type):
        unwrap = getattr(value, "item", None) or getattr(value, "numpy", None)
        inner: Any = unwrap() if unwrap else None
        value = inner.item() if hasattr(inner, "item") else inner  # TensorFlow gives a numpy scalar
    if isinstance(value, bool | str):
        return value
    if isinstance(value, numbers.Integral):
        return int(value)
    return float(value) if isinstance(value, numbers.Real) else None


def rank(value: object, mode: str) -> float:
    """Higher is better. NaN, and anything that is no number, ranks last both ways."""
    if mode not in ("max", "min"):
        raise ValueError(f'mode must be "max" or "min", not {mode!r}.')
    number = scalar(value)
    if not isinstance(number, int | float) or math.isnan(number):
        return -math.inf
    return number if mode == "max" else -number


def columns_of(rows: Rows) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _spelled(value: object, digits: int = _DIGITS) -> str:
    if isinstance(value, numbers.Real) and not isinstance(value, numbers.Rational):
        number = float(value)
        whole = len(f"{abs(number):.0f}") if abs(number) < 1e7 else 0  # those digits are no longer than an exponent
        return f"{number:.{max(digits, whole)}g}"
    return _words.inert(" ".join(str(value).split()))


def _cut(text: str) -> str:
    return text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 1] + "…"


def _cell(value: object) -> str:
    return _cut(_spelled(value))


def _told_apart(values: list[Any]) -> list[str]:
    """For values that would look alike: quotes, more digits, or the part of a long text in which they differ."""
    if len({isinstance(value, str) for value in values}) > 1:
        values = [repr(value) if isinstance(value, str) else value for value in values]
    exact = [_spelled(value, 17) for value in values]
    for digits in range(_DIGITS, 18):
        texts = [_spelled(value, digits) for value in values]
        if len(set(texts)) >= len(set(exact)):
            break
    first, last = min(texts), max(texts)
    common = next((index for index, letter in enumerate(first) if letter != last[index]), len(first))
    start = common - _WIDEST_CELL // 4
    if len(set(texts)) == 1 or start <= _WIDEST_CELL // 4:
        return list(map(_cut, texts))
    return [_cut(f"{text[: _WIDEST_CELL // 4]}…{text[start:]}") for text in texts]


def labels(values: Sequence[Any]) -> list[str]:
    """A short text for each value, such that values which differ look different."""
    texts = list(map(_cell, values))
    alike: dict[str, list[int]] = {}
    for index, text in enumerate(texts):
        alike.setdefault(text, []).append(index)
    for indexes in alike.values():
        if len(indexes) > 1:
            for index, text in zip(indexes, _told_apart([values[index] for index in indexes]), strict=True):
                texts[index] = text
    return texts


def _grid(rows: Rows, most: int, rest: str) -> tuple[list[Sequence[str]], str]:
    """A row that lacks a column is blank there."""
    names = columns_of(rows)
    columns = [labels([row.get(name, "") for row in rows[:most]]) for name in names]
    more = f"… and {len(rows) - most:,} more{rest}" if len(rows) > most else ""
    return [labels(names), *zip(*columns, strict=True)], more


def text_table(rows: Rows, most: int = 30, rest: str = "") -> str:
    """`rest` ends the line that counts the rows beyond `most`."""
    grid, more = _grid(rows, most, rest)
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    lines = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in grid]
    return "\n".join([*lines, more]).rstrip()


def html_table(rows: Rows, most: int = 30, rest: str = "") -> str:
    (names, *lines), more = _grid(rows, most, rest)

    def line(cells: Sequence[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line(cells, "td") for cells in lines)
    # The class keeps MathJax from reading "$...$" in a cell.
    table = f'<table class="tex2jax_ignore"><thead>{line(names, "th")}</thead><tbody>{body}</tbody></table>'
    return table + (f"<p>{html.escape(more)}</p>" if more else "")


def frame(rows: Rows) -> Any:
    return require("pandas", "A data frame").DataFrame(list(rows), columns=columns_of(rows))


def _unmathed(text: str) -> str:
    return text.replace("$", r"\$")


def _positions(values: list[Any], ax: Any) -> list[float]:
    """Where values lie along the x axis. Unless a scale suits them all, each gets a tick, the numbers first."""
    sizes = [n if isinstance(n := scalar(value), int | float) and abs(n) < 1e308 else None for value in values]
    finite = [size for size in sizes if size is not None and not isinstance(size, bool)]
    if len(finite) == len(values):
        least = min(filter(None, finite), default=0)
        spans_decades = 0 < least < 1 and max(finite) >= 100 * least
        if spans_decades and 0 not in finite:
            ax.set_xscale("log")
        if not (spans_decades and 0 in finite and len(set(finite)) <= _MOST_TICKS):  # as in 0, 1e-4, 1e-2
            return finite
    texts = labels(values)
    order = {text: math.inf if size is None else size for text, size in zip(texts, sizes, strict=True)}
    ticks = {text: index for index, text in enumerate(sorted(order, key=order.__getitem__))}
    ax.set_xticks(list(ticks.values()), list(map(_unmathed, ticks)))
    return [ticks[text] for text in texts]


def plot(rows: Rows, x: str, y: str, by: Sequence[str] = (), ax: Any = None) -> Any:
    """`y` against `x`, with a line for each combination of `by`. Returns the matplotlib axes.

    A row with no `y` breaks its line, and gets a mark on the axis that its `status` explains.
    """
    names = columns_of(rows)
    for name in (x, y, *by):
        if name not in names:
            raise ValueError(f"There is no column {name!r} to plot. The columns are {', '.join(names)}.")
    if ax is None:
        ax = require("matplotlib.pyplot", "A plot").subplots()[1]
    placed = [row for row in rows if x in row]
    keys = [[f"{name}={text}" for text in labels([row.get(name) for row in placed])] for name in by]
    lines: dict[str, list[tuple[float, Any]]] = {}
    gaps: dict[str, list[float]] = {}
    for row, position, *key in zip(placed, _positions([row[x] for row in placed], ax), *keys, strict=True):
        value = row.get(y)
        if value is None or (isinstance(value, float) and not math.isfinite(value)):
            status = row.get("status", "done")
            gaps.setdefault(f"no {y}" if status == "done" else status, []).append(position)
            value = math.nan
        lines.setdefault(", ".join(key), []).append((position, value))
    is_keyed = 1 < len(lines) <= _MOST_KEYED
    for label, points in lines.items():
        points.sort(key=lambda point: point[0])
        ax.plot(*zip(*points, strict=True), marker="o", markersize=3, label=_unmathed(label))
    shown = list(ax.lines[-len(lines) :]) if is_keyed else []
    for why, positions in gaps.items():
        look = {"marker": "x", "color": "tab:red"} if why == "failed" else {"marker": "^", "color": "tab:gray"}
        on_axis = {"transform": ax.get_xaxis_transform(), "clip_on": False, "linestyle": "", "scaley": False}
        shown += ax.plot(
            positions, [0] * len(positions), label=_unmathed(f"{why} ({len(positions)})"), **look, **on_axis
        )
    ax.set(xlabel=_unmathed(x), ylabel=_unmathed(y))
    unplaced = f"{len(rows) - len(placed)} not shown: no {x}" if len(placed) < len(rows) else ""
    if shown or unplaced:
        ax.legend(handles=shown, title=_unmathed(unplaced))
    return ax
