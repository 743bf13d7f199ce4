"""What the items of a loop do outside the notebook's variables: to settings, random generators and files."""

from __future__ import annotations

import functools
import importlib
import os
from collections.abc import Iterator
from typing import Any

from ... import _words
from ..._execution.settings import changes
from ..._values.library import generators
from ..._values.rules import words
from ..._values.settings import is_imported
from ..cells.streams import opening_seeds
from . import names, setters
from .files import Meetings, log_files
from .messages import Report
from .seats import Seat
from .sight import FullSight
from .slicing import Slice

_LOGS = words("debug info warning error exception critical")


class Aftermath:
    def __init__(self, sliced: Slice, sight: FullSight, seat: Seat, texts: set[str]) -> None:
        """`texts` may name the files that the work uses."""
        self._slice, self._world, self._namespace, self._seat = sliced, sight.world, sight.world.namespace, seat
        self._drew: set[str] = set()
        self._states: dict[str, Any] = {}
        self._seeded = {p for p, each in generators().items() if is_imported(each.module_name) and each.is_seeded()}
        self._set_by: dict[changes.Key, int] = {}  # with how many items had been read by then
        self._first_values: changes.Changes = {}
        tail = [statement for unit in sliced.units.values() for statement in unit.tail()]
        self._tail_heeds_settings = bool(sliced.in_order) or setters.make_text(tail)
        self._files, self._may_write = Meetings(texts, sliced.files, self._warn), sight.may_write_files
        self._logs = log_files(sight.used.values()) if _LOGS & {call.name for call in sight.effects.called} else []
        self._said: set[str] = set()

    def _warn(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._seat.show("stderr", f"nbparallel: {text}\n")

    def take(self, report: Report) -> None:
        self._drew |= report.drew
        self._states = report.generators
        if report.files is not None:
            self._files.take(*report.files.opened())
            if self._seat.files is not None:
                self._seat.files.take_in(report.files)

    def take_settings(self, first: int, settings: changes.Changes, read: int) -> None:
        """Before a batch's tail. `first` is its first item, and `read` how many the source has given."""
        for key, parcel in settings.items():
            may_matter = self._tail_heeds_settings or (self._slice.units and key.package == "decimal")
            if may_matter and self._first_values.setdefault(key, parcel) != parcel:
                self._warn(f"the items set {key.label}, and what runs in the loop's order may have seen a later value.")
        missed = [key for key, since in self._set_by.items() if first < since and key not in settings]
        left_for_the_next = [key for key in settings if not self._sets_first]
        for key in missed + left_for_the_next:
            self._warn(f"an item set {key.label}, so later items and cells may have another value than in order.")
        self._set_by.update((key, read) for key in settings if key not in self._set_by)
        for note in changes.apply(settings, self._namespace):
            self._warn(note)

    @functools.cached_property
    def _sets_first(self) -> bool:
        sliced = self._slice
        return setters.come_first(
            sliced.loop.body, lambda each: sliced.sight.sets_a_setting([each], []), sliced.is_real
        )

    def ended(self, surplus: int) -> None:
        """`surplus` items were read after the one at which it broke."""
        self._files.check_named()
        for path in self._logs:
            self._warn(f"several items may log to {os.path.relpath(path)}, so it is not in the loop's order.")
        self._end_generators()
        if surplus and self._files.has_writes:
            self._warn(f"up to {surplus} items after the `break` had begun, and may have written files.")
        holders = [
            name for name in names.free(self._slice.loop.iter) if isinstance(self._namespace.get(name), Iterator)
        ]
        if surplus and holders:
            self._warn(f"{surplus} items after the `break` were taken from {_words.listed(holders)}, and are gone.")

    def failed(self, surplus: int) -> None:
        if surplus and self._may_write:
            self._warn(f"up to {surplus} items after that one had begun, and may have written files.")

    def _end_generators(self) -> None:
        """The notebook goes on from where the last item has left each generator that the loop has used."""
        for package, state in self._states.items():
            if package in self._drew or package not in self._seeded:
                importlib.import_module(generators()[package].module_name)
                generators()[package].write(state)
        if self._drew and self._drew - opening_seeds(self._slice.loop.body, self._world):
            self._seat.remark("each item drew from a random stream of its own, so the numbers are not a serial run's")
