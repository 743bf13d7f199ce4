"""Where items seed themselves and the tail may draw, an item's random stream is handed to the leader.

That gives the serial numbers, unless the work draws again after the tail has. Then the loop is refused.
"""

from __future__ import annotations

from typing import Any

from ..._values.generators import digest_of
from ..._values.library import generators
from ..._values.settings import is_imported
from .messages import Entry, Refusal, Special


def seeded_states() -> dict[str, Any]:
    found = {package: each for package, each in generators().items() if is_imported(each.module_name)}
    return {package: each.read() for package, each in found.items() if each.is_seeded()}


class Sender:
    def __init__(self, log: list[Entry]) -> None:
        self._log, self._sent = log, dict[str, bytes]()

    def send(self) -> None:
        """Before a unit that may draw, and at the end of an item."""
        for package, state in seeded_states().items():
            if (digest := digest_of(state)) != self._sent.get(package):
                self._log.append((Special.DRAWS, package, state, package in self._sent))
                self._sent[package] = digest

    def end_item(self) -> None:
        self.send()
        self._sent = {}


class Receiver:
    def __init__(self) -> None:
        self._written: dict[str, bytes] = {}

    def take(self, package: str, state: Any, is_of_same_item: bool) -> None:
        generator = generators()[package]
        __import__(generator.module_name)
        if is_of_same_item and generator.digest() != self._written[package]:
            raise Refusal(f"an item seeds {package}, and draws from it both in the loop's order and after that.")
        generator.write(state)
        self._written[package] = generator.digest()
