"""The leader's side of a batch: run the tail on its log, and set the loop's variables."""

from __future__ import annotations

import bisect
import operator
from collections.abc import Callable
from typing import Any

from ..._execution import errors
from ..._pickling.watch import fingerprint
from . import draws
from .messages import Content, Entry, Refusal, Special, Values, digest_of_guess
from .programs import Programs
from .turns import Turns


class Replay:
    def __init__(
        self, programs: Programs, namespace: dict[str, Any], show: Callable[[str, str], None], turns: Turns | None
    ) -> None:
        self._programs, self._namespace, self._show, self._turns = programs, namespace, show, turns
        self._watched: list[tuple[str, Any, object, str]] = []
        self._pause: int | None = None
        self._draws = draws.Receiver()
        self.lost: dict[str, None] = {}  # the private names whose last values could not be had
        self.generators: dict[str, Any] = {}  # as they were before the last unit that may break
        self.item = 0  # of the batch, at which the tail failed or broke

    def run(self, content: Content, ends: list[int]) -> bool:
        """Returns whether the tail has left the loop by `break`."""
        namespace, entries = self._namespace, iter(content.log)
        namespace.update(__log__=entries, __special__=self._special)
        self._pause, self._watched = None, []
        try:
            exec(self._programs.tail, namespace)
        except Exception as error:
            unit = content.log[-operator.length_hint(entries) - 1][0]
            for name in self._programs.unknown.get(unit, ()):  # they would be another item's
                namespace.pop(name, None)
            if text := self._programs.in_try.get(unit):
                raise Refusal(f"{text} raised {error!r} in a `try` whose other statements had run already.") from error
            raise
        finally:
            position = len(content.log) - operator.length_hint(entries) - 1
            self.item = min(bisect.bisect_right(ends, position), len(ends) - 1)
            has_broken = namespace.pop("__log__") is not None
        values = content.pauses[self._pause] if has_broken and self._pause is not None else content.last
        if values is not content.last and values.lost and content.states:
            raise Refusal(f"an item changes {values.lost[0]} after the `break` that the loop has taken.")
        self._set(values)
        return has_broken

    def _set(self, values: Values) -> None:
        self._namespace.update(values.assigned)
        for name in (*values.assigned, *values.deleted):
            self.lost.pop(name, None)
        self.lost.update(dict.fromkeys(values.lost))
        for name in (*values.deleted, *values.lost):
            self._namespace.pop(name, None)

    def _special(self, entry: Entry) -> None:
        match entry:
            case (Special.OUTPUT, kind, text):
                self._show(kind, text)
            case (Special.GUESS, number, private, digest):
                self._check_guess(number, private, digest)
            case (Special.WATCH, unit, values):
                text = self._programs.handings[unit].text
                self._watched += [(name, value, fingerprint(value), text) for name, value in values.items()]
            case (Special.CHECK,):
                while self._watched:
                    name, value, before, text = self._watched.pop()
                    if fingerprint(value) != before:
                        raise Refusal(f"{name} is changed in the loop's order, from {text} on, and then used again.")
            case (Special.DRAWS, package, state, is_of_same_item):
                self._draws.take(package, state, is_of_same_item)
            case (Special.TURN, number, item) if self._turns is not None:
                self._turns.check(number, item)
            case (Special.HANDLED, error):
                raise errors.unpack_error(error, remark=False)
            case (Special.GENERATORS, states):
                self.generators = states
            case (Special.PAUSE, index):
                self._pause = index
        if entry[0] != Special.PAUSE:
            self._pause = None

    def _check_guess(self, number: int, private: tuple[Any, ...], digest: str) -> None:
        guess = self._programs.guesses[number]
        self._namespace.update(zip(guess.private, private, strict=True))
        try:
            found = digest_of_guess(eval(guess.code, self._namespace))
        except Exception as error:
            found = type(error).__name__
        if found != digest:
            raise Refusal(
                f"{guess.text} reads a part of {guess.holder} that an earlier item has changed. If no item needs that "
                f"change, read from a copy that is made before the loop."
            )

    def clean_up(self) -> None:
        ours = ("__special__", "__entry__", "__unit__", "__error__")
        for name in [name for name in self._namespace if name in ours or (name[:2] == "__" and name[2:-2].isdecimal())]:
            del self._namespace[name]
