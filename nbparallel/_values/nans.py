"""`np.nan` is one object, and pandas gives it for each missing text. Pickle makes a new float of it each time.

A NaN equals nothing, so dicts, sets and lists find it only by identity. With copies, each missing value would be a
key of its own.
"""

from __future__ import annotations

import itertools
import math
import pickle
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from .sentinels import attribute_of

_PICKLED = pickle.dumps(math.nan, 2)[2:-1]
_LONGEST_FRAME = 1 << 18  # bytes; a longer chunk of a pickle is one text


class NanStandIn:
    def __reduce__(self) -> tuple[Any, ...]:
        return attribute_of, ("numpy", "nan")


_STAND_IN = NanStandIn()


def numpys() -> object:
    """Or an object that no value holds, until numpy is imported."""
    return getattr(sys.modules.get("numpy"), "nan", _STAND_IN)


def may_be_in(stream: Iterable[Any]) -> bool:
    frames = (chunk for chunk in stream if type(chunk) is bytes and len(chunk) < _LONGEST_FRAME)
    return "numpy" in sys.modules and any(_PICKLED in frame for frame in frames)


def kept(values: Sequence[Any]) -> list[Any]:
    """What unpickles as these, where it is among them or in their tuples."""
    layer = values
    while layer:
        if id(numpys()) in map(id, layer):
            return list(map(kept_in, values))
        has_tuples = any(issubclass(cls, tuple) for cls in set(map(type, layer)))
        layer = list(itertools.chain.from_iterable(v for v in layer if isinstance(v, tuple))) if has_tuples else ()
    return list(values)


def kept_in(value: Any) -> Any:
    if isinstance(value, tuple) and (type(value) is tuple or hasattr(value, "_fields")):
        return tuple.__new__(type(value), map(kept_in, value))
    return _STAND_IN if value is numpys() else value


def reduce_array(array: Any) -> Any:
    """For an array of objects. Its bytes are their addresses."""
    numpy = sys.modules["numpy"]
    places = numpy.flatnonzero(numpy.frombuffer(array.tobytes(), numpy.uintp) == id(numpy.nan))
    if not len(places):
        return NotImplemented
    make, arguments, (*layout, cells) = array.__reduce__()
    for place in places.tolist():
        cells[place] = _STAND_IN
    return make, arguments, (*layout, cells)
