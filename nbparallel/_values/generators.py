"""How a library's file declares its global random generator, and the code that draws from one."""

from __future__ import annotations

import abc
import marshal
import sys
from typing import Any, NamedTuple

import xxhash


class GlobalGenerator(abc.ABC):
    """Its methods may be called only once its `module` is imported."""

    module_name = ""

    @property
    def module(self) -> Any:
        return sys.modules[self.module_name]

    @abc.abstractmethod
    def is_seeded(self) -> bool:
        """Whether anything has chosen its state since `scatter`, or since the process began."""

    @abc.abstractmethod
    def seed(self, number: int) -> None:
        """As the library's own function does."""

    @abc.abstractmethod
    def scatter(self) -> None:
        """Give it a state of its own from the system's entropy. It then counts as not seeded."""

    @abc.abstractmethod
    def read(self) -> Any:
        """Its state, in builtin types."""

    @abc.abstractmethod
    def write(self, state: Any) -> None:
        """It then counts as seeded."""

    def digest(self) -> bytes:
        return digest_of(self.read())


def digest_of(state: Any) -> bytes:
    return xxhash.xxh3_64_digest(marshal.dumps(state, 2))  # later versions depend on reference counts


def derived_seed(*parts: object) -> int:
    """The same for equal parts, in every process. Every library's `seed` takes it."""
    return xxhash.xxh32_intdigest(ascii(parts).encode())


class Called(NamedTuple):
    """A call that code visibly makes."""

    path: str  # as "numpy.random.rand"; or as ".sample", for a method of an unknown value
    keywords: frozenset[str]
    has_arguments: bool

    @property
    def name(self) -> str:
        return self.path.rpartition(".")[2]


class Randomness(NamedTuple):
    """The packages whose global generators some code visibly uses."""

    draws: frozenset[str] = frozenset()
    seeds: frozenset[str] = frozenset()
    unseeds: frozenset[str] = frozenset()  # as `seed()` with no argument does
    lingers: frozenset[str] = frozenset()  # it makes something that draws whenever it is used


NO_RANDOMNESS = Randomness()


def draws(package: str, lingers: bool = False) -> Randomness:
    return Randomness(draws=frozenset({package}), lingers=frozenset({package} if lingers else ()))


def seeds(package: str, call: Called) -> Randomness:
    return Randomness(seeds=frozenset({package})) if call.has_arguments else Randomness(unseeds=frozenset({package}))
