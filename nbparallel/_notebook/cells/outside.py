"""What orders two pieces of code although no value passes between them."""

from __future__ import annotations

from collections.abc import Hashable, Set
from typing import NamedTuple

from ..analysis.file_calls import Files


class Outside(NamedTuple):
    """A *topic* is a stream of random numbers, or a package whose settings count."""

    files: Files
    reads: Set[Hashable] = frozenset()  # topics
    writes: Set[Hashable] = frozenset()

    def overlaps(self, later: Outside) -> bool:
        return not self.writes.isdisjoint(later.reads) or self.files.overlaps(later.files)
