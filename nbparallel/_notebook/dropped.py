"""Saying so when a task visibly changes a global. Each engine has its own copy, so the notebook never sees that."""

from __future__ import annotations

import functools
import types
from typing import Any

from .. import _words
from .._values.walker import Rests
from .analysis.effects import Found, Promise
from .analysis.facts import Facts
from .analysis.foresight import Analysis


class DroppedChanges:
    """It is also the notebook as the analysis sees it, with nothing pending."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.pending: list[Promise] = []
        self.rests: Rests = {}
        self._said: set[tuple[types.CodeType, frozenset[str]]] = set()

    def lookup(self, name: str) -> Found:
        return Found([self.namespace[name]] if name in self.namespace else [], [])

    def is_claimed(self, name: str) -> bool:
        return False

    def may_hide_reads(self) -> bool:
        return False

    def note_on(self, function: object, name: str) -> str:
        """Empty if there is nothing to say, or it has been said."""
        while isinstance(function, functools.partial):
            function = function.func
        if not isinstance(function, types.FunctionType) or function.__globals__ is not self.namespace:
            return ""
        effects = Analysis(self).run(Facts(), functions=[function])
        self.rests = {}
        names = frozenset(effects.certain | effects.assigns)
        if not names or (function.__code__, names) in self._said:
            return ""
        self._said.add((function.__code__, names))
        return (
            f"{name} runs on engines, so its changes to {_words.listed(sorted(names))} stay there. To have them in "
            "the notebook, return the values, or keep them in an actor."
        )
