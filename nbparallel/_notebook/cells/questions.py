"""What `peek` asks a running cell, and the cell's answer."""

from __future__ import annotations

import sys
import traceback
from typing import Any, NamedTuple

from ..._execution import context, errors
from ..._pickling import diagnose
from ..._pickling.packed import from_bytes
from ..._pickling.pickler import to_bytes
from ...exceptions import ObjectStoreFullError

RANKS_CANNOT_STOP = (
    "Ranks cannot be stopped, since each would stop at another point. `%nbparallel cancel` interrupts them, and "
    "their names stay on them."
)
NOT_HEARD, ENDED = b"?", b"."  # in place of an answer, from a cell that passes questions on to its job


class Question(NamedTuple):
    expression: str
    spare: dict[str, bytes]  # the notebook's values, for names that the cell may lack
    timeout: float


def answer(encoded: bytes, namespace: dict[str, Any], task: int) -> bytes:
    """It runs in the middle of the cell, so nothing may come of it there: no name, no output and no error."""
    question: Question = from_bytes(encoded)
    try:
        with context.muted():
            spare = {name: from_bytes(data) for name, data in question.spare.items() if name not in namespace}
            value = eval(compile(question.expression, "<peek>", "eval"), {**spare, **_locals(namespace), **namespace})
        try:
            return to_bytes((task, value, None))
        except Exception as error:
            raise diagnose.explain(error, "The value to peek at", [(question.expression, value)]) from None
    except (Exception, SystemExit) as error:
        error.__context__ = None  # the cell's own, if it is in a handler
        return to_bytes((task, None, errors.pack_error(error, "peek")))


def _locals(namespace: dict[str, Any]) -> dict[str, Any]:
    """Of the notebook's functions that the cell is in. The innermost wins."""
    frames = [frame for frame, _ in traceback.walk_stack(sys._getframe()) if frame.f_globals is namespace]
    return {name: value for frame in reversed(frames) for name, value in frame.f_locals.items()}


def read(encoded: bytes) -> tuple[int, Any]:
    """The number of the task that has answered, and the value."""
    if not encoded:
        raise ObjectStoreFullError("The disk has no room for the value to peek at. Ask for a part of it.")
    task, value, error = from_bytes(encoded)
    if error is not None:
        raise errors.unpack_error(error, remark=False)
    return task, value
