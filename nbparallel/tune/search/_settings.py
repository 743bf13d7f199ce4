"""What Ray gives as a `search_alg`, and is only settings here."""

from __future__ import annotations

from collections.abc import Sequence

from ..._api.options import whole
from .._space import Config
from ._base import Searcher, checked_points


class BasicVariantGenerator:
    """The random grid that a search with no searcher is. Each of `points_to_evaluate` takes the place of a sample.

    With `constant_grid_search`, the points of one sample's grid share their random values.
    """

    def __init__(
        self,
        points_to_evaluate: Sequence[Config] | None = None,
        max_concurrent: int = 0,
        constant_grid_search: bool = False,
        random_state: int | None = None,
    ) -> None:
        self._points = checked_points(points_to_evaluate)
        self._max_concurrent = whole("max_concurrent", max_concurrent) or None
        self._is_constant = bool(constant_grid_search)
        self._seed = None if random_state is None else whole("random_state", random_state)


class ConcurrencyLimiter:
    """The searcher, with at most `max_concurrent` trials under way. With `batch`, all end before the next start."""

    def __init__(self, searcher: Searcher, max_concurrent: int, batch: bool = False) -> None:
        if not isinstance(searcher, Searcher):
            raise TypeError(f"ConcurrencyLimiter takes a searcher, such as OptunaSearch(), not {searcher!r}.")
        self.searcher, self.batch = searcher, bool(batch)
        self.max_concurrent = whole("max_concurrent", max_concurrent, least=1)
