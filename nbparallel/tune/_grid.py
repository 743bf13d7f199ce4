"""The points of a space's grid. Each is made only when it is asked for, so a vast grid costs nothing."""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Sequence
from typing import Any

from . import _space
from ._space import Config


class Grid:
    """`grid[index]` is the space at one point, for an index below `size`. The last axis changes fastest."""

    def __init__(self, node: Any) -> None:
        self._node = node
        self._options: list[Any] = []  # of a `grid_search`; one that varies itself is a Grid
        self._axes: dict[Any, Grid] = {}  # of a container
        if _space.is_grid(node):
            self._options = [Grid(option) if _space.varies(option) else option for option in _space.grid_values(node)]
            sizes = (option.size if isinstance(option, Grid) else 1 for option in self._options)
            self._starts: list[int] = [0, *itertools.accumulate(sizes)]
            self.size: int = self._starts[-1]
            return
        if isinstance(node, _space.Choice) and any(_space.is_grid(part) for _, part in _space.walk(node)):
            raise ValueError("A grid_search() cannot stand inside a choice(). Make the outer one a grid_search() too.")
        self._axes = {key: Grid(child) for key, child in _space.children(node) if _space.varies(child)}
        self.size = math.prod(axis.size for axis in self._axes.values())

    def __getitem__(self, index: int) -> Any:
        if not 0 <= index < self.size:
            raise IndexError(index)
        if self._options:
            position = bisect.bisect_right(self._starts, index) - 1
            option = self._options[position]
            return option[index - self._starts[position]] if isinstance(option, Grid) else option
        changes = {}
        for key, axis in reversed(self._axes.items()):
            index, position = divmod(index, axis.size)
            changes[key] = axis[position]
        return _space.rebuilt(self._node, changes) if changes else self._node


class Samples:
    """The grid, once for each sample. Each of the user's points takes the place of one of the first samples."""

    def __init__(self, space: Config, points: Sequence[Config], shares_draws: bool) -> None:
        self.grid, self._shares_draws = Grid(space), shares_draws
        self._first = [Grid(_space.overlay(space, point)) for point in points]

    def count(self, samples: int) -> int:
        return sum(grid.size for grid in self._first) + max(0, samples - len(self._first)) * self.grid.size

    def point(self, index: int) -> tuple[Config, int]:
        """A trial's point, and the number of the trial whose random draws it has."""
        position = index
        for grid in self._first:
            if position < grid.size:
                break
            position -= grid.size
        else:
            grid, position = self.grid, position % self.grid.size
        return grid[position], index - position if self._shares_draws else index
