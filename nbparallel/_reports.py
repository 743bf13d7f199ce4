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
_MOST_POINTS = 100  # of a curve that is redrawn live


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


def svg_curves(curves: Mapping[str, Sequence[tuple[float, float]]], x: str, y: str, best: str = "") -> str:
    """A small chart that is quick to redraw and needs no plotting library. The curve `best` stands out."""
    lines = {name: [p for p in points if math.isfinite(p[0] + p[1])] for name, points in curves.items()}
    lines = {name: [*line[: -1 : 1 + len(line) // _MOST_POINTS], line[-1]] for name, line in lines.items() if line}
    if not lines:
        return ""
    xs, ys = (sorted(point[axis] for line in lines.values() for point in line) for axis in (0, 1))
    # A trial that diverges would flatten all the others, so far outliers are drawn on the edge.
    low, high = ys[len(ys) // 4], ys[-1 - len(ys) // 4]
    kept = [v for v in ys if low == high or low - 10 * (high - low) <= v <= high + 10 * (high - low)]
    kept += [value for _, value in lines.get(best, [])[-1:]]
    bottom, top = min(kept), max(kept)

    def place(point: tuple[float, float]) -> str:
        across = (point[0] - xs[0]) / (xs[-1] - xs[0]) if xs[-1] > xs[0] else 0.5
        up = (min(max(point[1], bottom), top) - bottom) / (top - bottom) if top > bottom else 0.5
        return f"{76 + 450 * across:.1f},{166 - 140 * up:.1f}"

    def text(left: int, down: int, anchor: str, words: object) -> str:
        return f'<text x="{left}" y="{down}" text-anchor="{anchor}">{html.escape(_cell(words))}</text>'

    parts = ['<path d="M70,20V172H532" fill="none" stroke="currentColor" opacity=".5"/>']
    for name in sorted(lines, key=lambda name: name == best):
        points = " ".join(map(place, [lines[name][0], *lines[name]]))  # a lone point shows as a dot
        look = 'stroke="#e8710a"' if name == best else 'stroke="#4285f4" opacity=".5"'
        width = 6 if len(lines[name]) == 1 else 2.5 if name == best else 1.2
        title = f"<title>{html.escape(name)}</title>"
        parts.append(f'<polyline points="{points}" fill="none" {look} stroke-width="{width}">{title}</polyline>')
    parts += [text(70, 12, "start", y), text(64, 30, "end", top), text(64, 170, "end", bottom)]
    parts += [text(76, 187, "middle", xs[0]), text(301, 187, "middle", x), text(526, 187, "middle", xs[-1])]
    style = 'font-size="11" fill="currentColor" stroke-linecap="round" stroke-linejoin="round"'
    return f'<svg class="tex2jax_ignore" role="img" width="560" height="195" {style}>{"".join(parts)}</svg>'
