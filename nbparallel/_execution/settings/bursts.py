"""When a check of the settings may be left out, so that a burst of small tasks does not pay for it.

A check reads every group, which takes as long as a small task. The submitter makes one at each submission,
and an engine before each task. Calls are a *burst* while all of these hold:

- the last 8 came from one place, and no check among them found a change;
- there has been no pause, which is 20 ms past the time for a check;
- the code at that place names no setter (`set_option`, `rcParams`, a followed attribute), and nor does any
  function of the user's that it names.

In a burst, there is a check every 20 ms. So only a change that the code does not show, made in the middle
of a burst, is seen late. For a submitter, a place is the call stack, within one cell. For an engine it
is the task's function.
"""

from __future__ import annotations

import dis
import sys
import time
import types
from collections.abc import Callable, Iterable, Iterator, Set
from typing import Any, Literal

from ..._own_files import is_own_file

_QUIET_CALLS = 8
_PERIOD = 0.02  # seconds
_MOST_LOOKED_AT = 2000

CallStack = list[tuple[types.CodeType, int]]  # with the instruction that each is at


class Burst:
    def __init__(self) -> None:
        self._place: object = None
        self._quiet = 0
        self._names_setters = False
        self._due = 0.0
        self._has_skipped = False  # since the last check

    def need(self, place: object, names_setters: Callable[[], bool]) -> Literal["no check", "periodic check", "check"]:
        """What this call needs. A periodic check lies between calls that have none.

        After any check, call `checked`, and `end` too if it found a change.
        """
        now = time.monotonic()
        if self._has_skipped and now < self._due and place == self._place:  # most calls of a burst
            return "no check"
        was_burst = self._quiet > _QUIET_CALLS and not self._names_setters
        if place != self._place or (was_burst and now > self._due + _PERIOD):
            self._place, self._quiet, self._has_skipped = place, 0, False
        self._quiet += 1
        if self._quiet == _QUIET_CALLS:
            self._names_setters = names_setters()
        if self._quiet <= _QUIET_CALLS or self._names_setters:
            return "check"
        if now < self._due:
            self._has_skipped = True
            return "no check"
        return "periodic check" if self._has_skipped else "check"

    def checked(self) -> None:
        """The period begins only now, or a check that outlasts it would be due again at every call."""
        self._has_skipped, self._due = False, time.monotonic() + _PERIOD

    def end(self) -> None:
        self._place = None


def call_stack(depth: int, last: CallStack) -> CallStack:
    """Where the caller is, from that far up to the statement of the cell or script. Mostly that is `last` itself."""
    try:
        frame: types.FrameType | None = sys._getframe(depth + 1)
    except ValueError:
        return []
    innermost = frame
    for code, instruction in last:
        if frame is None or frame.f_lasti != instruction or frame.f_code is not code:
            break
        frame = frame.f_back
    else:
        if last and (frame is None or code.co_name == "<module>"):
            return last
    return [(each.f_code, each.f_lasti) for each in _up_to_statement(innermost)]


def _up_to_statement(frame: types.FrameType | None) -> Iterator[types.FrameType]:
    while frame is not None:
        yield frame
        frame = None if frame.f_code.co_name == "<module>" else frame.f_back


def running_code() -> list[object]:
    """What is on the stack, as `names_any` takes it."""
    return [(frame.f_code, frame.f_globals) for frame in _up_to_statement(sys._getframe(1))]


def names_any(roots: Iterable[Any], words: Set[str]) -> bool:
    """Whether the user's code among these functions and classes, or code that it names, has one of the words."""
    return any(code is None or _has_any(code, words) for code in _walk(roots))


def _has_any(code: types.CodeType, words: Set[str]) -> bool:
    """`pd.options` holds settings, but the call in `task.options(...).remote()` sets none."""
    found = {name for name in code.co_names if name in words}
    if found != {"options"}:
        return bool(found)
    return not all(_loads_a_method(each) for each in dis.get_instructions(code) if each.argval == "options")


def _loads_a_method(instruction: dis.Instruction) -> bool:
    if sys.version_info >= (3, 12):
        return instruction.opname == "LOAD_ATTR" and bool((instruction.arg or 0) & 1)
    return instruction.opname == "LOAD_METHOD"


def own_code(roots: Iterable[Any]) -> Iterator[types.CodeType]:
    """The code that `names_any` looks at."""
    return filter(None, _walk(roots))


def _walk(roots: Iterable[Any]) -> Iterator[types.CodeType | None]:
    """It ends with None if there is too much."""
    todo, seen = list(roots), set()
    for thing in todo:
        if len(todo) > _MOST_LOOKED_AT:
            yield None
            return
        if id(thing) in seen:
            continue
        seen.add(id(thing))
        if isinstance(thing, types.FunctionType):
            todo += [(thing.__code__, thing.__globals__), vars(thing).get("__wrapped__")]
        elif isinstance(thing, types.MethodType | staticmethod | classmethod):
            todo.append(thing.__func__)
        elif type(thing) is tuple and len(thing) == 2 and isinstance(thing[0], types.CodeType):
            code, scope = thing
            if not is_own_file(code.co_filename) or scope.get("__name__", "").startswith("nbparallel."):
                continue
            yield code
            todo += [(inner, scope) for inner in code.co_consts if isinstance(inner, types.CodeType)]
            for value in [scope[name] for name in code.co_names if name in scope]:
                if isinstance(value, types.ModuleType):
                    todo += [vars(value)[name] for name in code.co_names if name in vars(value)]
                else:
                    todo.append(value)
        elif (cls := thing if isinstance(thing, type) else type(thing)).__module__ == "__main__":
            todo += [*vars(cls).values(), *cls.__bases__]
