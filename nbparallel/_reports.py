"""Tables and plots of rows, for every surface that shows results. Users' text stays text."""

from __future__ import annotations

import html
import importlib
import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

Rows = Sequence[Mapping[str, Any]]
_WIDEST_CELL = 60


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
        value = unwrap() if unwrap else None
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


def _cell(value: object) -> str:
    text = "" if value is None else f"{value:.4g}" if isinstance(value, float) else " ".join(str(value).split())
    return text if len(text) <= _WIDEST_CELL else text[: _WIDEST_CELL - 1] + "…"


def _grid(rows: Rows, most: int) -> tuple[list[list[str]], str]:
    names = columns_of(rows)
    grid = [list(map(_cell, names)), *([_cell(row.get(name)) for name in names] for row in rows[:most])]
    return grid, f"… and {len(rows) - most:,} more" if len(rows) > most else ""


def text_table(rows: Rows, most: int = 30) -> str:
    grid, rest = _grid(rows, most)
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    lines = ["  ".join(map(str.ljust, line, widths)).rstrip() for line in grid]
    return "\n".join([*lines, rest]).rstrip()


def html_table(rows: Rows, most: int = 30) -> str:
    (names, *lines), rest = _grid(rows, most)

    def line(cells: list[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{html.escape(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line(cells, "td") for cells in lines)
    # The class keeps MathJax from reading "$...$" in a cell.
    table = f'<table class="tex2jax_ignore"><thead>{line(names, "th")}</thead><tbody>{body}</tbody></table>'
    return table + (f"<p>{rest}</p>" if rest else "")


def frame(rows: Rows) -> Any:
    return require("pandas", "A data frame").DataFrame(list(rows), columns=columns_of(rows))


def plot(rows: Rows, x: str, y: str, by: Sequence[str] = (), ax: Any = None) -> Any:
    """`y` against `x`, with a line for each combination of `by`. Returns the matplotlib axes."""
    names = columns_of(rows)
    for name in (x, y, *by):
        if name not in names:
            raise ValueError(f"There is no column {name!r} to plot. The columns are {', '.join(names)}.")
    if ax is None:
        ax = require("matplotlib.pyplot", "A plot").subplots()[1]
    lines: dict[str, list[tuple[Any, Any]]] = {}
    for row in rows:
        if row.get(x) is not None and row.get(y) is not None:
            label = ", ".join(f"{name}={_cell(row.get(name))}" for name in by)
            lines.setdefault(label, []).append((row[x], row[y]))
    numeric = all(isinstance(point[0], numbers.Real) for points in lines.values() for point in points)
    for label, points in lines.items():
        points = sorted(points, key=lambda point: point[0]) if numeric else [(_cell(a), b) for a, b in points]
        ax.plot(*zip(*points, strict=True), marker="o", markersize=3, label=label.replace("$", r"\$"))
    positions = [point[0] for points in lines.values() for point in points]
    if numeric and positions and 0 < min(positions) < 1 and max(positions) >= 100 * min(positions):
        ax.set_xscale("log")
    ax.set(xlabel=x.replace("$", r"\$"), ylabel=y.replace("$", r"\$"))
    if by and 1 < len(lines) <= 10:
        ax.legend()
    return ax
