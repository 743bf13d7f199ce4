"""Finding what cannot be pickled, with Ray's form of answer."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, TextIO

from .._api.actors import ActorClass
from .._api.functions import RemoteFunction, name_of
from .._pickling import diagnose

__all__ = ["FailureTuple", "inspect_serializability"]


@dataclass(frozen=True)
class FailureTuple:
    """`obj` cannot be pickled, and `parent` holds it as `name`."""

    obj: Any = field(compare=False)
    name: str
    parent: Any = field(compare=False)
    path: str


def inspect_serializability(
    base_obj: Any, name: str | None = None, depth: int = 3, print_file: TextIO | None = None
) -> tuple[bool, set[FailureTuple]]:
    """Whether it can be sent to an engine, and the parts that cannot, at any depth. Prints the path to each."""
    value = base_obj.__wrapped__ if isinstance(base_obj, RemoteFunction | ActorClass) else base_obj
    culprits = diagnose.find_culprits([(name or (name_of(value) if callable(value) else type(value).__name__), value)])
    for culprit in culprits:
        print(culprit, file=print_file)
    return not culprits, {FailureTuple(c.value, c.name, c.parent, c.path) for c in culprits}
