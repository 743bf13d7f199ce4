"""A searcher holds settings alone, so one can serve many searches. Each search gets an adviser from it.

With each suggestion comes a memo, which is JSON and is kept with the trial. A search that is continued
rebuilds its adviser from the memos and the scores, and unpickles nothing of the library's.
"""

from __future__ import annotations

import abc
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ..._api.options import whole
from .. import _space
from .._dicts import unflatten_dict
from .._objective import Objective
from .._space import Config, Domain, Path

Memo = dict[str, Any]


class Suggestion(NamedTuple):
    values: Config
    memo: Memo


class Adviser(abc.ABC):
    """Scores are higher for better, and minus infinity for NaN."""

    @abc.abstractmethod
    def suggest(self, index: int) -> Suggestion | None:
        """None when there is nothing left to try."""

    @abc.abstractmethod
    def recall(self, index: int, memo: Memo) -> None:
        """Take an earlier kernel's suggestion as its own."""

    @abc.abstractmethod
    def tell(self, index: int, scores: list[float] | None) -> None:
        """One for each goal. None for a trial that failed, or lacks one."""


class Searcher(abc.ABC):
    def __init__(
        self, space: Any, goals: list[Objective], points: Sequence[Config] | None, max_concurrent: int | None
    ) -> None:
        self._space, self._goals, self._points = space, goals, checked_points(points)
        self._max_concurrent = None if max_concurrent is None else whole("max_concurrent", max_concurrent, least=1)

    @abc.abstractmethod
    def _adviser(self, space: Any, goals: list[Objective], seed: int) -> Adviser: ...

    @abc.abstractmethod
    def _settings(self) -> dict[str, Any]:
        """All that decides its suggestions, but for the space and the objective."""

    def _identity(self) -> object:
        points = {"points_to_evaluate": self._points} if self._points else {}
        return type(self).__name__, self._settings() | points

    def _searched(self, config: Config) -> Any:
        """Its own space, or else the domains in `config`."""
        space = _domains_of(config) if self._space is None else self._space
        if isinstance(space, dict) and not space:
            raise ValueError(f"{type(self).__name__} has nothing to search. Give it a space, or put domains in config.")
        return space


def checked_points(points: Sequence[Config] | None) -> list[Config]:
    if isinstance(points, Mapping) or not all(isinstance(point, dict) for point in points or ()):
        raise TypeError(f"points_to_evaluate must be a list of configs, not {points!r}.")
    return [unflatten_dict(point) for point in points or ()]


def places_of(point: Config, space: Config, path: Path = ()) -> Iterator[tuple[Path, Any, Any]]:
    """The path, the space's node and the value, for each value of a point that the user gave."""
    for key, value in point.items():
        if key not in space:
            raise ValueError(f"points_to_evaluate has {_space.label((*path, key))!r}, which is not in the space.")
        if isinstance(space[key], dict) and not _space.is_grid(space[key]) and isinstance(value, dict):
            yield from places_of(value, space[key], (*path, key))
        else:
            yield (*path, key), space[key], value


def position_of(value: Any, options: Sequence[Any], path: Path) -> int:
    if value not in options:
        raise ValueError(f"points_to_evaluate has {value!r} for {_space.label(path)}, which is none of its choices.")
    return options.index(value)


def _domains_of(config: Config) -> Config:
    """Less what `sample_from` computes, which has to wait for the searched values."""
    found = {}
    for key, node in config.items():
        if isinstance(node, dict) and not _space.is_grid(node):
            if inner := _domains_of(node):
                found[key] = inner
        elif _space.varies(node) and not isinstance(node, _space.SampleFrom):
            found[key] = node
    return found


def translate(node: Any, path: Path, leaf: Callable[[Any, Path], Any]) -> Any:
    """A space with `leaf(node, path)` in place of each node that is no container."""
    if _space.is_grid(node):
        raise ValueError(f"{_space.label(path)} is a grid_search(), which a searcher cannot follow. Use choice().")
    changes = {key: translate(child, (*path, key), leaf) for key, child in _space.children(node)}
    return _space.rebuilt(node, changes) if changes else leaf(node, path)


def is_searchable(node: object) -> bool:
    return isinstance(node, Domain) and not isinstance(node, _space.SampleFrom)
