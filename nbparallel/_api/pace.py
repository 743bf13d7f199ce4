"""How many items go into the next batch. This has no clock and no runtime: it is told what batches took.

A batch should last long enough to hide its own cost, and no longer, since output, errors and progress come only
at its end. The rules:

- The first batches have one item, and later ones grow by a bounded factor.
- The longer the whole job, the longer they last, up to a limit. That rises with the time spent, since a job whose
  items turn quick ends sooner than it seemed, and its other engines then wait for a long batch.
- None is more than an engine's share of what is left. So toward the end they shrink, and all engines finish together.
- Items may turn out slower than those before. So a batch has a *budget* of time, and hands back what it has not
  begun by then.
"""

from __future__ import annotations

import math

_USUAL, _SHORTEST = 0.05, 0.002  # seconds for a batch: in a short job, and at the end
_LONG, _LONGEST = 0.4, 1.0  # in a long job: at first, and at most
_ROUNDS = 2  # the batches of an engine, in a job between short and long
_RAGGED = 0.015  # the share of the whole job that its last batches may last
_GROWTH = 1024
_OVERHEADS = 10  # a batch lasts at least this many times its fixed cost
MOST_BYTES = 8 << 20
_MOST_ITEMS, _MOST_IF_BRIEF = 1 << 16, 1 << 11


class Pace:
    def __init__(self, engines: int, most: int = _MOST_ITEMS, is_brief: bool = False) -> None:
        """`is_brief` is for a job that may end at any item, so that little is done in vain."""
        self._engines, self._is_brief = engines, is_brief
        self._most = min(most, _MOST_IF_BRIEF) if is_brief else most
        self._each: float | None = None  # seconds for an item
        self._overhead = self._spent = 0.0
        self._largest = 0  # of the batches that have ended
        self._bytes = self._bytes_back = 1.0  # of an item

    def sent(self, items: int, size: int) -> None:
        self._bytes = max(1.0, size / items)

    def heard(self, items: int, seconds: float, overhead: float = 0, size: int = 0) -> None:
        """Slower items count at once, and quicker ones by halves."""
        each = max(seconds / max(items, 1), 1e-8)
        self._each = each if self._each is None else max(each, math.sqrt(each * self._each))
        self._spent += seconds
        self._bytes_back = size / max(items, 1)
        self._overhead, self._largest = overhead, max(self._largest, items)

    def size(self, left: int | None) -> int:
        """`left` is the number of items not sent yet, if that is known."""
        if self._each is None:
            return 1
        whole = (self._spent + (left or 0) * self._each) / self._engines
        limit = _USUAL if self._is_brief else min(max(_LONG, self._spent / self._engines / 2), _LONGEST)
        size = max(_USUAL, min(whole / _ROUNDS, limit), _OVERHEADS * self._overhead) / self._each
        if left is not None:
            shortest = max(_SHORTEST, self._overhead, _RAGGED * whole)
            size = min(size, max(left / self._engines, shortest / self._each))
        by_bytes = MOST_BYTES / max(self._bytes, self._bytes_back)
        return max(1, int(min(size, self._largest * _GROWTH, by_bytes, self._most)))

    def budget(self, items: int) -> float:
        return 2 * max(items * (self._each or 0), _SHORTEST, self._overhead)
