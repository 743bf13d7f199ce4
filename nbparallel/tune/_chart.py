"""A search's learning curves: a small chart that is quick to redraw and needs no plotting library.

It goes into the page as an image. Jupyter strips the tags of an inline SVG from an untrusted notebook,
which would leave its labels as a run of text. An image cannot take the theme's colours, so ours suit
both a light page and a dark one.
"""

from __future__ import annotations

import base64
import html
import math
from collections.abc import Sequence
from typing import NamedTuple

from .._reports import labels

Point = tuple[float, float]
COLOURS = {
    "best": "#e8710a",
    "running": "#12a150",
    "finished": "#4285f4",
    "stopped early": "#9aa0a6",
    "failed": "#e5392e",
    "cancelled": "#8d6e63",
    "waiting": "#a560e8",
}
_INK = "#808080"
_WIDTH, _HEIGHT = 720, 200
_LEFT, _RIGHT, _TOP, _BOTTOM = 80, 510, 30, 164  # of the curves
_KEY_LEFT, _KEY_ROW = 540, 16
_MOST_POINTS = 100  # of one curve
_FENCE = 10  # a value that lies this many interquartile ranges beyond the quartiles is off the scale
_LARGEST = 1e300  # differences between larger values overflow


class Curve(NamedTuple):
    name: str
    kind: str  # a key of COLOURS
    points: Sequence[Point]


def _is_drawable(value: float) -> bool:
    return abs(value) < _LARGEST


def _thinned(points: Sequence[Point]) -> list[Point]:
    """Each stretch keeps its extremes, so that no spike is lost."""
    points = [point for point in points if _is_drawable(point[0])]
    if len(points) <= _MOST_POINTS:
        return points
    size, kept = math.ceil(2 * len(points) / _MOST_POINTS), {0, len(points) - 1}
    for start in range(0, len(points), size):
        stretch = range(start, min(start + size, len(points)))
        kept.update(pick(stretch, key=lambda index: points[index][1]) for pick in (min, max))
        kept.update([index for index in stretch if points[index][1] != points[index][1]][:1])
    return [points[index] for index in sorted(kept)]


def _scale(curves: Sequence[Curve]) -> tuple[float, float]:
    """A trial that diverges would flatten all the others, so far outliers are left off the scale."""
    values = sorted(y for curve in curves for _, y in curve.points if _is_drawable(y)) or [0]
    low, high = values[len(values) // 4], values[-1 - len(values) // 4]
    reach = _FENCE * (high - low) or math.inf
    kept = [value for value in values if low - reach <= value <= high + reach]
    kept += [y for curve in curves if curve.kind == "best" for _, y in curve.points[-1:] if _is_drawable(y)]
    return min(kept), max(kept)


def _text(left: float, down: float, anchor: str, words: str) -> str:
    return f'<text x="{left}" y="{down}" text-anchor="{anchor}">{html.escape(words)}</text>'


def _line(places: Sequence[Point], kind: str) -> str:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in [places[0], *places])  # a lone point shows as a dot
    is_best = kind == "best"
    width = (8 if is_best else 5) if len(places) == 1 else (2.5 if is_best else 1.2)
    look = f'stroke="{COLOURS[kind]}" stroke-width="{width}" opacity="{1 if is_best else 0.75}"'
    return f'<polyline points="{points}" fill="none" {look}/>'


_SIGNS = {"above the scale": "m-4,3l4,-8l4,8z", "below the scale": "m-4,-3l4,8l4,-8z", "NaN": "m-3,-3l6,6m0,-6l-6,6"}


def _sign(place: Point, meaning: str, colour: str) -> str:
    return f'<path d="M{place[0]:.1f},{place[1]:.1f}{_SIGNS[meaning]}" fill="{colour}" stroke="{colour}"/>'


class _Canvas:
    def __init__(self, curves: Sequence[Curve]) -> None:
        xs = [x for curve in curves for x, _ in curve.points]
        self.first, self.last = min(xs), max(xs)
        self.low, self.high = _scale(curves)
        self.parts: list[str] = []
        self.off_scale: dict[str, set[str]] = {}  # the curves that have each sign

    def _place(self, x: float, y: float) -> Point:
        across = (x - self.first) / (self.last - self.first) if self.last > self.first else 0.5
        up = (y - self.low) / (self.high - self.low) if self.high > self.low else 0.5
        return _LEFT + (_RIGHT - _LEFT) * across, _BOTTOM - (_BOTTOM - _TOP) * up

    def _meaning(self, y: float) -> str | None:
        if self.low <= y <= self.high:
            return None
        return "above the scale" if y > self.high else "below the scale" if y < self.low else "NaN"

    def draw(self, curve: Curve) -> None:
        """A curve ends in a sign where it leaves the scale, and is not drawn along the edge."""
        stretches: list[list[Point]] = [[]]
        before = None
        for x, y in curve.points:
            meaning = self._meaning(y)
            if meaning is None:
                stretches[-1].append(self._place(x, y))
            else:
                edge = self._place(x, self.low)[0], _BOTTOM + 6 if meaning == "below the scale" else _TOP - 6
                if meaning != before:
                    self.parts.append(_sign(edge, meaning, COLOURS[curve.kind]))
                    self.off_scale.setdefault(meaning, set()).add(curve.name)
                joint: list[Point] = [] if meaning == "NaN" else [edge]
                if before is None:
                    stretches[-1] += joint
                    stretches.append([])
                stretches[-1] = joint
            before = meaning
        if before is not None:
            stretches.pop()
        self.parts += [_line(places, curve.kind) for places in stretches if places]


def _key(curves: Sequence[Curve], off_scale: dict[str, set[str]]) -> list[str]:
    parts, down = [], _TOP
    for kind, colour in COLOURS.items():
        if names := [curve.name for curve in curves if curve.kind == kind]:
            words = f"best: {names[0]}" if kind == "best" else f"{kind} ({len(names)})"
            parts.append(f'<path d="M{_KEY_LEFT},{down}h14" stroke="{colour}" stroke-width="3"/>')
            parts.append(_text(_KEY_LEFT + 22, down + 4, "start", words))
            down += _KEY_ROW
    for meaning, leavers in off_scale.items():
        parts.append(_sign((_KEY_LEFT + 7, down), meaning, _INK))
        parts.append(_text(_KEY_LEFT + 22, down + 4, "start", f"{meaning} ({len(leavers)})"))
        down += _KEY_ROW
    return parts


def image(curves: Sequence[Curve], x: str, y: str, total: int) -> str:
    """An `<img>`, or nothing if there is no point. `total` counts the trials that have a curve, drawn or not."""
    curves = [curve._replace(points=points) for curve in curves if (points := _thinned(curve.points))]
    if not curves:
        return ""
    canvas = _Canvas(curves)
    for curve in sorted(curves, key=lambda curve: -list(COLOURS).index(curve.kind)):
        canvas.draw(curve)
    (x_name, y_name), (low, high) = labels([x, y]), labels([canvas.low, canvas.high])
    first, last = labels([canvas.first, canvas.last])
    title = y_name if total <= len(curves) else f"{y_name}, for {len(curves)} of {total:,} trials"
    parts = [
        f'<path d="M{_LEFT - 8},{_TOP - 10}V{_BOTTOM + 12}H{_RIGHT + 8}" fill="none" stroke="{_INK}"/>',
        *canvas.parts,
        _text(_LEFT - 8, 12, "start", title),
        _text(_LEFT - 12, _TOP + 4, "end", high),
        _text(_LEFT - 12, _BOTTOM + 4, "end", low),
        _text(_LEFT, _BOTTOM + 27, "middle", first),
        _text((_LEFT + _RIGHT) / 2, _BOTTOM + 27, "middle", x_name),
        _text(_RIGHT, _BOTTOM + 27, "middle", last),
        *_key(curves, canvas.off_scale),
    ]
    style = f'font-family="sans-serif" font-size="11" fill="{_INK}" stroke-linecap="round" stroke-linejoin="round"'
    size = f'width="{_WIDTH}" height="{_HEIGHT}"'
    frame = f'xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {_WIDTH} {_HEIGHT}"'
    svg = f"<svg {frame} {style}>{''.join(parts)}</svg>"
    description = html.escape(f"A chart of {title} against {x_name}")
    return f'<img {size} alt="{description}" src="data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}">'
